// The tensors of a checked convolution, without their types.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "qlane/core/quantization.h"
#include "qlane/core/shape.h"
#include "qlane/core/weight_source.h"
#include "qlane/shape/conv.h"

namespace qlane::detail {

// The weight of output o and input i of group g, at taps t, is at
// data + g * group_stride + o * output_stride + i * input_stride + sum of t[axis] *
// tap_strides[axis].
struct ConvWeights {
  WeightSource source = {};
  ptrdiff_t group_stride = 0;  // all in its units
  ptrdiff_t output_stride = 0;
  ptrdiff_t input_stride = 0;
  ptrdiff_t tap_strides[kMaxSpatialAxes] = {};
};

// The extents of one call. Both tensors are dense, in the geometry's layout.
struct ConvExtents {
  ConvExtents(const ConvGeometry& geometry, const Shape& input_shape,
              const Shape& output_shape) noexcept
      : batch(static_cast<size_t>(input_shape[0])) {
    for (size_t axis = 0; axis < geometry.spatial_axes; ++axis) {
      const size_t from = first_spatial_axis(geometry.layout) + axis;
      input[geometry.slot(axis)] = static_cast<size_t>(input_shape[from]);
      output[geometry.slot(axis)] = static_cast<size_t>(output_shape[from]);
    }
  }

  size_t input_pixels() const noexcept { return input[0] * input[1] * input[2]; }
  size_t output_pixels() const noexcept { return output[0] * output[1] * output[2]; }

  size_t batch;
  size_t input[kMaxSpatialAxes] = {1, 1, 1};
  size_t output[kMaxSpatialAxes] = {1, 1, 1};
};

// The memory of one call.
struct ConvOperands {
  const std::byte* input = nullptr;
  std::byte* output = nullptr;
  std::span<std::byte> workspace = {};
  const Quantization* images = nullptr;  // of each image, in a dynamic layer
};

}  // namespace qlane::detail
