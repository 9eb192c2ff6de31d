// The interface of the kernel that transposes a matrix.
#pragma once

#include <cstddef>

namespace qlane::detail {

// target[column][row] = source[row][column]. Strides are in bytes.
struct TransposeArgs {
  const std::byte* source;
  size_t source_stride;
  size_t rows;
  size_t columns;
  std::byte* target;
  size_t target_stride;
};

using TransposeKernel = void (*)(const TransposeArgs&);

// The key for find_kernel, for elements of 1, 2, 4 or 8 bytes.
template <size_t kBytes>
struct TransposeFor {
  using Kernel = TransposeKernel;
};

}  // namespace qlane::detail
