// What convolutions are created from. The scalar reference takes the same struct.
#pragma once

#include <cstdint>

#include "qlane/core/formats.h"
#include "qlane/core/quantization.h"
#include "qlane/core/shape.h"
#include "qlane/core/target.h"
#include "qlane/core/view.h"

namespace qlane {

// With C channels and one to three spatial axes S..., a tensor is [N, C, S...] or [N, S..., C].
enum class Layout : uint32_t { kChannelsFirst, kChannelsLast };

// How a kernel moves over the spatial axes. Each field is empty for its default, or has one value
// for all axes, or one for each: {.stride = 2, .pad_begin = {0, 1}}.
struct Window {
  Shape stride = {};     // default 1
  Shape dilation = {};   // default 1
  Shape pad_begin = {};  // default 0
  Shape pad_end = {};    // default 0
  // Only for a transposed convolution: more outputs at the end of each axis. Default 0.
  Shape output_padding = {};
};

// A cross-correlation with C input channels, O output channels and G groups. Output channel o
// belongs to group o / (O / G), and reads that group's C / G inputs. Sums become outputs as in
// LinearParams, and padding adds nothing to them.
//
// In a convolution, tap j of output p reads input p * stride + j * dilation - pad_begin. In a
// transposed one, tap j of input p adds to output p * stride + j * dilation - pad_begin.
template <class WeightFormat, class OutputFormat>
struct ConvParams {
  //               channels first     channels last
  // convolution   [O, C / G, k...]   [O, k..., C / G]
  // transposed    [C, O / G, k...]   [C, k..., O / G]
  // Any strides work, negative ones too, so weights in another order need no copy.
  View<const StorageOf<WeightFormat>> weights = {};
  PerChannel<float> weight_scales = {};         // one, or O; not needed for s32 or f32 weights
  PerChannel<int32_t> weight_zero_points = {};  // one, or O; default 0, or the format's fixed one
  Bias bias = {};
  Window window = {};
  int64_t groups = 1;
  Quantization input = {};
  Quantization output = {};  // only for quantized output
  Clamp<StorageOf<OutputFormat>> clamp = {};
  Target target = Target::kBest;
};

}  // namespace qlane
