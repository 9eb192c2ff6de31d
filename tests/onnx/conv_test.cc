// ONNX's convolutions: auto_pad, layers too large for the conformance vectors, and refusals.
#include "qlane/compat/onnx/conv.h"

#include <cmath>
#include <vector>

#include "qlane/reference/conv.h"
#include "support/compat.h"

namespace qlane::test::onnx_conv_test {
namespace {

using onnx::AutoPad;

// ConvInteger of [1, 2, 3, 4, 5] with the taps [1, 10].
std::vector<int32_t> two_taps(const onnx::ConvAttributes& attributes) {
  const uint8_t x[] = {1, 2, 3, 4, 5};
  const int8_t w[] = {1, 10};
  const onnx::ConvIntegerInputs<uint8_t, int8_t> in = {.x = {x, {1, 1, 5}}, .w = {w, {1, 1, 2}}};
  const Result<Shape> shape =
      onnx::ConvInteger_output_shape(in.x.shape(), in.w.shape(), attributes);
  require_ok(shape.status());
  std::vector<int32_t> y(shape->elements());
  std::vector<std::byte> workspace(
      onnx::ConvInteger_workspace_bytes<uint8_t, int8_t>(in.x.shape(), in.w.shape(), attributes));
  require_ok(onnx::ConvInteger(in, attributes, {y.data(), *shape}, {.workspace = workspace}));
  return y;
}

TEST_CASE("onnx conv: auto_pad") {
  using Values = std::vector<int32_t>;
  CHECK(two_taps({.pads = {0, 0}, .auto_pad = AutoPad::kValid}) == Values{21, 32, 43, 54});
  CHECK(two_taps({.auto_pad = AutoPad::kSameUpper}) == Values{21, 32, 43, 54, 5});
  CHECK(two_taps({.auto_pad = AutoPad::kSameLower}) == Values{10, 21, 32, 43, 54});
  CHECK(two_taps({.strides = 2, .auto_pad = AutoPad::kSameUpper}) == Values{21, 43, 5});
  CHECK(two_taps({.strides = 2, .auto_pad = AutoPad::kSameLower}) == Values{10, 32, 54});
  CHECK(two_taps({.dilations = 3, .auto_pad = AutoPad::kSameUpper}) == Values{30, 41, 52, 3, 4});
  CHECK(two_taps({.dilations = 3, .auto_pad = AutoPad::kSameLower}) == Values{20, 30, 41, 52, 3});
  // The one window leaves inputs over, which is no negative padding.
  CHECK(two_taps({.strides = 5, .auto_pad = AutoPad::kSameLower}) == Values{21});
}

TEST_CASE("onnx QLinearConv: several slabs, with a scale and a zero point for each channel") {
  constexpr int64_t kChannels = 530;
  Random random("onnx conv");
  const Dense<uint8_t> x({1, 131, 4, 5}, random);
  const Dense<int8_t> w({kChannels, 131, 3, 3}, random);
  const Dense<float> w_scale({kChannels}, random, 1, 9);
  const Dense<int8_t> w_zero_point({kChannels}, random);
  const Dense<int32_t> bias({kChannels}, random, -50000, 50000);
  const std::vector<int32_t> zero_points(w_zero_point.values().begin(),
                                         w_zero_point.values().end());
  const float scales[] = {0.3F, 7001};
  const uint8_t zero_point = 125;
  const Dense<uint8_t> expected({1, kChannels, 3, 5});
  reference::conv<Layout::kChannelsFirst, asym8u, asym8s, asym8u>(
      {.weights = w.in(),
       .weight_scales = w_scale.values(),
       .weight_zero_points = zero_points,
       .bias = bias.values(),
       .window = {.pad_begin = {1, 0}, .pad_end = {0, 2}},
       .input = {scales[0], zero_point},
       .output = {scales[1], zero_point}},
      x.in(), expected.out());
  const onnx::QLinearConvInputs<uint8_t, int8_t> in = {.x = x.in(),
                                                       .x_scale = {scales, {}},
                                                       .x_zero_point = {&zero_point, {}},
                                                       .w = w.in(),
                                                       .w_scale = w_scale.in(),
                                                       .w_zero_point = w_zero_point.in(),
                                                       .y_scale = {scales + 1, {1}},
                                                       .y_zero_point = {&zero_point, {1}},
                                                       .B = bias.in()};
  const onnx::ConvAttributes attributes = {.pads = {1, 0, 0, 2}};
  check_entry_point<uint8_t>(
      expected, onnx::QLinearConv_output_shape(x.shape(), w.shape(), attributes),
      [&](Target target) {
        return onnx::QLinearConv_workspace_bytes<uint8_t, int8_t>(x.shape(), w.shape(), attributes,
                                                                  target);
      },
      [&](const View<uint8_t>& y, const onnx::Context& context) {
        return onnx::QLinearConv(in, attributes, y, context);
      },
      random);
}

struct QLinearConvCall : onnx::QLinearConvInputs<int8_t, int8_t> {
  onnx::ConvAttributes attributes = {.group = 2, .strides = {1, 1}};
  View<int8_t> output = {};
  onnx::Context context = {};

