// cadence::quantized_embedding_byte and slice_scatter.
#pragma once

#include <cstdint>
#include <optional>

#include "qlane/compat/arguments.h"
#include "qlane/compat/cadence/context.h"
#include "qlane/ops/embedding.h"
#include "qlane/ops/slice_scatter.h"

namespace qlane::cadence {

inline Result<Shape> quantized_embedding_byte_output_shape(const Shape& weight,
                                                           const Shape& indices) noexcept {
  const Result<Shape> shape = Embedding<asym8s>::output_shape(weight, indices);
  return shape ? shape : detail::respelled(shape.status(), {{"weights", "weight"}});
}

// T is int8_t or uint8_t. `weight_zero_points` may be absent.
template <class T>
Status quantized_embedding_byte(const View<const T>& weight, const View<const float>& weight_scales,
                                const View<const T>& weight_zero_points,
                                const View<const int64_t>& indices, const View<float>& output,
                                const Context& context = {}) noexcept {
  return detail::respelled(
      embedding<detail::FormatOf<T>>(weight, indices, weight_scales, weight_zero_points, output,
                                     {context.target}),
      {{"weights", "weight"}, {"scales", "weight_scales"}, {"zero_points", "weight_zero_points"}});
}

struct SliceScatterAttributes {
  int64_t dim = 0;
  std::optional<int64_t> start = {};
  std::optional<int64_t> end = {};
  int64_t step = 1;
};

// The output has the shape of `self`, and may be `self`.
template <class T>
Status slice_scatter(const View<const T>& self, const View<const T>& src,
                     const SliceScatterAttributes& attributes, const View<T>& output,
                     const Context& context = {}) noexcept {
  const Slice slice = {attributes.dim, attributes.start.value_or(0),
                       attributes.end.value_or(INT64_MAX), attributes.step};
  return detail::respelled(
      qlane::slice_scatter(self, src, output, {slice, context.target}),
      {{"input", "self"}, {"source", "src"}, {"slice.axis", "dim"}, {"slice.step", "step"}});
}

// In place.
template <class T>
// NOLINTNEXTLINE(readability-identifier-naming): upstream's name
Status slice_scatter_(const View<T>& self, const View<const T>& src,
                      const SliceScatterAttributes& attributes,
                      const Context& context = {}) noexcept {
  return detail::respelled(slice_scatter<T>(self, src, attributes, self, context),
                           {{"output", "self"}});
}

}  // namespace qlane::cadence
