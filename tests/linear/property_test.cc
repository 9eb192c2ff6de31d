// Every linear variant against the reference, on random problems.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

#include "linear/problem.h"
#include "support/variant_list.h"

namespace qlane::test::linear_property_test {
namespace {

// Checks `count` problems of each variant, of the sizes size_of(1 to count, random).
void check_sizes(int64_t count, LinearSize (*size_of)(int64_t, Random&)) {
  for_each_variant(linear_variants(), [&](const LayerVariant& variant, Random& random) {
    for (int64_t i = 1; i <= count; ++i) {
      random_problem(variant, size_of(i, random), random).check(random);
    }
  });
}

// As often one row as several, since one row has kernels of its own.
int64_t few_rows(Random& random) { return random.one_in(2) ? 1 : random.integer(2, 9); }

// Repeats the first row, and lets the bias cancel all of its sums but a small rest. An error of 1
// then shows in any output format, however large the sums are.
void check_cancelled_sums(LayerProblem& problem, Random& random) {
  const auto depth = static_cast<size_t>(problem.weights.shape()[1]);
  problem.input.generate([&](size_t index) { return problem.input[index % depth]; });
  std::vector<int64_t> bias;
  std::vector<double> rests;
  for (size_t channel = 0; std::cmp_less(channel, problem.weights.shape()[0]); ++channel) {
    const int64_t rest = random.integer(1, 100);
    bias.push_back(rest - problem.sum(0, channel));
    rests.push_back(static_cast<double>(rest + problem.arguments.output.zero_point));
  }
  problem.arguments.bias = bias;
  problem.expected.repeat(rests);
  problem.check(random);
}

TEST_CASE("linear: every remainder of rows") {
  check_sizes(32, [](int64_t rows, Random& random) {
    return LinearSize{rows, random.integer(1, 70), random.integer(1, 40)};
  });
}

TEST_CASE("linear: every remainder of output channels") {
  check_sizes(69, [](int64_t channels, Random& random) {
    return LinearSize{few_rows(random), channels, random.integer(1, 24)};
  });
}

TEST_CASE("linear: every remainder of input channels") {
  check_sizes(69, [](int64_t depth, Random& random) {
    return LinearSize{few_rows(random), random.integer(1, 40), depth};
  });
}

TEST_CASE("linear: hundreds of rows") {
  check_sizes(3, [](int64_t i, Random& random) {
    return LinearSize{random.integer(200 * i - 150, 200 * i), random.integer(1, 70),
                      random.integer(1, 40)};
  });
}

TEST_CASE("linear: hundreds of output channels") {
  check_sizes(4, [](int64_t rows, Random& random) {
    return LinearSize{rows * rows, random.integer(120, 700), random.integer(1, 70)};
  });
}

TEST_CASE("linear: thousands of terms") {
  check_sizes(3, [](int64_t rows, Random& random) {
    return LinearSize{rows * rows, random.integer(1, 35), random.integer(1000, 5000)};
  });
}

TEST_CASE("linear: large in every dimension" * doctest::test_suite("large")) {
  check_sizes(1, [](int64_t, Random& random) {
    return LinearSize{random.integer(70, 100), random.integer(65, 90), random.integer(520, 700)};
  });
}

TEST_CASE("linear: sums of full-range values are exact to the last unit") {
  for_each_variant(linear_variants(), [](const LayerVariant& variant, Random& random) {
    if (variant.input->is_float) return;
    for (const int64_t depth : {3, 130, 1100, 4099}) {
      LayerProblem problem = linear_problem(variant, {few_rows(random), 19, depth}, &random);
      problem.draw_operands(random.pick({Values::kUniform, Values::kExtremes}), random);
      check_cancelled_sums(problem, random);
    }
  });
}

TEST_CASE("linear: the largest sums are exact on both sides of kInt32Terms") {
  for_each_variant(linear_variants(), [](const LayerVariant& variant, Random& random) {
    if (variant.input->is_float) return;
    const FormatInfo& in = *variant.input;
    const FormatInfo& w = *variant.weights;
    for (const int64_t depth : {variant.int32_terms, (2 * variant.int32_terms) + 3}) {
      for (const bool input_high : {false, true}) {
        const bool weights_high = random.one_in(2);
        LayerProblem problem = linear_problem(variant, {input_high ? 1 : 2, 2, depth});
        problem.input.repeat({input_high ? in.max : in.min});
        problem.weights.generate(
            [&](size_t index) { return std::cmp_less(index, depth) ? w.min : w.max; });
        if (in.has_zero_point()) {
          problem.arguments.input.zero_point = static_cast<int32_t>(input_high ? in.min : in.max);
        }
        if (w.has_zero_point()) {
          problem.arguments.weight_zero_points = {
              static_cast<int32_t>(weights_high ? w.min : w.max)};
        }
        if (depth <= variant.int32_terms) {
          CHECK(std::in_range<int32_t>(problem.sum(0, 0)));
          CHECK(std::in_range<int32_t>(problem.sum(0, 1)));
        }
        // Without a bias first, since a large one may itself select the wide path.
        problem.arguments.output.scale = static_cast<float>(0x1p33 / variant.output->max);
        problem.expect_reference();
        problem.check(random);
        problem.arguments.output.scale = 1;
        check_cancelled_sums(problem, random);
      }
    }
  });
}

TEST_CASE("linear: any executor gives the same bits" * doctest::test_suite("large")) {
  for_each_variant(linear_variants(), [](const LayerVariant& variant, Random& random) {
    // Work that can only be split by columns, and only by rows.
    for (const LinearSize& size :
         {LinearSize{random.integer(1, 3), 4501, 150}, LinearSize{2999, 29, 35}}) {
      random_problem(variant, size, random).check_parallel(random);
    }
  });
}

}  // namespace
}  // namespace qlane::test::linear_property_test
