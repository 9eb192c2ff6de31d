// The interface of the kernel that looks rows up and dequantizes them.
#pragma once

#include <cstddef>
#include <cstdint>

namespace qlane::detail {

// All tensors are dense. A row is `groups` groups of `group_size` bytes, and look_up needs at least
// one.
struct EmbeddingArgs {
  const std::byte* weights;
  const float* scales;
  const std::byte* zero_points;  // null if all are 0
  size_t groups;
  size_t group_size;
  const int64_t* indices;
  size_t count;
  float* output;
};

struct EmbeddingKernel {
  bool (*scales_are_finite)(const EmbeddingArgs&);  // in the rows that are looked up
  void (*look_up)(const EmbeddingArgs&);
};

// The key for find_kernel. T is int8_t or uint8_t.
template <class T>
struct EmbeddingFor {
  using Kernel = EmbeddingKernel;
};

}  // namespace qlane::detail
