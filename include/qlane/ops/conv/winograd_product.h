// Runs a layer on the Winograd kernel. Its squares of 2x2 outputs are the pixels of a convolution
// with 4x4 taps and twice the stride, so the tiling and the band are the GEMM core's.
#pragma once

#include <cstddef>
#include <cstdint>

#include "qlane/core/memory.h"
#include "qlane/kernels/winograd/kernel.h"
#include "qlane/ops/conv/band.h"
#include "qlane/ops/conv/block_output.h"
#include "qlane/ops/conv/split.h"
#include "qlane/ops/conv/winograd_weights.h"

namespace qlane::detail {

// With a dilation, outputs that are equal modulo it form an undilated layer of their own.
template <class F>
void for_each_winograd_piece(const ConvGeometry& geometry, const F& f) {
  const auto squares = [](const WindowAxis& axis, int64_t first) {
    return PieceAxis{.taps = 4,
                     .stride = 2 * axis.dilation,
                     .dilation = axis.dilation,
                     .pad = axis.pad_begin - first,
                     .first_output = static_cast<size_t>(first),
                     .output_step = static_cast<size_t>(2 * axis.dilation)};
  };
  for_each_phase(geometry, [&](ConvPiece piece) {
    for (int64_t y = 0; y < geometry.axes[1].dilation; ++y) {
      for (int64_t x = 0; x < geometry.axes[2].dilation; ++x) {
        piece.axes[1] = squares(geometry.axes[1], y);
        piece.axes[2] = squares(geometry.axes[2], x);
        f(piece);
      }
    }
  });
}

class WinogradProduct {
 public:
  WinogradProduct(const ConvLayer& layer, const WinogradKernel& kernel, const ConvPiece& piece,
                  const ConvExtents& extents, size_t workers) noexcept
      : layer_(layer),
        kernel_(kernel),
        weights_(layer, kernel),
        channels_(layer.geometry.group_inputs),
        group_(kGroupPanels * layer.kernel.lanes),
        // A 16-bit product counts as two 8-bit ones.
        split_(layer.kernel, piece, extents, layer.geometry.group_outputs,
               2 * kWinogradPositions * channels_, workers),
        tiling_(layer.kernel, layer.geometry, piece,
                {layer.kernel, layer.geometry, piece, layer.features}, extents, split_.most_pixels),
        row_stride_(round_up(2 * channels_, 4 * layer.kernel.lanes)),
        squares_(block_squares()),
        // The extra line keeps the positions from sharing cache sets.
        position_stride_(round_up(squares_ * row_stride_, 2 * kCacheLine) + kCacheLine),
        product_stride_(squares_ * group_ + max_of(kCacheLine / 4, layer.kernel.lanes)),
        band_(layer.kernel, tiling_, channels_, layer.geometry.layout, extents.input_pixels(),
              carver_),
        output_(layer, extents, 4 * squares_, group_, layer.geometry.group_outputs, carver_),
        pointers_(carver_.take(2 * squares_ * sizeof(std::byte*))),
        sum_rows_(carver_.take(4 * squares_ * sizeof(uint16_t))),
        transformed_(carver_.take(kWinogradPositions * position_stride_)),
        products_(carver_.take(kWinogradPositions * product_stride_ * 4)),
        sums_(carver_.take((4 * squares_ + 1) * group_ * 4)) {
    const bool last = layer.geometry.layout == Layout::kChannelsLast;
    size_t stride = layer.kernel.output_bytes * (last ? layer.geometry.group_outputs : 1);
    for (size_t i = 2; i-- > 0; stride *= extents.output[i + 1]) {
      const PieceAxis& axis = piece.axes[i + 1];
      const auto step = static_cast<size_t>(axis.dilation);
      outputs_[i] =
          div_up(extents.output[i + 1] - min_of(axis.first_output, extents.output[i + 1]), step);
      output_steps_[i] = step * stride;
    }
  }

  size_t tasks() const noexcept { return split_.tasks; }
  size_t scratch_bytes() const noexcept { return carver_.used(); }

  void run(const std::byte* packed, const ConvOperands& operands, size_t task,
           std::byte* scratch) const noexcept {
    if (tiling_.empty()) return;
    const Interval tiles = split_.tiles(tiling_.tiles(), task);
    const Interval columns = split_.channels(layer_.geometry.group_outputs, group_, task);
    BandFeeder feeder(layer_, tiling_, channels_, operands, band_, scratch);
    BlockOutput writer(layer_, operands, output_steps_[1], tiling_.output_channel_stride, output_,
                       scratch);
    WinogradBlock block = make_block(scratch);
    for (size_t index = tiles.begin; index < tiles.end; ++index) {
      TileWalk walk(tiling_, index);
      feeder.feed(walk.tile());
      const size_t step = even_step(walk.left(), squares_, kWinogradTileRows);
      while (walk.left() != 0) {
        block.squares = min_of(step, walk.left());
        const size_t rows = take_squares(walk, block.squares, operands.output, writer, scratch);
        kernel_.transform(block);
        for (size_t column = columns.begin; column < columns.end; column += group_) {
          FinishArgs sums =
              multiply(block, packed, column, min_of(group_, columns.end - column), rows);
          writer.finish(column, sums, part_at<int32_t>(packed, weights_.column_sums) + column);
        }
        writer.end_block();
      }
    }
  }

