// Cadence's convolutions on layers too large for the conformance vectors, and their refusals.
#include "qlane/compat/cadence/conv.h"

#include <algorithm>
#include <cmath>

#include "qlane/compat/cadence/float_conv.h"
#include "qlane/reference/conv.h"
#include "support/compat.h"

namespace qlane::test::cadence_conv_test {
namespace {

using cadence::BiasScaleOn;
using cadence::QuantizedConvAttributes;

// A layer with a stride and a padding of 1 and 2. The scales are powers of two and the sums are
// below 2^22, so each meaning of bias_scale has an exact value.
template <Layout L>
void check_quantized(const Shape& input_shape, const Shape& weight_shape, int64_t groups,
                     const Shape& output_shape, Random& random) {
  constexpr bool kLast = L == Layout::kChannelsLast;
  const Dense<uint8_t> input(input_shape, random);
  const Dense<int8_t> weight(weight_shape, random);
  const int64_t channels = output_shape[kLast ? 3 : 1];
  const Dense<int32_t> bias({channels}, random, -50000, 50000);
  View<const int8_t> native = weight.in();
  if (weight_shape.rank() == 3) {
    native = {native.data(),
              {channels, weight_shape[0], weight_shape[1], 1},
              {1, weight_shape[1] * channels, channels, 1}};
  }
  const Dense<int32_t> sums(output_shape);
  reference::conv<L, asym8u, asym8s, s32>(
      {.weights = native,
       .weight_zero_points = -3,
       .window = {.stride = {1, 2}, .pad_begin = {1, 2}, .pad_end = {1, 2}},
       .groups = groups,
       .input = {.zero_point = 130}},
      input.in(), sums.out());

  for (const BiasScaleOn meaning : {BiasScaleOn::kAccumulator, BiasScaleOn::kBias}) {
    const QuantizedConvAttributes attributes = {.stride = {1, 2},
                                                .padding = {1, 2},
                                                .groups = groups,
                                                .in_zero_point = 130,
                                                .weight_zero_point = -3,
                                                .bias_scale = 0.5F,
                                                .bias_scale_on = meaning,
                                                .out_scale = 2048,
                                                .out_zero_point = 120};
    Dense<uint8_t> expected(output_shape);
    expected.generate([&](size_t i) {
      const size_t channel =
          (kLast ? i : i / static_cast<size_t>(output_shape[2] * output_shape[3])) % bias.size();
      const double real =
          (meaning == BiasScaleOn::kBias ? sums[i] : sums[i] / 2) + (bias[channel] / 2);
      return std::clamp(std::nearbyint(real / 2048) + 120, 0.0, 255.0);
    });
    const auto shape = kLast ? cadence::quantized_conv2d_nhwc_output_shape
                             : cadence::quantized_conv2d_nchw_output_shape;
    const auto bytes = kLast ? cadence::quantized_conv2d_nhwc_workspace_bytes<uint8_t, int8_t>
                             : cadence::quantized_conv2d_nchw_workspace_bytes<uint8_t, int8_t>;
    const auto conv = kLast ? cadence::quantized_conv2d_nhwc<uint8_t, int8_t>
                            : cadence::quantized_conv2d_nchw<uint8_t, int8_t>;
    check_entry_point<uint8_t>(
        expected, shape(input_shape, weight_shape, attributes),
        [&](Target target) { return bytes(input_shape, weight_shape, attributes, target); },
        [&](const View<uint8_t>& output, const cadence::Context& context) {
          return conv(input.in(), weight.in(), bias.in(), attributes, output, context);
        },
        random);
  }
}

TEST_CASE("cadence conv: several slabs of weights, with both meanings of bias_scale") {
  Random random("cadence conv");
  check_quantized<Layout::kChannelsLast>({2, 3, 5, 131}, {530, 3, 3, 131}, 1, {2, 3, 4, 530},
                                         random);
  check_quantized<Layout::kChannelsFirst>({1, 262, 4, 5}, {538, 131, 3, 3}, 2, {1, 538, 4, 4},
                                          random);
  check_quantized<Layout::kChannelsLast>({1, 9, 21, 333}, {3, 5, 666}, 333, {1, 9, 11, 666},
                                         random);
  check_quantized<Layout::kChannelsFirst>({2, 70, 9, 21}, {70, 1, 3, 3}, 70, {2, 70, 9, 12},
                                          random);
}

// A large bias takes a depthwise layer off its own kernels, and the query cannot see the bias.
TEST_CASE("cadence conv: the workspace serves any zero points and bias") {
  Random random("cadence conv workspace");
  const Dense<int8_t> input({1, 6, 7, 40}, random);
  for (const int64_t groups : {1, 10, 40}) {
    const Dense<int8_t> weight({80, 3, 3, 40 / groups}, random);
    for (const int32_t zero_point : {0, -128}) {
      for (const int32_t size : {0, INT32_MAX}) {
        const Dense<int32_t> bias({80}, random, size, size);
        const QuantizedConvAttributes attributes = {.groups = groups,
                                                    .in_zero_point = zero_point,
                                                    .weight_zero_point = zero_point,
                                                    .bias_scale = 0x1p-26F};
        Dense<int8_t> expected({1, 4, 5, 80});
        expected.repeat({size == 0 ? 0.0 : 32.0});
        check_entry_point<int8_t>(
            expected,
            cadence::quantized_conv2d_nhwc_output_shape(input.shape(), weight.shape(), attributes),
            [&](Target target) {
              return cadence::quantized_conv2d_nhwc_workspace_bytes<int8_t, int8_t>(
                  input.shape(), weight.shape(), {.groups = groups}, target);
            },
            [&](const View<int8_t>& output, const cadence::Context& context) {
              return cadence::quantized_conv2d_nhwc(input.in(), weight.in(), bias.in(), attributes,
                                                    output, context);
            },
            random);
      }
    }
  }
}

TEST_CASE("cadence transposed_convolution: several slabs of swapped and reversed weights") {
  constexpr int64_t kInputs = 262;
  constexpr int64_t kGroupOutputs = 150;
  constexpr int64_t kTaps = 5;
  Random random("cadence transposed");
  const Dense<float> input({2, kInputs, 7}, random, -9, 9);
  const Dense<float> weight({kGroupOutputs, kInputs, kTaps}, random, -9, 9);
  const Dense<float> bias({2 * kGroupOutputs}, random, 1, 99);
  Dense<float> native({kInputs, kGroupOutputs, kTaps});
  reference::generate(native.out(), [&](const Shape& at) {
    return weight.in().data()[reference::offset_of(weight.in(), {at[1], at[0], kTaps - 1 - at[2]})];
  });
  const Dense<float> expected({2, 2 * kGroupOutputs, 16});
  reference::transposed_conv<Layout::kChannelsFirst, f32, f32, f32>(
      {.weights = native.in(),
       .bias = bias.values(),
       .window = {.stride = 2, .pad_begin = 1, .pad_end = 1, .output_padding = 1},
       .groups = 2},
      input.in(), expected.out());
  const cadence::TransposedConvolutionAttributes attributes = {
      .stride = 2, .padding = 1, .output_padding = 1, .groups = 2};
  check_entry_point<float>(
      expected,
      cadence::transposed_convolution_output_shape(input.shape(), weight.shape(), attributes),
      [&](Target target) {
        return cadence::transposed_convolution_workspace_bytes(input.shape(), weight.shape(),
                                                               attributes, target);
      },
      [&](const View<float>& output, const cadence::Context& context) {
        return cadence::transposed_convolution(input.in(), weight.in(), bias.in(), attributes,
                                               output, context);
      },
      random);
}

template <class T, class B, class Attributes>
struct ConvCall {
  Status (*entry_point)(const View<const T>&, const View<const T>&, const View<const B>&,
                        const Attributes&, const View<T>&, const cadence::Context&);
  View<const T> input;
  View<const T> weight;
  View<const B> bias;
  Attributes attributes;
  View<T> output = {};
  cadence::Context context = {};

