// What holds for every layer with constant weights, whatever its geometry.
#include <doctest/doctest.h>

#include <algorithm>

#include "layers/layers.h"
#include "support/checks.h"
#include "support/targets.h"

namespace qlane::test::layers_property_test {
namespace {

TEST_CASE("layers: pack into exactly packed_bytes of the caller's memory") {
  for_each_layer([](const Layer& layer, Random& random) {
    for (const Placement placement : {Placement::kAtEnd, Placement::kAtStart, Placement::kOdd}) {
      LayerProblem problem = layer.random_problem(
          {random.integer(1, 9), random.integer(1, 70), random.integer(1, 70)}, random);
      for_each_target([&](Target target) {
        problem.arguments.target = target;
        const GuardedMemory packed(problem.packed_bytes(), placement);
        check_refused(
            layer.variant.create_in(problem.arguments, packed.bytes().subspan(1)).status(),
            "packed", Code::kBufferTooSmall);
        CHECK(packed.untouched());
        const Created op = layer.variant.create_in(problem.arguments, packed.bytes());
        require_ok(op.status());
        check_run(**op, problem.input, problem.expected, random);
        CHECK(packed.margins_untouched());
      });
    }
  });
}

TEST_CASE("layers: keep no pointer into their parameters") {
  for_each_layer([](const Layer& layer, Random& random) {
    for_each_target([&](Target target) {
      LayerProblem problem = layer.random_problem({3, 21, 34}, random);
      const auto op = problem.create(target);
      const auto erase = [](auto& values) { std::ranges::fill(values, 0); };
      erase(problem.arguments.weight_scales);
      erase(problem.arguments.weight_zero_points);
      std::visit(erase, problem.arguments.bias);
      problem.weights = problem.weights.blank_copy();
      check_run(*op, problem.input, problem.expected, random);
    });
  });
}

TEST_CASE("layers: scales that are tiny, huge, negative, zero or subnormal") {
  for_each_layer([](const Layer& layer, Random& random) {
    if (layer.variant.input->is_float) return;
    for (const float input_scale : {1.0F, 1e-10F, -1e10F, 0.0F, 1e-40F}) {
      LayerProblem problem = layer.problem({random.pick({1, 6}), 8, 21}, &random);
      problem.draw_operands(Values::kUniform, random);
      problem.arguments.input.scale = input_scale;
      problem.arguments.weight_scales = {0.0F, 1e-40F, 1e-30F, 1e-10F, -0.01F, 1.0F, 1e10F, 1e27F};
      problem.arguments.output.zero_point = random.zero_point(*layer.variant.output);
      problem.expect_reference();
      problem.check(random);
    }
  });
}

TEST_CASE("layers: an infinite or NaN input reaches only the outputs that read it") {
  for_each_layer([](const Layer& layer, Random& random) {
    if (!layer.variant.input->is_float) return;
    for (int64_t depth = 1; depth <= 20; ++depth) {
      const LinearSize size = {random.integer(1, 20), random.integer(1, 40), depth};
      layer.problem(size, &random).check_non_finite(random);
    }
  });
}

}  // namespace
}  // namespace qlane::test::layers_property_test
