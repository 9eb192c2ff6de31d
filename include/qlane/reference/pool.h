// Pooling as plain loops. They assume arguments that the operators accept, and dense tensors.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "qlane/core/floats.h"
#include "qlane/core/pool_params.h"
#include "qlane/core/view.h"
#include "qlane/reference/positions.h"

namespace qlane::reference {

// The window of one output along one axis.
struct PoolSpan {
  int64_t start = 0;
  int64_t taps = 1;
  int64_t dilation = 1;
  int64_t inputs = 1;
  int64_t pad_end = 0;
  int64_t stride = 0;  // of the tensor

  int64_t padded_cells() const { return std::min(start + taps, inputs + pad_end) - start; }
};

// Calls take(value) for each input in the window at `position`, and counts its padded cells.
template <class T, class Params, class Take>
int64_t visit_window(const Params& params, const View<const T>& input, const Shape& position,
                     const Take& take) {
  const Shape strides = strides_of(input);
  const size_t axes = position.rank() - 2;
  const bool planar = params.layout == Layout::kChannelsFirst;
  PoolSpan spans[2];
  for (size_t spatial = 0; spatial < axes; ++spatial) {
    const auto value = [spatial](const Shape& field, int64_t fallback) {
      return field.rank() == 0 ? fallback : field[field.rank() == 1 ? 0 : spatial];
    };
    const size_t axis = spatial + (planar ? 2 : 1);
    const Window& window = params.window;
    spans[spatial] = {(position[axis] * value(window.stride, 1)) - value(window.pad_begin, 0),
                      value(params.kernel, input.shape()[axis]),
                      value(window.dilation, 1),
                      input.shape()[axis],
                      value(window.pad_end, 0),
                      strides[axis]};
  }
  const size_t channel = planar ? 1 : axes + 1;
  const T* plane =
      input.data() + (position[0] * strides[0]) + (position[channel] * strides[channel]);
  const auto& [rows, columns] = spans;
  for (int64_t i = 0, y = rows.start; i < rows.taps; ++i, y += rows.dilation) {
    for (int64_t j = 0, x = columns.start; j < columns.taps; ++j, x += columns.dilation) {
      if (y < 0 || y >= rows.inputs || x < 0 || x >= columns.inputs) continue;
      take(plane[(y * rows.stride) + (x * columns.stride)]);
    }
  }
  return rows.padded_cells() * columns.padded_cells();
}

template <class T>
void max_pool(const MaxPoolParams& params, const View<const T>& input, const View<T>& output) {
  generate(output, [&](const Shape& position) {
    T largest = Clamp<T>{}.min;
    visit_window(params, input, position, [&](T value) {
      if (value > largest || detail::is_nan(static_cast<float>(value))) largest = value;
    });
    return largest;
  });
}

inline int64_t nearest_even_quotient(int64_t dividend, int64_t divisor) {
  const int64_t toward_zero = dividend / divisor;
  const int64_t excess = (2 * std::abs(dividend % divisor)) - std::abs(divisor);
  if (excess < 0 || (excess == 0 && toward_zero % 2 == 0)) return toward_zero;
  return toward_zero + ((dividend < 0) == (divisor < 0) ? 1 : -1);
}

template <class T>
void avg_pool(const AvgPoolParams& params, const View<const T>& input, const View<T>& output) {
  const Quantization& from = params.input;
  const Quantization& to = params.output;
  generate(output, [&](const Shape& position) {
    std::conditional_t<std::is_integral_v<T>, int64_t, double> sum = 0;
    int64_t inputs = 0;
    const int64_t cells = visit_window(params, input, position, [&](T value) {
      sum += static_cast<decltype(sum)>(value) - from.zero_point;
      ++inputs;
    });
    const int64_t counted = params.count_include_pad ? cells : inputs;
    const int64_t divisor = params.divisor_override != 0 ? params.divisor_override : counted;
    if constexpr (std::is_integral_v<T>) {
      double average = 0;
      if (from.scale == to.scale && from.zero_point == to.zero_point) {
        average =
            static_cast<double>(nearest_even_quotient(sum + (divisor * to.zero_point), divisor));
      } else {
        const auto multiplier = static_cast<float>(
            double{from.scale} / (double{to.scale} * static_cast<double>(divisor)));
        average = double{std::nearbyint(static_cast<float>(sum) * multiplier)} + to.zero_point;
      }
      return static_cast<T>(std::clamp<double>(average, Clamp<T>{}.min, Clamp<T>{}.max));
    } else {
      return static_cast<T>(sum / static_cast<double>(divisor));
    }
  });
}

}  // namespace qlane::reference