 private:
  // The transformed patches and their products should share the second-level cache.
  size_t block_squares() const noexcept {
    const size_t fitting = (size_t{320} << 10) / (kWinogradPositions * (row_stride_ + 4 * group_));
    const size_t most =
        max_of(min_of<size_t>(fitting - fitting % kWinogradTileRows, 32), kWinogradTileRows);
    return min_of(most, round_up(tiling_.tile_pixels(), kWinogradTileRows));
  }

  WinogradBlock make_block(std::byte* scratch) const noexcept {
    auto** pointers = part_at<const std::byte*>(scratch, pointers_);
    for (size_t i = 0; i < squares_; ++i)
      pointers[squares_ + i] = scratch + transformed_ + i * row_stride_;
    return {.squares = 0,
            .patches = pointers,
            .patch_row_step = tiling_.axes[2].tap_step(),
            .patch_column_step = tiling_.axes[3].tap_step(),
            .channels = channels_,
            .transformed = scratch + transformed_,
            .transformed_stride = row_stride_,
            .transformed_position_stride = position_stride_,
            .transformed_rows = pointers + squares_,
            .products = part_at<int32_t>(scratch, products_),
            .product_position_stride = product_stride_,
            .sum_rows = part_at<uint16_t>(scratch, sum_rows_),
            .sums = part_at<int32_t>(scratch, sums_)};
  }

  // Gives the outputs rows of sums in the order of their pixels, and returns how many. Those past
  // the image's edge share a spare row.
  size_t take_squares(TileWalk& walk, size_t count, std::byte* output, BlockOutput& writer,
                      std::byte* scratch) const noexcept {
    auto* sum_rows = part_at<uint16_t>(scratch, sum_rows_);
    size_t rows = 0;
    walk.take(count, scratch + band_.band, part_at<const std::byte*>(scratch, pointers_),
              [&](const TileWalk::Run& run) {
                const size_t width = min_of(2 * run.pixels, outputs_[1] - 2 * run.x);
                for (size_t y = 0; y < 2; ++y) {
                  const size_t inside = 2 * run.y + y < outputs_[0] ? width : 0;
                  for (size_t x = 0; x < 2 * run.pixels; ++x) {
                    sum_rows[x / 2 * 4 + 2 * y + x % 2] =
                        static_cast<uint16_t>(x < inside ? rows + x : 4 * squares_);
                  }
                  if (inside != 0)
                    writer.add_pixels(output + run.output_offset + y * output_steps_[0], inside);
                  rows += inside;
                }
                sum_rows += 4 * run.pixels;
              });
    return rows;
  }

  FinishArgs multiply(const WinogradBlock& block, const std::byte* packed, size_t column,
                      size_t columns, size_t rows) const noexcept {
    kernel_.multiply(block, packed + column / kernel_.set_columns * weights_.set_bytes,
                     div_up(columns, kernel_.set_columns),
                     part_at<int32_t>(packed, weights_.starts) + column);
    const float* offsets =
        layer_.features.offsets ? part_at<float>(packed, weights_.offsets) + column : nullptr;
    return {.sums = block.sums,
            .sums_stride = group_,
            .narrowed = false,
            .rows = rows,
            .columns = columns,
            .scaling = {part_at<float>(packed, weights_.factors) + column, offsets, layer_.range, 1,
                        layer_.features.offsets_first},
            .output = nullptr,
            .output_stride = 0};
  }

  const ConvLayer& layer_;
  const WinogradKernel& kernel_;
  WinogradWeights weights_;
  size_t channels_;
  size_t group_;
  ConvSplit split_;
  Tiling tiling_;
  size_t row_stride_;
  size_t squares_;  // in a block
  size_t position_stride_;
  size_t product_stride_;
  Carver carver_;
  BandScratch band_;
  OutputScratch output_;
  size_t pointers_;
  size_t sum_rows_;
  size_t transformed_;
  size_t products_;
  size_t sums_;
  size_t outputs_[2] = {};  // of this phase: its height and width
  size_t output_steps_[2] = {};
};

}  // namespace qlane::detail
