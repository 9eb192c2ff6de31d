// The matrix product as plain loops. It assumes arguments that Matmul accepts.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "qlane/core/formats.h"
#include "qlane/core/matmul_params.h"
#include "qlane/core/params.h"
#include "qlane/core/view.h"
#include "qlane/reference/output_stage.h"
#include "qlane/reference/positions.h"

namespace qlane::reference {

// The row of a or the column of b that one output reads, with its quantization.
template <class F>
class MatmulLine {
 public:
  // `position` has the output's leading indices, and then the number of the line.
  MatmulLine(const View<const StorageOf<F>>& matrix, bool is_row, Quantization whole,
             const View<const float>& scales, const View<const StorageOf<F>>& zero_points,
             Shape position)
      : data_(matrix.data()), quantization_(whole) {
    if (!scales.absent()) quantization_.scale = scales.data()[offset_of(scales, position)];
    if (!zero_points.absent()) {
      quantization_.zero_point =
          static_cast<int32_t>(zero_points.data()[offset_of(zero_points, position)]);
    }
    const size_t axis = matrix.shape().rank() - (is_row ? 1 : 2);
    length_ = matrix.shape()[axis];
    step_ = strides_of(matrix)[axis];
    position.push_back(is_row ? 0 : position.back());
    if (!is_row) position[position.rank() - 2] = 0;
    start_ = offset_of(matrix, position);
  }

  int64_t length() const { return length_; }
  float scale() const { return quantization_.scale; }
  SumOf<F> operator[](int64_t k) const {
    return centered<F>(data_[start_ + (k * step_)], quantization_.zero_point);
  }

 private:
  const StorageOf<F>* data_;
  Quantization quantization_;
  int64_t length_ = 0;
  int64_t start_ = 0;
  int64_t step_ = 0;
};

// One output, at a position such as position_of() gives. With f32 as Out, it is the real value
// before rounding.
template <class A, class B, class Out>
StorageOf<Out> matmul_at(const MatmulParams<Out>& params, const View<const StorageOf<A>>& a,
                         const View<const StorageOf<B>>& b, const Shape& position,
                         const MatmulChannels<A, B>& channels = {}) {
  Shape line(std::span(position.begin(), position.rank() - 1));
  const MatmulLine<A> row(a, !params.transpose_a, params.a, channels.a_scales,
                          channels.a_zero_points, line);
  line[line.rank() - 1] = position.back();
  const MatmulLine<B> column(b, params.transpose_b, params.b, channels.b_scales,
                             channels.b_zero_points, line);
  SumOf<A> sum = 0;
  for (int64_t k = 0; k < row.length(); ++k) sum += row[k] * column[k];
  const LinearParams<B, Out> stage = {.weight_scales = column.scale(),
                                      .input = {.scale = row.scale()},
                                      .output = params.output,
                                      .clamp = params.clamp};
  return output_stage<Out>(stage, 0, sum);
}

template <class A, class B, class Out>
void matmul(const MatmulParams<Out>& params, const View<const StorageOf<A>>& a,
            const View<const StorageOf<B>>& b, const View<StorageOf<Out>>& output,
            const MatmulChannels<A, B>& channels = {}) {
  generate(output, [&](const Shape& position) {
    return matmul_at<A, B, Out>(params, a, b, position, channels);
  });
}

}  // namespace qlane::reference
