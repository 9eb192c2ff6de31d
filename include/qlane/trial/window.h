// Sliding windows, for the trials of convolutions and pooling.
#pragma once

#include <cstddef>
#include <cstdint>

#include "qlane/core/conv_params.h"
#include "qlane/trial/problem.h"

namespace qlane::trial {

inline int64_t along(const Shape& field, size_t axis, int64_t fallback) {
  return field.rank() == 0 ? fallback : field[field.rank() == 1 ? 0 : axis];
}

inline Shape arranged(Layout layout, int64_t outer, int64_t channels, const Shape& spatial) {
  Shape shape = {outer};
  if (layout == Layout::kChannelsFirst) shape.push_back(channels);
  for (const int64_t extent : spatial) shape.push_back(extent);
  if (layout == Layout::kChannelsLast) shape.push_back(channels);
  return shape;
}

// One value for all of `axes`, or one for each.
template <class Draw>
Shape draw_field(Problem& problem, size_t axes, const Draw& draw) {
  Shape field;
  for (size_t left = problem.one_in(3) ? axes : 1; left > 0; --left) {
    field.push_back(problem.parameter(int64_t{draw()}));
  }
  return field;
}

inline size_t draw_axes(Problem& problem) {
  return static_cast<size_t>(problem.one_in(3) ? problem.integer(1, 3) : 2);
}

inline Window draw_window(Problem& problem, size_t axes, bool padded, bool transposed) {
  Window window = {
      .stride =
          draw_field(problem, axes, [&] { return problem.one_in(3) ? problem.integer(2, 3) : 1; }),
      .dilation = draw_field(problem, axes, [&] { return problem.one_in(4) ? 2 : 1; })};
  if (!padded) return window;
  const auto padding = [&] { return problem.choice(0, 2, 1); };
  window.pad_begin = draw_field(problem, axes, padding);
  window.pad_end = draw_field(problem, axes, padding);
  if (transposed && problem.one_in(3)) window.output_padding = draw_field(problem, axes, padding);
  return window;
}

}  // namespace qlane::trial
