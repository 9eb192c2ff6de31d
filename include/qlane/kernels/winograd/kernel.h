// Winograd's F(2x2, 3x3) in integers: a square of 2x2 outputs takes 16 products for each pair of
// channels instead of 36. It serves targets with no dot product of bytes. In 16 bits, 8-bit values
// leave room for its sums and differences, so it is exact.
#pragma once

#include <cstddef>
#include <cstdint>

namespace qlane::detail {

// The elements of a transformed 4x4 patch. Each has a matrix product of its own.
inline constexpr size_t kWinogradPositions = 16;

// Squares are multiplied this many at a time.
inline constexpr size_t kWinogradTileRows = 4;

// A block of squares. Strides of bytes are in bytes, and those of sums in elements.
struct WinogradBlock {
  size_t squares;
  const std::byte* const* patches;  // in the band
  size_t patch_row_step;
  size_t patch_column_step;
  size_t channels;

  std::byte* transformed;  // int16 [position][square][channel]
  size_t transformed_stride;
  size_t transformed_position_stride;
  const std::byte* const* transformed_rows;  // of position 0, to a multiple of the tile's rows

  int32_t* products;  // [position][square][a group of columns]
  size_t product_position_stride;

  const uint16_t* sum_rows;  // [square][4]: the row of `sums` for each of its outputs
  int32_t* sums;             // [row][a group of columns]
};

struct WinogradKernel {
  // Weights are int16 [set][position][pair of channels][column in the set][2]. 0 for a target or
  // type that has no such kernel.
  size_t set_columns;
  void (*transform)(const WinogradBlock&);
  // Writes the sums of a few sets, at most a group of columns.
  void (*multiply)(const WinogradBlock&, const std::byte* weights, size_t sets,
                   const int32_t* starts);
};

// The key for find_kernel.
template <class Input>
struct WinogradFor {
  using Kernel = WinogradKernel;
};

}  // namespace qlane::detail
