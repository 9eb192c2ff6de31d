// Softmax, the norms and rope in double precision. Each takes the real values of a dense tensor and
// gives real results, which the operators match within their error bounds.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "qlane/core/normalization_params.h"
#include "qlane/reference/rows.h"

namespace qlane::reference {

// The element of `mask` that is broadcast to this element of a tensor of `shape`.
inline double broadcast_element(const View<const float>& mask, const Shape& shape, int64_t index) {
  int64_t flat = 0;
  int64_t inner = 1;
  for (size_t back = 1; back <= mask.shape().rank(); ++back) {
    const int64_t extent = mask.shape()[mask.shape().rank() - back];
    const int64_t whole = shape[shape.rank() - back];
    flat += index % whole % extent * inner;
    index /= whole;
    inner *= extent;
  }
  const int64_t length = row_length(mask.shape());
  return Row(mask, flat / length)[flat % length];
}

inline std::vector<double> softmax(const SoftmaxParams& params, const Shape& shape,
                                   std::vector<double> x, const View<const float>& mask = {}) {
  constexpr double kHidden = std::numeric_limits<double>::lowest();  // -ffast-math has no infinity
  const auto axis =
      static_cast<size_t>(params.axis + (params.axis < 0 ? static_cast<int64_t>(shape.rank()) : 0));
  const auto length = static_cast<size_t>(shape[axis]);
  const auto queries = static_cast<size_t>(axis == 0 ? 1 : shape[axis - 1]);
  size_t step = 1;
  for (size_t inner = axis + 1; inner < shape.rank(); ++inner)
    step *= static_cast<size_t>(shape[inner]);
  for (size_t i = 0; i < x.size(); ++i) {
    if (!mask.absent()) x[i] += broadcast_element(mask, shape, static_cast<int64_t>(i));
    if (params.causal && (i % length) + queries > (i / length % queries) + length) x[i] = kHidden;
  }
  for (size_t line = 0; line * length < x.size(); ++line) {
    double* values = &x[(line / step * step * length) + (line % step)];
    double max = kHidden;
    for (size_t i = 0; i < length; ++i) max = std::max(max, values[i * step]);
    double sum = 0;
    for (size_t i = 0; i < length; ++i) {
      double& value = values[i * step];
      value = value <= kHidden ? 0 : std::exp(value - max);
      sum += value;
    }
    for (size_t i = 0; i < length && sum != 0; ++i) values[i * step] /= sum;
  }
  return x;
}

inline std::vector<double> norm(NormKind kind, const NormParams& params, std::vector<double> x) {
  const size_t length = params.weight.shape().elements();
  const auto count = static_cast<double>(length);
  for (size_t first = 0; first < x.size(); first += length) {
    const std::span<double> row(&x[first], length);
    double sum = 0;
    for (const double value : row) sum += value;
    const double mean = kind == NormKind::kLayer ? sum / count : 0;
    double squares = 0;
    for (const double value : row) squares += (value - mean) * (value - mean);
    const double deviation = std::sqrt((squares / count) + params.epsilon);
    for (size_t i = 0; i < length; ++i) {
      row[i] = deviation == 0 ? 0 : (row[i] - mean) / deviation * params.weight.data()[i];
      if (!params.bias.absent()) row[i] += params.bias.data()[i];
    }
  }
  return x;
}

inline std::vector<double> rope(const RopeParams& params, const Shape& shape, std::vector<double> x,
                                const RopeTables& tables) {
  const auto half = static_cast<size_t>(tables.sin.shape()[1]);
  for (size_t head = 0; head * 2 * half < x.size(); ++head) {
    const size_t token = head / static_cast<size_t>(shape[2]) % static_cast<size_t>(shape[1]);
    const auto row = static_cast<size_t>(tables.positions[token]);
    for (size_t i = 0; i < half; ++i) {
      const size_t first = (head * 2 * half) + (params.stacked_halves ? i : 2 * i);
      const size_t second = first + (params.stacked_halves ? half : 1);
      const double sin = tables.sin.data()[(row * half) + i];
      const double cos = tables.cos.data()[(row * half) + i];
      const double a = x[first];
      x[first] = (a * cos) - (x[second] * sin);
      x[second] = (a * sin) + (x[second] * cos);
    }
  }
  return x;
}

}  // namespace qlane::reference
