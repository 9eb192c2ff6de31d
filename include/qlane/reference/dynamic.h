// Dynamic quantization, and the layers that use it, as plain loops. They assume arguments that the
// operators accept.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "qlane/core/dynamic_params.h"
#include "qlane/reference/conv.h"
#include "qlane/reference/float_steps.h"
#include "qlane/reference/quantize.h"

namespace qlane::reference {

// The range of the values that it has seen.
class DynamicRange {
 public:
  void include(const float& given) {
    if (std::abs(ordinal(given)) > ordinal(std::numeric_limits<float>::max())) return;
    const float value = flush_subnormal(given);
    if (ordinal(value) < ordinal(low_)) low_ = value;
    if (ordinal(value) > ordinal(high_)) high_ = value;
  }

  // For asym8u.
  Quantization quantization() const {
    if (ordinal(high_) == ordinal(low_)) return {};
    const float width = add(high_, -low_);
    float scale = ordinal(width) > ordinal(std::numeric_limits<float>::max())
                      ? add(divide(high_, 255), -divide(low_, 255))
                      : divide(width, 255);
    if (ordinal(flush_subnormal(scale)) == 0) scale = std::numeric_limits<float>::min();
    return {scale, clamp_integer(round_half_even(divide(-low_, scale)), Clamp<uint8_t>{})};
  }

 private:
  float low_ = 0;
  float high_ = 0;
};

// Floats as asym8u, by their own range.
struct DynamicValues {
  // `source` is a pointer or a Row.
  template <class Source>
  DynamicValues(const Source& source, int64_t count) : values(static_cast<size_t>(count)) {
    DynamicRange range;
    for (int64_t i = 0; i < count; ++i) range.include(source[i]);
    quantization = range.quantization();
    for (int64_t i = 0; i < count; ++i) {
      quantize<asym8u>({.output = quantization}, {&source[i], {}}, {values.data() + i, {}});
    }
  }

  // By a given quantization, as ONNX does it.
  DynamicValues(const Row<const float>& row, int64_t count, Quantization given)
      : quantization(given) {
    for (int64_t i = 0; i < count; ++i) {
      const int64_t steps = is_nan(row[i]) ? 0 : round_half_even(divide(row[i], given.scale));
      values.push_back(clamp_integer(steps + given.zero_point, Clamp<uint8_t>{}));
    }
  }

  std::vector<uint8_t> values;
  Quantization quantization;
};

// `product` is f32(sum) * weight scale.
template <class Params>
float dynamic_output_stage(const Params& params, size_t channel, float product, float scale) {
  float value = multiply(product, scale);
  if (params.bias.is_real()) value = add(value, flush_subnormal(params.bias.real(channel)));
  return clamp_real(value, params.clamp);
}

// The parameters of the asym8u layer that gives those products.
template <class Params>
Params product_params(Params params, int32_t zero_point) {
  params.input = {.zero_point = zero_point};
  params.bias = {};
  params.clamp = {};
  return params;
}

template <class Out>
void dynamic_quantize(const DynamicQuantizeParams& params, const View<const float>& input,
                      const View<StorageOf<Out>>& output, const View<float>& scales,
                      const View<StorageOf<Out>>& zero_points) {
  using T = StorageOf<Out>;
  const bool per_row = params.granularity == Granularity::kPerRow;
  const int64_t length = row_length(input.shape());
  const int64_t rows = per_row ? 1 : row_count(input.shape());
  for (int64_t set = 0; set < (per_row ? row_count(input.shape()) : 1); ++set) {
    const auto at = [&](const auto& tensor, int64_t i) {
      return &Row(tensor, set + (i / length))[i % length];
    };
    DynamicRange range;
    for (int64_t i = 0; i < rows * length; ++i) range.include(*at(input, i));
    Quantization found = range.quantization();
    found.zero_point += std::numeric_limits<T>::min();
    for (int64_t i = 0; i < rows * length; ++i) {
      quantize<Out>({.output = found}, {at(input, i), {}}, {at(output, i), {}});
    }
    scales.data()[set] = found.scale;
    zero_points.data()[set] = static_cast<T>(found.zero_point);
  }
}

// Conv or TransposedConv with dyn8 input.
template <Layout L, bool kTransposed = false, class W>
void dynamic_conv(const ConvParams<W, f32>& params, const View<const float>& input,
                  const View<float>& output) {
  Shape from = input.shape();
  Shape to = output.shape();
  from[0] = to[0] = 1;
  const size_t channel_axis = L == Layout::kChannelsFirst ? 1 : to.rank() - 1;
  for (size_t image = 0; image < static_cast<size_t>(input.shape()[0]); ++image) {
    const DynamicValues quantized(input.data() + (image * from.elements()),
                                  static_cast<int64_t>(from.elements()));
    const ConvOutputs<L, asym8u, W, f32, kTransposed> products(
        product_params(params, quantized.quantization.zero_point), {quantized.values.data(), from});
    generate(View<float>(output.data() + (image * to.elements()), to), [&](const Shape& position) {
      return dynamic_output_stage(params, static_cast<size_t>(position[channel_axis]),
                                  products(position), quantized.quantization.scale);
    });
  }
}

}  // namespace qlane::reference
