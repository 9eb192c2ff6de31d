// Linear and the convolutions with dyn8 input. The reference takes one row or image at a time, so
// equal bits also show that neighbours in a batch do not matter.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "conv/problem.h"
#include "dynamic/samples.h"
#include "linear/problem.h"
#include "qlane/reference/dynamic.h"
#include "qlane/reference/linear.h"
#include "qlane/variants/all.h"
#include "support/checks.h"
#include "support/targets.h"
#include "support/variant_list.h"

namespace qlane::test::dynamic_layer_test {
namespace {

// A native class, with what the tests need of a generated one.
template <class Op>
struct Native : Op {
  static constexpr std::string_view kName = "native";
  static Op::Params op_params(const Op::Params& params) { return params; }
};

template <class V>
auto params_of(const LayerArguments& arguments) {
  return V::op_params(params_for<V>(arguments));
}

template <class V>
LayerVariant describe_linear() {
  LayerVariant variant = describe_layer<V>();
  variant.input = &kFormat<f32>;
  variant.reference = [](const LayerArguments& arguments, const AnyView& in, const AnyView& out) {
    reference::linear<dyn8>(params_of<V>(arguments), typed<const float>(in), typed<float>(out));
  };
  return variant;
}

template <class V, bool kTransposed = false>
LayerVariant describe_conv() {
  using Plain = detail::PlainConv<V::kLayout, kTransposed, dyn8, typename V::WeightFormat, f32>;
  LayerVariant variant = describe_layer<V>();
  variant.input = &kFormat<f32>;
  variant.layout = V::kLayout;
  variant.transposed = kTransposed;
  variant.reference = [](const LayerArguments& arguments, const AnyView& in, const AnyView& out) {
    reference::dynamic_conv<V::kLayout, kTransposed>(params_of<V>(arguments),
                                                     typed<const float>(in), typed<float>(out));
  };
  variant.plain_workspace_bytes = [](const LayerArguments& arguments, const Shape& input) {
    return Plain::workspace_bytes(params_of<V>(arguments), input, {});
  };
  variant.plain = [](const LayerArguments& arguments, const AnyView& in, const AnyView& out,
                     std::span<std::byte> workspace) {
    return Plain::run(params_of<V>(arguments), typed<const float>(in), typed<float>(out), workspace,
                      {});
  };
  return variant;
}

const LayerVariant kNativeLinear = describe_linear<Native<Linear<dyn8, asym8s, f32>>>();
const LayerVariant kNativeConv =
    describe_conv<Native<Conv<Layout::kChannelsLast, dyn8, asym8u, f32>>>();
const LayerVariant kTransposedConv =
    describe_conv<Native<TransposedConv<Layout::kChannelsFirst, dyn8, sym8s, f32>>, true>();

const auto kLinears = []<class... V>(boost::mp11::mp_list<V...>) {
  return std::vector{describe_linear<V>()..., kNativeLinear};
}(DynamicLinearVariants{});
const auto kConvs = []<class... V>(boost::mp11::mp_list<V...>) {
  return std::vector{describe_conv<V>()..., kNativeConv};
}(DynamicConvVariants{});

void expect_same_bits(LayerProblem& problem) {
  problem.variant->reference(problem.arguments, problem.input.view(), problem.expected.view());
}

// `sets` is the number of rows or images.
LayerProblem drawn(LayerProblem problem, int64_t sets, Random& random) {
  problem.draw_operands(random.kind(), random);
  draw_samples(problem.input,
               problem.input.size() / static_cast<size_t>(std::max<int64_t>(sets, 1)), random);
  LayerArguments& arguments = problem.arguments;
  arguments.weight_scales = random.list<float>(random.pick<size_t>({1, problem.channels}), [&] {
    return random.one_in(10) ? 0 : random.real(-0.01, 0.02);
  });
  if (!random.one_in(3)) {
    arguments.bias = random.list<float>(problem.channels, [&] { return random.real(-2, 2); });
  }
  arguments.clamp = random.clamp(-3, 3);
  expect_same_bits(problem);
  return problem;
}

LayerProblem drawn(const LayerVariant& variant, const LinearSize& size, Random& random) {
  return drawn(linear_problem(variant, size, &random), size.rows, random);
}

LayerProblem drawn(const LayerVariant& variant, const ConvSize& size, Random& random) {
  return drawn(conv_problem(variant, size, &random), size.batch, random);
}

// Two sets of samples, with zero points of 0 and 255, meet the lowest weights.
void check_sums_past_int32(LayerProblem problem, Random& random) {
  problem.weights.repeat({problem.weights.format().min});
  if (problem.weights.format().has_zero_point()) {
    problem.arguments.weight_zero_points = {static_cast<int32_t>(problem.weights.format().max)};
  }
  problem.input.generate([&](size_t i) { return i < problem.input.size() / 2 ? 255 : -255; });
  expect_same_bits(problem);
  REQUIRE(problem.expected[0] < -0x1p31);
  REQUIRE(problem.expected[1] > 0x1p31);
  problem.check(random);
}

TEST_CASE("dynamic linear equals the reference") {
  for_each_variant(kLinears, [](const LayerVariant& variant, Random& random) {
    for (int i = 0; i < 12; ++i) {
      const LinearSize size = {.rows = random.pick<int64_t>({0, 1, 1, 2, 5, 13}),
                               .channels = random.pick<int64_t>({1, 8, 16, 21, 70}),
                               .depth = random.pick<int64_t>({0, 1, 7, 32, 45})};
      drawn(variant, size, random).check(random);
    }
    drawn(variant, LinearSize{.rows = 200, .channels = 3, .depth = 5}, random).check(random);
  });
}

TEST_CASE("dynamic linear with one range for the tensor") {
  for_each_variant(kLinears, [](const LayerVariant& variant, Random& random) {
    for (const int64_t rows : {0, 1, 5, 200}) {
      LayerProblem problem =
          linear_problem(variant, {.rows = rows, .channels = 21, .depth = 13}, &random);
      problem.arguments.input_granularity = Granularity::kPerTensor;
      drawn(std::move(problem), 1, random).check(random);
    }
    // The second row takes the first one's step of 2, and its ties go to even.
    LayerProblem problem = linear_problem(variant, {.rows = 2, .channels = 1, .depth = 2});
    problem.arguments.input_granularity = Granularity::kPerTensor;
    problem.weights.repeat({1});
    problem.input.repeat({510, 0, 1, 5});
    problem.expected.repeat({510, 4});
    problem.check_with_reference(random);
    check_create_refuses(problem, "input_granularity",
                         [](LayerArguments& a) { a.input_granularity = Granularity{2}; });
  });
}

TEST_CASE("dynamic convolutions equal the reference") {
  const auto test = [](const LayerVariant& variant, Random& random) {
    for (int i = 0; i < 10; ++i) {
      const auto axes = static_cast<size_t>(random.integer(1, 3));
      const ConvSize size = {.batch = random.integer(1, 3),
                             .image = random_extents(axes, 20, random),
                             .kernel = random_extents(axes, 6, random),
                             .groups = random.pick<int64_t>({1, 1, 2, 4}),
                             .inputs = random.pick<int64_t>({0, 1, 2, 3, 5}),
                             .outputs = random.pick<int64_t>({1, 2, 4, 9})};
      drawn(variant, with_random_window(variant, size, random), random).check(random);
    }
  };
  for_each_variant(kConvs, test);
  for_each_variant(std::span(&kTransposedConv, 1), test);
}

TEST_CASE("each way to convolve gives every image its own range") {
  const Window same = {.pad_begin = 1, .pad_end = 1};
  const ConvSize sizes[] = {
      {.batch = 2, .image = {3, 3}, .kernel = {3, 3}, .inputs = 16, .outputs = 32, .window = same},
      {.batch = 9, .image = {5, 5}, .kernel = {1, 1}, .inputs = 3, .outputs = 8},
      {.batch = 3, .image = {1, 1}, .kernel = {1, 1}, .inputs = 9, .outputs = 70},
      {.batch = 2, .image = {4, 5}, .kernel = {3, 3}, .groups = 35, .window = same},
      {.batch = 2, .image = {3, 40}, .kernel = {3, 3}, .groups = 2, .window = same},
      {.batch = 3, .image = {21}, .kernel = {4}, .groups = 3, .outputs = 2, .window = same},
  };
  for_each_variant(kConvs, [&](const LayerVariant& variant, Random& random) {
    for (const ConvSize& size : sizes) drawn(variant, size, random).check(random);
  });
}

TEST_CASE("a sample that is not finite leaves a dynamic layer's output finite") {
  Random random("not finite");
  LayerProblem problem = linear_problem(kLinears[0], {.rows = 3, .channels = 1, .depth = 3});
  problem.weights.repeat({1, 10, 100});
  problem.input.repeat({NAN, 255, 1, HUGE_VAL, 255, -HUGE_VAL, NAN, HUGE_VAL, -HUGE_VAL});
  problem.expected.repeat({2650, 2805, 2550});
  problem.check_with_reference(random);
}

TEST_CASE("the sums of dynamic layers may pass int32") {
  Random random("long sums");
  constexpr int64_t kTerms = 66000;
  check_sums_past_int32(linear_problem(kLinears[0], {.rows = 2, .channels = 1, .depth = kTerms}),
                        random);
  check_sums_past_int32(
      conv_problem(kNativeConv, {.batch = 2, .image = {2}, .kernel = {2}, .inputs = 17000}),
      random);
}

TEST_CASE("dynamic layers give the same bits with any executor") {
  Random random("executors");
  drawn(kLinears[0], LinearSize{.rows = 1, .channels = 30000, .depth = 1}, random)
      .check_parallel(random);
  const ConvSize sizes[] = {
      {.batch = 2, .image = {90000}, .kernel = {2}, .window = {.stride = 500, .pad_begin = 1}},
      {.batch = 3, .image = {2}, .kernel = {1000}, .groups = 32, .window = {.pad_begin = 1024}},
      {.batch = 24, .image = {2}, .kernel = {1000}, .groups = 32, .window = {.pad_begin = 1000}},
  };
  for (const ConvSize& size : sizes) drawn(kConvs[0], size, random).check_parallel(random);
}

TEST_CASE("dynamic layers refuse bad arguments") {
  const LayerProblem problems[] = {
      linear_problem(kNativeLinear, {.rows = 3, .channels = 4, .depth = 5}),
      conv_problem(kNativeConv,
                   {.batch = 2, .image = {4, 4}, .kernel = {2, 2}, .inputs = 3, .outputs = 4})};
  for (const LayerProblem& problem : problems) {
    check_create_refuses(problem, "bias",
                         [](LayerArguments& a) { a.bias = std::vector<int32_t>(4); });
    check_create_refuses(problem, "input.scale", [](LayerArguments& a) { a.input.scale = 2; });
    check_create_refuses(problem, "input.zero_point",
                         [](LayerArguments& a) { a.input.zero_point = 1; });
    check_create_refuses(problem, "weight_scales",
                         [](LayerArguments& a) { a.weight_scales = {NAN}; });
    for_each_target([&](Target target) {
      check_refuses_bad_views(*problem.create(target), problem.input, problem.expected);
      check_refuses_bad_workspaces(*problem.create(target), problem.input, problem.expected);
    });
  }
  // The sum of a channel's weights could pass int32.
  check_create_refuses(problems[1], "weights", [](LayerArguments& a) {
    a.weights = {a.weights.data(), {4, 1, 1, (1 << 23) + 1}, {0, 0, 0, 0}};
  });
}

}  // namespace
}  // namespace qlane::test::dynamic_layer_test
