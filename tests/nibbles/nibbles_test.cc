// Layers with 4-bit weights against the reference.
#include <doctest/doctest.h>

#include <cmath>
#include <vector>

#include "qlane/ops/conv.h"
#include "qlane/ops/linear.h"
#include "qlane/reference/conv.h"
#include "qlane/reference/linear.h"
#include "support/compat.h"
#include "support/scales.h"

namespace qlane::test::nibbles_test {
namespace {

// The arguments of one layer, without their types.
struct Layer {
  Layer(const FormatInfo& from, const FormatInfo& to, detail::Range weight_range, bool asymmetric,
        const Shape& input_shape, const Shape& shape, int64_t channels, int64_t block,
        Random& random)
      : input(from, input_shape),
        weights(kFormat<asym8u>, {(shape.elements() + 1) / 2}, {.placement = random.placement()}),
        weight_shape(shape) {
    const Values kind = random.kind();
    const auto terms = static_cast<int64_t>(shape.elements()) / channels;
    const Scales scales(
        from, to, (from.is_float ? 1 : from.max - from.min) * 4 * std::sqrt(terms + 1), random);
    if (!from.is_float)
      input_quantization = {to.is_raw_sum() ? 1 : scales.input(), random.zero_point(from)};
    input.generate([&](size_t) { return random.value(from, kind, input_quantization.zero_point); });
    weights.generate([&](size_t) {
      return kind == Values::kExtremes ? random.pick({0x00, 0x77, 0x88, 0xFF})
                                       : random.integer(0, 255);
    });
    const auto count =
        static_cast<size_t>(channels * (block == 0 ? 1 : (terms + block - 1) / block));
    if (!to.is_raw_sum())
      weight_scales =
          random.list<float>(random.one_in(4) ? 1 : count, [&] { return scales.weight(); });
    if (asymmetric) {
      zero_points = random.list<int32_t>(random.one_in(4) ? 1 : count, [&] {
        return random.integer(weight_range.min, weight_range.max);
      });
    }
    const auto biases = static_cast<size_t>(random.one_in(3) ? 0 : channels);
    if (block != 0 || from.is_float) {
      real_bias =
          random.list<float>(biases, [&] { return random.real(-500, 500) * scales.unit(); });
    } else {
      bias = random.list<int32_t>(biases, [&] { return random.integer(-500, 500); });
    }
    output_quantization = scales.output();
  }

  template <class Params, class W>
  Params params() const {
    Params result;
    result.weights = {static_cast<const StorageOf<W>*>(weights.view().data()), weight_shape};
    result.weight_scales = weight_scales;
    result.weight_zero_points = zero_points;
    result.bias = bias.empty() ? Bias(real_bias) : Bias(bias);
    result.input = input_quantization;
    result.output = output_quantization;
    return result;
  }

