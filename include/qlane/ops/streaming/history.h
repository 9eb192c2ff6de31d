// The past frames of a causal convolution, and the sequence that they form with a new chunk.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "qlane/core/memory.h"
#include "qlane/ops/depthwise/layer.h"

namespace qlane::detail {

// One stream's history is a ring of frames, so that a call copies only the frames that it adds.
// The index of the oldest frame follows the ring.
struct HistoryRing {
  using Index = uint64_t;

  size_t ring_bytes() const noexcept { return frames * frame_bytes; }
  size_t bytes() const noexcept { return ring_bytes() + sizeof(Index); }

  // Whether reset() or append() may have left this memory.
  bool is_valid(const std::byte* history) const noexcept {
    return oldest(history) < max_of<size_t>(frames, 1);
  }

  // `padding` is a word of zero points.
  void reset(std::byte* history, uint32_t padding) const noexcept {
    fill_words(history, ring_bytes(), padding);
    set_oldest(history, 0);
  }

  // Replaces the oldest frames with a chunk of `count`.
  void append(std::byte* history, const std::byte* chunk, size_t count) const noexcept {
    if (count == 0 || ring_bytes() == 0) return;
    if (count >= frames) {
      std::memcpy(history, chunk + (count - frames) * frame_bytes, ring_bytes());
      return set_oldest(history, 0);
    }
    const auto at = static_cast<size_t>(oldest(history));
    const size_t before_end = min_of(count, frames - at);
    std::memcpy(history + at * frame_bytes, chunk, before_end * frame_bytes);
    if (before_end < count) {
      std::memcpy(history, chunk + before_end * frame_bytes, (count - before_end) * frame_bytes);
    }
    set_oldest(history, at + count < frames ? at + count : at + count - frames);
  }

  // Copies `count` frames, `step` apart, of the history followed by the chunk. Frame 0 is the
  // oldest.
  void read(const std::byte* history, const std::byte* chunk, size_t first, size_t step,
            size_t count, std::byte* to) const noexcept {
    if (frame_bytes == 0) return;
    // Takes what is wanted of frames [begin, end), which lie in order at `from`.
    const auto take = [&](const std::byte* from, size_t begin, size_t end) {
      if (count == 0 || first >= end) return;
      const bool all = first + (count - 1) * step < end;
      const size_t taken = all ? count : step == 1 ? end - first : div_up(end - first, step);
      from += (first - begin) * frame_bytes;
      if (step == 1) {
        std::memcpy(to, from, taken * frame_bytes);
      } else {
        copy_rows(from, step * frame_bytes, taken, frame_bytes, to, frame_bytes);
      }
      first += taken * step;
      count -= taken;
      to += taken * frame_bytes;
    };
    const auto at = static_cast<size_t>(oldest(history));
    take(history + at * frame_bytes, 0, frames - at);
    take(history, frames - at, frames);
    take(chunk, frames, SIZE_MAX);
  }

  size_t frames = 0;
  size_t frame_bytes = 0;

 private:
  Index oldest(const std::byte* history) const noexcept {
    Index index = 0;
    std::memcpy(&index, history + ring_bytes(), sizeof(index));
    return index;
  }
  void set_oldest(std::byte* history, Index index) const noexcept {
    std::memcpy(history + ring_bytes(), &index, sizeof(index));
  }
};

}  // namespace qlane::detail
