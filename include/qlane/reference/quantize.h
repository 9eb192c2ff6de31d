// Quantize and dequantize as plain loops. They assume arguments that the operators accept.
#pragma once

#include <cstdint>

#include "qlane/core/formats.h"
#include "qlane/core/params.h"
#include "qlane/core/view.h"
#include "qlane/reference/float_steps.h"
#include "qlane/reference/output_stage.h"
#include "qlane/reference/rows.h"

namespace qlane::reference {

// The real value of a stored one.
template <class F>
float real_of(const StorageOf<F>& value, Quantization quantization) {
  if constexpr (F::kQuantized) {
    return multiply(to_float(value - zero_point_of<F>(quantization.zero_point)),
                    flush_subnormal(quantization.scale));
  } else {
    return value;
  }
}

// And the reverse. `params` has the fields output and clamp.
template <class F, class Params>
StorageOf<F> stored_of(const float& value, const Params& params) {
  if constexpr (F::kQuantized) {
    const float scaled = multiply(value, divide(1.0F, params.output.scale));
    const int64_t steps = is_nan(scaled) ? 0 : round_half_even(scaled);
    return clamp_integer(steps + zero_point_of<F>(params.output.zero_point), params.clamp);
  } else {
    return is_nan(value) ? value : clamp_real(value, params.clamp);
  }
}

template <class Out>
void quantize(const QuantizeParams<Out>& params, const View<const float>& input,
              const View<StorageOf<Out>>& output) {
  transform(input, output, [&](const float& value) { return stored_of<Out>(value, params); });
}

template <class In>
void dequantize(const DequantizeParams& params, const View<const StorageOf<In>>& input,
                const View<float>& output) {
  transform(input, output, [&](StorageOf<In> value) { return real_of<In>(value, params.input); });
}

}  // namespace qlane::reference
