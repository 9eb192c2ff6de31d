// The interface between depthwise convolutions and a target's vector code.
//
// Neighbouring taps are gathered into 32-bit words, which one dot product takes. For any geometry,
// a feed writes planes of words in the order of the outputs, and an output is then a sum of
// dot(words[offset + i], weight) over a list of offsets. The commonest 8-bit kernels skip the
// planes: they slide down the image, and keep words and unfinished sums in registers.
//
// Offsets and strides in this file count bytes.
#pragma once

#include <cstddef>
#include <cstdint>

#include "qlane/core/memory.h"
#include "qlane/kernels/output_range.h"

namespace qlane::detail {

inline constexpr size_t kWordBytes = 4;
inline constexpr size_t kMaxWordTerms = 4;
inline constexpr size_t kMaxSlidingTaps = 5;
// Outputs are computed in chunks of this many vectors of words.
inline constexpr size_t kChunkVectors = 4;
// The reach of a byte shuffle.
inline constexpr size_t kShuffleBytes = 16;

// The order of a block of weights. With channels last an entry is a chunk of words, one for each
// output; with channels first it is one word.
enum WeightEntry : size_t { kStartEntry, kFactorEntry, kOffsetEntry, kFirstWordEntry };

struct DepthwiseEpilogue {
  OutputRange range;
  bool offsets;  // as in Scaling, as are the next two
  bool offsets_first;
  float late_factor;  // but a float output takes it before the offsets, as a dynamic input's scale
  bool capped;        // false if saturation alone brings values below range.max
};

// How input becomes operands.
struct Operands {
  uint32_t flip;     // a word to xor with
  uint32_t padding;  // a word of the zero point, after that
};

// Equal pieces of work, `step` apart in a tensor. None starts after `last`, so the last block may
// overlap the one before it.
struct Blocks {
  size_t count = 1;
  size_t first = 0;
  size_t step = 0;
  size_t last = SIZE_MAX;
  size_t words_stride = 0;

  constexpr size_t start(size_t block) const noexcept { return min_of(first + block * step, last); }
};

// Term t of chunk i is read from sources[t] + i * steps[t].
struct TermSources {
  const std::byte* sources[kMaxSlidingTaps];
  size_t steps[kMaxSlidingTaps];
};

struct InterleaveRun {
  TermSources from;
  size_t terms;  // any after these have zero weights
  size_t chunks;
  std::byte* words;
};

// Feeds channels-last input, in which the terms of a word are far apart.
struct InterleaveArgs {
  const InterleaveRun* runs;
  size_t run_count;
  Blocks blocks;
  uint32_t flip;  // for four bytes of input
};

// Term t of word x is column `first + x * stride + t * dilation` of a row, or padding if that is
// outside [0, width). These count elements.
struct WordColumns {
  int64_t first;
  int64_t width;
  size_t stride;
  size_t dilation;
  size_t terms;
};

// Feeds one plane of channels-first input.
struct ShuffleArgs {
  const std::byte* input;  // the whole tensor
  size_t input_bytes;
  size_t first_row;
  size_t row_stride;
  size_t rows;
  size_t channel_stride;
  size_t channels;
  WordColumns columns;
  bool spread;  // the stride is more than a shuffle reaches; there is one term
  std::byte* words;
  // Whole vectors, or part of one. Then a vector of padding follows the last row.
  size_t pitch;
  size_t words_stride;
  Operands operands;
};

// In each block, chunk i is computed from words + i * words_step + offsets[...], and written to
// output + i * output_step. Nothing is written `extent` or more after the block's output.
struct DepthwiseArgs {
  const std::byte* words;
  size_t words_step;
  const size_t* offsets;
  size_t offset_count;
  const std::byte* weights;
  size_t weights_stride;
  std::byte* output;
  size_t output_step;
  size_t extent;
  Blocks blocks;
  DepthwiseEpilogue epilogue;
};

// A slide reads `before` rows of padding, `inside` rows of input, and then padding.
struct SlideRows {
  size_t before;
  size_t inside;
  size_t outputs;
  size_t output_stride;
};

// Where the taps of a square kernel go, with channels last. Words lie across the rows. A last
// column that would be alone in its words follows, in words that end at rows 0, terms, 2 * terms...
struct SlidingWords {
  size_t taps;
  size_t terms;

