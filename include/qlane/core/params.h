// What each native operator is created from. The scalar reference takes the same structs.
#pragma once

#include <cstdint>

#include "qlane/core/dynamic_params.h"
#include "qlane/core/formats.h"
#include "qlane/core/quantization.h"
#include "qlane/core/target.h"
#include "qlane/core/view.h"

namespace qlane {

// With sum = integer bias[n] + the exact sum over k of
// (input[k] - input.zero_point) * (weights[n][k] - weight_zero_points[n]), and
// scale = input.scale * weight_scales[n], the output is clamp() of
//   quantized:  saturate(round_half_even(f32(sum) * (scale / output.scale)
//                                        + real bias[n] / output.scale) + output.zero_point)
//   f32:        f32(sum) * scale + real bias[n]
//   s32:        saturate(sum)
// Each float operation is rounded to f32, and a subnormal scale, factor or bias term counts as 0.
// Without a real bias nothing is added, so a product of -0 stays -0.
//
// With f32 input and weights there are no scales or zero points, and the bias is real. The sum is
// then in f32, within (K + 2) * 2^-24 * (|bias| + the sum of |products|) of the true one.
//
// With dyn8 input, each row is first quantized to asym8u by its own range, and `input` stays unset.
// The bias is real, and the output is clamp((f32(sum) * weight_scales[n]) * row scale + bias[n]).
template <class WeightFormat, class OutputFormat>
struct LinearParams {
  View<const StorageOf<WeightFormat>> weights = {};  // [output channels, input channels]
  PerChannel<float> weight_scales = {};              // not for s32 output or f32 weights
  PerChannel<int32_t> weight_zero_points = {};       // default: 0, or the format's fixed one
  Bias bias = {};
  Quantization input = {};
  Quantization output = {};  // only for quantized output
  Clamp<StorageOf<OutputFormat>> clamp = {};
  Target target = Target::kBest;
  // For 4-bit weights. If not 0, each run of this many input channels, a multiple of 8 up to 2048,
  // has its own scale and zero point: weight_scales is [N, blocks], and the bias is real. Then
  // f32(sum) * scale in the above is (the blocks' f32(exact sum) * weight scale, added in order) *
  // input.scale.
  int64_t block_size = 0;
  // For dyn8 input without blocks. kPerTensor quantizes as ONNX's DynamicQuantizeLinear does: all
  // rows share one range, and are divided by its scale.
  Granularity input_granularity = Granularity::kPerRow;
};

// clamp(saturate(round_half_even(input * (1 / output.scale)) + output.zero_point)).
// NaN gives clamp(output.zero_point).
template <class OutputFormat>
struct QuantizeParams {
  Quantization output = {};
  Clamp<StorageOf<OutputFormat>> clamp = {};
  Target target = Target::kBest;
};

// f32(input - input.zero_point) * input.scale, with an exact subtraction.
struct DequantizeParams {
  Quantization input = {};
  Target target = Target::kBest;
};

}  // namespace qlane
