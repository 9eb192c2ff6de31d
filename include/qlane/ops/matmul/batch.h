// A checked matmul without its types: walks the leading axes, and gives each pair of matrices to a
// SlabProduct.
#pragma once

#include <cstddef>
#include <cstdint>

#include "qlane/core/strided.h"
#include "qlane/kernels/layout/transpose.h"
#include "qlane/ops/gemm/slabs.h"
#include "qlane/ops/parallel.h"

namespace qlane::detail {

struct MatmulSize {
  size_t rows;
  size_t columns;
  size_t terms;
};

// A matrix as it lies in memory: lines of contiguous elements.
struct MatrixLines {
  size_t stride = 0;
  bool across = false;  // a line holds one term of every row or column, rather than all its terms
};

// `terms_last` says which of the last two axes holds the terms.
inline Status matrix_lines(const char* name, const Strided& tensor, bool terms_last,
                           MatrixLines& lines) noexcept {
  const size_t terms = tensor.rank - (terms_last ? 1 : 2);
  const size_t other = tensor.rank - (terms_last ? 2 : 1);
  if (!tensor.forward()) return {Code::kWrongStride, name, "strides must not be negative"};
  lines.across = !tensor.steps_by(terms, tensor.element_bytes);
  if (lines.across && !tensor.steps_by(other, tensor.element_bytes)) {
    return {Code::kWrongStride, name, "one of the last two axes must be contiguous"};
  }
  lines.stride = static_cast<size_t>(tensor.strides[lines.across ? terms : other]);
  return {};
}

// The tensors of a call. An absent one has no data.
struct MatmulTensors {
  enum Index : uint8_t { kA, kB, kOutput, kAScales, kAZeros, kBScales, kBZeros, kCount };
  using ReadZero = int32_t (*)(const std::byte* values, size_t index);

  Strided at[kCount];
  MatrixLines a_lines;
  MatrixLines b_lines;
  ReadZero read_a_zero = nullptr;
  ReadZero read_b_zero = nullptr;

  bool has(size_t index) const noexcept { return !at[index].memory.empty(); }
  size_t values(size_t index) const noexcept { return at[index].extents[at[index].rank - 1]; }
};

// One worker's part of the workspace, for any strides and parameters.
struct MatmulScratch {
  constexpr MatmulScratch(const SlabKernels& kernels, const MatmulSize& size,
                          size_t batch) noexcept {
    Carver carver;
    // The batch may be merged into the rows.
    carver.take(SlabProduct::scratch_bytes(kernels, size.rows * batch, size.columns, size.terms));
    staged = carver.take(min_of(size.rows, kStagedRows) * size.terms * kernels.gemm.input_bytes);
    row_zeros = carver.take(min_of(size.rows, kStagedRows) * sizeof(int64_t));
    column_zeros = carver.take(size.columns * sizeof(int32_t));
    bytes = carver.used();
  }

  // Rows of a that are transposed, or have parameters of their own, go this many at a time.
  static constexpr size_t kStagedRows = 192;
  size_t staged;
  size_t row_zeros;
  size_t column_zeros;
  size_t bytes;
};

class MatmulBatch {
  using T = MatmulTensors;

 public:
  MatmulBatch(const SlabKernels& kernels, TransposeKernel transpose, const MatmulTensors& tensors,
              const MatmulSize& size, const MatmulScratch& scratch) noexcept
      : kernels_(kernels),
        transpose_(transpose),
        tensors_(tensors),
        size_(size),
        scratch_(scratch),
        axes_(tensors.at[T::kOutput].rank - 2),
        a_stride_(tensors.a_lines.stride),
        output_stride_(static_cast<size_t>(tensors.at[T::kOutput].strides[axes_])),
        staged_(tensors.a_lines.across || tensors.has(T::kAScales) || tensors.has(T::kAZeros)) {
    while (axes_ != 0 && merge_into_rows(axes_ - 1)) --axes_;
    for (size_t axis = 0; axis < axes_; ++axis) count_ *= extent(axis);
  }

  size_t work() const noexcept {
    return capped_product(count_, product_work(size_.rows, size_.columns, size_.terms));
  }

  void run(const ColumnParams& params, WeightFeatures features, const OutputRange& range,
           size_t task, size_t tasks, std::byte* scratch) const noexcept {
    Interval items = {0, count_};
    Interval rows = {0, size_.rows};
    Interval columns = {0, size_.columns};
    const size_t group = kGroupPanels * kernels_.gemm.lanes;
    if (count_ % tasks == 0 || count_ >= 4 * tasks) {
      items = share(count_, 1, task, tasks);
    } else if (size_.columns >= 2 * tasks * group) {
      columns = share(size_.columns, group, task, tasks);
    } else {
      rows = share(size_.rows, kernels_.gemm.tile_rows, task, tasks);
    }
    if (rows.size() == 0) return;
    SlabProduct product(kernels_, size_.rows, size_.columns, size_.terms, features, range);
    const size_t step = staged_ ? MatmulScratch::kStagedRows : rows.size();
    for (size_t item = items.begin; item < items.end; ++item) {
      const std::byte* data[T::kCount];
      locate(item, data);
      const ColumnParams item_params = column_params(params, data, scratch);
      for (size_t row = rows.begin; row < rows.end; row += step) {
        const size_t count = min_of(step, rows.end - row);
        // The output was writable in the caller's view.
        const OutputRows output = {
            .data = const_cast<std::byte*>(data[T::kOutput]) + row * output_stride_,
            .stride = output_stride_};
        product.run(input_rows(data[T::kA], row, count, scratch),
                    {data[T::kB], tensors_.b_lines.stride, tensors_.b_lines.across}, item_params,
                    row_params(data, row, count, scratch), output, columns, scratch);
      }
    }
  }

