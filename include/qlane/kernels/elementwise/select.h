// The interface of the kernels that pick elements without computing them.
#pragma once

#include <cstddef>
#include <cstdint>

namespace qlane::detail {

// Indexed by the bits of an input byte.
struct ByteTable {
  uint8_t entries[256];
};

using LookupKernel = void (*)(const ByteTable&, const std::byte* input, size_t count,
                              std::byte* output);

struct WhereArgs {};

// A condition is a byte, and true unless it is 0.
using WhereKernel = void (*)(const WhereArgs&, const std::byte* condition, const std::byte* if_true,
                             const std::byte* if_false, size_t count, std::byte* output);

// Keys for find_kernel. T is uint8_t.
template <class T>
struct LookupFor {
  using Kernel = LookupKernel;
};
template <size_t kElementBytes>
struct WhereFor {
  using Kernel = WhereKernel;
};

}  // namespace qlane::detail
