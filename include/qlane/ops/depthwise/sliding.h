// Drives the kernels that slide down the image, a band of rows at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "qlane/ops/depthwise/layer.h"

namespace qlane::detail {

inline bool can_slide(const DepthwiseLayer& layer) noexcept {
  const ConvGeometry& geometry = layer.geometry;
  const WindowAxis& down = geometry.axes[1];
  return layer.stages.slides && geometry.spatial_axes == 2 && (down.taps == 3 || down.taps == 5) &&
         geometry.axes[2].taps == down.taps && down.stride <= 2 && down.dilation == 1;
}

// Output rows [first, first + rows.outputs) and the input that they read.
struct Band {
  Band(const WindowAxis& down, const ConvExtents& extents, size_t first, size_t most,
       size_t output_stride) noexcept {
    const size_t outputs = min_of(most, extents.output[1] - first);
    const int64_t top = coordinate(down, first, 0);
    const size_t reach =
        (outputs - 1) * static_cast<size_t>(down.stride) + static_cast<size_t>(down.taps);
    const Interval inside = positions_inside(top, 1, reach, extents.input[1]);
    rows = {inside.begin, inside.size(), outputs, output_stride};
    input_row = inside.size() == 0 ? 0 : static_cast<size_t>(max_of<int64_t>(top, 0));
  }

  SlideRows rows;
  size_t input_row;
};

// Channels last. Chunks are written from left to right, so one may run over into the next pixel.
class ChannelSlideWorker {
 public:
  // Of input in a band, apart from those that the next band reads again. Each is a stream from
  // memory.
  static constexpr size_t kMostRows = 32;
  // Keeps the offsets of any padding and dilation within int64.
  static constexpr size_t kMostChannels = size_t{1} << 24;

  static bool takes(const DepthwiseLayer& layer) noexcept {
    const ConvGeometry& geometry = layer.geometry;
    return can_slide(layer) && geometry.group_outputs == 1 &&

           geometry.groups <= kMostChannels &&
           (geometry.axes[2].stride == 1 || geometry.groups >= layer.chunk() / 4);
  }
  static size_t scratch_bytes(const DepthwiseLayer& layer) noexcept {
    return round_up(kMaxSlidingTaps * staged_bytes(layer), kCacheLine);
  }

  ChannelSlideWorker(const DepthwiseLayer& layer, const DepthwiseCall& call) noexcept
      : layer_(layer),
        call_(call),
        row_bytes_(call.extents.input[2] * layer.geometry.groups),
        input_bytes_(call.extents.batch * call.extents.input[1] * row_bytes_) {}

  void run() const noexcept {
    const ConvExtents& extents = call_.extents;
    const size_t height = extents.output[1];
    const size_t output_stride = extents.output[2] * layer_.geometry.groups;
    const size_t most_rows = kMostRows / static_cast<size_t>(layer_.geometry.axes[1].stride);
    const Interval mine = share(extents.batch * height, 1, call_.task, call_.tasks);
    for (size_t row = mine.begin; row < mine.end;) {
      const size_t rows = min_of(mine.end - row, height - row % height);
      const Band band(layer_.geometry.axes[1], extents, row % height,
                      min_of(rows, even_step(rows, most_rows, 1)), output_stride);
      slide(band, (row / height * extents.input[1] + band.input_row) * row_bytes_,
            call_.output + row * output_stride);
      row += band.rows.outputs;
    }
  }

 private:
  static size_t staged_bytes(const DepthwiseLayer& layer) noexcept {
    return (kMostRows + kMaxSlidingTaps) * layer.chunk();
  }

  void slide(const Band& band, size_t first_row, std::byte* output) const noexcept {
    const WindowAxis& across = layer_.geometry.axes[2];
    const auto kernel =
        layer_.stages.slide_channels[across.taps / 2 - 1][layer_.geometry.axes[1].stride - 1];
    const auto channels = static_cast<int64_t>(layer_.geometry.groups);
    const size_t chunk = layer_.chunk();
    const size_t span = layer_.chunks.span();
    const size_t width = band.rows.output_stride;
    const auto taps = static_cast<size_t>(across.taps);
    const int64_t term_step = across.dilation * channels;
    // The last start at which every term's chunk is inside the row.
    const int64_t last_inside =
        static_cast<int64_t>(row_bytes_ - chunk) - (across.taps - 1) * term_step;
    SlideChannelsArgs args = {.from = {},
                              .padding = layer_.padding,
                              .rows = band.rows,
                              .weights = nullptr,
                              .output = nullptr,
                              .count = 0,
                              .flip = repeated(layer_.flip, 1),
                              .epilogue = layer_.epilogue};
    for (size_t x = 0, start = 0; start < width; x += layer_.chunks.span_pixels, start += span) {
      const size_t end = min_of(span, width - start);
      args.weights = layer_.packed;
      for (size_t at = 0; at < end; at += chunk, args.weights += layer_.block_bytes()) {
        const int64_t first = coordinate(across, x, 0) * channels + static_cast<int64_t>(at);
        if (first >= 0 && first <= last_inside && band.rows.inside != 0) {
          for (size_t term = 0; term < taps; ++term) {
            args.from.sources[term] =
                call_.input + first_row + first + static_cast<int64_t>(term) * term_step;
            args.from.steps[term] = row_bytes_;
          }
        } else {
          for (size_t term = 0; term < taps; ++term) {
            find_term(args, term, first_row, first + static_cast<int64_t>(term) * term_step,
                      min_of(chunk, end - at));
          }
        }
        args.output = output + start + at;
        args.count = width - start - at;
        kernel(args);
      }
    }
  }

