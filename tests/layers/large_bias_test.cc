// Biases near the ends of int32, as exporters write them for dead channels.
#include <doctest/doctest.h>

#include <cstdint>
#include <vector>

#include "conv/problem.h"
#include "linear/problem.h"
#include "support/variant_list.h"

namespace qlane::test::large_bias_test {
namespace {

// A float output shows every bit of the rounded total.
void check_large_biases(LayerProblem problem, Random& random) {
  const FormatInfo& output = *problem.variant->output;
  if (problem.variant->input->is_float || output.is_raw_sum()) return;
  problem.draw_operands(random.kind(), random);
  problem.arguments.bias = random.list<int32_t>(problem.channels, [&] {
    const int64_t margin = random.integer(0, random.pick({0, 300, 300000}));
    return random.pick<int64_t>({INT32_MAX - margin, INT32_MIN + margin, margin, -margin});
  });
  problem.arguments.weight_scales = random.list<float>(problem.channels, [&] {
    return random.one_in(8) ? random.real(0.4, 1.1) : random.real(1e-9, 5e-8);
  });
  problem.expect_reference();
  problem.check(random);
}

TEST_CASE("linear: biases near the ends of int32") {
  for_each_variant(linear_variants(), [](const LayerVariant& variant, Random& random) {
    for (const LinearSize& size : {LinearSize{1, 37, 9}, {7, 8, 250}, {2, 70, 513}, {3, 5, 1100}}) {
      check_large_biases(linear_problem(variant, size), random);
    }
  });
}

TEST_CASE("conv: biases near the ends of int32") {
  const Window same = {.pad_begin = 1, .pad_end = 1};
  const ConvSize sizes[] = {
      {.image = {4, 4}, .kernel = {3, 3}, .inputs = 16, .outputs = 32, .window = same},
      {.image = {4, 5}, .kernel = {3, 3}, .groups = 35, .window = same},
      {.image = {40}, .kernel = {4}, .groups = 3, .outputs = 2},
      {.image = {1, 1}, .kernel = {1, 1}, .inputs = 9, .outputs = 21}};
  for_each_variant(conv_variants(), [&](const LayerVariant& variant, Random& random) {
    for (const ConvSize& size : sizes) check_large_biases(conv_problem(variant, size), random);
  });
}

}  // namespace
}  // namespace qlane::test::large_bias_test
