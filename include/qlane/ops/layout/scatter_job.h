// Writes a slice into a dense tensor, whatever its element type.
#pragma once

#include <cstddef>
#include <cstring>
#include <numeric>
#include <span>
#include <utility>

#include "qlane/kernels/layout/scatter.h"
#include "qlane/ops/parallel.h"

namespace qlane::detail {

class ScatterJob {
 public:
  // `slice` describes the whole slice, and its target points into `output`. If `input` is not
  // `output`, the rest is copied from it.
  ScatterJob(ScatterKernel kernel, const ScatterArgs& slice, const std::byte* input,
             std::byte* output) noexcept
      : kernel_(kernel),
        slice_(slice),
        input_(input),
        output_(output),
        bytes_(slice.lines * slice.line_bytes) {
    if (slice_.count == 1 || slice_.pitch == slice_.run_bytes) {
      slice_.run_bytes *= std::exchange(slice_.count, 1);
      slice_.pitch = slice_.line_bytes;
    }
    if (slice_.count * slice_.pitch == slice_.line_bytes) {
      slice_.count *= std::exchange(slice_.lines, 1);
      slice_.line_bytes = bytes_;
    }
    runs_ = slice_.run_bytes == 0 ? 0 : slice_.lines * slice_.count;
    if (kernel.blend == nullptr || runs_ < kLeastRunsToBlend) return;
    if (slice_.lines > 1 && fill_pattern(slice_.line_bytes, slice_.count)) {
      period_runs_ = slice_.count;
      stretch_runs_ = runs_;
    } else if (slice_.count >= kLeastRunsToBlend && fill_pattern(slice_.pitch, 1)) {
      stretch_runs_ = slice_.count;
    }
  }

  void run(size_t task, size_t tasks) const noexcept {
    if (runs_ < tasks) return copy_pieces({0, runs_}, task, tasks);
    const Interval runs = tasks == 1 ? Interval{0, runs_} : share(runs_, period_runs_, task, tasks);
    if (pattern_.blocks != 0) return blend(runs);
    if (input_ == output_) return scatter(runs);
    if (slice_.run_bytes >= kLongRun) return copy_pieces(runs, 0, 1);
    // Short runs overwrite a copy while it is in the cache.
    const size_t step = max_of<size_t>(kChunkBytes / (bytes_ / runs_), 1);
    for (size_t run = runs.begin; run < runs.end; run += step) {
      const size_t end = min_of(run + step, runs.end);
      keep({run == 0 ? 0 : start_of(run), start_of(end)}, 0, 1);
      scatter({run, end});
    }
  }

 private:
  static constexpr size_t kLeastRunsToBlend = 64;
  static constexpr size_t kLongRun = 512;
  static constexpr size_t kChunkBytes = 8192;

  // The offset in the output; its size for the run after the last.
  size_t start_of(size_t run) const noexcept {
    if (run == runs_) return bytes_;
    return static_cast<size_t>(slice_.target - output_) + run / slice_.count * slice_.line_bytes +
           run % slice_.count * slice_.pitch;
  }

  // For a layout that repeats after `period` bytes and `runs` runs. Declines where it would not
  // pay.
  bool fill_pattern(size_t period, size_t runs) noexcept {
    constexpr size_t kBlock = BlendPattern::kBlock;
    constexpr size_t kLeastBlocks = 16;
    constexpr size_t kLeastUses = 16;
    const size_t blocks = round_up(kLeastBlocks, 2 * period / std::gcd(period, 2 * kBlock));
    if (blocks > BlendPattern::kMaxBlocks || period > 3 * kBlock * runs ||
        runs_ / runs * period < kLeastUses * blocks * kBlock) {
      return false;
    }
    uint16_t taken = 0;
    size_t phase = 0;
    for (size_t block = 0; block < blocks; ++block) {
      const uint16_t first = pattern_.offsets[block] = taken;
      for (int8_t& index : std::span(pattern_.indices + block * kBlock, kBlock)) {
        const bool inside = phase < runs * slice_.pitch && phase % slice_.pitch < slice_.run_bytes;
        index = inside ? static_cast<int8_t>(taken++ - first) : BlendPattern::kKeep;
        if (++phase == period) phase = 0;
      }
    }
    pattern_.offsets[blocks] = taken;
    pattern_.blocks = blocks;
    return true;
  }

  // Whole blocks of each stretch in one pass, and then the rest.
  void blend(Interval runs) const noexcept {
    constexpr size_t kBlock = BlendPattern::kBlock;
    // The blocks end before these last runs, so that no load passes the end of the source.
    const size_t last = runs_ - div_up(kBlock, slice_.run_bytes);
    size_t start = start_of(runs.begin);
    if (runs.begin == 0 && runs.end != 0) keep({0, start}, 0, 1);
    for (size_t run = runs.begin; run < runs.end;) {
      const size_t end = min_of(round_up(run + 1, stretch_runs_), runs.end);
      const size_t blocks =
          (start_of(max_of(min_of(end - 1, last), run)) - start) / (2 * kBlock) * 2;
      kernel_.blend(pattern_, slice_.source + run * slice_.run_bytes, input_ + start, blocks,
                    output_ + start);
      const size_t taken = blocks / pattern_.blocks * pattern_.offsets[pattern_.blocks] +
                           pattern_.offsets[blocks % pattern_.blocks];
      const size_t next = start_of(end);
      keep({start + blocks * kBlock, next}, 0, 1);
      scatter({run + taken / slice_.run_bytes, end});
      run = end;
      start = next;
    }
  }

  static void copy_share(const std::byte* from, std::byte* to, size_t bytes, size_t task,
                         size_t tasks) noexcept {
    const Interval part = tasks == 1 ? Interval{0, bytes} : share(bytes, kCacheLine, task, tasks);
    std::memcpy(to + part.begin, from + part.begin, part.size());
  }

  void keep(Interval bytes, size_t task, size_t tasks) const noexcept {
    if (input_ == output_) return;
    copy_share(input_ + bytes.begin, output_ + bytes.begin, bytes.size(), task, tasks);
  }

  // A task's share of each run, and of the gaps around them.
  void copy_pieces(Interval runs, size_t task, size_t tasks) const noexcept {
    size_t start = start_of(runs.begin);
    if (runs.begin == 0) keep({0, start}, task, tasks);
    for (size_t run = runs.begin; run < runs.end; ++run) {
      const size_t next = start_of(run + 1);
      copy_share(slice_.source + run * slice_.run_bytes, output_ + start, slice_.run_bytes, task,
                 tasks);
      keep({start + slice_.run_bytes, next}, task, tasks);
      start = next;
    }
  }

  void scatter(Interval runs) const noexcept {
    if (runs.size() == runs_) return kernel_.scatter(slice_);
    ScatterArgs part = slice_;
    for (; runs.size() != 0; runs.begin += part.lines * part.count) {
      part.source = slice_.source + runs.begin * slice_.run_bytes;
      part.target = output_ + start_of(runs.begin);
      part.count = min_of(slice_.count - runs.begin % slice_.count, runs.size());
      part.lines = part.count == slice_.count ? runs.size() / slice_.count : 1;
      kernel_.scatter(part);
    }
  }

  ScatterKernel kernel_;
  ScatterArgs slice_;
  const std::byte* input_;
  std::byte* output_;
  size_t bytes_;
  size_t runs_ = 0;
  size_t period_runs_ = 1;   // the pattern may start at multiples of this
  size_t stretch_runs_ = 0;  // and holds up to the next multiple of this
  BlendPattern pattern_;
};

}  // namespace qlane::detail
