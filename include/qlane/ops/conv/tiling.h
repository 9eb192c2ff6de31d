// Cuts a piece's output into tiles whose input, once fed and padded, fits a band in the workspace.
// The GEMM tile then reads each pixel's patch from the band in place.
#pragma once

#include <cstddef>
#include <cstdint>

#include "qlane/core/memory.h"
#include "qlane/ops/conv/piece_weights.h"
#include "qlane/ops/conv/tensors.h"
#include "qlane/ops/gemm/block.h"

namespace qlane::detail {

// The batch, then the spatial axes.
inline constexpr size_t kTileAxes = 1 + kMaxSpatialAxes;
inline constexpr size_t kWidthAxis = kTileAxes - 1;

struct TileAxis {
  size_t inputs = 1;
  size_t outputs = 1;
  size_t taps = 1;
  size_t stride = 1;
  size_t dilation = 1;
  int64_t pad = 0;
  size_t input_stride = 0;  // in bytes, as are the next two
  size_t output_stride = 0;
  size_t band_stride = 0;
  size_t tile = 1;
  // The band normally holds a tile's whole span of inputs. Where a stride or dilation would leave
  // most of that unread, it holds one run for each tap instead.
  bool by_tap = false;

  size_t span(size_t count) const noexcept {
    return (count - 1) * stride + (taps - 1) * dilation + 1;
  }
  size_t band_extent() const noexcept { return by_tap ? taps * tile : span(tile); }
  size_t pixel_step() const noexcept { return (by_tap ? 1 : stride) * band_stride; }
  size_t tap_step() const noexcept { return (by_tap ? tile : dilation) * band_stride; }
  size_t tiles() const noexcept { return tile == outputs ? 1 : div_up(outputs, tile); }
  bool copies() const noexcept { return taps == 1 && stride == 1 && pad == 0 && inputs == outputs; }
};

// The outputs of one tile along each axis.
struct Tile {
  size_t first[kTileAxes];
  size_t count[kTileAxes];
};

class Tiling {
 public:
  // A tile has at most `most_pixels`.
  Tiling(const GemmKernel& kernel, const ConvGeometry& geometry, const ConvPiece& piece,
         const PieceLayout& layout, const ConvExtents& extents, size_t most_pixels) noexcept {
    place_axes(kernel, geometry, piece, layout, extents);
    if (empty()) return;
    merge_axes();
    in_place = needs_no_band(kernel, geometry, layout);
    if (in_place) {
      span_input(most_pixels);
      plane_stride =
          round_up(layout.part.segments.steps * kStepBytes, kCacheLine);  // for the last patch
      return;
    }
    // The band's budget keeps the whole workspace within the input's size plus 512 KiB.
    const size_t input_bytes =
        extents.batch * extents.input_pixels() * geometry.inputs() * kernel.input_bytes;
    const size_t most_kib = layout.part.features.wide ? 168 : 216;  // int64 totals take the rest
    const size_t budget = (size_t{64} << 10) + min_of(input_bytes, most_kib << 10);
    const size_t pixel_bytes = layout.inputs * kernel.fed_bytes;
    choose_tile(budget / max_of<size_t>(pixel_bytes * kernel.input.count, 1), most_pixels,
                layout.segment_taps > 1);
    size_t bytes = pixel_bytes;
    for (size_t i = kTileAxes; i-- > 0;) {
      axes[i].band_stride = bytes;
      bytes = capped_product(bytes, axes[i].band_extent());
    }
    plane_stride = round_up(bytes + kernel.fed_slack(), kCacheLine);
  }

  bool empty() const noexcept { return product(&TileAxis::outputs) == 0; }
  size_t tile_pixels() const noexcept { return product(&TileAxis::tile); }
  size_t tiles() const noexcept {
    return axes[0].tiles() * axes[1].tiles() * axes[2].tiles() * axes[3].tiles();
  }

  Tile tile(size_t index) const noexcept {
    Tile tile = {};
    for (size_t i = kTileAxes; i-- > 0;) {
      if (index != 0) {
        tile.first[i] = index % axes[i].tiles() * axes[i].tile;
        index /= axes[i].tiles();
      }
      tile.count[i] = min_of(axes[i].tile, axes[i].outputs - tile.first[i]);
    }
    return tile;
  }

