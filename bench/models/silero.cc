// Silero's voice detection: 512 new samples at 16 kHz, after the 64 before them, give the
// probability of speech. Every layer quantizes its float input on the fly.
#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "qlane/variants/activation_f32_f32.h"
#include "qlane/variants/add_f32xf32_f32.h"
#include "qlane/variants/conv2d_nhwc_dyn8xsym8s_f32.h"
#include "qlane/variants/lstm_dyn8xsym8s_f32.h"
#include "qlane/variants/mul_f32xf32_f32.h"
#include "qlane/variants/relu_f32_f32.h"
#include "runner.h"

namespace models {
namespace {

using Conv = qlane::conv2d_nhwc_dyn8xsym8s_f32;
using Lstm = qlane::lstm_dyn8xsym8s_f32;
using Activation = qlane::activation_f32_f32;

constexpr int64_t kSamples = 576;
constexpr int64_t kMirrored = 64;
constexpr int64_t kBins = 129;
constexpr int64_t kUnits = 128;

Conv load_conv(TensorFile& file, const std::string& name, const qlane::Window& window,
               qlane::Clamp<float> clamp = {}) {
  return checked(Conv::create({
      .weights = file.read<int8_t>(name + ".weights"),
      .weight_scales = file.read<float>(name + ".scales").values,
      .bias =
          file.has(name + ".bias") ? file.read<float>(name + ".bias").values : std::vector<float>(),
      .window = window,
      .clamp = clamp,
  }));
}

class Silero {
 public:
  Silero(TensorFile& file, Runner runner)
      : run_(std::move(runner)),
        stft_(load_conv(file, "stft", {.stride = 128})),
        lstm_(checked(Lstm::create({
            .gate_order = qlane::GateOrder::kOnnx,
            .input_weights = file.read<int8_t>("lstm.input.weights"),
            .input_weight_scales = file.read<float>("lstm.input.scales").values,
            .input_bias = file.read<float>("lstm.input.bias").values,
            .recurrent_weights = file.read<int8_t>("lstm.recurrent.weights"),
            .recurrent_weight_scales = file.read<float>("lstm.recurrent.scales").values,
            .recurrent_bias = file.read<float>("lstm.recurrent.bias").values,
        }))),
        decide_(load_conv(file, "output", {})) {
    for (const int64_t stride : {1, 2, 2, 1}) {
      encoder_.push_back(load_conv(file, "encoder." + std::to_string(encoder_.size()),
                                   {.stride = stride, .pad_begin = 1, .pad_end = 1}, {.min = 0}));
    }
  }

  void reset() { hidden_ = cell_ = {std::vector<float>(kUnits), {1, kUnits}}; }

  const Tensor<float>& operator()(const Tensor<float>& frame) {
    find_magnitudes(frame);
    for (const Conv& conv : encoder_) {
      run_(conv, y_, x_);
      std::swap(x_, y_);
    }
    y_.reshape({1, 1, kUnits});
    run_.call(lstm_, lstm_.workspace_bytes(x_.shape, run_.workers()), x_, hidden_, cell_, y_);
    run_(relu_, y_, y_);
    run_(decide_, x_, y_);
    run_(sigmoid_, x_, x_);
    return x_;
  }

 private:
  // The STFT is a convolution, whose channels are the real parts and then the imaginary ones.
  void find_magnitudes(const Tensor<float>& frame) {
    if (frame.values.size() != kSamples) throw std::runtime_error("a frame must have 576 samples");
    x_.reshape({1, kSamples + kMirrored, 1});
    const auto end = std::ranges::copy(frame.values, x_.values.begin()).out;
    std::reverse_copy(end - 1 - kMirrored, end - 1, end);
    run_(stft_, y_, x_);
    run_(mul_, y_, y_, y_);
    x_.reshape({1, y_.shape[1], kBins});
    const qlane::Shape strides = {0, 2 * kBins, 1};
    const qlane::View<const float> real(y_.values.data(), x_.shape, strides);
    const qlane::View<const float> imaginary(y_.values.data() + kBins, x_.shape, strides);
    run_.call(add_, 0, real, imaginary, x_);
    run_(sqrt_, x_, x_);
  }

  Runner run_;
  Conv stft_;
  qlane::mul_f32xf32_f32 mul_ = checked(qlane::mul_f32xf32_f32::create({}));
  qlane::add_f32xf32_f32 add_ = checked(qlane::add_f32xf32_f32::create({}));
  Activation sqrt_ = checked(Activation::create({.function = qlane::Function::kSqrt}));
  std::vector<Conv> encoder_;
  Lstm lstm_;
  qlane::relu_f32_f32 relu_ = checked(qlane::relu_f32_f32::create({}));
  Conv decide_;
  Activation sigmoid_ = checked(Activation::create({.function = qlane::Function::kSigmoid}));
  Tensor<float> hidden_;
  Tensor<float> cell_;
  Tensor<float> x_;
  Tensor<float> y_;
};

}  // namespace
}  // namespace models

int main(int argc, char** argv) { return models::model_main<models::Silero, float>(argc, argv); }
