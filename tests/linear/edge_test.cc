// Inputs that are known to break quantized kernels, with results worked out by hand.
#include <doctest/doctest.h>

#include "linear/problem.h"
#include "support/checks.h"
#include "support/targets.h"
#include "support/variant_list.h"

namespace qlane::test::linear_edge_test {
namespace {

constexpr int64_t kChannels = 19;

// Every term of a row is input * weight. The rows take turns in `inputs` and `outputs`.
struct Example {
  std::string_view variant;
  int64_t terms = 1;
  std::vector<double> inputs;
  double weight = 1;
  LayerArguments arguments = {};
  std::vector<double> outputs;
};

void check_example(const Example& example) {
  Random random(example.variant);
  const LayerVariant& variant = find_variant(linear_variants(), example.variant);
  for (const int64_t rows : {1, 7}) {
    LayerProblem problem = linear_problem(variant, {rows, kChannels, example.terms});
    const auto by_row = [](const std::vector<double>& values, int64_t length) {
      return [=](size_t i) { return values[i / static_cast<size_t>(length) % values.size()]; };
    };
    problem.input.generate(by_row(example.inputs, example.terms));
    problem.expected.generate(by_row(example.outputs, kChannels));
    problem.weights.repeat({example.weight});
    problem.arguments = example.arguments;
    problem.arguments.weights = problem.weights.view();
    problem.check_with_reference(random);
  }
}

template <class T>
std::vector<T> bias_of(T value) {
  return std::vector<T>(kChannels, value);
}

TEST_CASE("linear: sums of pairs do not saturate at 16 bits") {
  check_example({.variant = "linear_asym8uxsym8s_s32",
                 .terms = 2,
                 .inputs = {255},
                 .weight = 127,
                 .outputs = {64770}});
  check_example({.variant = "linear_asym8sxsym8s_s32",
                 .terms = 16,
                 .inputs = {-128},
                 .weight = -128,
                 .outputs = {262144}});
}

TEST_CASE("linear: sums of 16-bit input pass int32") {
  check_example({.variant = "linear_sym16sxsym8s_f32",
                 .terms = 517,
                 .inputs = {32767},
                 .weight = 127,
                 .outputs = {2151448453}});
  check_example({.variant = "linear_sym16sxsym16s_sym16s",
                 .terms = 2,
                 .inputs = {-32768},
                 .weight = -32768,
                 .arguments = {.weight_scales = {0x1p-20F}},
                 .outputs = {2048}});
}

TEST_CASE("linear: sums of 8-bit input pass int32") {
  check_example({.variant = "linear_asym8uxasym8u_asym8u",
                 .terms = 33026,
                 .inputs = {255},
                 .weight = 255,
                 .arguments = {.weight_scales = {0x1p-25F}, .output = {.zero_point = 128}},
                 .outputs = {192}});
}

TEST_CASE("linear: the bias takes a sum past int32") {
  check_example({.variant = "linear_asym8uxsym8s_asym8u",
                 .inputs = {100},
                 .weight = 100,
                 .arguments = {.weight_scales = {0x1p-25F},
                               .bias = bias_of(INT32_MAX),
                               .output = {.zero_point = 128}},
                 .outputs = {192}});
}

TEST_CASE("linear: raw sums saturate") {
  check_example({.variant = "linear_asym8sxsym8s_s32",
                 .inputs = {1, -1},
                 .arguments = {.bias = bias_of(INT32_MAX)},
                 .outputs = {INT32_MAX, INT32_MAX - 1}});
  check_example({.variant = "linear_asym8sxsym8s_s32",
                 .inputs = {-1, 1},
                 .arguments = {.bias = bias_of(INT32_MIN)},
                 .outputs = {INT32_MIN, INT32_MIN + 1}});
}

TEST_CASE("linear: ties go to even before the zero point is added") {
  check_example({.variant = "linear_asym8sxsym8s_asym8s",
                 .inputs = {1, 3, 5, -1, -3, -5},
                 .arguments = {.weight_scales = {0.5F}, .output = {.zero_point = 101}},
                 .outputs = {101, 103, 103, 101, 99, 99}});
}

TEST_CASE("linear: a float bias is added to the rounded product") {
  // 3 * (1 + 2^-23) rounds to 3 + 2^-21. A fused multiply-add would leave 3 * 2^-23.
  check_example({.variant = "linear_asym8sxsym8s_f32",
                 .inputs = {3},
                 .arguments = {.weight_scales = {1 + 0x1p-23F}, .bias = bias_of(-3.0F)},
                 .outputs = {0x1p-21}});
}

TEST_CASE("linear: a dead channel keeps the sign of its sum, unless a ReLU follows") {
  Example example = {.variant = "linear_asym8sxsym8s_f32",
                     .inputs = {-3, 3},
                     .arguments = {.weight_scales = {0.0F}},
                     .outputs = {-0.0, 0.0}};
  check_example(example);
  example.arguments.clamp = {.min = 0, .max = 6};
  example.outputs = {0.0};
  check_example(example);
}

TEST_CASE("linear: a huge multiplier saturates") {
  check_example({.variant = "linear_asym8uxsym8s_asym8u",
                 .inputs = {2, 0, 1, 128},
                 .arguments = {.weight_scales = {1e10F},
                               .input = {.zero_point = 1},
                               .output = {.zero_point = 128}},
                 .outputs = {255, 0, 128, 255}});
}

TEST_CASE("linear: a 32-bit output saturates after its zero point is added") {
  check_example({.variant = "linear_asym32sxasym8s_asym32s",
                 .inputs = {0x1p30, 0x1p29, -0x1p29, -1},
                 .weight = 4,
                 .arguments = {.output = {.zero_point = INT32_MIN}},
                 .outputs = {INT32_MAX, 0, INT32_MIN, INT32_MIN}});
}

TEST_CASE("linear: a total that no double holds is rounded once") {
  for (const int sign : {1, -1}) {
    check_example({.variant = "linear_asym32sxasym8s_asym32s",
                   .inputs = {1.0 * sign, 0, -1.0 * sign},
                   .arguments = {.weight_scales = {0x1p-32F},
                                 .bias = bias_of(sign * ((int64_t{1} << 55) + (int64_t{1} << 31)))},
                   .outputs = {(0x1p23 + 1) * sign, 0x1p23 * sign, 0x1p23 * sign}});
  }
}

TEST_CASE("linear: the zero point is not subtracted in 8 bits") {
  check_example({.variant = "linear_asym8sxsym8s_s32",
                 .inputs = {127},
                 .arguments = {.input = {.zero_point = -128}},
                 .outputs = {255}});
}

TEST_CASE("linear: a sum of no terms is the requantized bias") {
  check_example({.variant = "linear_asym8sxsym8s_asym8s",
                 .terms = 0,
                 .inputs = {},
                 .arguments = {.output = {.zero_point = 7}},
                 .outputs = {7}});
  for_each_variant(linear_variants(), [](const LayerVariant& variant, Random& random) {
    for (const int64_t rows : {1, 2, 9}) {
      random_problem(variant, LinearSize{rows, kChannels, 0}, random).check(random);
    }
  });
}

TEST_CASE("linear: an empty output is a success that writes nothing") {
  for_each_variant(linear_variants(), [](const LayerVariant& variant, Random& random) {
    for (const LinearSize& size : {LinearSize{0, 5, 7}, LinearSize{3, 0, 7}, LinearSize{0, 0, 0}}) {
      LayerProblem problem = linear_problem(variant, size);
      problem.check(random);
    }
    const LayerProblem problem = linear_problem(variant, {0, 5, 7});
    for_each_target([&](Target target) {
      require_ok(
          problem.create(target)->run({nullptr, {2, 0, 7}}, {nullptr, {2, 0, 5}}, {}, nullptr));
    });
  });
}

}  // namespace
}  // namespace qlane::test::linear_edge_test
