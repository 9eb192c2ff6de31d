// Quantize and dequantize per tensor, per axis or in blocks, between any float and integer formats.
#pragma once

#include <cstddef>
#include <span>
#include <type_traits>

#include "qlane/core/executor.h"
#include "qlane/core/format_rules.h"
#include "qlane/core/granular_params.h"
#include "qlane/ops/granular/call.h"
#include "qlane/shape/quantize_linear.h"

namespace qlane {
namespace detail {

template <bool kQuantizes, class Real, class Quantized, class Scale>
class GranularConversion {
  static constexpr bool kPossible =
      Quantized::kQuantized && Real::kEncoding == Encoding::kPlain &&
      std::is_same_v<WorkingType<StorageOf<Real>>, float> &&
      (kIsF32<Scale> || std::is_same_v<Scale, f16> || std::is_same_v<Scale, bf16>);

 public:
  using InputFormat = std::conditional_t<kQuantizes, Real, Quantized>;
  using OutputFormat = std::conditional_t<kQuantizes, Quantized, Real>;
  using Params = GranularParams;

  static Result<GranularConversion> create(Params /*params*/) noexcept QLANE_REFUSES_UNLESS(
      (kPossible), "takes a float format and a quantized one, with scales of f32, f16 or bf16");

  static Result<GranularConversion> create(Params params) noexcept {
    QLANE_RETURN_IF_ERROR(resolve(params));
    return GranularConversion(params);
  }

  // create() and run() without the copy into a Result, which takes as long as a small tensor.
  template <class... Tensors>
  static Status run_once(Params params, const Tensors&... tensors) noexcept {
    QLANE_RETURN_IF_ERROR(resolve(params));
    return GranularConversion(params).run(tensors...);
  }

  static constexpr Result<Shape> output_shape(const Shape& input) noexcept {
    QLANE_RETURN_IF_ERROR(check_shape("input", input));
    return input;
  }

  static constexpr size_t workspace_bytes(const Shape& /*input*/, size_t /*workers*/ = 1) noexcept {
    return 0;
  }

  // All tensors are dense, and the output overlaps no other. The zero points have the shape of the
  // scales. They may be absent, and must be for a symmetric format.
  template <Executor E = SerialExecutor>
  Status run(const View<const StorageOf<InputFormat>>& input,
             const View<const StorageOf<Scale>>& scales,
             const View<const StorageOf<Quantized>>& zero_points,
             const View<StorageOf<OutputFormat>>& output, std::span<std::byte> /*workspace*/ = {},
             E&& executor = {}) const noexcept {
    if (Quantized::kEncoding == Encoding::kSymmetric && !zero_points.absent()) {
      return {Code::kInvalidValue, "zero_points", "are fixed by the format"};
    }
    return run_granular(plan_, params_, input, scales, zero_points, Quantized::kFixedZeroPoint,
                        output, executor);
  }

  Target target() const noexcept { return params_.target; }

 private:
  static Status resolve(Params& params) noexcept {
    QLANE_RETURN_IF_ERROR(check_block_size(params.block_size));
    return resolve_target(params.target);
  }

  explicit GranularConversion(const Params& params) noexcept
      : plan_(
            GranularPlan::find<kQuantizes, StorageOf<Real>, StorageOf<Quantized>, StorageOf<Scale>>(
                params.target)),
        params_(params) {}

  GranularPlan plan_;
  Params params_;
};

}  // namespace detail

// saturate(round_half_even(f32(input) * (1 / scale)) + zero_point). NaN counts as 0.
template <class In, class Out, class Scale = f32>
using GranularQuantize = detail::GranularConversion<true, In, Out, Scale>;

// f32(input - zero_point) * scale in f32, then rounded to Out.
template <class In, class Out, class Scale = f32>
using GranularDequantize = detail::GranularConversion<false, Out, In, Scale>;

// create() and run() in one call.
template <class In, class Out, class Scale = f32>
Status granular_quantize(const View<const StorageOf<In>>& input,
                         const View<const StorageOf<Scale>>& scales,
                         const View<const StorageOf<Out>>& zero_points,
                         const View<StorageOf<Out>>& output,
                         const GranularParams& params = {}) noexcept {
  return GranularQuantize<In, Out, Scale>::run_once(params, input, scales, zero_points, output);
}

template <class In, class Out, class Scale = f32>
Status granular_dequantize(const View<const StorageOf<In>>& input,
                           const View<const StorageOf<Scale>>& scales,
                           const View<const StorageOf<In>>& zero_points,
                           const View<StorageOf<Out>>& output,
                           const GranularParams& params = {}) noexcept {
  return GranularDequantize<In, Out, Scale>::run_once(params, input, scales, zero_points, output);
}

}  // namespace qlane