  Status operator()() const {
    return entry_point(input, weight, bias, attributes, output, context);
  }
};

// For two spatial axes, four input channels and six output channels in two groups.
template <class Call, class T>
void check_common_refusals(const Refusals<Call, T>& refuses) {
  refuses("stride", [](Call& c) { c.attributes.stride = {1, 0}; });
  refuses("stride", [](Call& c) { c.attributes.stride = {1}; });
  refuses("padding", [](Call& c) { c.attributes.padding = c.attributes.dilation = {-1, 1}; });
  refuses("dilation", [](Call& c) { c.attributes.dilation = {1, int64_t{1} << 40}; });
  refuses("groups", [](Call& c) {
    c.attributes.groups = 0;
    c.input = {};
  });
  refuses("input", [](Call& c) { c.attributes.groups = 3; });
  refuses.view("input", &Call::input, {{}, {4, 4}, {1, 4, 4, 4, 4}, {1, 4, -4, 4}});
  refuses.view("weight", &Call::weight, {{}, {6, 2}, {6, 3, 3, 3}, {6, 2, 0, 2}});
  refuses.view("bias", &Call::bias, {{}, {1}, {5}, {1, 6}});
  refuses("bias", [](Call& c) { c.bias = {}; });
  refuses("output", [](Call& c) { c.weight = {c.output.data(), c.weight.shape()}; });
  refuses.output_and_context("output");
}

TEST_CASE("cadence quantized_conv: refuses bad arguments by their upstream names") {
  using Call = ConvCall<int8_t, int32_t, QuantizedConvAttributes>;
  const Dense<int8_t> input({1, 4, 4, 4});
  const Dense<int8_t> weight({6, 3, 3, 2});
  const Dense<int32_t> bias(Shape{6});
  const Call good = {cadence::quantized_conv2d_nhwc<int8_t, int8_t>,
                     input.in(),
                     weight.in(),
                     bias.in(),
                     {.groups = 2}};
  const Refusals<Call, int8_t> refuses(
      good, {1, 2, 2, 6},
      cadence::quantized_conv2d_nhwc_workspace_bytes<int8_t, int8_t>(input.shape(), weight.shape(),
                                                                     good.attributes));
  check_common_refusals(refuses);
  refuses("in_zero_point", [](Call& c) { c.attributes.in_zero_point = 128; });
  refuses("weight_zero_point", [](Call& c) { c.attributes.weight_zero_point = -129; });
  refuses("bias_scale", [](Call& c) { c.attributes.bias_scale = NAN; });
  refuses("out_scale", [](Call& c) { c.attributes.out_scale = 0; });
  refuses("out_scale", [](Call& c) {
    c.attributes.bias_scale = 1e30F;
    c.attributes.out_scale = 1e-30F;
  });
  refuses("out_zero_point", [](Call& c) { c.attributes.out_zero_point = 128; });
  refuses("input", [](Call& c) { c.entry_point = cadence::quantized_conv1d_nlc<int8_t, int8_t>; });
  // Not depthwise, outputs that the groups do not divide, and a kernel larger than the input.
  refuses.view("weight", &Call::weight, {{3, 3, 4}, {5, 3, 3, 2}, {6, 5, 1, 2}});
}

TEST_CASE("cadence conv2d: refuses bad arguments by their upstream names") {
  using Call = ConvCall<float, float, cadence::ConvAttributes>;
  Random random("cadence conv2d");
  const Dense<float> input({1, 4, 4, 4}, random, 0, 1);
  const Dense<float> weight({6, 2, 3, 3}, random, 0, 1);
  const Dense<float> bias({6}, random, 0, 1);
  const Call good = {cadence::conv2d<float>, input.in(), weight.in(), bias.in(), {.groups = 2}};
  const Refusals<Call, float> refuses(
      good, {1, 6, 2, 2},
      cadence::conv_workspace_bytes(input.shape(), weight.shape(), good.attributes));
  check_common_refusals(refuses);
  refuses("input", [](Call& c) { c.entry_point = cadence::conv3d<float>; });
}

TEST_CASE("cadence transposed_convolution: refuses bad arguments by their upstream names") {
  using Call = ConvCall<float, float, cadence::TransposedConvolutionAttributes>;
  Random random("cadence transposed refusals");
  const Dense<float> input({1, 4, 4, 4}, random, 0, 1);
  const Dense<float> weight({3, 4, 3, 3}, random, 0, 1);
  const Dense<float> bias({6}, random, 0, 1);
  const Call good = {
      cadence::transposed_convolution<float>, input.in(), weight.in(), bias.in(), {.groups = 2}};
  const Refusals<Call, float> refuses(good, {1, 6, 6, 6},
                                      cadence::transposed_convolution_workspace_bytes(
                                          input.shape(), weight.shape(), good.attributes));
  check_common_refusals(refuses);
  refuses("output_padding", [](Call& c) { c.attributes.output_padding = {0, -1}; });
  refuses("weight", [](Call& c) { c.attributes.padding = {3, 0}; });
}

}  // namespace
}  // namespace qlane::test::cadence_conv_test
