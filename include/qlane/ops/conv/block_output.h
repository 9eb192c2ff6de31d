// Finishes the sums of a block of pixels into the output, in either layout.
#pragma once

#include <bit>
#include <cstddef>
#include <cstring>

#include "qlane/core/conv_params.h"
#include "qlane/core/elements.h"
#include "qlane/core/memory.h"
#include "qlane/kernels/layout/transpose.h"
#include "qlane/ops/conv/image_rescaler.h"
#include "qlane/ops/gemm/block.h"
#include "qlane/ops/parallel.h"

namespace qlane::detail {

// Consecutive rows of a block whose pixels are evenly spaced in the output.
struct OutputRun {
  std::byte* output;  // channel 0 of the piece
  size_t pixels;
};

struct OutputScratch {
  // At most `columns` of the `channels` are finished at a time.
  OutputScratch(const ConvLayer& layer, const ConvExtents& extents, size_t rows, size_t columns,
                size_t channels, Carver& carver) noexcept
      : runs(carver.take(rows * sizeof(OutputRun))),
        staged_columns(min_of(channels, max_of(columns, kCacheLine / layer.kernel.output_bytes))),
        staged(carver.take(layer.transpose_output == nullptr
                               ? 0
                               : rows * staged_columns * layer.kernel.output_bytes)),
        rescaler(layer, extents, rows, carver) {}

  size_t runs;
  size_t staged_columns;
  size_t staged;  // finished rows, to be transposed
  RescalerScratch rescaler;
};

class BlockOutput {
 public:
  BlockOutput(const ConvLayer& layer, const ConvOperands& operands, size_t pixel_stride,
              size_t channel_stride, const OutputScratch& parts, std::byte* scratch) noexcept
      : kernel_(layer.kernel),
        transpose_(layer.transpose_output),
        dynamic_(layer.dynamic()),
        rescaler_(layer, operands, parts.rescaler, scratch),
        pixel_stride_(pixel_stride),
        channel_stride_(channel_stride),
        runs_(part_at<OutputRun>(scratch, parts.runs)),
        staged_(scratch + parts.staged),
        staged_stride_(parts.staged_columns * kernel_.output_bytes) {}

  const int64_t* zero_terms() const noexcept { return rescaler_.zero_terms(); }

  void add_pixels(std::byte* output, size_t pixels) noexcept {
    if (dynamic_) rescaler_.add_pixels(output, pixels, pixel_stride_);
    if (run_count_ != 0) {
      OutputRun& last = runs_[run_count_ - 1];
      if (output - last.output == static_cast<ptrdiff_t>(last.pixels * pixel_stride_)) {
        last.pixels += pixels;
        return;
      }
    }
    runs_[run_count_++] = {output, pixels};
  }

  // Channels come in order, without gaps. Only a dynamic layer reads `column_sums`.
  void finish(size_t channel, FinishArgs& sums, const int32_t* column_sums) noexcept {
    if (transpose_ == nullptr) {
      sums.output_stride = pixel_stride_;
      for (size_t run = 0, row = 0; run < run_count_; ++run, row += sums.rows) {
        sums.rows = runs_[run].pixels;
        sums.output = runs_[run].output + channel * channel_stride_;
        finish_rows(sums, row, column_sums);
        sums.sums += sums.rows * sums.sums_stride;
      }
      return;
    }
    sums.output = stage(channel, sums.columns);
    sums.output_stride = staged_stride_;
    finish_rows(sums, 0, column_sums);
  }

  // Whether the block's rows are evenly spaced where they go first, as run_fused() needs.
  bool even() const noexcept { return transpose_ != nullptr || run_count_ == 1; }

  // Column 0 of the product is `channel`.
  void run_fused(const BlockProduct& product, size_t channel, Interval columns) noexcept {
    if (transpose_ == nullptr) {
      return product.run_fused(
          columns, runs_[0].output + (channel + columns.begin) * channel_stride_, pixel_stride_);
    }
    const size_t step = staged_stride_ >> std::countr_zero(kernel_.output_bytes);
    for (size_t column = columns.begin; column < columns.end; column += step) {
      const size_t count = min_of(step, columns.end - column);
      product.run_fused({column, column + count}, stage(channel + column, count), staged_stride_);
    }
  }

  void end_block() noexcept {
    flush();
    run_count_ = 0;
    rescaler_.end_block();
  }

 private:
  // Where `count` channels wait to be transposed.
  std::byte* stage(size_t channel, size_t count) noexcept {
    if ((pending_.size() + count) * kernel_.output_bytes > staged_stride_) flush();
    if (pending_.size() == 0) pending_ = {channel, channel};
    pending_.end += count;
    return staged_ + (pending_.size() - count) * kernel_.output_bytes;
  }

  void finish_rows(const FinishArgs& sums, size_t first_row,
                   const int32_t* column_sums) const noexcept {
    dynamic_ ? rescaler_.finish(sums, first_row, column_sums) : finish_block(kernel_, sums);
  }
  void flush() noexcept {
    const std::byte* from = staged_;
    for (size_t run = 0; run < run_count_ && pending_.size() != 0; ++run) {
      std::byte* to = runs_[run].output + pending_.begin * channel_stride_;
      const size_t pixels = runs_[run].pixels;
      if (pixel_stride_ == kernel_.output_bytes) {
        transpose_({from, staged_stride_, pixels, pending_.size(), to, channel_stride_});
      } else {
        scatter(from, pixels, to);
      }
      from += pixels * staged_stride_;
    }
    pending_ = {};
  }

  // One phase of a transposed convolution leaves gaps between its pixels.
  void scatter(const std::byte* from, size_t pixels, std::byte* to) const noexcept {
    const size_t from_step = staged_stride_;
    const size_t to_step = pixel_stride_;
    with_element(kernel_.output_bytes, [&]<class T>(T) {
      for (size_t channel = 0; channel < pending_.size();
           ++channel, from += sizeof(T), to += channel_stride_) {
        for (size_t i = 0; i < pixels; ++i)
          std::memcpy(to + i * to_step, from + i * from_step, sizeof(T));
      }
    });
  }

  const GemmKernel& kernel_;
  TransposeKernel transpose_;  // null for channels last
  bool dynamic_;
  ImageRescaler rescaler_;
  size_t pixel_stride_;
  size_t channel_stride_;
  OutputRun* runs_;
  size_t run_count_ = 0;
  std::byte* staged_;
  size_t staged_stride_;
  Interval pending_ = {};  // the channels that are staged
};

}  // namespace qlane::detail
