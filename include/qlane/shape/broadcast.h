// NumPy's broadcasting.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <type_traits>
#include <utility>

#include "qlane/shape/dimension.h"

namespace qlane::detail {

// Widens `ours` to what it and `theirs`, from the argument `name`, broadcast to.
template <class Dim>
constexpr Status broadcast_extent(Dim& ours, const char* name, const Dim& theirs) {
  if (theirs == ours || theirs == 1) return {};
  if (ours == 1) {
    ours = theirs;
    return {};
  }
  QLANE_RETURN_IF_ERROR(check_extent(name, theirs, ours));
  if constexpr (SymbolicDim<Dim>) {
    // Beside an integer, a symbol can only be that integer or 1.
    if (ours.constant() && theirs.is_symbol()) return {};
    ours = theirs.constant() && ours.is_symbol() ? theirs : Dim::broadcast(ours, theirs);
  }
  return {};
}

// Appends to `output` the axes that `a` and `b` broadcast to, apart from the last `kept` of each.
template <class S>
constexpr Status append_broadcast(S& output, const S& a, const char* b_name, const S& b,
                                  size_t kept = 0) {
  for (size_t back = max_of(a.rank(), b.rank()); back-- > kept;) {
    DimOf<S> extent = extent_from_back(a, back);
    QLANE_RETURN_IF_ERROR(broadcast_extent(extent, b_name, extent_from_back(b, back)));
    output.push_back(extent);
  }
  return {};
}

// Widens `shape` to what it and the argument `name` broadcast to. Both have passed check_shape.
template <class S>
constexpr Status broadcast_into(S& shape, const char* name, const std::type_identity_t<S>& other) {
  if (shape.rank() == 0) {
    shape = other;
    return {};
  }
  S merged;
  QLANE_RETURN_IF_ERROR(append_broadcast(merged, shape, name, other));
  shape = std::move(merged);
  return check_shape(name, shape);
}

template <class S>
struct NamedShape {
  const char* name;
  const S& shape;
};

template <class S = Shape, class Inputs = std::initializer_list<NamedShape<S>>>
constexpr Result<S> broadcast_shapes(const Inputs& inputs) {
  S output;
  for (const auto& [name, shape] : inputs) {
    QLANE_RETURN_IF_ERROR(check_shape(name, shape));
    QLANE_RETURN_IF_ERROR(broadcast_into(output, name, shape));
  }
  return output;
}

}  // namespace qlane::detail