  Status operator()() const { return onnx::QLinearConv(*this, attributes, output, context); }
};

TEST_CASE("onnx QLinearConv: refuses bad arguments by their upstream names") {
  using Call = QLinearConvCall;
  const int8_t bytes[108] = {};
  const int32_t bias[6] = {};
  const float scales[] = {1, 1, 1, 1, 1, 1, NAN, 0, 1e30F, 1e-30F};
  const View<const float> one = {scales, {}};
  const View<const int8_t> zero = {bytes, {}};
  const Call good = {
      {{bytes, {1, 4, 4, 4}}, one, zero, {bytes, {6, 2, 3, 3}}, one, zero, one, zero, {bias, {6}}}};
  const Refusals<Call, int8_t> refuses(good, {1, 6, 2, 2},
                                       onnx::QLinearConv_workspace_bytes<int8_t, int8_t>(
                                           good.x.shape(), good.w.shape(), good.attributes));
  refuses("group", [](Call& c) { c.attributes.group = 0; });
  refuses("strides", [](Call& c) { c.attributes.strides = {1, 0}; });
  refuses("strides", [](Call& c) { c.attributes.strides = {1, 1, 1, 1}; });
  refuses("dilations", [](Call& c) { c.attributes.dilations = {1}; });
  refuses("pads", [](Call& c) { c.attributes.pads = {0, 0}; });
  refuses("pads", [](Call& c) { c.attributes.pads = {0, 0, 0, -1}; });
  refuses("auto_pad",
          [](Call& c) { c.attributes = {.pads = {0, 1, 0, 0}, .auto_pad = AutoPad::kValid}; });
  refuses("kernel_shape", [](Call& c) { c.attributes.kernel_shape = {3, 0}; });
  refuses("w", [](Call& c) { c.attributes.kernel_shape = {3, 2}; });
  refuses.view("x", &Call::x, {{1, 4, 4}, {1, 3, 4, 4}});
  refuses.view("x_scale", &Call::x_scale, {{2}, {1, 1}});
  refuses("x_scale", [&](Call& c) {
    c.x_scale = {scales + 6, {}};
    c.w = {};
  });
  refuses.view("x_zero_point", &Call::x_zero_point, {{4}});
  refuses.view("w", &Call::w, {{6, 2, 3}, {6, 4, 1, 1}, {5, 2, 3, 3}, {6, 2, 5, 1}});
  refuses.view("w_scale", &Call::w_scale, {{0}, {2}});
  refuses("w_scale", [&](Call& c) { c.w_scale = {scales + 1, {6}}; });
  refuses("w_scale", [&](Call& c) { c.x_scale = c.w_scale = {scales + 8, {}}; });
  refuses.view("w_zero_point", &Call::w_zero_point, {{2}, {6, 1}});
  refuses("y_scale", [&](Call& c) { c.y_scale = {scales + 7, {}}; });
  refuses("y_scale", [&](Call& c) {
    c.x_scale = {scales + 8, {}};
    c.y_scale = {scales + 9, {}};
  });
  refuses("y_zero_point", [](Call& c) { c.y_zero_point = {}; });
  refuses.view("B", &Call::B, {{1}, {5}});
  refuses("y", [](Call& c) { c.w_zero_point = {c.output.data(), {6}}; });
  refuses.output_and_context("y");
}

}  // namespace
}  // namespace qlane::test::onnx_conv_test
