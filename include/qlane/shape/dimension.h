// What lets one rule serve integer and symbolic dimensions. Each check of core/ gets an overload
// that refuses only what is wrong for every value of the symbols.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>

#include "qlane/core/checks.h"
#include "qlane/core/rows.h"

namespace qlane::detail {

template <class S>
using DimOf = std::remove_cvref_t<decltype(std::declval<const S&>()[0])>;

template <class Dim>
concept SymbolicDim = requires(const Dim& dim) { dim.constant(); };
template <class S>
concept SymbolicShape = SymbolicDim<DimOf<S>>;

constexpr bool is_empty_axis(int64_t extent) noexcept { return extent < 1; }

template <SymbolicDim Dim>
bool is_empty_axis(const Dim& extent) {
  return is_empty_axis(extent.constant().value_or(1));
}

template <SymbolicDim Dim>
Status check_within(const char* name, const Dim& value, Range range) {
  return check_within(name, value.constant().value_or(range.min), range);
}

template <SymbolicDim Dim>
Status check_extent(const char* name, const Dim& extent,
                    const std::type_identity_t<Dim>& expected) {
  if (!extent.constant() || !expected.constant()) return {};
  return check_extent(name, *extent.constant(), *expected.constant());
}

template <SymbolicShape S>
Status check_rank(const char* name, const S& shape, size_t rank) {
  return shape.rank() == rank ? Status{} : wrong_rank(name, rank, shape.rank());
}

// Any rank will do.
template <SymbolicShape S>
Status check_shape(const char* name, const S& shape) {
  int64_t elements = 1;
  for (const auto& dim : shape) {
    const int64_t extent = dim.constant().value_or(1);
    QLANE_RETURN_IF_ERROR(check_shape(name, Shape{elements, extent}));
    elements *= max_of<int64_t>(extent, 1);
  }
  return {};
}

template <SymbolicShape S>
DimOf<S> extent_from_back(const S& shape, size_t back) {
  return back < shape.rank() ? shape[shape.rank() - 1 - back] : 1;
}

}  // namespace qlane::detail
