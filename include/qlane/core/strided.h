// A checked view with any strides.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include "qlane/core/memory.h"
#include "qlane/core/rows.h"
#include "qlane/core/status.h"
#include "qlane/core/sub_byte.h"
#include "qlane/core/view.h"

namespace qlane::detail {

struct Strided {
  const std::byte* data = nullptr;
  size_t rank = 0;
  size_t element_bytes = 0;
  size_t extents[kMaxRank] = {};
  ptrdiff_t strides[kMaxRank] = {};   // in bytes; 0 for an axis of extent 1, and in an empty tensor
  std::span<const std::byte> memory;  // from its lowest byte to its highest

  // Whether stepping along `axis` moves by `bytes`, or cannot happen.
  bool steps_by(size_t axis, size_t bytes) const noexcept {
    return extents[axis] == 1 || memory.empty() || strides[axis] == static_cast<ptrdiff_t>(bytes);
  }

  bool dense() const noexcept {
    size_t bytes = element_bytes;
    for (size_t axis = rank; axis-- > 0; bytes *= extents[axis]) {
      if (!steps_by(axis, bytes)) return false;
    }
    return true;
  }

  bool forward() const noexcept { return memory.empty() || memory.data() == data; }

  // Whether each axis steps over all those with smaller strides, so that no elements coincide.
  bool distinct() const noexcept {
    for (size_t axis = 0; axis < rank && !memory.empty(); ++axis) {
      auto inner = static_cast<ptrdiff_t>(element_bytes);
      for (size_t other = 0; other < rank; ++other) {
        if (other == axis || strides[other] > strides[axis]) continue;
        inner += strides[other] * static_cast<ptrdiff_t>(extents[other] - 1);
      }
      if (extents[axis] > 1 && strides[axis] < inner) return false;
    }
    return true;
  }
};

inline Status describe(const char* name, const Shape& shape, const Shape& strides,
                       Strided& tensor) noexcept {
  QLANE_RETURN_IF_ERROR(check_shape(name, shape));
  QLANE_RETURN_IF_ERROR(check_stride_count(name, shape, strides));
  tensor.rank = shape.rank();
  for (size_t axis = 0; axis < tensor.rank; ++axis)
    tensor.extents[axis] = static_cast<size_t>(shape[axis]);
  if (shape.elements() == 0) return {};
  if (tensor.data == nullptr) return {Code::kMissing, name, "data is null"};

  size_t below = 0;
  size_t above = tensor.element_bytes;
  int64_t dense_stride = 1;
  for (size_t axis = tensor.rank; axis-- > 0; dense_stride *= shape[axis]) {
    if (shape[axis] == 1) continue;
    const int64_t stride = strides.rank() == 0 ? dense_stride : strides[axis];
    const uint64_t size =
        stride < 0 ? -static_cast<uint64_t>(stride) : static_cast<uint64_t>(stride);
    const size_t reach = capped_product(static_cast<size_t>(min_of<uint64_t>(size, kMaxBytes + 1)),
                                        tensor.extents[axis] - 1);
    if (reach > kMaxBytes) return {Code::kTooLarge, name, "strides are too large"};
    (stride < 0 ? below : above) += reach * tensor.element_bytes;
    tensor.strides[axis] =
        static_cast<ptrdiff_t>(stride) * static_cast<ptrdiff_t>(tensor.element_bytes);
  }
  tensor.memory = {tensor.data - below, below + above};
  return {};
}

template <class T>
Status checked_strided(const char* name, const View<T>& view, Strided& tensor) noexcept {
  tensor.data = reinterpret_cast<const std::byte*>(view.data());
  tensor.element_bytes = sizeof(T);
  if constexpr (IsSubByte<T>) {
    // Its strides then count values.
    if (view.strides().rank() != 0)
      return {Code::kWrongStride, name, "packed values take no strides"};
    QLANE_RETURN_IF_ERROR(describe(name, view.shape(), {}, tensor));
    tensor.memory = tensor.memory.first(storage_size<std::remove_const_t<T>>(tensor.memory.size()));
    return {};
  }
  return describe(name, view.shape(), view.strides(), tensor);
}

template <class T>
Status checked_dense(const char* name, const View<T>& view, Strided& tensor) noexcept {
  QLANE_RETURN_IF_ERROR(checked_strided(name, view, tensor));
  return tensor.dense() ? Status{} : Status{Code::kWrongStride, name, "must be dense"};
}

using Bytes = std::span<const std::byte>;

// Checks that `view` is dense, and gives its memory.
template <class T>
Status dense_bytes(const char* name, const View<T>& view, Bytes& bytes) noexcept {
  if (const size_t count = plain_elements(view); count != 0) [[likely]] {
    bytes = std::as_bytes(std::span(view.data(), storage_size<std::remove_const_t<T>>(count)));
    return {};
  }
  Strided tensor;
  QLANE_RETURN_IF_ERROR(checked_dense(name, view, tensor));
  bytes = tensor.memory;
  return {};
}

template <class T>
Status dense_bytes(const char* name, const View<T>& view, const Shape& shape,
                   Bytes& bytes) noexcept {
  QLANE_RETURN_IF_ERROR(check_same_shape(name, view.shape(), shape));
  return dense_bytes(name, view, bytes);
}

}  // namespace qlane::detail
