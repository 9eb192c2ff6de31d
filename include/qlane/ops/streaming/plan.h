// A streaming convolution without its types: its shapes, and how it gathers the frames that a block
// of outputs reads into the input of a layer that has no history.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "qlane/core/conv_params.h"
#include "qlane/core/rows.h"
#include "qlane/ops/streaming/history.h"
#include "qlane/shape/conv.h"

namespace qlane::detail {

// How gathered frames are laid out.
enum class Gathering : uint32_t {
  kPatches,  // [streams * frames, taps * C], for a linear layer
  kWindow,   // [streams, input frames, C], for the convolution itself
  kPlanes,   // [streams, taps, frames, C], for a kernel of taps x 1, which skips the frames between
             // taps
};

// Output frames that are contiguous: some of one stream's, or all of several.
struct StreamBlock {
  size_t streams = 0;
  size_t frames = 0;
  Gathering gathering = Gathering::kPatches;
  size_t first_stream = 0;
  size_t first_frame = 0;
};

struct StreamCall {
  InputRows input;
  OutputRows history;
  OutputRows output;
  size_t input_frames = 0;  // of each stream, as is the next
  size_t output_frames = 0;

  const std::byte* chunk(size_t stream) const noexcept { return input.row(stream * input_frames); }
};

class StreamPlan {
 public:
  // `exact` says that sums do not depend on the order of their terms.
  [[gnu::cold]] Status make(const Shape& weights, const Window& window, int64_t groups,
                            size_t element_bytes, bool exact) noexcept {
    QLANE_RETURN_IF_ERROR(check_rank("weights", weights, 3));
    const Result<ConvGeometry> geometry =
        conv_geometry(Layout::kChannelsLast, false, weights, window, groups);
    QLANE_RETURN_IF_ERROR(geometry.status());
    const WindowAxis& time = geometry->axes[geometry->slot(0)];
    if (time.pad_begin != 0 || time.pad_end != 0) {
      return {Code::kInvalidValue, time.pad_begin != 0 ? "window.pad_begin" : "window.pad_end",
              "the history takes the place of padding"};
    }
    taps_ = static_cast<size_t>(time.taps);
    stride_ = static_cast<size_t>(time.stride);
    dilation_ = static_cast<size_t>(time.dilation);
    inputs_ = geometry->inputs();
    outputs_ = geometry->outputs();
    element_bytes_ = element_bytes;
    ring_ = {.frames = capped_product(taps_ - 1, dilation_),
             .frame_bytes = inputs_ * element_bytes};
    if (capped_product(ring_.frames, max_of<size_t>(ring_.frame_bytes, 1)) > kMaxBytes / 2) {
      return {Code::kTooLarge, "window.dilation", "the history is too large"};
    }
    dense_ = groups == 1;
    const bool has_gaps = dilation_ > 1 || stride_ > taps_;
    planes_ = !dense_ && has_gaps;
    // Two layers might add floats in different orders, and the bits would depend on the cut.
    window_ = !dense_ && (!has_gaps || (exact && stride_ < taps_));
    const size_t copies = window_ ? stride_ : taps_;
    const size_t cached = kCachedBytes / max_of<size_t>(copies * ring_.frame_bytes, 1);
    // A linear layer reads all its weights for each block, so blocks must not be thin.
    block_frames_ = min_of(max_of<size_t>(cached, dense_ ? 96 : 16), kMostBlockFrames);
    return {};
  }

  bool uses(Gathering gathering) const noexcept {
    if (gathering == Gathering::kPatches) return dense_;
    return gathering == Gathering::kWindow ? window_ : planes_;
  }
  const HistoryRing& ring() const noexcept { return ring_; }

  Shape history_shape(int64_t streams) const noexcept {
    return {streams, ring_.bytes() / element_bytes_};
  }

  Status check_input(const Shape& input) const noexcept {
    QLANE_RETURN_IF_ERROR(check_rank("input", input, 3));
    QLANE_RETURN_IF_ERROR(check_shape("input", input));
    QLANE_RETURN_IF_ERROR(check_extent("input", input[2], static_cast<int64_t>(inputs_)));
    if (stride_ == 1 || static_cast<size_t>(input[1]) % stride_ == 0) return {};
    return {Code::kWrongExtent, "input", "the frames must be a multiple of the stride"};
  }