  Tensor input;
  Tensor weights;
  Shape weight_shape;
  std::vector<float> weight_scales;
  std::vector<int32_t> zero_points;
  std::vector<int32_t> bias;
  std::vector<float> real_bias;
  Quantization input_quantization;
  Quantization output_quantization;
};

template <class Op, class W = typename Op::WeightFormat>
Layer draw_layer(const Shape& input, const Shape& weights, int64_t block, Random& random) {
  return {kFormat<typename Op::InputFormat>,
          kFormat<typename Op::OutputFormat>,
          detail::kRangeOf<StorageOf<W>>,
          W::kEncoding == Encoding::kAsymmetric,
          input,
          weights,
          weights[0],
          block,
          random};
}

template <class Op, class Reference>
void check_layer(typename Op::Params params, const Layer& layer, const Reference& reference,
                 bool parallel, Random& random) {
  INFO(describe(layer.input.shape()), " times ", describe(layer.weight_shape));
  using Out = typename Op::OutputFormat;
  std::optional<Tensor> expected;
  for_each_target([&](Target target) {
    params.target = target;
    const Created op = erase_type(Op::create(params));
    require_ok(op.status());
    if (!expected) {
      expected.emplace(kFormat<Out>, *(*op)->output_shape(layer.input.shape()));
      reference(params, typed<const StorageOf<typename Op::InputFormat>>(layer.input.view()),
                typed<StorageOf<Out>>(expected->view()));
    }
    parallel ? check_parallel_runs(**op, layer.input, *expected, random)
             : check_run(**op, layer.input, *expected, random);
  });
}

template <class In, class W, class Out>
void check_linear(int64_t rows, int64_t terms, int64_t columns, int64_t block, Random& random,
                  bool parallel = false) {
  INFO("blocks of ", block);
  using Op = Linear<In, W, Out>;
  const Layer layer = draw_layer<Op>({rows, terms}, {columns, terms}, block, random);
  auto params = layer.params<typename Op::Params, W>();
  params.block_size = block;
  check_layer<Op>(
      params, layer, [](const auto&... arguments) { reference::linear<In>(arguments...); },
      parallel, random);
}

template <class In, class W, class Out>
void check_linears() {
  Random random("4-bit linear");
  for (int64_t terms = 0; terms <= 70; terms += random.integer(1, 5)) {
    check_linear<In, W, Out>(random.pick({1, 1, 2, 5, 14}), terms, random.integer(1, 70), 0,
                             random);
    check_linear<In, W, Out>(random.pick({1, 4, 9}), terms + 1, random.integer(1, 70),
                             random.pick({8, 16, 24, 128}), random);
  }
  check_linear<In, W, Out>(13, 2301, 17, 0, random);
  check_linear<In, W, Out>(1, 2301, 17, 2048, random);
  check_linear<In, W, Out>(35, 33, 270, 32, random);
}

TEST_CASE("4-bit linear: scales for each channel and for each block") {
  check_linears<asym8s, sym4s, asym8s>();
  check_linears<asym8u, asym4u, f32>();
  check_linears<sym16s, sym4s, asym8s>();
  check_linears<dyn8, asym4u, f32>();
}

TEST_CASE("4-bit linear: any executor gives the same bits" * doctest::test_suite("large")) {
  Random random("executors");
  for (const int64_t block : {0, 64}) {
    check_linear<asym8s, sym4s, asym8s>(3, 600, 700, block, random, true);
    check_linear<dyn8, asym4u, f32>(500, 200, 50, block, random, true);
  }
}

TEST_CASE("4-bit convolution: dense, grouped and depthwise") {
  using Op = Conv<Layout::kChannelsLast, asym8s, sym4s, asym8s>;
  Random random("4-bit convolution");
  for (int trial = 0; trial < 30; ++trial) {
    const int64_t groups = random.pick({1, 1, 2, 4, 19});
    const int64_t inputs = random.pick({1, 3, 8, 13});
    const int64_t taps = random.pick({1, 2, 3});
    const Layer layer =
        draw_layer<Op>({1, 5, 6, groups * inputs},
                       {groups * random.pick({1, 2, 9}), taps, taps, inputs}, 0, random);
    auto params = layer.params<Op::Params, sym4s>();
    params.groups = groups;
    params.window = {.stride = {random.pick({1, 2})}, .pad_begin = {1}};
    check_layer<Op>(params, layer, reference::conv<Layout::kChannelsLast, asym8s, sym4s, asym8s>,
                    false, random);
  }
}

TEST_CASE("4-bit weights stay two to a byte") {
  const std::vector<Int4x2> weights(512 * 512);
  const Result<size_t> bytes = Linear<asym8s, sym4s, asym8s>::packed_bytes(
      {.weights = {weights.data(), {512, 1024}}, .weight_scales = 1.0F});
  CHECK(*bytes < weights.size() * 11 / 10);
}

TEST_CASE("4-bit linear: bad parameters are refused") {
  using Op = Linear<asym8u, asym4u, f32>;
  const Uint4x2 weights[32] = {};
  const float scales[4] = {1, 1, 1, 1};
  const int32_t bias[2] = {};
  const Op::Params good = {
      .weights = {weights, {2, 32}}, .weight_scales = scales, .block_size = 16};
  require_ok(Op::create(good).status());
  const auto refuses = [&](std::string_view argument, const auto& spoil_params) {
    Op::Params params = good;
    spoil_params(params);
    check_refused(Op::create(params).status(), argument);
  };
  for (const int64_t size : {-8, 12, 4096})
    refuses("block_size", [&](auto& params) { params.block_size = size; });
  for (const int64_t size : {0, 8})
    refuses("weight_scales", [&](auto& params) { params.block_size = size; });
  refuses("weight_scales", [](auto& params) { params.weight_scales = 1e30F; });
  refuses("weight_zero_points", [](auto& params) { params.weight_zero_points = 16; });
  refuses("bias", [&](auto& params) { params.bias = bias; });
  refuses("weights", [&](auto& params) { params.weights = {weights, {2, 32}, {32, 1}}; });
  const int8_t bytes[16] = {};
  check_refused(Linear<asym8s, sym8s, f32>::create(
                    {.weights = {bytes, {1, 16}}, .weight_scales = 1.0F, .block_size = 8})
                    .status(),
                "block_size");
}

}  // namespace
}  // namespace qlane::test::nibbles_test
