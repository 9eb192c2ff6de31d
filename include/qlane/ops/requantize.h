// Requantize, and ReLU, which is requantization with a bound.
#pragma once

#include <cstddef>
#include <type_traits>

#include "qlane/core/checks.h"
#include "qlane/core/elementwise_params.h"
#include "qlane/core/format_rules.h"
#include "qlane/dispatch/find.h"
#include "qlane/ops/elementwise/unary.h"

namespace qlane {
namespace detail {

// Dequantizes and quantizes in pieces that stay in the first-level cache. So N kernels of each
// serve N * N pairs of types.
struct Requantizer {
  BoundKernel<ConvertKernel, ConvertArgs> first;  // absent if only a clamp is needed
  BoundKernel<ConvertKernel, ConvertArgs> second;
  size_t input_bytes;
  size_t output_bytes;

  void operator()(const std::byte* input, size_t count, std::byte* output) const noexcept {
    if (first.kernel == nullptr) return second(input, count, output);
    constexpr size_t kPiece = 2048;
    alignas(kCacheLine) std::byte reals[kPiece * sizeof(float)];
    for (size_t done = 0; done < count; done += kPiece) {
      const size_t piece = min_of(kPiece, count - done);
      first(input + done * input_bytes, piece, +reals);
      second(+reals, piece, output + done * output_bytes);
    }
  }
};

// `params` have been checked, and their target resolved.
template <class In, class Out>
Requantizer make_requantizer(const RequantizeParams<Out>& params) noexcept {
  using From = StorageOf<In>;
  using To = StorageOf<Out>;
  Requantizer kernel = {
      {}, {nullptr, quantize_args(params.output, params.clamp)}, sizeof(From), sizeof(To)};
  if constexpr (std::is_same_v<From, To> && (sizeof(To) < 4 || !Out::kQuantized)) {
    // Floats hold such values so finely that the round trip changes none, unless it overflows.
    if (params.input.scale == params.output.scale && params.input.scale < 0x1p100F &&
        params.input.zero_point == params.output.zero_point) {
      kernel.second.kernel = find_kernel<ClampFor<To>>(params.target);
      return kernel;
    }
  }
  if constexpr (Out::kQuantized) {
    kernel.first = {find_kernel<DequantizeFor<From>>(params.target), dequantize_args(params.input)};
    kernel.second.kernel = find_kernel<QuantizeFor<To>>(params.target);
  }
  return kernel;
}

template <class In, class Out>
Status check_requantization(RequantizeParams<Out>& params) noexcept {
  QLANE_RETURN_IF_ERROR(
      check_operand_quantization<In>("input.scale", "input.zero_point", params.input));
  QLANE_RETURN_IF_ERROR(check_output_quantization<Out>(params.output));
  QLANE_RETURN_IF_ERROR(check_clamp(params.clamp));
  return resolve_target(params.target);
}

}  // namespace detail

// One quantized format to another. RequantizeParams has the formula.
template <class In, class Out>
class Requantize : public detail::UnaryOperator<In, Out, detail::Requantizer> {
  using Requantize::UnaryOperator::UnaryOperator;

 public:
  using Params = RequantizeParams<Out>;

  static Result<Requantize> create(Params /*params*/) noexcept
      QLANE_REFUSES_UNLESS((detail::kQuantizedIn<In> && detail::kQuantizedIn<Out>),
                           "Requantize takes 8-, 16- or 32-bit quantized formats");

  static Result<Requantize> create(Params params) noexcept {
    QLANE_RETURN_IF_ERROR(detail::check_requantization<In>(params));
    return Requantize(detail::make_requantizer<In>(params), params.target);
  }
};

// stored(max(real(input), 0)). Both formats are quantized, or both f32. It is fastest when the
// input and output have one format, scale and zero point.
template <class In, class Out>
class Relu : public detail::UnaryOperator<In, Out, detail::Requantizer> {
  using Relu::UnaryOperator::UnaryOperator;

 public:
  using Params = RequantizeParams<Out>;

  static Result<Relu> create(Params /*params*/) noexcept
      QLANE_REFUSES_UNLESS((detail::kIsF32<In>
                                ? detail::kIsF32<Out>
                                : detail::kQuantizedIn<In> && detail::kQuantizedIn<Out>),
                           "Relu takes 8-, 16- or 32-bit quantized formats, or f32 for both");

  static Result<Relu> create(Params params) noexcept {
    using namespace detail;
    QLANE_RETURN_IF_ERROR(check_requantization<In>(params));
    const auto zero = static_cast<StorageOf<Out>>(params.output.zero_point);
    params.clamp.min = min_of(max_of(params.clamp.min, zero), params.clamp.max);
    return Relu(make_requantizer<In>(params), params.target);
  }
};

template <class In, class Out>
Status requantize(const View<const StorageOf<In>>& input, const View<StorageOf<Out>>& output,
                  const RequantizeParams<Out>& params) noexcept {
  return detail::run_once<Requantize<In, Out>>(params, input, output);
}

template <class In, class Out = In>
Status relu(const View<const StorageOf<In>>& input, const View<StorageOf<Out>>& output,
            const RequantizeParams<std::type_identity_t<Out>>& params = {}) noexcept {
  return detail::run_once<Relu<In, Out>>(params, input, output);
}

}  // namespace qlane
