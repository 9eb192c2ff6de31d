// A checked view, seen as evenly spaced rows of contiguous elements.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include "qlane/core/memory.h"
#include "qlane/core/status.h"
#include "qlane/core/view.h"

namespace qlane::detail {

// Byte is std::byte or const std::byte. The element type is dropped so that code above the kernels
// is compiled once.
template <class Byte>
struct Rows {
  Byte* data = nullptr;
  size_t count = 0;      // the product of the leading extents
  size_t length = 0;     // the last extent
  size_t row_bytes = 0;  // length * element size
  size_t stride = 0;     // bytes from one row to the next

  constexpr Byte* row(size_t index) const noexcept { return data + index * stride; }
  constexpr bool empty() const noexcept { return count == 0 || length == 0; }
  constexpr bool dense() const noexcept { return stride == row_bytes; }
  constexpr std::span<const std::byte> extent() const noexcept {
    return {data, empty() ? 0 : (count - 1) * stride + row_bytes};
  }
};

using InputRows = Rows<const std::byte>;
using OutputRows = Rows<std::byte>;
template <class T>
using RowsOf = std::conditional_t<std::is_const_v<T>, InputRows, OutputRows>;

constexpr Status wrong_rank(const char* name, size_t expected, size_t actual) noexcept {
  return {Code::kWrongRank, name, "wrong rank", static_cast<int64_t>(expected),
          static_cast<int64_t>(actual)};
}

constexpr Status check_rank(const char* name, const Shape& shape, size_t rank) noexcept {
  return shape.rank() == rank ? Status{} : wrong_rank(name, rank, shape.rank());
}

constexpr Status check_extent(const char* name, int64_t extent, int64_t expected) noexcept {
  if (extent == expected) return {};
  return {Code::kWrongExtent, name, "wrong extent", expected, extent};
}

// Accepts a shape whose extents, zeros aside, have a product of at most kMaxBytes.
constexpr Status check_shape(const char* name, const Shape& shape) noexcept {
  if (shape.rank() > kMaxRank) return wrong_rank(name, kMaxRank, shape.rank());
  size_t elements = 1;
  for (const int64_t extent : shape) {
    if (extent < 0) return {Code::kOutOfRange, name, "negative extent", 0, extent};
    const auto capped = static_cast<size_t>(min_of<int64_t>(extent, kMaxBytes + 1));
    elements = capped_product(elements, max_of<size_t>(capped, 1));
  }
  return elements <= kMaxBytes ? Status{} : Status{Code::kTooLarge, name, "too many elements"};
}

constexpr Status check_same_shape(const char* name, const Shape& shape,
                                  const Shape& expected) noexcept {
  QLANE_RETURN_IF_ERROR(check_rank(name, shape, expected.rank()));
  for (size_t axis = 0; axis < shape.rank(); ++axis) {
    QLANE_RETURN_IF_ERROR(check_extent(name, shape[axis], expected[axis]));
  }
  return {};
}

constexpr Status check_stride_count(const char* name, const Shape& shape,
                                    const Shape& strides) noexcept {
  if (strides.rank() == 0 || strides.rank() == shape.rank()) return {};
  return {Code::kWrongStride, name, "wrong number of strides", static_cast<int64_t>(shape.rank()),
          static_cast<int64_t>(strides.rank())};
}

// Counting from the last axis, as broadcasting does. A missing axis has extent 1.
constexpr int64_t extent_from_back(const Shape& shape, size_t back) noexcept {
  return back < shape.rank() ? shape[shape.rank() - 1 - back] : 1;
}

// These two let a small call skip the general checks. The first counts the elements of a valid view
// without strides, and gives 0 for any other view and for some huge ones.
template <class T>
[[gnu::always_inline]] inline size_t plain_elements(const View<T>& view) noexcept {
  const Shape& shape = view.shape();
  if (shape.rank() > kMaxRank || view.strides().rank() != 0 || view.data() == nullptr) return 0;
  uint64_t count = 1;
  for (size_t axis = 0; axis < shape.rank(); ++axis) {
    const auto extent = static_cast<uint64_t>(shape[axis]);
    count *= extent;
    if ((count | extent) >> 28 != 0) return 0;
  }
  return static_cast<size_t>(count);
}

// `shape` is valid.
template <class T>
[[gnu::always_inline]] inline bool is_dense_of_shape(const View<T>& view,
                                                     const Shape& shape) noexcept {
  if (view.shape().rank() != shape.rank() || view.strides().rank() != 0) return false;
  for (size_t axis = 0; axis < shape.rank(); ++axis) {
    if (view.shape()[axis] != shape[axis]) return false;
  }
  return view.data() != nullptr;
}

constexpr size_t leading_elements(const Shape& shape) noexcept {
  size_t count = 1;
  for (size_t axis = 0; axis + 1 < min_of(shape.rank(), kMaxRank); ++axis) {
    count *= static_cast<size_t>(shape[axis]);
  }
  return count;
}

// The distance between rows, in elements, of a tensor with explicit strides that is not empty.
// The stride of an axis of extent 1 means nothing and is ignored.
[[gnu::cold]] inline Result<size_t> row_stride(const char* name, const Shape& shape,
                                               const Shape& strides) noexcept {
  if (shape.back() > 1 && strides.back() != 1) {
    return Status{Code::kWrongStride, name, "the last axis must be contiguous", 1, strides.back()};
  }
  int64_t stride = shape.back();
  size_t inner_rows = 1;
  for (size_t axis = shape.rank() - 1; axis-- > 0;) {
    if (shape[axis] == 1) continue;
    if (inner_rows == 1) {
      if (strides[axis] < stride) {
        return Status{Code::kWrongStride, name, "rows must not overlap", stride, strides[axis]};
      }
      stride = min_of<int64_t>(strides[axis], kMaxBytes + 1);
    } else if (const int64_t even = stride * static_cast<int64_t>(inner_rows);
               strides[axis] != even) {
      return Status{Code::kWrongStride, name, "rows must be evenly spaced", even, strides[axis]};
    }
    inner_rows *= static_cast<size_t>(shape[axis]);
    if (capped_product(inner_rows, static_cast<size_t>(stride)) > kMaxBytes) {
      return Status{Code::kTooLarge, name, "strides are too large"};
    }
  }
  return static_cast<size_t>(stride);
}

// Fills `rows` from a view whose shape has passed check_shape.
template <class T>
Status view_rows(const char* name, const View<T>& view, RowsOf<T>& rows) noexcept {
  const Shape& shape = view.shape();
  rows.data = reinterpret_cast<decltype(rows.data)>(view.data());
  rows.count = leading_elements(shape);
  rows.length = shape.rank() == 0 ? 1 : static_cast<size_t>(shape.back());
  rows.stride = rows.row_bytes = rows.length * sizeof(T);
  if (rows.data == nullptr && !rows.empty()) return {Code::kMissing, name, "data is null"};
  if (view.strides().rank() == 0) [[likely]] {
    return {};
  }
  QLANE_RETURN_IF_ERROR(check_stride_count(name, shape, view.strides()));
  if (rows.empty()) return {};
  const Result<size_t> stride = row_stride(name, shape, view.strides());
  if (stride) rows.stride = *stride * sizeof(T);
  return stride.status();
}

template <class T>
Status checked_rows(const char* name, const View<T>& view, RowsOf<T>& rows) noexcept {
  QLANE_RETURN_IF_ERROR(check_shape(name, view.shape()));
  return view_rows(name, view, rows);
}

template <class T>
Status expected_rows(const char* name, const View<T>& view, const Shape& shape,
                     RowsOf<T>& rows) noexcept {
  QLANE_RETURN_IF_ERROR(check_same_shape(name, view.shape(), shape));
  return checked_rows(name, view, rows);
}

constexpr InputRows read_only(const OutputRows& rows) noexcept {
  return {rows.data, rows.count, rows.length, rows.row_bytes, rows.stride};
}

// Rows with one stride may interleave, as column slices of one matrix do.
inline bool share_bytes(const InputRows& input, const OutputRows& output) noexcept {
  if (!overlap(input.extent(), output.extent())) [[likely]] {
    return false;
  }
  if (input.stride != output.stride) return true;
  const size_t input_phase = reinterpret_cast<uintptr_t>(input.data) % input.stride;
  const size_t output_phase = reinterpret_cast<uintptr_t>(output.data) % input.stride;
  const size_t ahead = (output_phase + input.stride - input_phase) % input.stride;
  return ahead < input.row_bytes || ahead + output.row_bytes > input.stride;
}

// What a call writes must be separate from what it reads.
inline Status check_separate(std::span<const std::byte> input, std::span<const std::byte> output,
                             std::span<const std::byte> workspace) noexcept {
  if (overlap(input, output)) return {Code::kOverlap, "output", "overlaps an input"};
  if (overlap(workspace, input) || overlap(workspace, output)) {
    return {Code::kOverlap, "workspace", "overlaps a tensor"};
  }
  return {};
}

inline Status check_separate(const InputRows& input, const OutputRows& output,
                             std::span<const std::byte> workspace = {}) noexcept {
  if (share_bytes(input, output)) return check_separate(input.extent(), output.extent(), {});
  QLANE_RETURN_IF_ERROR(check_separate(input.extent(), {}, workspace));
  return check_separate({}, output.extent(), workspace);
}

}  // namespace qlane::detail
