// The shape rule of convolutions, and the checks of their geometry.
#pragma once

#include <cstddef>
#include <cstdint>

#include "qlane/core/checks.h"
#include "qlane/core/conv_params.h"
#include "qlane/core/rows.h"
#include "qlane/shape/dimension.h"
#include "qlane/shape/window.h"

namespace qlane::detail {

constexpr size_t channel_axis(Layout layout, size_t rank) noexcept {
  return layout == Layout::kChannelsFirst ? 1 : rank - 1;
}
constexpr size_t first_spatial_axis(Layout layout) noexcept {
  return layout == Layout::kChannelsFirst ? 2 : 1;
}

// A checked convolution, apart from the size of its input. It always has three axes; the first
// kMaxSpatialAxes - spatial_axes of them have one tap and an extent of 1.
struct ConvGeometry {
  Layout layout = Layout::kChannelsLast;
  bool transposed = false;
  size_t spatial_axes = 0;
  // Spelled out: given `= {}`, g++ 12 loses an element's defaults at run time once a constant
  // expression has assigned to that element.
  WindowAxis axes[kMaxSpatialAxes] = {{}, {}, {}};
  size_t groups = 1;
  size_t group_inputs = 0;
  size_t group_outputs = 0;

  constexpr size_t inputs() const noexcept { return groups * group_inputs; }
  constexpr size_t outputs() const noexcept { return groups * group_outputs; }
  constexpr size_t taps() const noexcept {
    return static_cast<size_t>(axes[0].taps * axes[1].taps * axes[2].taps);
  }
  // The index in `axes` of a tensor's spatial axis.
  constexpr size_t slot(size_t axis) const noexcept {
    return kMaxSpatialAxes - spatial_axes + axis;
  }
};

// Copies one field of a Window into every axis.
constexpr Status read_window_field(const char* name, const Shape& values, int64_t least,
                                   int64_t WindowAxis::* field, ConvGeometry& geometry) noexcept {
  if (values.rank() == 0) return {};
  QLANE_RETURN_IF_ERROR(check_per_channel(name, values.rank(), geometry.spatial_axes));
  for (size_t axis = 0; axis < geometry.spatial_axes; ++axis) {
    const int64_t value = values[values.rank() == 1 ? 0 : axis];
    QLANE_RETURN_IF_ERROR(check_within(name, value, {least, kMaxWindowValue}));
    geometry.axes[geometry.slot(axis)].*field = value;
  }
  return {};
}

constexpr Status read_window(const Window& window, ConvGeometry& geometry) noexcept {
  QLANE_RETURN_IF_ERROR(
      read_window_field("window.stride", window.stride, 1, &WindowAxis::stride, geometry));
  QLANE_RETURN_IF_ERROR(
      read_window_field("window.dilation", window.dilation, 1, &WindowAxis::dilation, geometry));
  QLANE_RETURN_IF_ERROR(
      read_window_field("window.pad_begin", window.pad_begin, 0, &WindowAxis::pad_begin, geometry));
  QLANE_RETURN_IF_ERROR(
      read_window_field("window.pad_end", window.pad_end, 0, &WindowAxis::pad_end, geometry));
  if (!geometry.transposed && window.output_padding.rank() != 0) {
    return {Code::kInvalidValue, "window.output_padding", "only for a transposed convolution"};
  }
  return read_window_field("window.output_padding", window.output_padding, 0,
                           &WindowAxis::output_padding, geometry);
}

constexpr Result<ConvGeometry> conv_geometry(Layout layout, bool transposed, const Shape& weights,
                                             const Window& window, int64_t groups) noexcept {
  QLANE_RETURN_IF_ERROR(check_shape("weights", weights));
  const size_t rank = weights.rank();
  if (rank < 3 || rank > 2 + kMaxSpatialAxes) {
    return wrong_rank("weights", rank < 3 ? 3 : 2 + kMaxSpatialAxes, rank);
  }
  ConvGeometry geometry = {.layout = layout, .transposed = transposed, .spatial_axes = rank - 2};
  for (size_t axis = 0; axis < geometry.spatial_axes; ++axis) {
    const int64_t taps = weights[first_spatial_axis(layout) + axis];
    QLANE_RETURN_IF_ERROR(check_within("weights", taps, {1, kMaxWindowValue}));
    geometry.axes[geometry.slot(axis)].taps = taps;
  }
  QLANE_RETURN_IF_ERROR(read_window(window, geometry));
  QLANE_RETURN_IF_ERROR(check_within("groups", groups, {1, kMaxWindowValue}));
  if (weights[0] % groups != 0) {
    return Status{Code::kInvalidValue, "groups", "must divide the weights' first extent"};
  }
  const auto split = static_cast<size_t>(weights[0] / groups);
  const auto whole = static_cast<size_t>(weights[channel_axis(layout, rank)]);
  geometry.groups = static_cast<size_t>(groups);
  geometry.group_inputs = transposed ? split : whole;
  geometry.group_outputs = transposed ? whole : split;
  if (capped_product(geometry.groups, whole) > kMaxBytes) {
    return Status{Code::kTooLarge, "groups", "too many channels"};
  }
  return geometry;
}

template <class Dim>
constexpr Status check_window_fits(const Dim& outputs) {
  if (is_empty_axis(outputs)) return {Code::kWrongExtent, "input", "too small for the window"};
  return {};
}

template <class S = Shape>
constexpr Result<S> conv_output_shape(const ConvGeometry& geometry, const S& input) {
  QLANE_RETURN_IF_ERROR(check_rank("input", input, geometry.spatial_axes + 2));
  QLANE_RETURN_IF_ERROR(check_shape("input", input));
  const size_t channels = channel_axis(geometry.layout, input.rank());
  QLANE_RETURN_IF_ERROR(
      check_extent("input", input[channels], static_cast<int64_t>(geometry.inputs())));
  S output = input;
  output[channels] = static_cast<int64_t>(geometry.outputs());
  for (size_t axis = 0; axis < geometry.spatial_axes; ++axis) {
    const WindowAxis& window = geometry.axes[geometry.slot(axis)];
    DimOf<S>& extent = output[first_spatial_axis(geometry.layout) + axis];
    if (geometry.transposed) {
      QLANE_RETURN_IF_ERROR(check_within("input", extent, {1, kMaxWindowValue}));
    }
    extent = geometry.transposed ? window.transposed_outputs(extent) : window.outputs(extent);
    QLANE_RETURN_IF_ERROR(check_window_fits(extent));
  }
  QLANE_RETURN_IF_ERROR(check_shape("output", output));
  return output;
}

}  // namespace qlane::detail
