// The interface of the product with 4-bit weights whose scales change along the sum.
#pragma once

#include <cstddef>
#include <cstdint>

namespace qlane::detail {

// In a panel, each block's steps follow a header of two vectors: the float scales, and then
// (the sum of the column's plane << 8) + its zero point in the plane's terms.
inline constexpr size_t kBlockHeaderBytes = 8;

// totals[r][c] = the sum over the blocks, in order, of f32(the exact sum) * scale.
struct BlocksArgs {
  const std::byte* fed;
  size_t fed_stride;
  size_t plane_stride;
  size_t rows;
  const int32_t* zero_terms;  // for each row: the input planes' offset less its zero point
  const int32_t* row_sums;    // [blocks][rows]: the sums of the input less its zero point
  const std::byte* panels;
  size_t panel_stride;
  size_t panel_count;  // a multiple of kGroupPanels
  size_t steps;        // in all, at least 1
  size_t block_steps;
  float* totals;
  size_t totals_stride;
};

// The key for find_kernel.
template <size_t kInputPlanes>
struct BlocksFor {
  using Kernel = void (*)(const BlocksArgs&);
};

}  // namespace qlane::detail
