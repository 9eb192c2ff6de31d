// How an exact sum becomes a stored value. core/params.h gives the formulas.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "qlane/core/formats.h"
#include "qlane/core/quantization.h"
#include "qlane/core/sub_byte.h"
#include "qlane/reference/float_steps.h"

namespace qlane::reference {

// A symmetric format has its own zero point, whatever was given.
template <class F>
int64_t zero_point_of(int32_t given) {
  return F::kEncoding == Encoding::kSymmetric ? F::kFixedZeroPoint : given;
}

// Sums of quantized products are exact, and those of floats are far more precise than any kernel's.
template <class F>
using SumOf = std::conditional_t<F::kQuantized, int64_t, double>;

// An 8-bit value comes as an int32, which a double holds exactly.
template <class F,
          class Centered = std::conditional_t<sizeof(StorageOf<F>) == 1, int32_t, SumOf<F>>>
Centered centered(StorageOf<F> value, int32_t zero_point) {
  if constexpr (F::kQuantized) {
    return static_cast<Centered>(value - zero_point_of<F>(zero_point));
  } else {
    return value;
  }
}

// The weight at this offset, less its zero point.
template <class W>
auto centered_weight(const StorageOf<W>* weights, int64_t offset, int32_t zero_point) {
  if constexpr (IsSubByte<StorageOf<W>>) {
    return static_cast<int32_t>(StorageOf<W>::get(weights, static_cast<size_t>(offset)) -
                                zero_point_of<W>(zero_point));
  } else {
    return centered<W>(weights[offset], zero_point);
  }
}

// The bounds are values of T, so this saturates too.
template <class T>
T clamp_integer(int64_t value, const Clamp<T>& clamp) {
  return static_cast<T>(std::clamp<int64_t>(value, clamp.min, clamp.max));
}

inline float clamp_real(float value, const Clamp<float>& clamp) {
  if (ordinal(value) <= ordinal(clamp.min)) return clamp.min;
  return ordinal(value) > ordinal(clamp.max) ? clamp.max : value;
}

template <class Out, class Params>
StorageOf<Out> scaled_output(const Params& params, size_t channel, float sum, float weight_scale) {
  float factor =
      flush_subnormal(multiply(flush_subnormal(params.input.scale), flush_subnormal(weight_scale)));
  float offset = flush_subnormal(params.bias.real(channel));
  if constexpr (Out::kQuantized) {
    factor = flush_subnormal(divide(factor, params.output.scale));
    offset = flush_subnormal(divide(offset, params.output.scale));
  }
  float value = multiply(sum, factor);
  if (params.bias.is_real()) value = add(value, offset);  // adding 0 would turn -0 into +0
  if constexpr (Out::kQuantized) {
    return clamp_integer(round_half_even(value) + zero_point_of<Out>(params.output.zero_point),
                         params.clamp);
  } else {
    return clamp_real(value, params.clamp);
  }
}

// The stored value for the `sum` of products of one output channel. `params` has the fields input,
// weight_scales, bias, output and clamp of LinearParams.
template <class Out, class Params>
StorageOf<Out> output_stage(const Params& params, size_t channel, int64_t sum) {
  sum += params.bias.integer(channel);
  if constexpr (std::is_same_v<Out, s32>) {
    return clamp_integer(sum, params.clamp);
  } else {
    return scaled_output<Out>(params, channel, to_float(sum), params.weight_scales[channel]);
  }
}

// The same for float input. Float weights have no scales.
template <std::same_as<f32> Out, class Params>
float output_stage(const Params& params, size_t channel, double sum) {
  if (params.weight_scales.size() != 0)
    sum *= static_cast<double>(flush_subnormal(params.weight_scales[channel]));
  const auto value = static_cast<float>(sum + static_cast<double>(params.bias.real(channel)));
  return is_nan(value) ? value : clamp_real(value, params.clamp);
}

}  // namespace qlane::reference
