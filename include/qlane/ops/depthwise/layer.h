// What the two layouts of a depthwise convolution share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "qlane/kernels/depthwise/kernel.h"
#include "qlane/ops/conv/tensors.h"
#include "qlane/ops/depthwise/words.h"
#include "qlane/ops/parallel.h"

namespace qlane::detail {

// The words that are fed at a time should leave room in the first-level cache for the tensors.
inline constexpr size_t kCachedWordBytes = 20480;
// Layers that could need more scratch than this are left to the GEMM core.
inline constexpr size_t kMaxScratchBytes = size_t{500} << 10;

// A word with `value` in every field of `bytes`.
constexpr uint32_t repeated(uint32_t value, size_t bytes) noexcept {
  return value * (bytes == 1 ? 0x01010101U : bytes == 2 ? 0x00010001U : 1U);
}

// How channels map to chunks. Either each chunk is a strip of one pixel's channels, and the last
// strip overlaps the one before; or the row is flat, and chunks run on from pixel to pixel.
struct ChannelChunks {
  ChannelChunks() = default;
  // A sliding kernel's rows are flat, but its spans cannot skip input pixels.
  ChannelChunks(const ConvGeometry& geometry, size_t chunk_words, bool slides) noexcept
      : channels(geometry.outputs()), chunk(chunk_words) {
    const bool contiguous = geometry.axes[2].stride == 1;
    flat = slides || channels < chunk || geometry.group_outputs > 1 ||
           (contiguous && round_up(channels, chunk) > channels + channels / 4);
    const bool joins_pixels = slides ? contiguous : flat;
    while (joins_pixels && round_up(span(), chunk) > span() + span() / 16) ++span_pixels;
    blocks = div_up(span(), chunk);
  }

  // The outputs after which the weights repeat.
  size_t span() const noexcept { return span_pixels * channels; }
  // The words of a position in one block's plane.
  size_t width() const noexcept { return flat ? channels : chunk; }
  size_t first_channel(size_t block) const noexcept {
    return flat ? block * chunk % channels : min_of(block * chunk, channels - chunk);
  }

  size_t channels = 0;
  size_t chunk = 0;
  bool flat = false;
  size_t span_pixels = 1;
  size_t blocks = 0;  // of weights
};

struct DepthwiseLayer {
  ConvGeometry geometry;
  DepthwiseStages stages = {};
  DepthwiseVectors vectors = {};
  DepthwiseEpilogue epilogue = {};
  size_t input_bytes = 0;  // of one element, as is the next
  size_t output_bytes = 0;
  bool mixed = false;           // float input, and 8-bit weights
  uint32_t flip = 0;            // turns an input element into an operand
  uint32_t zero_point = 0;      // as an input element
  uint32_t fed_zero_point = 0;  // as the value of an operand

  WordPlan words;
  size_t line_axis = 2;  // of the words' lines
  ChannelChunks chunks;  // for channels last, as is the next
  bool slides = false;
  size_t phases = 1;  // outputs that share a word, for channels first

  const std::byte* packed = nullptr;
  const std::byte* padding = nullptr;  // zero points for any load of a pixel

  bool channels_last() const noexcept { return geometry.layout == Layout::kChannelsLast; }
  bool real() const noexcept { return input_bytes == sizeof(float); }
  size_t chunk() const noexcept { return kChunkVectors * vectors.lanes; }
  size_t entries() const noexcept { return kFirstWordEntry + words.words() * phases; }
  size_t block_bytes() const noexcept {
    return entries() * kWordBytes * (channels_last() ? chunk() : 1);
  }
  size_t weight_bytes() const noexcept {
    return block_bytes() * (channels_last() ? chunks.blocks : geometry.outputs());
  }
  Operands operands() const noexcept {
    const size_t term_bytes = kWordBytes / stages.word_terms;
    return {repeated(flip, term_bytes), repeated(zero_point ^ flip, term_bytes)};
  }
};

// The tensors and the share of the work of one worker.
struct DepthwiseCall {
  const ConvExtents& extents;
  const std::byte* input;
  std::byte* output;
  size_t task;
  size_t tasks;
  std::byte* scratch;
};

inline void fill_words(std::byte* to, size_t bytes, uint32_t word) noexcept {
  const uint32_t words[] = {word, word, word, word};
  for (; bytes >= sizeof(words); bytes -= sizeof(words), to += sizeof(words)) {
    std::memcpy(to, words, sizeof(words));
  }
  std::memcpy(to, words, bytes);
}

// The positions p in [0, count) for which first + p * stride lies in [0, extent).
constexpr Interval positions_inside(int64_t first, int64_t stride, size_t count,
                                    size_t extent) noexcept {
  const auto before = [=](int64_t limit) {
    const int64_t distance = max_of<int64_t>(limit - first, 0);
    return static_cast<size_t>(
        min_of((distance + stride - 1) / stride, static_cast<int64_t>(count)));
  };
  return {before(0), before(static_cast<int64_t>(extent))};
}

// The input coordinate of a tap of an output.
constexpr int64_t coordinate(const WindowAxis& axis, size_t output, size_t tap) noexcept {
  return static_cast<int64_t>(output) * axis.stride + static_cast<int64_t>(tap) * axis.dilation -
         axis.pad_begin;
}

// Rows of kPiece bytes or more.
template <size_t kPiece>
void copy_rows_by(const std::byte* from, size_t from_stride, size_t rows, size_t bytes,
                  std::byte* to, size_t to_stride) noexcept {
  const size_t last = bytes - kPiece;
  for (size_t row = 0; row < rows; ++row) {
    const std::byte* source = from + row * from_stride;
    std::byte* target = to + row * to_stride;
    std::memcpy(target, source, kPiece);
    if constexpr (kPiece == 32) {
      for (size_t i = kPiece; i < last; i += kPiece) std::memcpy(target + i, source + i, kPiece);
    }
    std::memcpy(target + last, source + last, kPiece);
  }
}

// For rows so short that a call of memcpy would cost more than the copy.
template <size_t kPiece = 32>
void copy_rows(const std::byte* from, size_t from_stride, size_t rows, size_t bytes, std::byte* to,
               size_t to_stride) noexcept {
  if constexpr (kPiece > 1) {
    if (bytes < kPiece) return copy_rows<kPiece / 2>(from, from_stride, rows, bytes, to, to_stride);
  }
  copy_rows_by<kPiece>(from, from_stride, rows, bytes, to, to_stride);
}

}  // namespace qlane::detail
