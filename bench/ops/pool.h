// The problem of an `avg_pool` or `max_pool` row.
#pragma once

#include <cstdint>

#include "harness/registry.h"
#include "harness/tensor.h"

namespace qlane::bench {

// Each Shape is a height and a width. An average does not count its padding.
struct PoolWindows {
  bool averages = true;
  bool channels_last = true;
  int64_t batch = 1;
  int64_t channels = 1;
  Shape image = {};
  Shape kernel = {};
  Shape stride = {};
  Shape pad = {0, 0};  // on each side

  Shape pooled() const {
    const auto outputs = [&](size_t i) {
      return (image[i] + (2 * pad[i]) - kernel[i] + stride[i]) / stride[i];
    };
    return {outputs(0), outputs(1)};
  }
  bool padded() const { return pad != Shape{0, 0}; }
  Shape tensor(const Shape& pixels) const {
    return channels_last ? Shape{batch, pixels[0], pixels[1], channels}
                         : Shape{batch, channels, pixels[0], pixels[1]};
  }
};

struct PoolProblem : Problem, PoolWindows {
  Tensor input;

  Tensor new_output(Type type) const { return {input.coding().as(type), tensor(pooled())}; }
};

}  // namespace qlane::bench
