// How a pooling call is cut up. No choice depends on the target or on the number of workers, so
// neither changes the order of a float sum.
#pragma once

#include <cstddef>
#include <cstdint>

#include "qlane/core/memory.h"
#include "qlane/kernels/pool/kernel.h"
#include "qlane/shape/pool.h"

namespace qlane::detail {

// Neighbouring outputs whose windows the edges of the input cut alike.
struct PoolSegment {
  size_t outputs;
  size_t first_input;
  size_t taps;   // inside the input
  size_t cells;  // inside the padded input, without dilation
};

struct PoolAxis {
  WindowAxis window;
  size_t inputs;
  size_t outputs;

  size_t stride() const noexcept { return static_cast<size_t>(window.stride); }
  size_t dilation() const noexcept { return static_cast<size_t>(window.dilation); }
  size_t most_taps() const noexcept { return min_of(static_cast<size_t>(window.taps), inputs); }
  bool whole() const noexcept {
    return window.pad_begin == 0 && outputs == 1 && dilation() == 1 && most_taps() == inputs;
  }

  // The segment that starts at `output`, with at most `most` outputs.
  PoolSegment segment(size_t output, size_t most) const noexcept {
    const int64_t start = static_cast<int64_t>(output) * window.stride - window.pad_begin;
    const int64_t ahead = static_cast<int64_t>(inputs) - start;
    const auto cells = static_cast<size_t>(min_of(window.taps, ahead + window.pad_end));
    if (start >= 0 && ahead >= window.reach()) {
      const auto room = static_cast<size_t>(ahead - window.reach());
      return {most == 1 ? 1 : min_of(most, room / stride() + 1), static_cast<size_t>(start), cells,
              cells};
    }
    const int64_t skipped = start < 0 ? (window.dilation - 1 - start) / window.dilation : 0;
    const int64_t taps = min_of(window.taps, (ahead - 1) / window.dilation + 1) - skipped;
    return {1, taps == 0 ? 0 : static_cast<size_t>(start + skipped * window.dilation),
            static_cast<size_t>(taps), cells};
  }
};

// The kernels see channels-last images. A channels-first plane is an image of one channel, unless
// planes are transposed into images of several.
struct PoolImages {
  size_t count;
  size_t channels;
  PoolAxis rows;
  PoolAxis columns;

  // For valid shapes.
  PoolImages(const PoolGeometry& geometry, const Shape& input, const Shape& output) noexcept
      : count(static_cast<size_t>(input[0])),
        channels(static_cast<size_t>(input[channel_axis(geometry.layout, input.rank())])),
        rows{geometry.rows, 1, 1},
        columns{geometry.columns, 1, 1} {
    size_t axis = first_spatial_axis(geometry.layout);
    const auto read = [&](PoolAxis& to) {
      to.inputs = static_cast<size_t>(input[axis]);
      to.outputs = static_cast<size_t>(output[axis]);
      if (geometry.global()) to.window.taps = input[axis];
      ++axis;
    };
    if (input.rank() == 4) read(rows);
    read(columns);
  }

  size_t input_pixels() const noexcept { return rows.inputs * columns.inputs; }
  size_t output_pixels() const noexcept { return rows.outputs * columns.outputs; }
  size_t window_inputs() const noexcept { return rows.most_taps() * columns.most_taps(); }
};

struct PoolPlan : PoolImages {
  static constexpr size_t kFoldedPixels = 64;
  static constexpr size_t kFoldedAgain = 16;  // for one channel

  size_t element_bytes;
  const PoolKernel* kernel;
  const LineKernel* line_kernel = nullptr;
  size_t planes = 0;   // if not 0, each image is `channels` of these, transposed
  bool folds = false;  // each row is one long window of narrow pixels, read kFoldedPixels at a time
  bool halves = false;     // one channel at stride 2: pooled at stride 1, and then thinned out
  bool separates = false;  // rows are reduced into lines, and those along their columns
  size_t block_rows = 1;
  size_t block_columns = 1;
  // The parts of a worker's scratch memory.
  size_t lines = 0;
  size_t totals = 0;
  size_t transposed_input = 0;
  size_t transposed_output = 0;
  size_t scratch_bytes = 0;

