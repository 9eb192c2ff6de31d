// Which scale each value of a dense tensor has. Every granularity is one case of ScaleLayout.
#pragma once

#include <cstddef>
#include <cstdint>

#include "qlane/core/checks.h"
#include "qlane/core/granular_params.h"
#include "qlane/core/rows.h"

namespace qlane::detail {

// The tensor is rows, and a row is runs of values that share a scale. The rows of a block share
// their scales. Blocks start anew with each slab. The last run and the last block may be short.
struct ScaleLayout {
  size_t values = 0;
  size_t row = 1;  // in values, as is the run
  size_t run = 1;
  size_t block = 1;  // in rows, as is the slab
  size_t slab = 1;

  constexpr size_t scales_per_row() const noexcept { return div_up(row, run); }
};

constexpr bool is_one_value(const Shape& shape) noexcept {
  return shape.rank() == 0 || (shape.rank() == 1 && shape[0] == 1);
}

// For a tensor that is not empty.
constexpr ScaleLayout layout_along(const Shape& shape, size_t axis, int64_t block_size) noexcept {
  size_t outer = 1;
  size_t inner = 1;
  for (size_t i = 0; i < axis; ++i) outer *= static_cast<size_t>(shape[i]);
  for (size_t i = axis + 1; i < shape.rank(); ++i) inner *= static_cast<size_t>(shape[i]);
  const auto extent = static_cast<size_t>(shape[axis]);
  const auto block = static_cast<size_t>(min_of(block_size, shape[axis]));
  const size_t values = outer * extent * inner;
  if (block == 0) return {values, extent * inner, inner, outer, outer};
  if (inner != 1 && block != 1) return {values, inner, 1, block, extent};
  return {values, extent % block == 0 ? values : extent, block};
}

// Checks the axis and the shape of the scales. `shape` is valid.
constexpr Status find_scale_layout(const Shape& shape, const Shape& scales,
                                   const GranularParams& params, ScaleLayout& layout) noexcept {
  const size_t values = shape.elements();
  if (params.block_size == 0 && is_one_value(scales)) {
    layout = {values, values, values};
    return {};
  }
  const auto rank = static_cast<int64_t>(shape.rank());
  QLANE_RETURN_IF_ERROR(check_within("axis", params.axis, {-rank, rank - 1}));
  const auto axis = static_cast<size_t>(params.axis < 0 ? params.axis + rank : params.axis);
  Shape expected = params.block_size == 0 ? Shape{shape[axis]} : shape;
  if (params.block_size != 0 && shape[axis] != 0) {
    expected[axis] = (shape[axis] - 1) / params.block_size + 1;
  }
  QLANE_RETURN_IF_ERROR(check_same_shape("scales", scales, expected));
  if (values != 0) layout = layout_along(shape, axis, params.block_size);
  return {};
}

// A position in a tensor that is not empty. Whole rows are passed without a division.
class ScaleCursor {
 public:
  explicit ScaleCursor(const ScaleLayout& layout) noexcept
      : layout_(layout), scales_per_row_(layout.scales_per_row()) {
    start_block();
  }

  void seek(size_t index) noexcept {
    const size_t row = index / layout_.row;
    const size_t block = row % layout_.slab / layout_.block;
    block_start_ = block * layout_.block;
    first_scale_ =
        (row / layout_.slab * div_up(layout_.slab, layout_.block) + block) * scales_per_row_;
    start_block();
    rows_left_ -= row % layout_.slab - block_start_;
    set_column(index % layout_.row);
  }

  // Passes values of this row, or from the start of a row several whole ones of this block.
  void advance(size_t count, size_t rows = 1) noexcept {
    if (count < left_in_row()) return set_column(column_ + count);
    column_ = run_ = offset_ = 0;
    rows_left_ -= rows;
    if (rows_left_ != 0) return;
    first_scale_ += scales_per_row_;
    block_start_ = block_start_ + layout_.block < layout_.slab ? block_start_ + layout_.block : 0;
    start_block();
  }

  size_t column() const noexcept { return column_; }
  size_t scale_index() const noexcept { return first_scale_ + run_; }
  size_t offset_in_run() const noexcept { return offset_; }
  size_t left_in_row() const noexcept { return layout_.row - column_; }
  size_t scales_left_in_row() const noexcept { return scales_per_row_ - run_; }
  size_t rows_left_in_block() const noexcept { return rows_left_; }

 private:
  void start_block() noexcept { rows_left_ = min_of(layout_.block, layout_.slab - block_start_); }

  void set_column(size_t column) noexcept {
    column_ = column;
    run_ = column / layout_.run;
    offset_ = column % layout_.run;
  }

  ScaleLayout layout_;
  size_t scales_per_row_;
  size_t block_start_ = 0;  // a row of the slab
  size_t rows_left_ = 0;
  size_t first_scale_ = 0;  // of this row
  size_t column_ = 0;
  size_t run_ = 0;
  size_t offset_ = 0;
};

}  // namespace qlane::detail
