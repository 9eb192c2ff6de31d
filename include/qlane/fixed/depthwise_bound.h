// Upper bounds on the memory of the depthwise kernels, for words of any number of terms.
#pragma once

#include <cstddef>
#include <cstdint>
#include <numeric>

#include "qlane/kernels/gemm/kernel.h"
#include "qlane/ops/depthwise/channels_last.h"
#include "qlane/ops/depthwise/sliding.h"

namespace qlane::detail {

class DepthwiseBound {
 public:
  constexpr DepthwiseBound(const GemmKernel& kernel, const ConvGeometry& geometry) noexcept
      : geometry_(geometry),
        kernel_(kernel),
        chunk_(kChunkVectors * kernel.lanes),
        last_(geometry.layout == Layout::kChannelsLast) {}

  constexpr bool may_take_layer() const noexcept {
    return !geometry_.transposed && geometry_.group_inputs == 1 && geometry_.groups > 1 &&
           geometry_.taps() <= kMaxTaps && (last_ || geometry_.spatial_axes <= 2) &&
           (kernel_.real || (kernel_.input_bytes <= 2 && kernel_.weight_bytes == 1));
  }

  // For sums that fit int32. Mixed products leave huge scales to the GEMM core.
  constexpr bool must_take_layer() const noexcept {
    constexpr size_t kVast = size_t{1} << 20;
    return may_take_layer() && !kernel_.mixed() &&
           geometry_.axes[2].stride <= static_cast<int64_t>(kVast) &&
           tiled_scratch(kVast, kVast) + 4 * kCachedWordBytes <= kMaxScratchBytes;
  }

  constexpr size_t packed() const noexcept {
    // Outputs that share a word each have their own shifted copy of it.
    const size_t entries =
        kFirstWordEntry + (last_ ? lines() * taps(2) : geometry_.taps() + 2 * (kMaxWordTerms - 1));
    const size_t channels = last_ ? round_up(span(), chunk_) : geometry_.outputs();
    const size_t padding = (geometry_.groups + chunk_ + kMaxSlidingTaps) * kernel_.input_bytes;
    return round_up(capped_product(entries * kWordBytes, channels) + padding, kCacheLine);
  }

  constexpr size_t scratch(const size_t (&input)[kMaxSpatialAxes],
                           const size_t (&output)[kMaxSpatialAxes]) const noexcept {
    return max_of(min_of(tiled_scratch(output[1], output[2]), kMaxScratchBytes),
                  may_slide() ? round_up(sliding_scratch(input[1], input[2]), kCacheLine) : 0);
  }

 private:
  static constexpr size_t kMaxTaps = 1024;
  static constexpr size_t kMaxShift = 16;  // between words of one plane
  static constexpr size_t kMaxTileChunks = 4;
  static constexpr size_t kCachedWords = kCachedWordBytes / kWordBytes;

  constexpr size_t taps(size_t axis) const noexcept {
    return static_cast<size_t>(geometry_.axes[axis].taps);
  }
  // Of words, with channels last.
  constexpr size_t lines() const noexcept {
    return div_up(taps(0) * taps(1), kernel_.real ? 1 : 2);
  }

  // For each line of words along this axis.
  constexpr size_t planes(size_t axis) const noexcept {
    const WindowAxis& line = geometry_.axes[axis];
    const bool shares = static_cast<size_t>(line.dilation) * kMaxWordTerms <= kMaxShift;
    return shares ? min_of(taps(axis), static_cast<size_t>(line.stride)) : taps(axis);
  }
  constexpr size_t halo(size_t axis) const noexcept {
    const WindowAxis& line = geometry_.axes[axis];
    return static_cast<size_t>(
        min_of((line.reach() - 1) / line.stride, int64_t{kMaxShift} * (line.taps - 1)));
  }

  // Pixels are joined until they fill whole chunks, or waste at most a sixteenth.
  constexpr size_t span() const noexcept {
    const size_t channels = geometry_.outputs();
    return min_of(std::lcm(channels, chunk_), round_up(16 * chunk_, channels));
  }

  constexpr bool may_slide() const noexcept {
    return kernel_.input_bytes == 1 && kernel_.output_bytes == 1 && taps(1) == taps(2) &&
           (taps(1) == 3 || taps(1) == kMaxSlidingTaps);
  }

  constexpr size_t sliding_scratch(size_t height, size_t width) const noexcept {
    if (last_) return kMaxSlidingTaps * (ChannelSlideWorker::kMostRows + kMaxSlidingTaps) * chunk_;
    // A band of input rows, with a margin at each end.
    const size_t rows = min_of(height, 2 * (max_of<size_t>(8192 / width, 16) + 3) + 3);
    return rows * width + 2 * (chunk_ + kCacheLine);
  }

  constexpr size_t tiled_scratch(size_t height, size_t width) const noexcept {
    constexpr size_t kRounding = 6 * kCacheLine;
    return kRounding + 2 * geometry_.taps() * sizeof(size_t) +
           (last_ ? row_scratch(width) : image_scratch(height, width));
  }

  // A tile has the whole row, or what fits the cache, with a halo and rounded up.
  constexpr size_t row_scratch(size_t width) const noexcept {
    const size_t channels = geometry_.outputs();
    const size_t count = lines() * planes(2);
    const size_t pixel = geometry_.group_outputs > 1 ? channels : min_of(channels, 4 * chunk_);
    const size_t unit = kMaxTileChunks * (pixel < channels ? pixel : span());
    const size_t words =
        min_of(capped_product(count, capped_product(width + halo(2), pixel)),
               kCachedWords + capped_product(count, capped_product(3 * halo(2) + 1, pixel) + unit));
    const size_t block = (words + count * chunk_) * kWordBytes + count * kCacheLine;
    const size_t strips = min_of(kCachedWordBytes, capped_product(div_up(channels, chunk_), block));
    return max_of(2 * block + chunk_ * kWordBytes, strips) +
           count * (2 * kMaxWordTerms + 1) * (sizeof(WordSegment) + sizeof(InterleaveRun));
  }

  // Likewise for an image. Several channels go together while they fit the cache.
  constexpr size_t image_scratch(size_t height, size_t width) const noexcept {
    const bool one_row = taps(1) == 1;
    const size_t count = one_row ? planes(2) : taps(2) * planes(1);
    const size_t margin = kMaxWordTerms * (halo(2) + 1 + kernel_.lanes);
    const size_t pitch =
        one_row ? width + margin : round_up(min_of<size_t>(width, 256), kernel_.lanes);
    const size_t excess = chunk_ + (one_row ? chunk_ + margin : (2 * halo(1) + 2) * pitch);
    const size_t words = min_of(capped_product(count, capped_product(height + halo(1), pitch)),
                                kCachedWords + capped_product(count, excess));
    const size_t outputs = min_of(capped_product(height, pitch), kCachedWords + excess) + chunk_;
    const size_t channel = (words + count * kernel_.lanes) * kWordBytes + count * kCacheLine +
                           outputs * kernel_.output_bytes;
    return max_of(channel, min_of(kCachedWordBytes, capped_product(geometry_.groups, channel))) +
           chunk_ * kWordBytes + count * sizeof(ShuffleArgs);
  }

  const ConvGeometry& geometry_;
  const GemmKernel& kernel_;
  size_t chunk_;
  bool last_;
};

}  // namespace qlane::detail
