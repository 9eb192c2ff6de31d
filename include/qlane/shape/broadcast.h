// NumPy's broadcasting.
#pragma once

#include <initializer_list>

#include "qlane/core/rows.h"

namespace qlane::detail {

// Widens `shape` to what it and the argument `name` broadcast to. Both have passed check_shape.
constexpr Status broadcast_into(Shape& shape, const char* name, const Shape& other) noexcept {
  Shape merged;
  for (size_t back = max_of(shape.rank(), other.rank()); back-- > 0;) {
    const int64_t ours = extent_from_back(shape, back);
    const int64_t theirs = extent_from_back(other, back);
    if (ours != 1 && theirs != 1) QLANE_RETURN_IF_ERROR(check_extent(name, theirs, ours));
    merged.push_back(ours == 1 ? theirs : ours);
  }
  shape = merged;
  return check_shape(name, shape);
}

struct NamedShape {
  const char* name;
  const Shape& shape;
};

constexpr Result<Shape> broadcast_shapes(std::initializer_list<NamedShape> inputs) noexcept {
  Shape output;
  for (const auto& [name, shape] : inputs) {
    QLANE_RETURN_IF_ERROR(check_shape(name, shape));
    QLANE_RETURN_IF_ERROR(broadcast_into(output, name, shape));
  }
  return output;
}

}  // namespace qlane::detail