  // For an output that is not empty. One of `maxima` and `sums` is null.
  PoolPlan(const PoolGeometry& geometry, const Shape& input, const Shape& output, size_t element,
           const PoolKernel* maxima, const AvgPoolKernel* sums) noexcept
      : PoolImages(geometry, input, output),
        element_bytes(element),
        kernel(sums == nullptr ? maxima
                               : &sums->for_window(static_cast<int64_t>(window_inputs()))) {
    folds = rows.whole() && columns.whole() && input_pixels() >= 8 * kFoldedPixels;
    if (geometry.layout == Layout::kChannelsFirst) arrange_planes();
    folds = folds && channels * element_bytes < kVectorBytes;
    if (folds) make_images_rows();
    const size_t line_taps = folds ? div_up(columns.inputs, kFoldedPixels) : rows.most_taps();
    line_kernel = line_taps <= kMostShortTaps ? &kernel->short_lines : &kernel->lines;
    halves = channels == 1 && columns.stride() == 2;
    separates = rows.most_taps() > 1 && separating_pays();
    carve();
  }

  bool writes_totals_to_output() const noexcept {
    return kernel->average == nullptr && totals_per_output() == 1;
  }
  // Before they are halved.
  size_t totals_per_output() const noexcept {
    if (folds && channels == 1) return kFoldedAgain;
    return halves ? 2 : 1;
  }

 private:
  static constexpr size_t kVectorBytes = 32;
  static constexpr size_t kBlockBytes = 16384;

  // Rows that are short, or read at a long stride, cannot fill vectors.
  void arrange_planes() noexcept {
    const size_t all = count * channels;
    const bool wide = columns.outputs * element_bytes >= kVectorBytes && columns.stride() <= 2;
    if (folds || wide || all * element_bytes < 16) {
      count = all;
      channels = 1;
      return;
    }
    const size_t least = kVectorBytes / element_bytes;
    planes = all;
    channels = min_of(all, max_of<size_t>(kBlockBytes / kVectorBytes / input_pixels(), 1) * least);
    count = div_up(all, channels);
  }

  void make_images_rows() noexcept {
    columns = {{.taps = static_cast<int64_t>(input_pixels())}, input_pixels(), 1};
    rows = {{}, count, count};
    count = 1;
  }

  // Compares the vectors that are loaded for a row of outputs. A store counts as two.
  bool separating_pays() const noexcept {
    const size_t bytes = channels * element_bytes;
    // Narrow lines halve the cost of the first pass.
    if (line_kernel->total_bytes < kernel->total_bytes && rows.most_taps() >= 8) return true;
    if (output_pixels() == 1 && bytes >= kVectorBytes) return false;
    const size_t line = div_up(columns.inputs * bytes, kVectorBytes);
    const size_t outputs =
        halves || columns.stride() == 1 ? line : columns.outputs * div_up(bytes, kVectorBytes);
    const size_t across = capped_product(columns.most_taps(), outputs);
    return (rows.most_taps() + 2) * line < capped_product(rows.most_taps() - 1, across);
  }

  void carve() noexcept {
    const size_t pixel_bytes = channels * kernel->total_bytes * totals_per_output();
    const size_t line_bytes = channels * line_kernel->total_bytes *
                              (folds       ? kFoldedPixels
                               : separates ? columns.inputs
                                           : 0);
    if (output_pixels() > 1) {
      const size_t row_bytes = max_of(line_bytes, columns.outputs * pixel_bytes);
      block_rows = min_of(rows.outputs, max_of<size_t>(kBlockBytes / row_bytes, 1));
      block_columns = min_of(columns.outputs, max_of<size_t>(kBlockBytes / pixel_bytes, 1));
    }
    Carver carver;
    if (line_bytes != 0) lines = carver.take(block_rows * line_bytes + kPoolSlackBytes);
    if (!writes_totals_to_output()) {
      totals = carver.take(block_rows * block_columns * pixel_bytes + kPoolSlackBytes);
    }
    if (planes != 0) {
      transposed_input = carver.take(input_pixels() * channels * element_bytes + kPoolSlackBytes);
      transposed_output = carver.take(output_pixels() * channels * element_bytes);
    }
    scratch_bytes = carver.used();
  }
};

}  // namespace qlane::detail
