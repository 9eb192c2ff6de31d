// Bad arguments are refused by name, and nothing is written.
#include <doctest/doctest.h>

#include <cmath>
#include <functional>

#include "matmul/problem.h"
#include "support/checks.h"
#include "support/targets.h"
#include "support/variant_list.h"

namespace qlane::test::matmul_refusal_test {
namespace {

constexpr MatmulSize kSize = {.rows = 4, .columns = 3, .depth = 5, .a_batch = 2, .b_batch = 2};

struct Operands {
  AnyView a;
  AnyView b;
  AnyView output;
};

// create() or run() refuses `argument` once `spoil` has changed a valid call, as does the plain
// function.
void check_refuses(const MatmulVariant& variant, std::string_view argument,
                   const std::function<void(MatmulProblem&, Operands&)>& spoil) {
  MatmulProblem problem(variant, kSize);
  const GuardedMemory workspace(
      (*variant.create(problem.arguments, problem.b.view()))->workspace_bytes(problem.a.shape(), 1),
      Placement::kAtEnd);
  Operands views = {problem.a.view(), problem.b.view(), problem.expected.view()};
  spoil(problem, views);
  const Created op = variant.create(problem.arguments, views.b);
  check_refused(op ? (*op)->run(views.a, views.output, workspace.bytes(), nullptr) : op.status(),
                argument);
  if (!problem.arguments.has_channels()) {
    check_refused(
        variant.call(problem.arguments, views.a, views.b, views.output, workspace.bytes()),
        argument);
  }
  CHECK(problem.expected.memory().untouched());
}

TEST_CASE("matmul: refuses bad parameters") {
  for_each_variant(matmul_variants(), [](const MatmulVariant& variant, Random&) {
    const auto check = [&](std::string_view name,
                           const std::function<void(MatmulArguments&)>& spoil) {
      check_refuses(variant, name, [&](MatmulProblem& p, Operands&) { spoil(p.arguments); });
    };
    for (const float scale : {NAN, -INFINITY}) {
      check("a.scale", [&](auto& m) { m.a.scale = scale; });
      check("b.scale", [&](auto& m) { m.b.scale = scale; });
    }
    for (const int32_t bad : bad_zero_points(*variant.a)) {
      check("a.zero_point", [&](auto& m) { m.a.zero_point = bad; });
    }
    for (const int32_t bad : bad_zero_points(*variant.b)) {
      check("b.zero_point", [&](auto& m) { m.b.zero_point = bad; });
    }
    for (const int32_t bad : bad_zero_points(*variant.output)) {
      check("output.zero_point", [&](auto& m) { m.output.zero_point = bad; });
    }
    check("clamp", [](auto& m) { m.clamp = {.min = 2, .max = 1}; });
    check("target", [](auto& m) { m.target = unsupported_target(); });
    if (variant.output->is_raw_sum()) return;
    check("b.scale", [](auto& m) { m.a.scale = m.b.scale = 1e30F; });
    if (!variant.output->is_quantized()) return;
    for (const float scale : kBadDivisors) {
      check("output.scale", [&](auto& m) { m.output.scale = scale; });
    }
    check("output.scale", [](auto& m) {
      m.b.scale = 1e30F;
      m.output.scale = 1e-30F;
    });
  });
}

TEST_CASE("matmul: refuses bad views and workspaces") {
  for_each_variant(matmul_variants(), [](const MatmulVariant& variant, Random&) {
    const MatmulProblem problem(variant, kSize);
    for_each_target([&](Target target) {
      const auto op = problem.create(target);
      check_refuses_bad_views(*op, problem.a, problem.expected, "a");
      for (const AnyExecutor& executor : parallel_executors()) {
        check_refuses_bad_workspaces(*op, problem.a, problem.expected, &executor);
      }
    });

    void* b = problem.b.view().data();
    std::vector<BadView> views = spoil(problem.b.view());
    views.insert(views.end(), {{.fault = "rank 1", .view = {b, {5}}},
                               {.fault = "another depth", .view = {b, {2, 4, 3}}},
                               {.fault = "does not broadcast", .view = {b, {3, 5, 3}}},
                               {.fault = "negative stride", .view = {b, {2, 5, 3}, {15, -3, 1}}}});
    for (const BadView& bad : views) {
      INFO(bad.fault);
      check_refuses(variant, "b", [&](auto&, Operands& o) { o.b = bad.view; });
    }
    check_refuses(variant, "a", [](auto&, Operands& o) { o.a = {o.a.data(), {5}}; });
    check_refuses(variant, "a",
                  [](auto&, Operands& o) { o.a = {o.a.data(), {2, 4, 5}, {-20, 5, 1}}; });
    check_refuses(variant, "output",
                  [](auto&, Operands& o) { o.b = {o.output.data(), o.b.shape()}; });
    for (const Shape& strides :
         {Shape{0, 3, 1}, Shape{12, 2, 1}, Shape{3, 3, 1}, Shape{12, 1, 4}}) {
      INFO(describe(strides));
      check_refuses(variant, "output", [&](auto&, Operands& o) {
        o.output = {o.output.data(), o.output.shape(), strides};
      });
    }
  });
}

TEST_CASE("matmul: refuses bad parameters of rows and columns") {
  struct Field {
    std::string_view name;
    AnyView MatmulArguments::* member;
    const FormatInfo* format;
    int64_t lines;
  };
  for_each_variant(matmul_variants(), [](const MatmulVariant& variant, Random&) {
    for (const Field& field :
         {Field{"a_scales", &MatmulArguments::a_scales, &kFormat<f32>, kSize.rows},
          Field{"b_scales", &MatmulArguments::b_scales, &kFormat<f32>, kSize.columns},
          Field{"a_zero_points", &MatmulArguments::a_zero_points, variant.a, kSize.rows},
          Field{"b_zero_points", &MatmulArguments::b_zero_points, variant.b, kSize.columns}}) {
      const FormatInfo& format = *field.format;
      const auto check = [&](const Shape& shape, double value, const Shape& strides = {}) {
        INFO(describe(shape), " of ", value);
        check_refuses(variant, field.name, [&](MatmulProblem& problem, Operands&) {
          void* data = problem.keep(format, 64, [&] { return value; }).data();
          problem.arguments.*field.member = {data, shape, strides};
        });
      };
      const double good = format.is_float ? 1 : format.fixed_zero_point;
      check(field.lines + 1, good);
      check({3, field.lines}, good);
      check({2, 2, field.lines}, good);
      check(field.lines, good, 2);
      check_refuses(variant, field.name, [&](MatmulProblem& problem, Operands&) {
        problem.arguments.*field.member = {nullptr, field.lines};
      });
      if (format.is_float) {
        check(field.lines, NAN);
        check({2, field.lines}, INFINITY);
      } else if (!format.has_zero_point()) {
        check(field.lines, good + 1);
      }
    }
  });
}

}  // namespace
}  // namespace qlane::test::matmul_refusal_test
