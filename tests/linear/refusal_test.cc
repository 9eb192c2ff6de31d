// Bad arguments are refused by name, and nothing is written.
#include <doctest/doctest.h>

#include "linear/problem.h"
#include "qlane/ops/linear.h"
#include "support/checks.h"
#include "support/targets.h"
#include "support/variant_list.h"

namespace qlane::test::linear_refusal_test {
namespace {

constexpr LinearSize kSize = {.rows = 4, .channels = 3, .depth = 5};

TEST_CASE("linear: refuses bad weights") {
  for_each_variant(linear_variants(), [](const LayerVariant& variant, Random&) {
    const LayerProblem problem = linear_problem(variant, kSize);
    std::vector<BadView> views = spoil(problem.weights.view());
    void* data = problem.weights.view().data();
    views.insert(views.end(), {{.fault = "rank 1", .view = {data, {5}}},
                               {.fault = "rank 3", .view = {data, {1, 3, 5}}},
                               {.fault = "too deep", .view = {data, {3, (1 << 24) + 1}}}});
    for (const BadView& bad : views) {
      INFO(bad.fault);
      check_create_refuses(problem, "weights", [&](auto& a) { a.weights = bad.view; });
    }
  });
}

TEST_CASE("linear: refuses a depth whose sums could pass int64") {
  const auto& variant = find_variant(linear_variants(), "linear_asym32sxasym8s_asym32s");
  check_create_refuses(linear_problem(variant, kSize), "weights", [](auto& a) {
    a.weights = {a.weights.data(), {3, 1 << 24}};
    a.weight_zero_points = {INT8_MIN};
    a.input.zero_point = INT32_MIN;
  });
}

TEST_CASE("linear: refuses a zero point for symmetric weights") {
  const int8_t weight = 1;
  check_refused(
      Linear<asym8s, sym8s, s32>::create({.weights = {&weight, {1, 1}}, .weight_zero_points = 1})
          .status(),
      "weight_zero_points");
}

TEST_CASE("linear: refuses bad views") {
  for_each_variant(linear_variants(), [](const LayerVariant& variant, Random&) {
    const LayerProblem problem = linear_problem(variant, kSize);
    for_each_target([&](Target target) {
      const auto op = problem.create(target);
      check_refuses_bad_views(*op, problem.input, problem.expected);

      const GuardedMemory workspace(op->workspace_bytes({4, 5}, 1), Placement::kAtEnd);
      void* input = problem.input.view().data();
      void* output = problem.expected.view().data();
      const auto run = [&](const AnyView& from, const AnyView& to) {
        return op->run(from, to, workspace.bytes(), nullptr);
      };
      check_refused(op->output_shape({}).status(), "input", Code::kWrongRank);
      check_refused(op->output_shape({4, 4}).status(), "input", Code::kWrongExtent);
      check_refused(run({input, {4, 4}}, problem.expected.view()), "input", Code::kWrongExtent);
      check_refused(run({input, {2, 2, 5}, {5, 10, 1}}, {output, {2, 2, 3}}), "input",
                    Code::kWrongStride);
      check_refused(run({input, {2, 2, 5}}, {output, {2, 2, 3}, {3, 6, 1}}), "output",
                    Code::kWrongStride);
      CHECK(problem.expected.memory().untouched());
    });
  });
}

}  // namespace
}  // namespace qlane::test::linear_refusal_test