 private:
  size_t extent(size_t axis) const noexcept { return tensors_.at[T::kOutput].extents[axis]; }

  // Of a tensor along a leading axis of the output; 0 where it is broadcast.
  size_t stride(size_t index, size_t axis) const noexcept {
    const Strided& tensor = tensors_.at[index];
    const size_t back = tensors_.at[T::kOutput].rank - axis - (index > T::kOutput ? 1 : 0);
    return back > tensor.rank ? 0 : static_cast<size_t>(tensor.strides[tensor.rank - back]);
  }

  // Matrices that share one b, and follow each other evenly, are one taller matrix.
  bool merge_into_rows(size_t axis) noexcept {
    if (extent(axis) == 1) return true;
    if (staged_ ||
        stride(T::kB, axis) + stride(T::kBScales, axis) + stride(T::kBZeros, axis) != 0) {
      return false;
    }
    if (size_.rows == 1) {
      a_stride_ = stride(T::kA, axis);
      output_stride_ = stride(T::kOutput, axis);
    } else if (stride(T::kA, axis) != size_.rows * a_stride_ ||
               stride(T::kOutput, axis) != size_.rows * output_stride_) {
      return false;
    }
    size_.rows *= extent(axis);
    return true;
  }

  void locate(size_t item, const std::byte** data) const noexcept {
    for (size_t index = 0; index < T::kCount; ++index) data[index] = tensors_.at[index].data;
    for (size_t axis = axes_; axis-- > 0; item /= extent(axis)) {
      const size_t position = item % extent(axis);
      for (size_t index = 0; index < T::kCount; ++index)
        data[index] += position * stride(index, axis);
    }
  }

  ColumnParams column_params(ColumnParams params, const std::byte* const* data,
                             std::byte* scratch) const noexcept {
    if (tensors_.has(T::kBScales)) {
      params.weight_scales =
          std::span(part_at<float>(data[T::kBScales], 0), tensors_.values(T::kBScales));
    }
    if (tensors_.has(T::kBZeros)) {
      const std::span zeros(part_at<int32_t>(scratch, scratch_.column_zeros),
                            tensors_.values(T::kBZeros));
      for (size_t i = 0; i < zeros.size(); ++i)
        zeros[i] = tensors_.read_b_zero(data[T::kBZeros], i);
      params.weight_zero_points = zeros;
    }
    return params;
  }

  RowParams row_params(const std::byte* const* data, size_t first, size_t count,
                       std::byte* scratch) const noexcept {
    RowParams params;
    if (tensors_.has(T::kAScales)) {
      const float* scales = part_at<float>(data[T::kAScales], 0);
      params.scales = tensors_.values(T::kAScales) == 1 ? std::span(scales, 1)
                                                        : std::span(scales + first, count);
    }
    if (tensors_.has(T::kAZeros)) {
      auto* terms = part_at<int64_t>(scratch, scratch_.row_zeros);
      const size_t step = tensors_.values(T::kAZeros) == 1 ? 0 : 1;
      for (size_t i = 0; i < count; ++i) {
        terms[i] =
            kernels_.gemm.input.offset - tensors_.read_a_zero(data[T::kAZeros], (first + i) * step);
      }
      params.zero_terms = terms;
    }
    return params;
  }

  InputRows input_rows(const std::byte* a, size_t first, size_t count,
                       std::byte* scratch) const noexcept {
    const size_t element = kernels_.gemm.input_bytes;
    const size_t row_bytes = size_.terms * element;
    if (!tensors_.a_lines.across)
      return {a + first * a_stride_, count, size_.terms, row_bytes, a_stride_};
    std::byte* staged = scratch + scratch_.staged;
    transpose_({a + first * element, a_stride_, size_.terms, count, staged, row_bytes});
    return {staged, count, size_.terms, row_bytes, row_bytes};
  }

  const SlabKernels& kernels_;
  TransposeKernel transpose_;
  const MatmulTensors& tensors_;
  MatmulSize size_;
  const MatmulScratch& scratch_;
  size_t axes_;  // leading axes that are left after merging
  size_t count_ = 1;
  size_t a_stride_;
  size_t output_stride_;
  bool staged_;
};

}  // namespace qlane::detail
