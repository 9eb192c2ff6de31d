// What a product needs beyond GemmKernel when its weights arrive plain on every call.
#pragma once

#include <cstddef>
#include <cstdint>

#include "qlane/kernels/gemm/kernel.h"

namespace qlane::detail {

// sums[c] += the sum over k of (fed[k] - fed_zero) * (weights[c][k] - the weight planes' offset).
struct DotColumnsArgs {
  const std::byte* fed;  // one row
  int32_t fed_zero;
  size_t terms;
  const std::byte* weights;
  size_t weight_stride;
  size_t columns;
  int32_t* sums;                               // with room for a multiple of 4
  const float* negated_zero_points = nullptr;  // of a mixed product, added to each column's weights
};

struct PlainKernel {
  // Like pack, for a source that is [terms][columns].
  void (*pack_across)(const PackArgs&);
  // Needs no packing, which a few rows could not repay. Null for types with several planes.
  void (*dot_columns)(const DotColumnsArgs&);
  // The same for 8-bit weights [terms][columns], at least two panels wide. Null for 16-bit input. A
  // mixed product has no zero points here, and sets the sums, in the order of the packed product.
  void (*dot_across)(const DotColumnsArgs&) = nullptr;
};

// The key for find_kernel. The arguments are storage types.
template <class Input, class Weight>
struct PlainFor {
  using Kernel = PlainKernel;
};

}  // namespace qlane::detail
