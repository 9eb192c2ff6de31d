// The surroundings in which the pages' examples compile. CMake cuts them out of the pages.
#include <qlane/fixed/sizes.h>
#include <qlane/fixed/tensor.h>
#include <qlane/ops/dynamic_quantize.h>
#include <qlane/ops/granular_quantize.h>
#include <qlane/ops/slice_scatter.h>
#include <qlane/shape/infer.h>
#include <qlane/shape/symbolic.h>
#include <qlane/variants/conv2d_nhwc_asym8uxsym8s_asym8u.h>
#include <qlane/variants/linear_dyn8xsym8s_f32.h>
#include <qlane/variants/max_pool_asym8s.h>
#include <qlane/variants/softmax_asym8s_asym8s.h>
#include <qlane/variants/streaming_conv1d_f32xsym8s_f32.h>

#include <cstdint>
#include <span>
#include <vector>

#include "app/classifier.h"

namespace snippets {

#include "fixed-shapes_1.inc"

using Floats = std::span<const float>;

bool custom_variants(const Int4x2* packed_nibbles, Floats scales) {
#include "custom-variants_1.inc"
  return layer.status().ok();
}

bool porting(const int8_t* weights, Floats scales, Floats real_bias) {
#include "porting-a-model_1.inc"
#include "porting-a-model_2.inc"
  return conv && linear;
}

Status data(View<float> cache, View<float> keys, int64_t at) {
#include "data_1.inc"
  return status;
}

Status dynamic(View<float> x, View<uint8_t> q, View<float> scales, View<uint8_t> zero_points) {
#include "dynamic_1.inc"
  return status;
}

Status normalization(View<int8_t> scores, View<int8_t> probabilities) {
#include "normalization_1.inc"
  return status;
}

Status pooling(const int8_t* input, int8_t* output) {
#include "pooling_1.inc"
  return status;
}

Status quantize(const float* weights, const float* scales) {
#include "quantize_1.inc"
  return status;
}

void shapes() {
#include "shapes_1.inc"
}

Status streaming(const int8_t* weights, Floats scales, const float* input, float* output,
                 int64_t frames) {
  constexpr int64_t kLongestChunk = 160;
#include "streaming_1.inc"
  return status;
}

}  // namespace snippets
