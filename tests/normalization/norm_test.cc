#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "normalization/problem.h"
#include "qlane/compat/cadence/normalization.h"
#include "qlane/reference/normalization.h"
#include "support/compat.h"

namespace qlane::test::normalization_norm_test {
namespace {

// The bound of docs/operators/normalization.md.
void expect_norm(Tensor& expected, NormKind kind, const NormParams& params, const Tensor& input) {
  const std::vector<double> results =
      reference::norm(kind, params, real_values(input, params.input));
  const size_t length = params.weight.shape().elements();
  expect_near(expected, results, params.output, [&](size_t i) {
    const double bias = params.bias.absent() ? 0 : params.bias.data()[i % length];
    return 3e-6 * (std::abs(results[i] - bias) + std::abs(params.weight.data()[i % length]) +
                   std::abs(bias));
  });
}

void check_norm(const NormVariant& variant, const Shape& shape, size_t axes, Random& random,
                bool parallel = false) {
  INFO(variant.name, " ", describe(shape));
  const FormatInfo& from = *variant.input;
  const FormatInfo& to = *variant.output;
  Dense<float> weight(detail::slice(shape, shape.rank() - axes, shape.rank()));
  Dense<float> bias(weight.shape());
  weight.generate([&](size_t) { return random.real(-2, 2); });
  bias.generate([&](size_t) { return random.real(-1, 1); });
  NormParams params = {.weight = weight.in(), .epsilon = random.pick({0.0F, 1e-5F, 0.1F})};
  if (!random.one_in(3)) params.bias = bias.in();
  if (!from.is_float)
    params.input = {random.pick({0.0F, 0.002F, -0.1F, 1e30F}), random.zero_point(from)};
  if (!to.is_float) {
    params.output = {static_cast<float>(random.pick({8.0, 4.0, 1e-9}) / (to.max - to.min)),
                     random.zero_point(to)};
  }
  Tensor input(from, shape, axes == 1 ? random.layout() : TensorLayout{});
  Tensor expected(to, shape, axes == 1 ? random.layout() : TensorLayout{});
  // Often far from zero and with little spread.
  const Values kind = random.kind();
  const int32_t center = from.is_float ? random.pick({0, 1000}) : random.zero_point(from);
  input.generate([&](size_t) {
    return from.is_float ? center + random.real(-1, 1) : random.value(from, kind, center);
  });
  expect_norm(expected, variant.kind, params, input);
  for_each_target([&](Target target) {
    params.target = target;
    const Created op = variant.create(params);
    require_ok(op.status());
    if (parallel) return check_parallel_runs(**op, input, expected, random);
    check_run(**op, input, expected, random);
  });
}

TEST_CASE("norm: any shape and layout gives the reference's values") {
  Random random("norm");
  for (const NormVariant& variant : norm_variants()) {
    for (int round = 0; round < 20; ++round) {
      const Shape shape =
          random.shape(random.pick({0, 1, 2, 6, 12}), random.integer(0, random.pick({3, 40, 140})));
      check_norm(variant, shape, round % 4 == 0 ? std::min<size_t>(2, shape.rank()) : 1, random);
    }
    check_norm(variant, {4333}, 1, random);
  }
  check_norm(norm_variants().front(), {515, 257}, 1, random, true);
}

TEST_CASE("norm: the sums of 2^20 extreme bytes do not overflow") {
  constexpr size_t kLength = size_t{1} << 20U;
  const std::vector<float> weight(kLength, 1);
  std::vector<uint8_t> input(kLength, 255);
  std::fill_n(input.begin(), kLength / 2, 0);
  // Every value is one deviation from the mean.
  std::vector<uint8_t> expected(kLength, 228);
  std::fill_n(expected.begin(), kLength / 2, 28);
  for_each_target([&](Target target) {
    std::vector<uint8_t> values = input;
    require_ok(layer_norm<asym8u>(
        {values.data(), {kLength}}, {values.data(), {kLength}},
        {.weight = {weight.data(), {kLength}}, .output = {0.01F, 128}, .target = target}));
    CHECK((values == expected));
  });
}

TEST_CASE("norm: equal floats give the bias, however large they are") {
  Random random("equal floats");
  for (const int64_t length : {3, 49, 1001}) {
    const Dense<float> ones({length}, random, 1, 1);
    Dense<float> input({8, length});
    input.generate([&](size_t i) { return std::pow(97.3, i / ones.size()); });
    const Dense<float> output(input.shape());
    for_each_target([&](Target target) {
      require_ok(layer_norm<f32>(
          input.in(), output.out(),
          {.weight = ones.in(), .bias = ones.in(), .epsilon = 0, .target = target}));
      CHECK(std::ranges::all_of(output.values(), [](float y) { return std::abs(y - 1) <= 6e-6F; }));
    });
  }
}

TEST_CASE("norm: weights in the caller's memory, packed or not") {
  Random random("norm memory");
  const Dense<int8_t> input({3, 75}, random);
  const Dense<float> weight({75}, random, -3, 3);
  const Dense<float> bias({75}, random, -1, 1);
  const NormParams params = {
      .weight = weight.in(), .bias = bias.in(), .input = {0.1F, 3}, .output = {0.05F, -2}};
  Dense<int8_t> expected(input.shape());
  expect_norm(expected, NormKind::kLayer, params, input);
  check_entry_point<int8_t>(
      expected, input.shape(), [](Target) { return 0; },
      [&](const View<int8_t>& output, const compat::Context& context) {
        return cadence::quantized_layer_norm(input.in(), weight.in(), bias.in(),
                                             {0.1F, 3, {75}, 1e-5F, 0.05F, -2}, output, context);
      },
      random);

  const GuardedMemory packed(*LayerNorm<asym8s>::packed_bytes(params), Placement::kOdd);
  check_refused(LayerNorm<asym8s>::create(params, packed.bytes().subspan(1)).status(), "packed");
  const Created op = erase_type(LayerNorm<asym8s>::create(params, packed.bytes()));
  require_ok(op.status());
  check_run(**op, input, expected, random);
  check_refused((*op)->run(input.view(), {packed.bytes().data(), input.shape()}, {}, nullptr),
                "output");
}

TEST_CASE("norm: bad arguments are refused") {
  Random random("norm refusals");
  const Dense<float> input({3, 4}, random, 0, 1);
  const Dense<float> output({3, 4});
  const View<const float> weight = {input.in().data(), {4}};
  const auto call = [&](const NormParams& params) {
    return layer_norm<f32>(input.in(), output.out(), params);
  };
  check_refused(call({}), "weight");
  check_refused(call({.weight = {weight.data(), {4}, {2}}}), "weight");
  check_refused(call({.weight = {weight.data(), {3}}}), "input");
  check_refused(call({.weight = {output.in().data(), {4}}}), "output");
  check_refused(call({.weight = weight, .bias = input.in()}), "bias");
  check_refused(call({.weight = weight, .epsilon = -1}), "epsilon");
  check_refused(call({.weight = weight, .epsilon = NAN}), "epsilon");
  check_refused(call({.weight = weight, .input = {2, 0}}), "input.scale");
  check_refused(call({.weight = weight, .target = unsupported_target()}), "target");
  check_refused(layer_norm<f32>({weight.data(), {2, 2}, {4, 1}}, {output.out().data(), {2, 2}},
                                {.weight = {weight.data(), {2, 2}}}),
                "input");
  check_refused(cadence::rms_norm(input.in(), weight, {}, output.out()), "normalized_shape");
  check_refused(cadence::rms_norm(input.in(), weight, {{3, 4}}, output.out()), "weight");
  CHECK(output.memory().untouched());
}

TEST_CASE("rope: either pairing, with or without positions, gives the reference's values") {
  Random random("rope");
  for (int64_t half = 0; half < 40; ++half) {
    const int64_t tokens = random.integer(half % 8 == 0 ? 0 : 1, 3);
    const bool split = half % 5 == 0;
    const Shape shape = split ? Shape{2, tokens, 2, half, 2} : Shape{2, tokens, 2, 2 * half};
    Tensor input(kFormat<f32>, shape, split ? TensorLayout{} : random.layout());
    Tensor expected(kFormat<f32>, shape, split ? TensorLayout{} : random.layout());
    Dense<float> sin({3, half});
    Dense<float> cos({3, half});
    for (Tensor* each : std::initializer_list<Tensor*>{&input, &sin, &cos})
      each->generate([&](size_t) { return random.real(-1, 1); });
    const Dense<int32_t> positions({tokens}, random, 0, 2);
    const RopeTables tables = {sin.in(), cos.in(),
                               half % 3 == 0 ? RopePositions() : positions.in()};
    RopeParams params = {.stacked_halves = random.one_in(2)};
    expect_near(expected, reference::rope(params, shape, real_values(input), tables), {},
                [](size_t) { return 0x1p-22; });
    for_each_target([&](Target target) {
      params.target = target;
      const auto call = [&](const AnyView& output, std::span<std::byte> /*workspace*/) {
        return rope(typed<const float>(input.view()), tables, typed<float>(output), params);
      };
      check_call(call, 0, expected, random);
    });
  }
}

TEST_CASE("rope: bad arguments are refused") {
  const Dense<float> input({1, 3, 1, 4});
  const Dense<float> output(input.shape());
  const Dense<float> table({3, 2});
  const auto call = [&](const RopeTables& tables) {
    return rope(input.in(), tables, output.out());
  };
  const View<const float> short_table = {table.in().data(), {2, 2}};
  check_refused(call({}), "sin");
  check_refused(call({short_table, short_table}), "sin");
  check_refused(call({table.in(), short_table}), "cos");
  check_refused(call({table.in(), {output.in().data(), {3, 2}}}), "output");
  for (const int64_t bad : {-1, 3}) {
    const std::vector<int64_t> positions = {0, 1, bad};
    check_refused(call({table.in(), table.in(), View<const int64_t>(positions.data(), {3})}),
                  "positions");
  }
  check_refused(Rope::output_shape({1, 3, 1, 5}).status(), "input");
  check_refused(Rope::output_shape({3, 4}).status(), "input");
  CHECK(output.memory().untouched());
}

}  // namespace
}  // namespace qlane::test::normalization_norm_test