  size_t input_offset_of(const Tile& tile) const noexcept {
    size_t offset = input_offset;
    for (size_t i = 0; i < kTileAxes; ++i) offset += tile.first[i] * axes[i].pixel_step();
    return offset;
  }

  // Where each segment starts, from a pixel's place in the band.
  void write_segments(const PieceLayout& layout, size_t* segments) const noexcept {
    for (size_t z = 0; z < axes[1].taps; ++z) {
      for (size_t y = 0; y < axes[2].taps; ++y) {
        for (size_t x = 0; x < axes[3].taps; x += layout.segment_taps) {
          *segments++ = z * axes[1].tap_step() + y * axes[2].tap_step() + x * axes[3].tap_step();
        }
      }
    }
  }

  TileAxis axes[kTileAxes];
  size_t input_channel_stride = 0;
  size_t output_channel_stride = 0;
  size_t input_offset = 0;  // of the piece's first channel and pixel
  size_t output_offset = 0;
  size_t plane_stride = 0;  // of the band
  bool in_place = false;    // the input serves as the band

 private:
  size_t product(size_t TileAxis::* field) const noexcept {
    return axes[0].*field * axes[1].*field * axes[2].*field * axes[3].*field;
  }

  void place_axes(const GemmKernel& kernel, const ConvGeometry& geometry, const ConvPiece& piece,
                  const PieceLayout& layout, const ConvExtents& extents) noexcept {
    const bool last = geometry.layout == Layout::kChannelsLast;
    size_t input_stride = kernel.input_bytes * (last ? geometry.inputs() : 1);
    size_t output_stride = kernel.output_bytes * (last ? geometry.outputs() : 1);
    for (size_t i = kMaxSpatialAxes; i-- > 0;) {
      const PieceAxis& from = piece.axes[i];
      const size_t left = extents.output[i] - min_of(from.first_output, extents.output[i]);
      const size_t outputs = div_up(left, from.output_step);
      axes[i + 1] = {.inputs = extents.input[i],
                     .outputs = outputs,
                     .taps = static_cast<size_t>(from.taps),
                     .stride = static_cast<size_t>(from.stride),
                     .dilation = static_cast<size_t>(from.dilation),
                     .pad = from.pad,
                     .input_stride = input_stride,
                     .output_stride = output_stride * (outputs > 1 ? from.output_step : 1)};
      output_offset += from.first_output * output_stride;
      input_stride *= extents.input[i];
      output_stride *= extents.output[i];
    }
    input_channel_stride = last ? kernel.input_bytes : input_stride;
    output_channel_stride = last ? kernel.output_bytes : output_stride;
    input_offset = layout.first_input * input_channel_stride;
    output_offset += layout.first_output * output_channel_stride;
    axes[0] = {.inputs = extents.batch,
               .outputs = extents.batch,
               .input_stride = input_stride * (last ? 1 : geometry.inputs()),
               .output_stride = output_stride * (last ? 1 : geometry.outputs())};
    // With one channel first, the next image would seem to continue the row.
    merges_batch_ = last;
  }

  // A pointwise layer becomes one long row.
  void merge_axes() noexcept {
    TileAxis& row = axes[kWidthAxis];
    for (size_t i = kWidthAxis; i-- > (merges_batch_ ? 0 : 1);) {
      if (!row.copies() || !axes[i].copies()) return;
      if (axes[i].outputs > 1 && axes[i].output_stride != row.outputs * row.output_stride) return;
      row.inputs = row.outputs *= axes[i].outputs;
      axes[i] = {};
    }
  }

  // The outputs must follow each other too, which those of a transposed layer do not.
  bool needs_no_band(const GemmKernel& kernel, const ConvGeometry& geometry,
                     const PieceLayout& layout) const noexcept {
    if (geometry.layout != Layout::kChannelsLast || geometry.transposed ||
        !fuses(kernel, layout.part) || !needs_no_feed(layout.part) ||
        (layout.segment_taps > 1 && layout.inputs != geometry.inputs())) {
      return false;
    }
    // A partial step reads on. Then at most the last patch may leave the input, and is copied.
    const Segments& segments = layout.part.segments;
    if (segments.terms % kernel.step_terms != 0 &&
        (segments.count > 1 || geometry.groups > 1 || layout.inputs < 3))
      return false;
    bool inside = true;
    for (const TileAxis& axis : axes)
      inside &= axis.pad == 0 && axis.span(axis.outputs) <= axis.inputs;
    return inside;
  }

