// The one interface between matrix products and a target's vector code.
//
// A product runs in stages, each a function of GemmKernel:
//   pack      weights -> panels, once
//   feed      a block of input rows -> the operand type of the target's dot instruction
//   multiply  fed rows x panels -> int32 sums in a small buffer
//   finish    sums -> output values
// A type wider than the operand is split into planes: value = offset + sum of plane[i] << bits * i.
// Planes are multiplied separately and joined by `accumulate`. So one tile serves every type, and
// only feed, pack and finish are compiled per type. Floats take the same stages, as the bits of
// int32 sums. A mixed product has float input and 8-bit weights, which the tile widens.
// Some kernels also have the last three stages fused.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "qlane/core/memory.h"
#include "qlane/kernels/output_range.h"

namespace qlane::detail {

// The tile takes one step at a time: four bytes of each column, which hold four integer terms or
// one float. Segments are padded to whole steps with zero weights. A mixed step is one byte. A
// step of 4-bit weights has eight terms, and pack takes their plane as a byte for each.
inline constexpr size_t kStepBytes = 4;
inline constexpr size_t kStepTerms = 4;
// Panels that finish takes at a time. Buffers of sums and per-column arrays are padded to it.
inline constexpr size_t kGroupPanels = 4;
// Fed rows in one block, counting every plane.
inline constexpr size_t kMaxBlockRows = 192;

// A kernel that splits its rows has room for this many terms, in each of two planes.
inline constexpr size_t kSplitTerms = 4096;
inline constexpr size_t kSplitPlaneBytes = kSplitTerms + kCacheLine;

// A panel holds one vector of columns: the bytes of step s start at s * kStepBytes * lanes.
// A mixed panel has a header, a float for each column: its negated zero point, or +0 throughout a
// layer that has none. Step s starts s * lanes after it, and pack may write 3 steps too many.
struct PackArgs {
  const std::byte* source;  // [columns][terms]
  size_t source_stride;
  size_t columns;
  size_t terms;
  std::byte* panels;
  size_t panel_stride;
  size_t plane_stride;
  int32_t* column_sums;  // [planes][padded_columns], added to
  size_t padded_columns;
};

inline bool has_zero_points(const std::byte* header) noexcept {
  uint32_t bits = 0;
  std::memcpy(&bits, header, sizeof(bits));
  return bits != 0;
}

// One plane of part of a panel, on its way to be packed.
struct StageArgs {
  const std::byte* source;
  size_t source_stride;
  size_t columns;
  size_t terms;
  size_t plane;
  size_t lanes;
  std::byte* staged;
};

// Follows each row with a step of valid values, and may write up to a vector more, so rows are fed
// in rising order. Kernels may read as far.
struct FeedArgs {
  const std::byte* source;
  size_t source_stride;
  size_t rows;
  size_t terms;
  std::byte* fed;
  size_t fed_stride;
  size_t plane_stride;
};

// The terms of row r are `steps` steps at rows[r] + skip + segments[i], for each i. A matrix has
// one segment; a convolution has one for each run of taps that is contiguous in memory. No count is
// 0.
struct RowTerms {
  const std::byte* const* rows;  // readable, and valid, up to a multiple of tile_rows
  size_t row_count;
  const size_t* segments;
  size_t segment_count;
  size_t skip;
  size_t steps;
};

// The segments of a matrix.
inline constexpr size_t kOneSegment = 0;

// The steps whose widened weights stay in the first-level cache.
constexpr size_t kept_steps(size_t widened_step_bytes) noexcept {
  return max_of<size_t>(32768 / widened_step_bytes, 64);
}

// Strides of sums count elements. `sums` has room for a multiple of tile_rows.
struct MultiplyArgs {
  RowTerms terms;
  const std::byte* panels;  // at the first of these terms
  size_t panel_stride;
  size_t panel_count;
  const int32_t* start;  // what the sums start from
  size_t start_stride;   // 0 to repeat one row
  int32_t* sums;
  size_t sums_stride;
  std::byte* widened;                    // widened_bytes of scratch
  const std::byte* headers;              // the start of the panels, if they are mixed
  const int32_t* corrections = nullptr;  // for each row or column; set by a kernel that splits
};

// totals = start + something. The element type is int32, which wraps, or int64.
struct TotalsArgs {
  size_t rows;
  size_t columns;
  const void* start;
  size_t start_stride;
  void* totals;
  size_t stride;
};

struct TotalsKernel {
  // Adds row_values[r] * column_values[c].
  void (*add_outer)(const TotalsArgs&, const int64_t* row_values, const int32_t* column_values);
  // Adds the joined input planes of `sums`, [planes][rows][stride], shifted left.
  void (*accumulate)(const TotalsArgs&, const int32_t* sums, int shift);
};

struct WideKernel {
  TotalsKernel totals;
  // int64 totals -> what finish takes: floats, or saturated integers for RawSum. `moderate`
  // promises that they are below 2^51.
  void (*narrow)(const int64_t* totals, size_t count, bool moderate, int32_t* narrowed);
};

// All targets share the baseline's code for these, which saves compile time: sums of 8-bit
// products seldom pass int32, and staging uses 128-bit vectors.
template <class Output>
WideKernel baseline_wide_kernel() noexcept;
template <class Weight>
void baseline_stage(const StageArgs& args) noexcept;

// output = (sum * factors[column] + offsets[column]) * late_factor, brought into the range.
struct Scaling {
  const float* factors;
  const float* offsets;  // null for none
  OutputRange range;
  float late_factor = 1;       // applies only with offsets
  bool offsets_first = false;  // (sum + offsets[column]) * factors[column] instead
};

struct FinishArgs {
  const int32_t* sums;
  size_t sums_stride;
  bool narrowed;  // the sums come from `narrow`, or are floats anyway
  size_t rows;
  size_t columns;
  Scaling scaling;
  std::byte* output;
  size_t output_stride;
};

// A whole layer of one segment, whose sums are its totals.
struct VectorArgs {
  size_t terms;
  size_t steps;
  size_t columns;
  const std::byte* panels;
  size_t panel_stride;
  const int32_t* starts;
  Scaling scaling;
  // With weight zero points, each start also gets its zero factor times the row's dot product with
  // the pattern. Otherwise both are null.
  const int8_t* pattern;
  const int32_t* zero_factors;
};

using VectorKernel = void (*)(const VectorArgs&, const std::byte* input, std::byte* fed,
                              std::byte* output);

// All the terms of a block, from the input to the output. Only the rows' steps are read, and
// their pointers need no padding.
struct FusedArgs {
  RowTerms terms;
  uint32_t flip;  // xored with each step, for rows that have not been fed
  const std::byte* panels;
  size_t panel_stride;
  size_t columns;
  const int32_t* starts;
  const int64_t* row_values;  // these two as for add_outer; null for none
  const int32_t* column_values;
  Scaling scaling;  // any offsets of 8-bit output come first
  std::byte* output;
  size_t output_stride;
  const Quantization* row_quantizations = nullptr;  // of dynamic input: each scale is a late factor
};

using FusedKernel = void (*)(const FusedArgs&);

// How the values of a type map to planes.
struct Planes {
  size_t count;
  int bits;
  int64_t offset;
};

struct GemmKernel {
  size_t lanes;  // columns in a panel; a power of two
  size_t tile_rows;
  size_t step_terms;
  bool real;             // floats, rather than integers
  bool splits;           // each row into magnitudes and signs, and so wants many panels at a time
  size_t chunk_steps;    // most steps in one multiply that splits, or has tile_rows rows or more
  size_t int32_steps;    // most steps whose sum over one pair of planes fits int32
  size_t widened_bytes;  // for chunk_steps
  size_t input_bytes;    // of one element, as are the next three
  size_t fed_bytes;
  size_t weight_bytes;
  size_t output_bytes;
  Planes input;
  Planes weight;

