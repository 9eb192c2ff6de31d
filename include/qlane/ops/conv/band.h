// Fills the band with the input of one tile: fed, channels last, and padded with the zero point.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "qlane/core/elements.h"
#include "qlane/core/memory.h"
#include "qlane/kernels/layout/transpose.h"
#include "qlane/ops/conv/layer.h"
#include "qlane/ops/conv/tiling.h"

namespace qlane::detail {

struct BandScratch {
  static constexpr size_t kPaddingTerms = 512;

  BandScratch(const GemmKernel& kernel, const Tiling& tiling, size_t channels, Layout layout,
              size_t image_pixels, Carver& carver) noexcept
      : band(carver.take(kernel.input.count * tiling.plane_stride)),
        padding(carver.take(kPaddingTerms * kernel.input_bytes)) {
    if (layout == Layout::kChannelsLast || channels == 0) return;
    const size_t pixel_bytes = channels * kernel.input_bytes;
    staged_pixels =
        min_of(image_pixels, max_of<size_t>(std::bit_floor((size_t{32} << 10) / pixel_bytes), 1));
    staged = carver.take(staged_pixels * pixel_bytes);
  }

  size_t band;
  size_t padding;     // zero points, not yet fed
  size_t staged = 0;  // channels-first input, transposed
  size_t staged_pixels = 0;
};

class BandFeeder {
 public:
  BandFeeder(const ConvLayer& layer, const Tiling& tiling, size_t channels,
             const ConvOperands& operands, const BandScratch& parts, std::byte* scratch) noexcept
      : kernel_(layer.kernel),
        transpose_(layer.transpose_input),
        tiling_(tiling),
        channels_(channels),
        operands_(operands),
        parts_(parts),
        scratch_(scratch) {
    if (!tiling.in_place) set_padding(layer.input_zero_point);
  }

  void feed(const Tile& tile) noexcept {
    std::byte* band = scratch_ + parts_.band;
    if (channels_ == 0) return feed_terms(scratch_ + parts_.padding, 0, 1, 0, band);
    // Transposing looks ahead as far as the tile reads within an image.
    image_end_ = kernel_.input_bytes;
    for (size_t i = 1; i < kTileAxes; ++i) {
      const TileAxis& axis = tiling_.axes[i];
      const int64_t end =
          start_of(axis, tile.first[i]) + static_cast<int64_t>(axis.span(tile.count[i]));
      image_end_ += static_cast<size_t>(
                        max_of<int64_t>(min_of(end, static_cast<int64_t>(axis.inputs)) - 1, 0)) *
                    axis.input_stride;
    }
    for (size_t n = 0; n < tile.count[0]; ++n) {
      if (operands_.images != nullptr) set_padding(operands_.images[tile.first[0] + n].zero_point);
      image_ = operands_.input + tiling_.input_offset +
               (tile.first[0] + n) * tiling_.axes[0].input_stride;
      staged_ = {0, 0};
      feed_axis<1>(tile, true, 0, band + n * tiling_.axes[0].band_stride);
    }
  }

 private:
  void set_padding(int32_t zero_point) const noexcept {
    fill_elements(scratch_ + parts_.padding, BandScratch::kPaddingTerms, kernel_.input_bytes,
                  zero_point);
  }

  static int64_t start_of(const TileAxis& axis, size_t output) noexcept {
    return static_cast<int64_t>(output * axis.stride) - axis.pad;
  }

  // `offset` is within the image, and means nothing once an outer axis is not `inside`.
  template <size_t kAxis>
  void feed_axis(const Tile& tile, bool inside, size_t offset, std::byte* to) noexcept {
    const TileAxis& axis = tiling_.axes[kAxis];
    const size_t count = axis.by_tap ? tile.count[kAxis] : axis.span(tile.count[kAxis]);
    const size_t step = axis.by_tap ? axis.stride : 1;
    for (size_t run = 0; run < (axis.by_tap ? axis.taps : 1); ++run, to += axis.tap_step()) {
      const int64_t start =
          start_of(axis, tile.first[kAxis]) + static_cast<int64_t>(run * axis.dilation);
      // Entries [begin, end) of the run are inside the image.
      const auto reach = [&](int64_t position) {
        const auto distance = static_cast<size_t>(max_of<int64_t>(position - start, 0));
        return min_of(count, step == 1 ? distance : div_up(distance, step));
      };
      const size_t begin = inside ? reach(0) : count;
      const size_t end = inside ? reach(static_cast<int64_t>(axis.inputs)) : count;
      const auto offset_of = [&](size_t i) {
        return offset + (static_cast<size_t>(start) + i * step) * axis.input_stride;
      };
      if constexpr (kAxis == kWidthAxis) {
        pad(begin, to);
        feed_pixels(offset_of(begin), end - begin, step, to + begin * axis.band_stride);
        pad(count - end, to + end * axis.band_stride);
      } else {
        for (size_t i = 0; i < count; ++i) {
          feed_axis<kAxis + 1>(tile, i >= begin && i < end, offset_of(i),
                               to + i * axis.band_stride);
        }
      }
    }
  }

  void feed_terms(const std::byte* from, size_t stride, size_t rows, size_t terms,
                  std::byte* to) const noexcept {
    const bool joined = stride == terms * kernel_.input_bytes;
    kernel_.feed({from, stride, joined ? 1 : rows, joined ? rows * terms : terms, to,
                  terms * kernel_.fed_bytes, tiling_.plane_stride});
  }

  void pad(size_t pixels, std::byte* to) const noexcept {
    for (size_t term = 0; term < pixels * channels_; term += BandScratch::kPaddingTerms) {
      feed_terms(scratch_ + parts_.padding, 0, 1,
                 min_of(BandScratch::kPaddingTerms, pixels * channels_ - term),
                 to + term * kernel_.fed_bytes);
    }
  }

  void feed_pixels(size_t offset, size_t count, size_t step, std::byte* to) noexcept {
    const TileAxis& row = tiling_.axes[kWidthAxis];
    if (count == 0) return;
    if (transpose_ == nullptr)
      return feed_terms(image_ + offset, step * row.input_stride, count, channels_, to);

    const size_t size = kernel_.input_bytes;
    const size_t pixel_bytes = channels_ * size;
    std::byte* staged = scratch_ + parts_.staged;
    for (size_t pixel = offset / size; count != 0;) {
      if (pixel < staged_.begin || pixel >= staged_.end) {
        // At the end, stepping back keeps the transposition wide enough for vectors.
        staged_.end = min_of(pixel + parts_.staged_pixels, image_end_ / size);
        staged_.begin = min_of(
            pixel, staged_.end - min_of(staged_.end, min_of<size_t>(parts_.staged_pixels, 16)));
        transpose_({image_ + staged_.begin * size, tiling_.input_channel_stride, channels_,
                    staged_.size(), staged, pixel_bytes});
      }
      const size_t ready = min_of(count, div_up(staged_.end - pixel, step));
      feed_terms(staged + (pixel - staged_.begin) * pixel_bytes, step * pixel_bytes, ready,
                 channels_, to);
      pixel += ready * step;
      to += ready * row.band_stride;
      count -= ready;
    }
  }

  const GemmKernel& kernel_;
  TransposeKernel transpose_;
  const Tiling& tiling_;
  size_t channels_;
  const ConvOperands& operands_;
  const BandScratch& parts_;
  std::byte* scratch_;
  const std::byte* image_ = nullptr;
  size_t image_end_ = 0;
  Interval staged_ = {};  // the image's pixels that are transposed now
};

}  // namespace qlane::detail
