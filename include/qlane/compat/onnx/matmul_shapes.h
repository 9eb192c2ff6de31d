// The shapes of ONNX's matrix products, in the native terms.
#pragma once

#include <cstddef>
#include <cstdint>

#include "qlane/compat/arguments.h"
#include "qlane/shape/matmul.h"

namespace qlane::detail {

enum class Side : uint32_t { kLeft, kRight };

// As in NumPy, a vector is one row on the left and one column on the right.
constexpr Shape as_matrix(const Shape& operand, Side side) noexcept {
  if (operand.rank() != 1) return operand;
  return side == Side::kLeft ? Shape{1, operand[0]} : Shape{operand[0], 1};
}

// The axis of a matrix that the sums run along.
constexpr size_t summed_axis(size_t rank, Side side) noexcept {
  return side == Side::kLeft ? rank - 1 : rank - 2;
}

constexpr Shape without_axis(const Shape& shape, size_t dropped) noexcept {
  Shape rest;
  for (size_t axis = 0; axis < shape.rank(); ++axis) {
    if (axis != dropped) rest.push_back(shape[axis]);
  }
  return rest;
}

// One entry for each row on the left, or each column on the right.
constexpr Shape all_channels(const Shape& matrix, Side side) noexcept {
  return without_axis(matrix, summed_axis(matrix.rank(), side));
}

// Accepts a scalar, a vector, or the shape of `matrix` with an extent of 1 along the sums and with
// leading axes that may broadcast. Returns its shape for MatmulChannels.
constexpr Result<Shape> channel_shape(const char* name, const Shape& parameter, const Shape& matrix,
                                      Side side) noexcept {
  QLANE_RETURN_IF_ERROR(check_rank_within(name, parameter, 0, matrix.rank()));
  const Shape all = all_channels(matrix, side);
  if (parameter.rank() <= 1) {
    const size_t count = parameter.elements();
    QLANE_RETURN_IF_ERROR(check_per_channel(name, count, static_cast<size_t>(all.back())));
    return Shape{count};
  }
  QLANE_RETURN_IF_ERROR(check_extent(name, parameter[summed_axis(parameter.rank(), side)], 1));
  const Shape shape = all_channels(parameter, side);
  for (size_t axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] == 1 && axis + 1 < shape.rank()) continue;
    QLANE_RETURN_IF_ERROR(check_extent(name, shape[axis], all[all.rank() - shape.rank() + axis]));
  }
  return shape;
}

struct ProductShapes {
  Shape a;  // these three have a rank of at least 2
  Shape b;
  Shape product;
  Shape y;  // without the axes that vectors gained
};

// Blames "a" or "b".
inline Result<ProductShapes> product_shapes(const Shape& a, const Shape& b) noexcept {
  const Shape left = as_matrix(a, Side::kLeft);
  const Shape right = as_matrix(b, Side::kRight);
  const Result<Shape> product = matmul_output_shape(left, right, false, false);
  QLANE_RETURN_IF_ERROR(product.status());
  Shape y = *product;
  if (a.rank() == 1) y = without_axis(y, y.rank() - 2);
  if (b.rank() == 1) y = without_axis(y, y.rank() - 1);
  return ProductShapes{left, right, *product, y};
}

}  // namespace qlane::detail