  void (*pack)(const PackArgs&);
  void (*feed)(const FeedArgs&);
  void (*multiply)(const MultiplyArgs&);
  // sums[r] = the dot product of row r and `pattern`, whose steps are contiguous.
  void (*dot_rows)(const RowTerms&, const int8_t* pattern, int32_t* sums);
  TotalsKernel totals;
  WideKernel wide;
  void (*finish)(const FinishArgs&);
  // Feeds, multiplies and finishes one row, of at most kSplitTerms if it splits. May be null.
  VectorKernel multiply_vector;
  FusedKernel multiply_fused;  // may be null

  constexpr bool nibbles() const noexcept { return weight.bits == 4; }
  constexpr bool mixed() const noexcept { return real && weight_bytes == 1; }
  // Both for each column of a panel.
  constexpr size_t header_bytes() const noexcept { return mixed() ? sizeof(float) : 0; }
  constexpr size_t step_bytes() const noexcept { return mixed() ? 1 : kStepBytes; }

  // What feed may write, and kernels read, past the end of a row.
  constexpr size_t fed_slack() const noexcept { return 4 * lanes + 2 * kStepTerms; }
};

// The key for find_kernel. The arguments are storage types; Output may be RawSum.
template <class Input, class Weight, class Output>
struct GemmFor {
  using Kernel = GemmKernel;
};

}  // namespace qlane::detail
