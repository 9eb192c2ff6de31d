// Runs one piece of a convolution on the GEMM core: for each tile, feeds the band, and multiplies
// blocks of its pixels by every part.
#pragma once

#include <cstddef>
#include <cstring>

#include "qlane/core/memory.h"
#include "qlane/ops/conv/band.h"
#include "qlane/ops/conv/block_output.h"
#include "qlane/ops/conv/layer.h"
#include "qlane/ops/conv/split.h"
#include "qlane/ops/conv/tiling.h"
#include "qlane/ops/gemm/block.h"

namespace qlane::detail {

class PieceProduct {
 public:
  PieceProduct(const ConvLayer& layer, const ConvPiece& piece, const PieceLayout& layout,
               const ConvExtents& extents, size_t workers) noexcept
      : layer_(layer),
        layout_(layout),
        gemm_{.kernel = layer.kernel,
              .layout = layout.part,
              .range = layer.range,
              .late_factor = layer.late_factor,
              // Rows that wait to be transposed share the cache with the sums.
              .most_columns = layer.transpose_output == nullptr
                                  ? Gemm::kMostColumns
                                  : Gemm::kMostColumns / layer.kernel.output_bytes},
        split_(layer.kernel, piece, extents, layout.parts * layout.part.columns,
               layout.part.segments.count * layout.part.segments.terms, workers),
        tiling_(layer.kernel, layer.geometry, piece, layout, extents, split_.most_pixels),
        block_rows_(
            min_of(tiling_.tile_pixels(), most_block_rows(layer.kernel, layout.part.segments))),
        band_(layer.kernel, tiling_, layout.inputs, layer.geometry.layout, extents.input_pixels(),
              carver_),
        block_(gemm_, block_rows_, carver_),
        output_(layer, extents, block_rows_, min_of(gemm_.column_step(0), layout.part.columns),
                layout.parts * layout.part.columns, carver_),
        segments_(carver_.take(layout.part.segments.count * sizeof(size_t))) {}

  size_t tasks() const noexcept { return split_.tasks; }
  size_t scratch_bytes() const noexcept { return carver_.used(); }

  void run(const std::byte* packed, const ConvOperands& operands, size_t task,
           std::byte* scratch) const noexcept {
    if (tiling_.empty()) return;
    const GemmKernel& kernel = layer_.kernel;
    const Interval tiles = split_.tiles(tiling_.tiles(), task);
    Channels channels = {{0, layout_.parts}, {0, layout_.part.columns}};
    if (layout_.parts > 1) {
      channels.parts = split_.channels(layout_.parts, 1, task);
    } else {
      channels.columns = split_.channels(layout_.part.columns, kGroupPanels * kernel.lanes, task);
    }
    tiling_.write_segments(layout_, part_at<size_t>(scratch, segments_));
    BandFeeder feeder(layer_, tiling_, layout_.inputs, operands, band_, scratch);
    BlockOutput writer(layer_, operands, tiling_.axes[kWidthAxis].output_stride,
                       tiling_.output_channel_stride, output_, scratch);
    for (size_t index = tiles.begin; index < tiles.end; ++index) {
      TileWalk walk(tiling_, index);
      const std::byte* band = scratch + band_.band;
      if (tiling_.in_place) {
        band = operands.input + tiling_.input_offset_of(walk.tile());
      } else {
        feeder.feed(walk.tile());
      }
      const size_t step = even_step(walk.left(), block_rows_, kernel.tile_rows);
      while (walk.left() != 0) {
        const size_t rows = min_of(step, walk.left());
        walk.take(rows, band, part_at<const std::byte*>(scratch, block_.row_pointers),
                  [&](const TileWalk::Run& run) {
                    writer.add_pixels(operands.output + run.output_offset, run.pixels);
                  });
        if (tiling_.in_place && walk.left() == 0) copy_last_patch(rows - 1, scratch);
        multiply(rows, packed, channels, writer, scratch);
      }
    }
  }

 private:
  struct Channels {
    Interval parts;
    Interval columns;
  };

  void copy_last_patch(size_t row, std::byte* scratch) const noexcept {
    const size_t terms = layout_.part.segments.terms;
    if (terms % layer_.kernel.step_terms == 0) return;
    const std::byte*& patch = part_at<const std::byte*>(scratch, block_.row_pointers)[row];
    std::memcpy(scratch + band_.band, patch, terms);
    patch = scratch + band_.band;
  }

  void multiply(size_t rows, const std::byte* packed, const Channels& channels, BlockOutput& writer,
                std::byte* scratch) const noexcept {
    const size_t bundle_bytes = layout_.bundle_inputs() * layer_.kernel.fed_bytes;
    for (size_t part = channels.parts.begin; part < channels.parts.end; ++part) {
      const Block block = {.rows = rows,
                           .plane_stride = tiling_.plane_stride,
                           .segments = part_at<size_t>(scratch, segments_),
                           .packed = packed + part * layout_.part.bytes,
                           .skip = part * bundle_bytes,
                           .bundle_panels = layout_.bundle_panels,
                           .bundle_bytes = bundle_bytes,
                           .in_place = tiling_.in_place};
      BlockProduct product(gemm_, block, block_, scratch);
      if (fuses(layer_.kernel, layout_.part) && writer.even()) {
        writer.run_fused(product, part * layout_.part.columns, channels.columns);
        continue;
      }
      product.set_row_zero_terms(writer.zero_terms());
      product.for_each_step(channels.columns, [&](size_t column, FinishArgs& sums) {
        writer.finish(part * layout_.part.columns + column, sums,
                      part_at<int32_t>(block.packed, layout_.part.column_sums) + column);
      });
    }
    writer.end_block();
  }

  const ConvLayer& layer_;
  const PieceLayout& layout_;
  Gemm gemm_;
  ConvSplit split_;
  Tiling tiling_;
  size_t block_rows_;
  Carver carver_;
  BandScratch band_;
  BlockScratch block_;
  OutputScratch output_;
  size_t segments_;
};

}  // namespace qlane::detail