  // Tiles are then cut only for the workers.
  void span_input(size_t most_pixels) noexcept {
    for (size_t i = kTileAxes; i-- > 0;) {
      TileAxis& axis = axes[i];
      axis.band_stride = axis.input_stride;
      if (axis.outputs <= most_pixels) {
        axis.tile = axis.outputs;
      } else {
        axis.tile =
            min_of(axis.outputs, even_step(axis.outputs, max_of<size_t>(most_pixels, 1), 1));
      }
      if (axis.outputs > 1) most_pixels = axis.tile < axis.outputs ? 0 : most_pixels / axis.tile;
    }
  }

  // Grows the tile from the innermost axis until the band holds `room` pixels.
  void choose_tile(size_t room, size_t most_pixels, bool whole_rows) noexcept {
    const auto by_tap_allowed = [&](size_t i) { return i != kWidthAxis || !whole_rows; };
    const auto resize = [&](size_t i, size_t tile) {
      axes[i].tile = tile;
      axes[i].by_tap = by_tap_allowed(i) && capped_product(axes[i].taps, tile) < axes[i].span(tile);
    };
    // A small layer is one tile, and would notice the divisions below.
    size_t whole = 1;
    for (size_t i = 0; i < kTileAxes; ++i) {
      resize(i, axes[i].outputs);
      whole = capped_product(whole, axes[i].band_extent());
    }
    if (whole <= room && tile_pixels() <= most_pixels) return;
    for (size_t i = 0; i < kTileAxes; ++i) resize(i, 1);
    for (size_t i = kTileAxes; i-- > 0;) {
      const TileAxis& axis = axes[i];
      size_t extent = room;
      for (size_t other = 0; other < kTileAxes; ++other) {
        if (other != i) extent /= axes[other].band_extent();
      }
      size_t tile = extent < axis.span(1) ? 0 : (extent - axis.span(1)) / axis.stride + 1;
      if (by_tap_allowed(i)) tile = max_of(tile, extent / axis.taps);
      tile = max_of<size_t>(min_of(tile, most_pixels / tile_pixels()), 1);
      resize(i, min_of(axis.outputs, even_step(axis.outputs, tile, 1)));
      if (axis.tile < axis.outputs) return;
    }
  }

  bool merges_batch_ = false;
};

// Hands out the pixels of one tile, in order.
class TileWalk {
 public:
  // Pixels along the width.
  struct Run {
    size_t pixels;
    size_t y;  // of the first, in the piece
    size_t x;
    size_t output_offset;
  };

  TileWalk(const Tiling& tiling, size_t index) noexcept
      : tiling_(tiling),
        tile_(tiling.tile(index)),
        left_(tile_.count[0] * tile_.count[1] * tile_.count[2] * tile_.count[3]) {}

  const Tile& tile() const noexcept { return tile_; }
  size_t left() const noexcept { return left_; }

  // Points `patches` at the next `count` pixels' places in the band, and calls f(run) for each run.
  template <class F>
  void take(size_t count, const std::byte* band, const std::byte** patches, const F& f) noexcept {
    const size_t pixel_step = tiling_.axes[kWidthAxis].pixel_step();
    for (left_ -= count; count != 0;) {
      const std::byte* patch = band;
      Run run = {min_of(count, tile_.count[kWidthAxis] - at_[kWidthAxis]), tile_.first[2] + at_[2],
                 tile_.first[3] + at_[3], tiling_.output_offset};
      for (size_t i = 0; i < kTileAxes; ++i) {
        patch += at_[i] * tiling_.axes[i].pixel_step();
        run.output_offset += (tile_.first[i] + at_[i]) * tiling_.axes[i].output_stride;
      }
      for (size_t i = 0; i < run.pixels; ++i) *patches++ = patch + i * pixel_step;
      f(run);
      count -= run.pixels;
      at_[kWidthAxis] += run.pixels;
      for (size_t i = kWidthAxis; i != 0 && at_[i] == tile_.count[i]; --i) {
        at_[i] = 0;
        ++at_[i - 1];
      }
    }
  }

 private:
  const Tiling& tiling_;
  Tile tile_;
  size_t left_;
  size_t at_[kTileAxes] = {};
};

}  // namespace qlane::detail
