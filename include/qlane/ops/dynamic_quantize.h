// Quantizes floats to 8 bits, with scales and zero points that it finds from their range.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "qlane/core/dynamic_params.h"
#include "qlane/core/executor.h"
#include "qlane/core/format_rules.h"
#include "qlane/core/formats.h"
#include "qlane/core/rows.h"
#include "qlane/ops/dynamic_quantizer.h"

namespace qlane {

// Out is asym8u or asym8s. DynamicQuantizeParams has the formula.
template <class Out>
class DynamicQuantize {
  using T = StorageOf<Out>;

 public:
  using InputFormat = f32;
  using OutputFormat = Out;
  using Params = DynamicQuantizeParams;

  static Result<DynamicQuantize> create(Params /*params*/) noexcept
      QLANE_REFUSES_UNLESS((Out::kEncoding == Encoding::kAsymmetric &&
                            detail::kQuantizedIn<Out, 8, 8>),
                           "DynamicQuantize takes asym8u or asym8s");

  static Result<DynamicQuantize> create(Params params) noexcept {
    QLANE_RETURN_IF_ERROR(detail::check_granularity("granularity", params.granularity));
    QLANE_RETURN_IF_ERROR(detail::resolve_target(params.target));
    return DynamicQuantize(params);
  }

  Result<Shape> output_shape(const Shape& input) const noexcept {
    QLANE_RETURN_IF_ERROR(detail::check_shape("input", input));
    return input;
  }

  // Also that of the zero points: the input's without its last axis, or [] for the whole tensor.
  Result<Shape> scales_shape(const Shape& input) const noexcept {
    QLANE_RETURN_IF_ERROR(detail::check_shape("input", input));
    return Shape(std::span(input.begin(), scales_rank(input)));
  }

  size_t workspace_bytes(const Shape& /*input*/, size_t /*workers*/ = 1) const noexcept {
    return 0;
  }

  // Input and output are as for Quantize. The scales and zero points are dense. Nothing overlaps.
  template <Executor E = SerialExecutor>
  Status run(const View<const float>& input, const View<T>& output, const View<float>& scales,
             const View<T>& zero_points, std::span<std::byte> /*workspace*/ = {},
             E&& executor = {}) const noexcept {
    using namespace detail;
    InputRows from;
    OutputRows to;
    QLANE_RETURN_IF_ERROR(checked_rows("input", input, from));
    QLANE_RETURN_IF_ERROR(check_same_shape("output", output.shape(), input.shape()));
    QLANE_RETURN_IF_ERROR(view_rows("output", output, to));
    QLANE_RETURN_IF_ERROR(check_separate(from, to));
    std::span<const std::byte> used[] = {from.extent(), to.extent(), {}, {}};
    QLANE_RETURN_IF_ERROR(add_parameter("scales", scales, input.shape(), std::span(used, 3)));
    QLANE_RETURN_IF_ERROR(add_parameter("zero_points", zero_points, input.shape(), used));

    const auto store = [&](size_t index, Quantization quantization) {
      scales.data()[index] = quantization.scale;
      zero_points.data()[index] = static_cast<T>(quantization.zero_point);
    };
    if (params_.granularity == Granularity::kPerRow) {
      quantizer_.quantize_rows(from, to, executor, store);
    } else {
      store(0, quantizer_.quantize_tensor(from, to, executor));
    }
    return {};
  }

  Target target() const noexcept { return params_.target; }

 private:
  explicit DynamicQuantize(const Params& params) noexcept
      : params_(params), quantizer_(detail::DynamicQuantizer::find<T>(params.target)) {}

  size_t scales_rank(const Shape& input) const noexcept {
    return params_.granularity == Granularity::kPerRow && input.rank() != 0 ? input.rank() - 1 : 0;
  }

  // Checks it against the memory in `used`, whose last entry it then fills.
  template <class Element>
  Status add_parameter(const char* name, const View<Element>& view, const Shape& input,
                       std::span<std::span<const std::byte>> used) const noexcept {
    using namespace detail;
    QLANE_RETURN_IF_ERROR(check_rank(name, view.shape(), scales_rank(input)));
    for (size_t axis = 0; axis < view.shape().rank(); ++axis) {
      QLANE_RETURN_IF_ERROR(check_extent(name, view.shape()[axis], input[axis]));
    }
    OutputRows rows;
    QLANE_RETURN_IF_ERROR(view_rows(name, view, rows));
    if (!rows.dense()) return {Code::kWrongStride, name, "must be dense"};
    for (const std::span<const std::byte> other : used) {
      if (overlap(rows.extent(), other)) return {Code::kOverlap, name, "overlaps another tensor"};
    }
    used.back() = rows.extent();
    return {};
  }

  Params params_;
  detail::DynamicQuantizer quantizer_;
};

// create() and run() in one call.
template <class Out>
Status dynamic_quantize(const View<const float>& input, const View<StorageOf<Out>>& output,
                        const View<float>& scales, const View<StorageOf<Out>>& zero_points,
                        const DynamicQuantizeParams& params = {}) noexcept {
  const Result<DynamicQuantize<Out>> op = DynamicQuantize<Out>::create(params);
  return op ? op->run(input, output, scales, zero_points) : op.status();
}

}  // namespace qlane
