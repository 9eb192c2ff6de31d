// What the two image classifiers share. Their activations are uint8 with the channels last, and
// the scales already contain each ReLU: its bounds are the ends of the stored range.
#pragma once

#include <cstdint>
#include <string>

#include "qlane/ops/transpose.h"
#include "qlane/variants/add_asym8uxasym8u_asym8u.h"
#include "qlane/variants/avg_pool_asym8u.h"
#include "qlane/variants/conv2d_nhwc_asym8uxsym8s_asym8u.h"
#include "qlane/variants/dequantize_asym8u_f32.h"
#include "qlane/variants/linear_asym8uxsym8s_asym8u.h"
#include "qlane/variants/quantize_f32_asym8u.h"
#include "runner.h"

namespace models {

using Image = Tensor<uint8_t>;
using Conv = qlane::conv2d_nhwc_asym8uxsym8s_asym8u;
using Add = qlane::add_asym8uxasym8u_asym8u;

// Padded by half its kernel, and depthwise if its weights have one input channel.
inline Conv load_conv(TensorFile& file, const std::string& name, int64_t stride = 1) {
  const Tensor<int8_t> weights = file.read<int8_t>(name + ".weights");
  const int64_t padding = weights.shape[1] / 2;
  return checked(Conv::create({
      .weights = weights,
      .weight_scales = file.read<float>(name + ".scales").values,
      .bias = file.read<int32_t>(name + ".bias").values,
      .window = {.stride = stride, .pad_begin = padding, .pad_end = padding},
      .groups = weights.shape[3] == 1 ? weights.shape[0] : 1,
      .input = file.quantization(name + ".input"),
      .output = file.quantization(name + ".output"),
  }));
}

inline Add load_add(TensorFile& file, const std::string& name) {
  return checked(Add::create({
      .a = file.quantization(name + ".input"),
      .b = file.quantization(name + ".other"),
      .output = file.quantization(name + ".output"),
  }));
}

// From a float image with the channels first to the first convolution's output.
class Stem {
 public:
  Stem(TensorFile& file, const std::string& name)
      : quantize_(checked(Quantize::create({.output = file.quantization(name + ".input")}))),
        conv_(load_conv(file, name, 2)) {}

  void operator()(Runner& run, Image& output, const Tensor<float>& image) {
    run(quantize_, output, image);
    run(to_channels_last_, pixels_, output);
    run(conv_, output, pixels_);
  }

 private:
  using Quantize = qlane::quantize_f32_asym8u;
  using Transpose = qlane::Transpose<uint8_t>;

  Quantize quantize_;
  Transpose to_channels_last_ = checked(Transpose::create({.to = qlane::Layout::kChannelsLast}));
  Conv conv_;
  Image pixels_;
};

// From features to the classes' float scores.
class Head {
 public:
  explicit Head(TensorFile& file)
      : pool_(checked(Pool::create({.input = file.quantization("pool.input"),
                                    .output = file.quantization("pool.output")}))),
        linear_(checked(Linear::create({
            .weights = file.read<int8_t>("classifier.weights"),
            .weight_scales = file.read<float>("classifier.scales").values,
            .bias = file.read<int32_t>("classifier.bias").values,
            .input = file.quantization("classifier.input"),
            .output = file.quantization("classifier.output"),
        }))),
        dequantize_(
            checked(Dequantize::create({.input = file.quantization("classifier.output")}))) {}

  const Tensor<float>& operator()(Runner& run, const Image& features) {
    run(pool_, pooled_, features);
    run(linear_, stored_, pooled_);
    run(dequantize_, scores_, stored_);
    return scores_;
  }

 private:
  using Pool = qlane::avg_pool_asym8u;
  using Linear = qlane::linear_asym8uxsym8s_asym8u;
  using Dequantize = qlane::dequantize_asym8u_f32;

  Pool pool_;
  Linear linear_;
  Dequantize dequantize_;
  Image pooled_;
  Image stored_;
  Tensor<float> scores_;
};

}  // namespace models
