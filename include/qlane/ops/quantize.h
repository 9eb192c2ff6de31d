// Quantize and dequantize, with one scale and zero point for the whole tensor.
#pragma once

#include "qlane/core/checks.h"
#include "qlane/core/format_rules.h"
#include "qlane/core/params.h"
#include "qlane/dispatch/find.h"
#include "qlane/ops/elementwise/unary.h"

namespace qlane {

// f32 to the quantized format Out. QuantizeParams has the formula.
template <class Out>
class Quantize : public detail::UnaryOperator<f32, Out> {
  using Quantize::UnaryOperator::UnaryOperator;

 public:
  using Params = QuantizeParams<Out>;

  static Result<Quantize> create(const Params& /*params*/) noexcept QLANE_REFUSES_UNLESS(
      (detail::kQuantizedIn<Out>),
      "Quantize takes an 8-, 16- or 32-bit quantized format; GranularQuantize has the others");

  static Result<Quantize> create(const Params& params) noexcept {
    QLANE_RETURN_IF_ERROR(detail::check_output_quantization<Out>(params.output));
    QLANE_RETURN_IF_ERROR(detail::check_clamp(params.clamp));
    Target target = params.target;
    QLANE_RETURN_IF_ERROR(detail::resolve_target(target));
    return Quantize({detail::find_kernel<detail::QuantizeFor<StorageOf<Out>>>(target),
                     detail::quantize_args(params.output, params.clamp)},
                    target);
  }
};

// The quantized format In to f32. DequantizeParams has the formula.
template <class In>
class Dequantize : public detail::UnaryOperator<In, f32> {
  using Dequantize::UnaryOperator::UnaryOperator;

 public:
  using Params = DequantizeParams;

  static Result<Dequantize> create(const Params& /*params*/) noexcept QLANE_REFUSES_UNLESS(
      (detail::kQuantizedIn<In>),
      "Dequantize takes an 8-, 16- or 32-bit quantized format; GranularDequantize has the others");

  static Result<Dequantize> create(const Params& params) noexcept {
    QLANE_RETURN_IF_ERROR(detail::check_input_quantization<In>(params.input));
    Target target = params.target;
    QLANE_RETURN_IF_ERROR(detail::resolve_target(target));
    return Dequantize({detail::find_kernel<detail::DequantizeFor<StorageOf<In>>>(target),
                       detail::dequantize_args(params.input)},
                      target);
  }
};

// create() and run() in one call.
template <class Out>
Status quantize(const View<const float>& input, const View<StorageOf<Out>>& output,
                const QuantizeParams<Out>& params) noexcept {
  return detail::run_once<Quantize<Out>>(params, input, output);
}

template <class In>
Status dequantize(const View<const StorageOf<In>>& input, const View<float>& output,
                  const DequantizeParams& params) noexcept {
  return detail::run_once<Dequantize<In>>(params, input, output);
}

}  // namespace qlane
