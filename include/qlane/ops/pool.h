// Average and max pooling over one or two spatial axes. The formulas are in core/pool_params.h.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <type_traits>

#include "qlane/core/checks.h"
#include "qlane/core/format_rules.h"
#include "qlane/core/pool_params.h"
#include "qlane/dispatch/find.h"
#include "qlane/ops/pool/engine.h"

namespace qlane {
namespace detail {

// Everything but create().
template <class F>
class PoolOperator {
  using T = StorageOf<F>;

 public:
  using InputFormat = F;
  using OutputFormat = F;

  Result<Shape> output_shape(const Shape& input) const noexcept {
    return engine_.output_shape(input);
  }

  // 0 if run() refuses the shape.
  size_t workspace_bytes(const Shape& input, size_t workers = 1) const noexcept {
    return engine_.workspace_bytes(input, workers);
  }

  // The tensors are dense and do not overlap.
  template <Executor E = SerialExecutor>
  Status run(const View<const T>& input, const View<T>& output, std::span<std::byte> workspace,
             E&& executor = {}) const noexcept {
    return engine_.run(input, output, workspace, executor);
  }

  Target target() const noexcept { return target_; }

 protected:
  PoolOperator(const PoolGeometry& geometry, Target target) noexcept
      : engine_{geometry, sizeof(T)}, target_(target) {
    if (geometry.layout == Layout::kChannelsFirst) {
      engine_.transpose = find_kernel<TransposeFor<sizeof(T)>>(target);
    }
  }

  PoolEngine& engine() noexcept { return engine_; }

 private:
  PoolEngine engine_;
  Target target_;
};

constexpr Status check_averaged_cells(const char* name, int64_t rows, int64_t columns) noexcept {
  if (rows * columns <= int64_t{kMaxAveragedCells}) return {};
  return {Code::kTooLarge, name, "too many cells to average"};
}

constexpr Status check_average(const PoolGeometry& geometry, const AvgPoolParams& params) noexcept {
  if (geometry.rows.dilation != 1 || geometry.columns.dilation != 1) {
    return {Code::kInvalidValue, "window.dilation", "only for max pooling"};
  }
  QLANE_RETURN_IF_ERROR(check_averaged_cells("kernel", geometry.rows.taps, geometry.columns.taps));
  QLANE_RETURN_IF_ERROR(
      check_within("divisor_override", params.divisor_override, kRangeOf<int32_t>));
  const double most = double{std::numeric_limits<float>::max()} * double{params.output.scale};
  if (double{max_of(params.input.scale, -params.input.scale)} > most) {
    return {Code::kInvalidValue, "output.scale", "makes the multiplier overflow"};
  }
  return {};
}

// What an overridden divisor divides. Cadence takes the stored values.
enum class Dividend : uint32_t { kRealValues, kStoredValues };

}  // namespace detail

// The output has the scale and zero point of the input.
template <class F>
class MaxPool : public detail::PoolOperator<F> {
 public:
  using Params = MaxPoolParams;

  static Result<MaxPool> create(const Params& /*params*/) noexcept
      QLANE_REFUSES_UNLESS((detail::kQuantizedOrF32<F, 16>),
                           "MaxPool takes an 8- or 16-bit quantized format, or f32");

  // Allocates nothing.
  static Result<MaxPool> create(const Params& params) noexcept {
    const Result<detail::PoolGeometry> geometry = detail::pool_geometry(params);
    if (!geometry) return geometry.status();
    Target target = params.target;
    QLANE_RETURN_IF_ERROR(detail::resolve_target(target));
    return MaxPool(*geometry, target);
  }

 private:
  MaxPool(const detail::PoolGeometry& geometry, Target target) noexcept
      : detail::PoolOperator<F>(geometry, target) {
    this->engine().maxima = detail::find_kernel<detail::MaxPoolFor<StorageOf<F>>>(target);
  }
};

template <class F>
class AvgPool : public detail::PoolOperator<F> {
 public:
  using Params = AvgPoolParams;

  // Allocates nothing.
  static Result<AvgPool> create(const Params& params) noexcept {
    return create(params, detail::Dividend::kRealValues);
  }

  static Result<AvgPool> create(const Params& /*params*/, detail::Dividend) noexcept
      QLANE_REFUSES_UNLESS((detail::kQuantizedOrF32<F, 16>),
                           "AvgPool takes an 8- or 16-bit quantized format, or f32");

  // For the compatible entry points.
  static Result<AvgPool> create(const Params& params, detail::Dividend dividend) noexcept {
    const Result<detail::PoolGeometry> geometry = detail::pool_geometry(params);
    if (!geometry) return geometry.status();
    QLANE_RETURN_IF_ERROR(
        detail::check_operand_quantization<F>("input.scale", "input.zero_point", params.input));
    QLANE_RETURN_IF_ERROR(detail::check_output_quantization<F>(params.output));
    QLANE_RETURN_IF_ERROR(detail::check_average(*geometry, params));
    Target target = params.target;
    QLANE_RETURN_IF_ERROR(detail::resolve_target(target));
    return AvgPool(*geometry, params, dividend, target);
  }

 private:
  AvgPool(const detail::PoolGeometry& geometry, const Params& params, detail::Dividend dividend,
          Target target) noexcept
      : detail::PoolOperator<F>(geometry, target) {
    const bool rescales = params.input.scale != params.output.scale ||
                          params.input.zero_point != params.output.zero_point;
    this->engine().sums = detail::find_kernel<detail::AvgPoolFor<StorageOf<F>>>(target);
    this->engine().averaging = {
        .counts_padding = params.count_include_pad,
        .divisor_override = params.divisor_override,
        .divides_stored_values = dividend == detail::Dividend::kStoredValues,
        .rescales = rescales,
        .zero_point = params.input.zero_point,
        .input_scale = params.input.scale,
        .output_scale = params.output.scale,
        .range =
            detail::output_range(Clamp<StorageOf<F>>{}, rescales ? params.output.zero_point : 0)};
  }
};

// create() and run() in one call. The operator's workspace_bytes() sizes the workspace.
template <class F>
Status max_pool(const MaxPoolParams& params, const View<const StorageOf<F>>& input,
                const View<StorageOf<F>>& output, std::span<std::byte> workspace) noexcept {
  const Result<MaxPool<F>> op = MaxPool<F>::create(params);
  return op ? op->run(input, output, workspace) : op.status();
}

template <class F>
Status avg_pool(const AvgPoolParams& params, const View<const StorageOf<F>>& input,
                const View<StorageOf<F>>& output, std::span<std::byte> workspace) noexcept {
  const Result<AvgPool<F>> op = AvgPool<F>::create(params);
  return op ? op->run(input, output, workspace) : op.status();
}

}  // namespace qlane