  Shape output_shape(const Shape& input) const noexcept {
    return {input[0], stride_ == 1 ? input[1] : input[1] / static_cast<int64_t>(stride_), outputs_};
  }

  Status check_history(const StreamCall& call,
                       std::span<const std::byte> workspace) const noexcept {
    const std::span<const std::byte> history = call.history.extent();
    if (overlap(history, call.input.extent()) || overlap(history, call.output.extent())) {
      return {Code::kOverlap, "history", "overlaps the input or the output"};
    }
    QLANE_RETURN_IF_ERROR(check_separate(history, {}, workspace));
    for (size_t n = 0; n < call.history.count; ++n) {
      if (!ring_.is_valid(call.history.row(n))) {
        return {Code::kInvalidValue, "history", "has not been reset"};
      }
    }
    return {};
  }

  // Chooses the gathering that copies less.
  StreamBlock block_of(size_t streams, size_t frames, size_t first_stream = 0,
                       size_t first_frame = 0) const noexcept {
    const bool window = window_ && (!planes_ || window_frames(frames) <= frames * taps_);
    const Gathering grouped = window ? Gathering::kWindow : Gathering::kPlanes;
    return {streams, frames, dense_ ? Gathering::kPatches : grouped, first_stream, first_frame};
  }

  // The first block of a call, which no other is larger than.
  StreamBlock largest_block(size_t streams, size_t frames, size_t workers) const noexcept {
    const size_t most = capped_product(block_frames_, max_of<size_t>(workers, 1));
    if (streams * frames <= most) return block_of(streams, frames);
    return frames >= most ? block_of(1, most) : block_of(most / frames, frames);
  }

  // The shapes that the inner layer sees.
  Shape gathered_shape(const StreamBlock& block) const noexcept {
    if (block.gathering == Gathering::kPatches)
      return {block.streams * block.frames, taps_ * inputs_};
    if (block.gathering == Gathering::kWindow)
      return {block.streams, window_frames(block.frames), inputs_};
    return {block.streams, taps_, block.frames, inputs_};
  }
  Shape result_shape(const StreamBlock& block) const noexcept {
    if (block.gathering == Gathering::kPatches) return {block.streams * block.frames, outputs_};
    if (block.gathering == Gathering::kWindow) return {block.streams, block.frames, outputs_};
    return {block.streams, 1, block.frames, outputs_};
  }

  size_t gathered_bytes(const StreamBlock& block) const noexcept {
    const size_t frames =
        block.gathering == Gathering::kWindow ? window_frames(block.frames) : block.frames * taps_;
    return capped_product(block.streams * frames, ring_.frame_bytes);
  }

  void gather(const StreamCall& call, const StreamBlock& block, std::byte* to) const noexcept {
    const size_t first = block.first_frame * stride_;
    for (size_t n = block.first_stream; n < block.first_stream + block.streams; ++n) {
      const auto read = [&](size_t frame, size_t step, size_t count) {
        ring_.read(call.history.row(n), call.chunk(n), frame, step, count, to);
        to += count * ring_.frame_bytes;
      };
      if (block.gathering == Gathering::kWindow) {
        read(first, 1, window_frames(block.frames));
      } else if (block.gathering == Gathering::kPatches || block.frames == 1) {
        for (size_t t = 0; t < block.frames; ++t) read(first + t * stride_, dilation_, taps_);
      } else {
        for (size_t tap = 0; tap < taps_; ++tap)
          read(first + tap * dilation_, stride_, block.frames);
      }
    }
  }

 private:
  // Gathered frames should still be in the cache when they are multiplied.
  static constexpr size_t kCachedBytes = size_t{96} << 10;
  static constexpr size_t kMostBlockFrames = 768;

  size_t window_frames(size_t outputs) const noexcept {
    return (outputs - 1) * stride_ + ring_.frames + 1;
  }

  HistoryRing ring_;
  bool dense_ = false;
  bool window_ = false;
  bool planes_ = false;
  size_t taps_ = 0;
  size_t stride_ = 0;
  size_t dilation_ = 0;
  size_t inputs_ = 0;
  size_t outputs_ = 0;
  size_t element_bytes_ = 0;
  size_t block_frames_ = 0;
};

}  // namespace qlane::detail
