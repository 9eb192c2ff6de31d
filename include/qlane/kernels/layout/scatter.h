// The interface of the kernel that spreads runs of bytes out.
#pragma once

#include <cstddef>
#include <cstdint>

namespace qlane::detail {

// The source is `lines` times `count` runs, without gaps. Distances in the target are in bytes.
struct ScatterArgs {
  const std::byte* source;
  std::byte* target;
  size_t run_bytes;
  size_t count;
  size_t pitch;
  size_t lines;
  size_t line_bytes;
};

// Shuffles for short runs that lie close together, one for each block of the target. They repeat
// after `blocks` blocks, an even number.
struct BlendPattern {
  static constexpr size_t kBlock = 16;
  static constexpr size_t kMaxBlocks = 128;
  static constexpr int8_t kKeep = -128;

  size_t blocks = 0;
  uint16_t offsets[kMaxBlocks + 1];  // where each block's bytes start in the source
  int8_t indices[kMaxBlocks * kBlock];
};

// Writes an even number of blocks of the target, each byte from the source or from `kept`. Reads up
// to a block past the source bytes that it uses.
using BlendKernel = void (*)(const BlendPattern&, const std::byte* source, const std::byte* kept,
                             size_t blocks, std::byte* target);

struct ScatterKernel {
  void (*scatter)(const ScatterArgs&);
  BlendKernel blend;  // null without a byte shuffle
};

// The key for find_kernel. T is int8_t.
template <class T>
struct ScatterFor {
  using Kernel = ScatterKernel;
};

}  // namespace qlane::detail
