// What pooling operators are created from. The scalar reference takes the same structs.
#pragma once

#include <cstdint>

#include "qlane/core/conv_params.h"
#include "qlane/core/quantization.h"
#include "qlane/core/shape.h"
#include "qlane/core/target.h"

namespace qlane {

// Each output is the largest input in its window. Padding never wins, and a NaN always does. A
// dilated window that misses every input gives the lowest value of the type.
//
// Tap j of output p reads input p * stride + j * dilation - pad_begin. Each padding must be less
// than the window's reach, (kernel - 1) * dilation + 1.
struct MaxPoolParams {
  Shape kernel = {};  // one extent for each of one or two spatial axes; empty for global pooling
  Window window = {};
  // Rounds the number of windows up, but adds none that starts in the end padding.
  bool ceil_mode = false;
  Layout layout = Layout::kChannelsLast;
  Target target = Target::kBest;
};

// With the windows of MaxPoolParams, undilated, and `sum` over the inputs inside one, the output is
//   f32:                 sum / divisor
//   equal quantization:  round_half_even((sum + (divisor - inputs) * zero_point) / divisor)
//   otherwise:           round_half_even(f32(sum - inputs * input.zero_point) * m)
//                        + output.zero_point, with m = f32(input.scale / (output.scale * divisor))
//                        found in f64
// Integers saturate. With equal scales and zero points, the quotient is the true one.
struct AvgPoolParams {
  Shape kernel = {};
  Window window = {};
  bool ceil_mode = false;
  // The divisor is the number of inputs in the window. This adds its padding cells, which hold the
  // zero point, but not the cells that ceil_mode puts past the padding.
  bool count_include_pad = false;
  int64_t divisor_override = 0;  // replaces the divisor unless it is 0; must fit int32
  Layout layout = Layout::kChannelsLast;
  Quantization input = {};
  Quantization output = {};
  Target target = Target::kBest;
};

}  // namespace qlane
