// Embedding, slice_scatter and transposition as plain loops. They assume arguments that the
// operators accept.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "qlane/core/data_params.h"
#include "qlane/core/view.h"
#include "qlane/reference/quantize.h"

namespace qlane::reference {

template <class W>
void embedding(const View<const StorageOf<W>>& weights, const View<const int64_t>& indices,
               const View<const float>& scales, const View<const StorageOf<W>>& zero_points,
               const View<float>& output) {
  const int64_t length = weights.shape()[1];
  const int64_t groups = scales.shape().rank() == 1 ? 1 : scales.shape()[1];
  float* to = output.data();
  for (size_t i = 0; i < indices.shape().elements(); ++i) {
    const int64_t row = indices.data()[i];
    for (int64_t column = 0; column < length; ++column) {
      const int64_t group = row * groups + column / (length / groups);
      *to++ =
          real_of<W>(weights.data()[row * length + column],
                     {scales.data()[group], zero_points.absent() ? 0 : zero_points.data()[group]});
    }
  }
}

template <class T>
void slice_scatter(const SliceScatterParams& params, const View<const T>& input,
                   const View<const T>& source, const View<T>& output) {
  const Slice& slice = params.slice;
  const Shape& shape = input.shape();
  const auto rank = static_cast<int64_t>(shape.rank());
  const auto axis = static_cast<size_t>((slice.axis + rank) % rank);
  const int64_t extent = shape[axis];
  const auto bound = [&](int64_t at) {
    return std::clamp<int64_t>(at < 0 ? at + extent : at, 0, extent);
  };
  int64_t inner = 1;
  for (size_t later = axis + 1; later < shape.rank(); ++later) inner *= shape[later];
  const T* next = source.data();
  for (size_t i = 0; i < shape.elements(); ++i) {
    const int64_t at = static_cast<int64_t>(i) / inner % extent;
    const bool inside = at >= bound(slice.start) && at < bound(slice.end) &&
                        (at - bound(slice.start)) % slice.step == 0;
    output.data()[i] = inside ? *next++ : input.data()[i];
  }
}

template <class T>
void transpose(const TransposeParams& params, const View<const T>& input, const View<T>& output) {
  const bool to_last = params.to == Layout::kChannelsLast;
  const Shape& shape = to_last ? input.shape() : output.shape();
  const auto channels = static_cast<size_t>(shape[1]);
  size_t pixels = 1;
  for (size_t axis = 2; axis < shape.rank(); ++axis) pixels *= static_cast<size_t>(shape[axis]);
  for (size_t first = 0; first < shape.elements(); ++first) {
    const size_t image = first / pixels / channels;
    const size_t last = (image * pixels + first % pixels) * channels + first / pixels % channels;
    output.data()[to_last ? last : first] = input.data()[to_last ? first : last];
  }
}

}  // namespace qlane::reference