  constexpr bool leaves_column() const noexcept { return taps % terms == 1; }
  constexpr size_t per_row() const noexcept { return div_up(taps - 1, terms); }
  constexpr bool is_left(size_t x) const noexcept { return x == per_row() * terms; }
  constexpr size_t word(size_t y, size_t x) const noexcept {
    return is_left(x) ? taps * per_row() + div_up(y, terms) : y * per_row() + x / terms;
  }
  constexpr size_t term(size_t y, size_t x) const noexcept {
    return (is_left(x) ? y + terms - 1 : x) % terms;
  }
};

// One chunk of each output row of a square kernel, with channels last.
struct SlideChannelsArgs {
  TermSources from;          // each column of taps
  const std::byte* padding;  // a chunk of the zero point
  SlideRows rows;
  const std::byte* weights;  // in sliding order
  std::byte* output;
  size_t count;  // to write in each row, if less than a chunk
  uint32_t flip;
  DepthwiseEpilogue epilogue;
};

// Whole rows of a square kernel, with channels first. Reads from column `first` to a vector past
// the last window, in every row. Words lie across the rows of taps; they are ordered by their
// columns, then by row % stride, then by row.
struct SlidePixelsArgs {
  const std::byte* input;  // column 0 of the first row inside
  size_t row_stride;
  size_t channel_stride;
  size_t channels;
  int64_t first;
  int64_t width;
  const std::byte* padding;  // zero points for a chunk and a window
  SlideRows rows;
  const std::byte* weights;
  size_t weights_stride;
  std::byte* output;
  size_t output_channel_stride;
  Operands operands;
  DepthwiseEpilogue epilogue;
};

// The stages for one dot-product policy.
struct DepthwiseStages {
  using Multiply = void (*)(const DepthwiseArgs&);

  size_t word_terms;  // 0 if these types have no stages
  bool signed_input;  // whether the operands are
  void (*interleave)(const InterleaveArgs&);
  void (*shuffle)(const ShuffleArgs&);
  Multiply multiply_channels;  // each lane has its own weights
  Multiply multiply_pixels;    // all lanes share them
  // Each word serves word_terms neighbouring outputs, which have an entry each for every offset.
  Multiply multiply_phases;

  bool slides;  // whether it has these, for 3 and 5 taps and strides 1 and 2
  void (*slide_channels[2][2])(const SlideChannelsArgs&);
  void (*slide_pixels[2][2])(const SlidePixelsArgs&);
};

struct DepthwiseVectors {
  size_t lanes;
  size_t tile_chunks;  // multiply is fastest on a multiple of this
  size_t zip_lanes;    // of the blocks within which vectors are interleaved

  // The output that word `index` of a chunk belongs to, in sliding order.
  constexpr size_t sliding_output(size_t index) const noexcept {
    const size_t lane = index % lanes;
    return (lane / zip_lanes * kChunkVectors + index / lanes) * zip_lanes + lane % zip_lanes;
  }
};

struct DepthwiseKernel {
  DepthwiseVectors vectors;
  DepthwiseStages bytes;    // for weights that fit int8 without their zero point
  DepthwiseStages general;  // for any
};

// The stages that a kernel needs; the others are null.
struct DepthwiseUse {
  bool channels_first = true;
  bool channels_last = true;
  bool zero_points = true;  // of the weights, other than the middle of their range
};

// The key for find_kernel. The first arguments are those of GemmFor.
template <class Input, class Weight, class Output, DepthwiseUse kUse = DepthwiseUse{}>
struct DepthwiseFor {
  using Kernel = DepthwiseKernel;
};

}  // namespace qlane::detail
