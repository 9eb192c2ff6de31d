// The attributes of ONNX's convolutions, and their translation.
#pragma once

#include <cstddef>
#include <cstdint>

#include "qlane/compat/conv_layer.h"

namespace qlane::onnx {

// The two kSame values pad for ceil(extent / stride) outputs. An odd cell goes to the end with
// kSameUpper, and to the beginning with kSameLower.
enum class AutoPad : uint32_t { kNotSet, kValid, kSameUpper, kSameLower };

// Each list is empty for its default, or has one value for each spatial axis.
struct ConvAttributes {
  int64_t group = 1;
  Shape strides = {};
  Shape dilations = {};
  Shape pads = {};  // every beginning, then every end; only zeros go with an auto_pad
  AutoPad auto_pad = AutoPad::kNotSet;
  Shape kernel_shape = {};
};

}  // namespace qlane::onnx

namespace qlane::detail {

// The first list that is given fixes `axes`, which is 0 until then.
constexpr Status check_onnx_list(const char* name, const Shape& values, size_t per_axis,
                                 int64_t least, size_t& axes) noexcept {
  if (values.rank() == 0) return {};
  if (axes == 0) axes = min_of(div_up(values.rank(), per_axis), kMaxSpatialAxes);
  QLANE_RETURN_IF_ERROR(check_count(name, values.rank(), axes * per_axis));
  return check_window_values(name, values, least);
}

// Reads the attributes and the shape of x.
constexpr Result<UpstreamConv> onnx_layer(const Shape& x,
                                          const onnx::ConvAttributes& attributes) noexcept {
  const Shape& pads = attributes.pads;
  size_t axes = 0;
  QLANE_RETURN_IF_ERROR(check_within("group", attributes.group, {1, kMaxWindowValue}));
  QLANE_RETURN_IF_ERROR(check_onnx_list("strides", attributes.strides, 1, 1, axes));
  QLANE_RETURN_IF_ERROR(check_onnx_list("dilations", attributes.dilations, 1, 1, axes));
  QLANE_RETURN_IF_ERROR(check_onnx_list("pads", pads, 2, 0, axes));
  if (attributes.auto_pad > onnx::AutoPad::kSameLower) {
    return Status{Code::kInvalidValue, "auto_pad", "is none of its values"};
  }
  for (const int64_t pad : pads) {
    if (pad == 0 || attributes.auto_pad == onnx::AutoPad::kNotSet) continue;
    return Status{Code::kInvalidValue, "auto_pad", "cannot be combined with pads"};
  }
  QLANE_RETURN_IF_ERROR(check_onnx_list("kernel_shape", attributes.kernel_shape, 1, 1, axes));
  UpstreamConv layer = {.names = {"x", "w", "y"},
                        .layout = Layout::kChannelsFirst,
                        .window = {.stride = attributes.strides,
                                   .dilation = attributes.dilations,
                                   .pad_begin = slice(pads, 0, pads.rank() / 2),
                                   .pad_end = slice(pads, pads.rank() / 2, pads.rank())},
                        .groups = attributes.group};
  QLANE_RETURN_IF_ERROR(axes == 0 ? layer.take_input(x, 1, kMaxSpatialAxes)
                                  : layer.take_input(x, axes, axes));
  return layer;
}

constexpr Status pad_to_same(UpstreamConv& layer, bool odd_cell_first) noexcept {
  const Result<ConvGeometry> geometry =
      conv_geometry(layer.layout, false, layer.weights, layer.window, 1);
  if (!geometry) return geometry.status().renamed("w");
  layer.window.pad_begin = layer.window.pad_end = {};
  for (size_t axis = 0; axis < geometry->spatial_axes; ++axis) {
    const WindowAxis& window = geometry->axes[geometry->slot(axis)];
    const int64_t extent = layer.input[first_spatial_axis(layer.layout) + axis];
    const int64_t outputs = (extent + window.stride - 1) / window.stride;
    const int64_t cells =
        max_of<int64_t>((outputs - 1) * window.stride + window.reach() - extent, 0);
    const int64_t before = odd_cell_first ? cells - cells / 2 : cells / 2;
    layer.window.pad_begin.push_back(before);
    layer.window.pad_end.push_back(cells - before);
  }
  return {};
}

constexpr Status take_onnx_weights(UpstreamConv& layer, const Shape& w,
                                   const onnx::ConvAttributes& attributes) noexcept {
  using onnx::AutoPad;
  QLANE_RETURN_IF_ERROR(layer.take_weights(w));
  if (attributes.kernel_shape.rank() != 0) {
    QLANE_RETURN_IF_ERROR(check_same_shape("w", slice(w, 2, w.rank()), attributes.kernel_shape));
  }
  if (attributes.auto_pad == AutoPad::kSameUpper || attributes.auto_pad == AutoPad::kSameLower) {
    QLANE_RETURN_IF_ERROR(pad_to_same(layer, attributes.auto_pad == AutoPad::kSameLower));
  }
  return layer.find_output();
}

// The whole translation, for a query.
constexpr Result<UpstreamConv> onnx_layer(const Shape& x, const Shape& w,
                                          const onnx::ConvAttributes& attributes) noexcept {
  Result<UpstreamConv> layer = onnx_layer(x, attributes);
  if (layer) QLANE_RETURN_IF_ERROR(take_onnx_weights(*layer, w, attributes));
  return layer;
}

}  // namespace qlane::detail
