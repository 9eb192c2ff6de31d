// Cuts a softmax call into blocks for its kernels.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "qlane/ops/rows/call.h"

namespace qlane::detail {

// An additive mask that broadcasts to the input, or none.
class SoftmaxMask {
 public:
  Status check(const View<const float>& mask, const Shape& input) noexcept {
    if (mask.absent()) return {};
    QLANE_RETURN_IF_ERROR(checked_rows("mask", mask, rows_));
    shape_ = &mask.shape();
    if (shape_->rank() > input.rank()) return wrong_rank("mask", input.rank(), shape_->rank());
    for (size_t back = 0; back < shape_->rank(); ++back) {
      const int64_t extent = extent_from_back(*shape_, back);
      if (extent != 1)
        QLANE_RETURN_IF_ERROR(check_extent("mask", extent, extent_from_back(input, back)));
    }
    return {};
  }

  bool absent() const noexcept { return shape_ == nullptr; }
  std::span<const std::byte> memory() const noexcept { return rows_.extent(); }

  // For a block that starts at this row and column of the input, and whose rows are `step` apart
  // along one axis.
  void apply(const Shape& input, size_t row, size_t column, size_t step,
             RowBlock& block) const noexcept {
    if (absent()) return;
    const size_t first = row_for(input, row);
    const bool repeats = rows_.length == 1;
    block.mask = {part_at<float>(rows_.row(first), 0) + (repeats ? 0 : column), repeats};
    if (block.rows > 1) block.mask_stride = (row_for(input, row + step) - first) * rows_.stride;
  }

 private:
  size_t row_for(const Shape& input, size_t row) const noexcept {
    size_t found = 0;
    size_t inner = 1;
    for (size_t back = 1; back < shape_->rank(); ++back) {
      const auto whole = static_cast<size_t>(extent_from_back(input, back));
      const auto extent = static_cast<size_t>(extent_from_back(*shape_, back));
      if (extent != 1) found += row % whole * inner;
      row /= whole;
      inner *= extent;
    }
    return found;
  }

  const Shape* shape_ = nullptr;
  InputRows rows_;
};

// Along the last axis a unit of work is a row. Along another it is a strip of columns.
class SoftmaxWalk {
 public:
  // The tensors are not empty. It may join their rows.
  SoftmaxWalk(RowTensors& tensors, const Shape& shape, size_t axis, const SoftmaxMask& mask,
              bool causal) noexcept
      : tensors_(tensors), shape_(shape), mask_(mask), causal_(causal) {
    if (axis + 1 == shape.rank()) return;
    extent_ = static_cast<size_t>(shape[axis]);
    for (size_t inner = axis + 1; inner + 1 < shape.rank(); ++inner)
      step_ *= static_cast<size_t>(shape[inner]);
    if (tensors.dense() && mask.absent()) {
      tensors.join_rows(std::exchange(step_, 1));
      if (tensors.input.length == 1) {
        tensors.join_rows(extent_);
        return;
      }
    }
    // Narrower strips let the kernel keep its exponentials.
    strip_ = kMostColumns;
    while (strip_ > kMostColumns / 4 && strip_ * extent_ > kKeptFloats) strip_ /= 2;
  }

  size_t units() const noexcept {
    return strip_ == 0 ? tensors_.input.count : tensors_.input.count / extent_ * strips();
  }

  void run(Interval units, const SoftmaxKernels& kernels, const SoftmaxArgs& args) const noexcept {
    if (strip_ != 0) return run_strips(units, kernels.columns, args);
    const SoftmaxKernel unmasked = kernels.bytes != nullptr ? kernels.bytes : kernels.unmasked_rows;
    const SoftmaxKernel kernel = mask_.absent() ? unmasked : kernels.rows;
    if (mask_.absent() && !causal_) return kernel(args, tensors_.block(units.begin, units.size()));
    const auto queries = static_cast<size_t>(extent_from_back(shape_, 1));
    for (size_t row = units.begin; row < units.end;) {
      const size_t left = queries - row % queries;
      RowBlock block = tensors_.block(row, min_of(left, units.end - row));
      mask_.apply(shape_, row, 0, 1, block);
      if (causal_) block.hidden = left - 1;
      kernel(args, block);
      row += block.rows;
    }
  }

 private:
  size_t strips() const noexcept { return div_up(tensors_.input.length, strip_); }

  void run_strips(Interval units, SoftmaxKernel kernel, const SoftmaxArgs& args) const noexcept {
    const size_t length = tensors_.input.length;
    for (size_t unit = units.begin; unit < units.end; ++unit) {
      const size_t slab = unit / strips();
      const size_t column = unit % strips() * strip_;
      const size_t row = slab / step_ * step_ * extent_ + slab % step_;
      RowBlock block = tensors_.block(row, extent_, step_);
      block.input += column * (tensors_.input.row_bytes / length);
      block.output += column * (tensors_.output.row_bytes / length);
      block.length = min_of(strip_, length - column);
      mask_.apply(shape_, row, column, step_, block);
      kernel(args, block);
    }
  }

  const RowTensors& tensors_;
  const Shape& shape_;
  const SoftmaxMask& mask_;
  bool causal_;
  size_t extent_ = 0;  // of the axis
  size_t step_ = 1;    // rows in one step along it
  size_t strip_ = 0;   // 0 along the last axis
};

}  // namespace qlane::detail
