// The shape rule of pooling, and the checks of its windows.
#pragma once

#include <cstddef>
#include <cstdint>

#include "qlane/core/checks.h"
#include "qlane/core/pool_params.h"
#include "qlane/core/rows.h"
#include "qlane/shape/conv.h"
#include "qlane/shape/window.h"

namespace qlane::detail {

// Checked windows, apart from the size of their input. One spatial axis is `columns`.
struct PoolGeometry {
  Layout layout = Layout::kChannelsLast;
  bool ceil_mode = false;
  size_t spatial_axes = 0;  // 0 for global pooling, which takes one or two
  WindowAxis rows = {};
  WindowAxis columns = {};

  constexpr bool global() const noexcept { return spatial_axes == 0; }
};

// Below 1 if the window does not fit.
template <class Dim>
constexpr Dim pool_outputs(const WindowAxis& axis, const Dim& inputs, bool ceil_mode) {
  if (!ceil_mode) return axis.outputs(inputs);
  // Rounding up is more end padding, but never so much that a window fits inside it.
  return axis.outputs(inputs + min_of(axis.stride - 1, axis.reach() - 1 - axis.pad_end));
}

// Params is MaxPoolParams or AvgPoolParams.
template <class Params>
constexpr Result<PoolGeometry> pool_geometry(const Params& params) noexcept {
  const size_t axes = params.kernel.rank();
  if (axes > 2) return check_count("kernel", axes, 2);
  // Global pooling reads its window too, so that a field which cannot apply is refused.
  ConvGeometry read = {.spatial_axes = axes == 0 ? 2 : axes};
  QLANE_RETURN_IF_ERROR(read_window_field("kernel", params.kernel, 1, &WindowAxis::taps, read));
  QLANE_RETURN_IF_ERROR(read_window(params.window, read));
  for (const WindowAxis& axis : read.axes) {
    QLANE_RETURN_IF_ERROR(check_within("window.pad_begin", axis.pad_begin, {0, axis.reach() - 1}));
    QLANE_RETURN_IF_ERROR(check_within("window.pad_end", axis.pad_end, {0, axis.reach() - 1}));
    if (axes == 0 && (axis.stride != 1 || axis.dilation != 1)) {
      return Status{Code::kInvalidValue, "window", "needs a kernel"};
    }
  }
  return PoolGeometry{params.layout, params.ceil_mode, axes, read.axes[1], read.axes[2]};
}

template <class S = Shape>
constexpr Result<S> pool_output_shape(const PoolGeometry& geometry, const S& input) {
  const size_t axes = geometry.global() ? (input.rank() <= 3 ? 1 : 2) : geometry.spatial_axes;
  QLANE_RETURN_IF_ERROR(check_rank("input", input, axes + 2));
  QLANE_RETURN_IF_ERROR(check_shape("input", input));
  S output = input;
  for (size_t axis = 0; axis < axes; ++axis) {
    const WindowAxis& window = axis + 1 == axes ? geometry.columns : geometry.rows;
    DimOf<S>& extent = output[first_spatial_axis(geometry.layout) + axis];
    QLANE_RETURN_IF_ERROR(check_window_fits(extent));
    extent = geometry.global() ? 1 : pool_outputs(window, extent, geometry.ceil_mode);
    QLANE_RETURN_IF_ERROR(check_window_fits(extent));
  }
  QLANE_RETURN_IF_ERROR(check_shape("output", output));
  return output;
}

}  // namespace qlane::detail
