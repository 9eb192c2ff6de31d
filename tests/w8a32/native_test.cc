// What layers with float input and 8-bit weights promise beyond their error bound.
#include <doctest/doctest.h>

#include <cmath>
#include <vector>

#include "conv/problem.h"
#include "linear/problem.h"
#include "support/checks.h"
#include "support/targets.h"
#include "support/variant_list.h"

namespace qlane::test::w8a32_native_test {
namespace {

void for_each_mixed(std::span<const LayerVariant> variants, const ConvTest& test) {
  for_each_variant(variants, [&](const LayerVariant& variant, Random& random) {
    if (variant.input->is_float && !variant.weights->is_float) test(variant, random);
  });
}

Tensor output_of(const AnyOperator& op, const LayerProblem& problem) {
  Tensor output(problem.expected.format(), problem.expected.shape());
  std::vector<std::byte> workspace(op.workspace_bytes(problem.input.shape(), 1));
  require_ok(op.run(problem.input.view(), output.view(), workspace, nullptr));
  return output;
}

// `count` positions from `first` along `axis`, of the first item along any earlier axis but the
// channels. Those come between the batch and the positions if `axis` is 2.
Tensor cut(const Tensor& whole, size_t axis, int64_t first, int64_t count) {
  Shape shape = whole.shape();
  if (axis != 0) shape[0] = 1;
  shape[axis] = count;
  const auto inner = static_cast<size_t>(axis == 2 ? 1 : shape.back());
  const size_t run = static_cast<size_t>(count) * inner;
  const size_t stride = static_cast<size_t>(whole.shape()[axis]) * inner;
  Tensor part(whole.format(), shape);
  part.generate([&](size_t i) {
    return whole[(i / run * stride) + (static_cast<size_t>(first) * inner) + (i % run)];
  });
  return part;
}

TEST_CASE("w8a32 linear: a row's bits do not depend on the other rows") {
  for_each_mixed(linear_variants(), [](const LayerVariant& variant, Random& random) {
    LayerProblem problem = linear_problem(variant, {35, 77, 530});
    problem.draw_operands(Values::kUniform, random);
    problem.draw_output_stage(random);
    for_each_target([&](Target target) {
      const auto op = problem.create(target);
      const Tensor whole = output_of(*op, problem);
      for (const int64_t rows : {1, 2, 3, 5, 7, 16, 27}) {
        check_run(*op, cut(problem.input, 0, 4, rows), cut(whole, 0, 4, rows), random);
      }
    });
  });
}

TEST_CASE("w8a32 conv: an output's bits do not depend on the batch or the image") {
  for_each_mixed(conv_variants(), [](const LayerVariant& variant, Random& random) {
    const size_t axis = variant.layout == Layout::kChannelsLast ? 1 : 2;
    for (ConvSize size : {ConvSize{.kernel = 3, .inputs = 95, .outputs = 21},
                          ConvSize{.kernel = 1, .inputs = 7, .outputs = 70},
                          ConvSize{.kernel = 2, .groups = 3, .inputs = 2, .outputs = 8},
                          ConvSize{.kernel = 5, .groups = 37}}) {
      size.batch = 2;
      size.image = 40;
      LayerProblem problem = conv_problem(variant, size);
      problem.draw_operands(Values::kUniform, random);
      problem.draw_output_stage(random);
      for_each_target([&](Target target) {
        const auto op = problem.create(target);
        const Tensor whole = output_of(*op, problem);
        for (const int64_t pixels : {1, 2, 9}) {
          check_run(*op, cut(problem.input, axis, 3, pixels + size.kernel[0] - 1),
                    cut(whole, axis, 3, pixels), random);
        }
      });
    }
  });
}

TEST_CASE("w8a32 linear: input of any magnitude keeps all its bits, and subnormals count as 0") {
  for_each_mixed(linear_variants(), [](const LayerVariant& variant, Random& random) {
    for (const double value : {0x1.fffffep127, 0x1.000002p-126, -0x1.234568p0, 0x1p-127}) {
      for (const int64_t rows : {1, 9}) {
        // A weight of 1 for the value, and of 0 for a neighbour that would swamp any rounding.
        LayerProblem problem = linear_problem(variant, {rows, 70, 2});
        const int32_t zero_point = variant.weights->has_zero_point() ? 77 : 0;
        problem.arguments.weight_zero_points = {zero_point};
        problem.weights.repeat({zero_point + 1.0, zero_point + 0.0});
        problem.input.repeat({value, 0x1p127});
        problem.expected.repeat({std::abs(value) < 0x1p-126 ? 0 : value});
        problem.check(random);
      }
    }
  });
}

TEST_CASE("w8a32 conv: a depthwise scale too large to fold into the weights") {
  for_each_mixed(conv_variants(), [](const LayerVariant& variant, Random& random) {
    LayerProblem problem = conv_problem(variant, {.image = 4, .kernel = 2, .groups = 3});
    problem.arguments.weight_scales = {0x1p126F};
    problem.weights.repeat({64});
    problem.input.repeat({0x1p-100});
    problem.expected.repeat({0x1p33});
    problem.check(random);
  });
}

}  // namespace
}  // namespace qlane::test::w8a32_native_test