  // Points a term at `count` bytes from `first` in each row. They are copied if only some are
  // inside the row, or if a whole chunk would leave the tensor.
  void find_term(SlideChannelsArgs& args, size_t term, size_t first_row, int64_t first,
                 size_t count) const noexcept {
    const size_t chunk = layer_.chunk();
    const size_t rows = args.rows.inside;
    const Interval inside = positions_inside(first, 1, count, row_bytes_);
    const size_t at = first_row + static_cast<size_t>(first) + inside.begin;
    const std::byte*& source = args.from.sources[term];
    size_t& step = args.from.steps[term];
    if (rows == 0 || inside.size() == 0) {
      source = layer_.padding;
      step = 0;
    } else if (inside.size() == count && at + (rows - 1) * row_bytes_ + chunk <= input_bytes_) {
      source = call_.input + at;
      step = row_bytes_;
    } else {
      std::byte* const staged = call_.scratch + term * staged_bytes(layer_);
      std::memset(staged, static_cast<int>(layer_.zero_point), rows * chunk);
      copy_rows(call_.input + at, row_bytes_, rows, inside.size(), staged + inside.begin, chunk);
      source = staged;
      step = chunk;
    }
  }

  const DepthwiseLayer& layer_;
  const DepthwiseCall& call_;
  size_t row_bytes_;
  size_t input_bytes_;
};

// Channels first. The kernel reads a little past both ends of a row, so a band at either end of the
// tensor is copied.
class PixelSlideWorker {
 public:
  static bool takes(const DepthwiseLayer& layer, const ConvExtents& extents) noexcept {
    const WindowAxis& across = layer.geometry.axes[2];
    return can_slide(layer) && across.dilation == 1 &&
           across.stride == layer.geometry.axes[1].stride &&
           max_of(across.pad_begin, across.pad_end) <= kMostPadding &&
           extents.output[2] > layer.vectors.lanes / 4 && extents.input[2] != 0;
  }
  static size_t scratch_bytes(const DepthwiseLayer& layer, const ConvExtents& extents) noexcept {
    const size_t rows = min_of(2 * band_rows(extents) + 3, extents.input[1]);
    return round_up(rows * extents.input[2] + 2 * margin(layer), kCacheLine);
  }

  PixelSlideWorker(const DepthwiseLayer& layer, const DepthwiseCall& call) noexcept
      : layer_(layer), call_(call) {}

  void run() const noexcept {
    const ConvExtents& extents = call_.extents;
    const size_t rows = band_rows(extents);
    const size_t images = extents.batch * layer_.geometry.groups;
    const size_t together = max_of<size_t>(kCachedBytes / (rows * extents.input[2]), 1);
    const Interval mine =
        share(div_up(extents.output[1], rows) * images, 1, call_.task, call_.tasks);
    for (size_t unit = mine.begin; unit < mine.end;) {
      const size_t left = layer_.geometry.groups - unit % layer_.geometry.groups;
      unit += slide(unit / images * rows, rows, unit % images,
                    min_of(together, min_of(left, mine.end - unit)));
    }
  }

 private:
  static constexpr int64_t kMostPadding = 16;
  // Of input, which is read again for each vector of columns.
  static constexpr size_t kCachedBytes = 8192;

  static size_t margin(const DepthwiseLayer& layer) noexcept {
    return kMostPadding + layer.chunk() + kMaxSlidingTaps;
  }
  static size_t band_rows(const ConvExtents& extents) noexcept {
    const size_t most = round_up(max_of<size_t>(kCachedBytes / extents.input[2], 16), 4);
    return min_of(extents.output[1], even_step(extents.output[1], most, 4));
  }

  // Computes a band of at most `count` images from `image` on, and returns how many.
  size_t slide(size_t y, size_t rows, size_t image, size_t count) const noexcept {
    const ConvExtents& extents = call_.extents;
    const ConvGeometry& geometry = layer_.geometry;
    const Band band(geometry.axes[1], extents, y, rows, extents.output[2]);
    const size_t image_bytes = extents.input_pixels();
    const size_t input_bytes = extents.batch * geometry.groups * image_bytes;
    const size_t first = image * image_bytes + band.input_row * extents.input[2];
    const size_t bytes = band.rows.inside * extents.input[2];
    const size_t reach = first + bytes + margin(layer_);
    const std::byte* input = call_.scratch + margin(layer_);
    if (first >= kMostPadding && reach <= input_bytes) {
      input = call_.input + first;
      count = min_of(count, (input_bytes - reach) / image_bytes + 1);
    } else {
      if (bytes != 0) std::memcpy(call_.scratch + margin(layer_), call_.input + first, bytes);
      count = 1;
    }

    const WindowAxis& across = geometry.axes[2];
    const size_t copies = geometry.group_outputs;
    for (size_t copy = 0; copy < copies; ++copy) {
      layer_.stages.slide_pixels[across.taps / 2 - 1][across.stride - 1](
          {.input = input,
           .row_stride = extents.input[2],
           .channel_stride = image_bytes,
           .channels = count,
           .first = -across.pad_begin,
           .width = static_cast<int64_t>(extents.input[2]),
           .padding = layer_.padding,
           .rows = band.rows,
           .weights =
               layer_.packed + (image % geometry.groups * copies + copy) * layer_.block_bytes(),
           .weights_stride = copies * layer_.block_bytes(),
           .output = call_.output + (image * copies + copy) * extents.output_pixels() +
                     y * extents.output[2],
           .output_channel_stride = copies * extents.output_pixels(),
           .operands = layer_.operands(),
           .epilogue = layer_.epilogue});
    }
    return count;
  }

  const DepthwiseLayer& layer_;
  const DepthwiseCall& call_;
};

}  // namespace qlane::detail
