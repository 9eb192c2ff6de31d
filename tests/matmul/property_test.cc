// Every matmul variant against the reference.
#include <doctest/doctest.h>

#include <array>
#include <limits>
#include <vector>

#include "matmul/problem.h"
#include "qlane/ops/matmul.h"
#include "support/allocations.h"
#include "support/checks.h"
#include "support/executors.h"
#include "support/targets.h"
#include "support/variant_list.h"

namespace qlane::test::matmul_property_test {
namespace {

// Checks `count` problems of each variant, of the sizes size_of(1 to count, random).
void check_sizes(int64_t count, MatmulSize (*size_of)(int64_t, Random&)) {
  for_each_variant(matmul_variants(), [&](const MatmulVariant& variant, Random& random) {
    for (int64_t i = 1; i <= count; ++i) {
      random_problem(variant, size_of(i, random), random).check(random);
    }
  });
}

// Up to three rows may have kernels of their own.
int64_t few_rows(Random& random) { return random.integer(1, random.one_in(3) ? 14 : 3); }

TEST_CASE("matmul: every remainder of rows") {
  check_sizes(26, [](int64_t rows, Random& random) {
    return MatmulSize{rows, random.integer(1, 40), random.integer(1, 40)};
  });
}

TEST_CASE("matmul: every remainder of columns") {
  check_sizes(69, [](int64_t columns, Random& random) {
    return MatmulSize{few_rows(random), columns, random.integer(1, 24)};
  });
}

TEST_CASE("matmul: every remainder of terms") {
  check_sizes(69, [](int64_t depth, Random& random) {
    return MatmulSize{few_rows(random), random.integer(1, 40), depth};
  });
}

TEST_CASE("matmul: leading axes broadcast") {
  check_sizes(30, [](int64_t, Random& random) {
    MatmulSize size = {few_rows(random), random.integer(1, 20), random.integer(1, 20)};
    const int64_t a_rank = random.integer(0, 3);
    const int64_t b_rank = random.integer(0, 3);
    for (int64_t axes_left = 3; axes_left > 0; --axes_left) {
      const int64_t extent = random.integer(1, 3);
      if (axes_left <= a_rank) size.a_batch.push_back(random.one_in(3) ? 1 : extent);
      if (axes_left <= b_rank) size.b_batch.push_back(random.one_in(3) ? 1 : extent);
    }
    return size;
  });
  check_sizes(1, [](int64_t, Random&) {
    return MatmulSize{2, 3, 5, {2, 1, 2, 1, 2, 1}, {1, 2, 2, 1, 1, 2}};
  });
}

TEST_CASE("matmul: long in one dimension" * doctest::test_suite("large")) {
  check_sizes(2, [](int64_t, Random& random) {
    return MatmulSize{random.integer(200, 500), random.integer(1, 20), random.integer(1, 40)};
  });
  check_sizes(3, [](int64_t rows, Random& random) {
    return MatmulSize{rows * rows, random.integer(260, 1100), random.integer(1, 70)};
  });
  check_sizes(3, [](int64_t rows, Random& random) {
    return MatmulSize{rows * rows, random.integer(1, 35), random.integer(1000, 5000)};
  });
}

TEST_CASE("matmul: large products, on which any executor gives the same bits" *
          doctest::test_suite("large")) {
  // Each variant takes one: they are split by rows, by columns, by matrices, and in any way.
  const MatmulSize sizes[] = {
      {1499, 29, 99}, {2, 2501, 190}, {5, 33, 70, {7, 1}, {1, 23}}, {61, 270, 530}};
  size_t turn = 0;
  for_each_variant(matmul_variants(), [&](const MatmulVariant& variant, Random& random) {
    const MatmulProblem problem = random_problem(variant, sizes[turn++ % std::size(sizes)], random);
    INFO(problem.description());
    for_each_target([&](Target target) {
      check_parallel_runs(*problem.create(target), problem.a, problem.expected, random);
    });
  });
  CHECK(turn >= std::size(sizes));
}

TEST_CASE("matmul: the largest sums pass int32") {
  for_each_variant(matmul_variants(), [](const MatmulVariant& variant, Random& random) {
    for (const int64_t rows : {1, 4}) {
      const auto reach = [](const FormatInfo& format) {
        return (format.has_zero_point() ? format.max : format.fixed_zero_point) - format.min;
      };
      MatmulSize size = {rows, 2,
                         static_cast<int64_t>(0x1p31 / reach(*variant.a) / reach(*variant.b)) + 9};
      size.transpose_b = random.one_in(2);
      MatmulProblem problem(variant, size);
      // The zero points that make the sums large come with the operands in the second round.
      const auto fill = [&](Tensor& operand, Quantization& whole, AnyView& each, int64_t lines) {
        const FormatInfo& format = operand.format();
        operand.repeat({format.min});
        if (!format.has_zero_point()) return;
        whole.zero_point =
            static_cast<int32_t>(rows == 1 ? format.max : (format.min + format.max + 1) / 2);
        if (rows != 1) each = problem.keep(format, lines, [&] { return format.max; });
      };
      fill(problem.a, problem.arguments.a, problem.arguments.a_zero_points, rows);
      fill(problem.b, problem.arguments.b, problem.arguments.b_zero_points, 2);
      problem.arguments.output.scale = static_cast<float>(0x1p33 / variant.output->max);
      problem.expect_reference();
      problem.check(random);
    }
  });
}

TEST_CASE("matmul: scales that are tiny, huge, negative, zero or subnormal") {
  for_each_variant(matmul_variants(), [](const MatmulVariant& variant, Random& random) {
    const auto odd = [&] {
      return random.pick({0.0F, 1e-40F, 1e-30F, 1e-10F, -0.01F, 1.0F, 1e10F});
    };
    for (int i = 0; i < 8; ++i) {
      MatmulProblem problem(variant, {few_rows(random), 21, 9}, &random);
      problem.draw(false, random);
      problem.arguments.a.scale = odd();
      problem.arguments.b.scale = odd();
      problem.arguments.output.scale = 1;
      if (i % 2 == 1)
        problem.arguments.a_scales = problem.keep(kFormat<f32>, problem.size.rows, odd);
      if (i >= 4) problem.arguments.b_scales = problem.keep(kFormat<f32>, 21, odd);
      problem.expect_reference();
      problem.check(random);
    }
  });
}

TEST_CASE("matmul: empty tensors") {
  for_each_variant(matmul_variants(), [](const MatmulVariant& variant, Random& random) {
    for (const MatmulSize& size :
         {MatmulSize{0, 5, 7}, MatmulSize{3, 0, 7}, MatmulSize{3, 5, 7, {0}, {1}},
          MatmulSize{3, 5, 7, {2, 1}, {0}}, MatmulSize{1, 19, 0}, MatmulSize{9, 19, 0, {2}}}) {
      MatmulProblem problem(variant, size);
      problem.draw(random.one_in(2), random);
      problem.check(random);
    }
  });
}

TEST_CASE("matmul: the plain function") {
  for_each_variant(matmul_variants(), [](const MatmulVariant& variant, Random& random) {
    MatmulProblem problem(variant, {5, 19, 21, {2}, {}, false, true}, &random);
    problem.draw(false, random);
    for_each_target([&](Target target) {
      problem.arguments.target = target;
      const auto call = [&](const AnyView& output, std::span<std::byte> workspace) {
        return variant.call(problem.arguments, problem.a.view(), problem.b.view(), output,
                            workspace);
      };
      check_call(call, problem.create(target)->workspace_bytes(problem.a.shape(), 1),
                 problem.expected, random);
    });
  });
}

TEST_CASE("matmul: a product worked out by hand, with no allocation in create") {
  const size_t before = allocation_count();
  const auto op = Matmul<asym8s, asym8s, s32>::create({.transpose_b = true});
  CHECK(allocation_count() == before);
  require_ok(op.status());
  const int8_t a[] = {1, 2, 3, 4};
  const int8_t b[] = {5, 6, 7, 8};
  const int8_t row_zeros[] = {0, 1};
  const int8_t column_zeros[] = {5, 0};
  std::array<int32_t, 4> output = {};
  const GuardedMemory workspace(op->workspace_bytes({2, 2}, {2, 2}), Placement::kAtEnd);
  require_ok(op->run({a, {2, 2}}, {b, {2, 2}},
                     {.a_zero_points = {row_zeros, 2}, .b_zero_points = {column_zeros, 2}},
                     {output.data(), {2, 2}}, workspace.bytes()));
  CHECK(output == std::array{2, 23, 3, 38});
}

TEST_CASE("matmul: floats, which take no quantization") {
  using Op = Matmul<f32, f32, f32>;
  const float a[] = {1, 2, 3, 0.5F};
  const float b[] = {5, 6, 7, 8};
  std::array<float, 4> output = {};
  for_each_target([&](Target target) {
    for (const bool transposed : {false, true}) {
      const auto op = Op::create({.transpose_b = transposed, .target = target});
      require_ok(op.status());
      const GuardedMemory workspace(op->workspace_bytes({2, 2}, {2, 2}), Placement::kAtEnd);
      require_ok(op->run({a, {2, 2}}, {b, {2, 2}}, {output.data(), {2, 2}}, workspace.bytes()));
      CHECK(output == (transposed ? std::array{17.0F, 23.0F, 18.0F, 25.0F}
                                  : std::array{19.0F, 22.0F, 18.5F, 22.0F}));
      check_refused(op->run({a, {2, 2}}, {b, {2, 2}}, {.a_scales = {a, 2}}, {output.data(), {2, 2}},
                            workspace.bytes()),
                    "channels");
    }
  });
  check_refused(Op::create({.b = {.scale = 2}}).status(), "b.scale");
  check_refused(Op::create({.a = {.zero_point = 1}}).status(), "a.zero_point");
}

TEST_CASE("matmul: an infinite term counts once, wherever the last vector overlaps") {
  constexpr int64_t kTerms = 19;
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  for_each_target([&](Target target) {
    const auto op = Matmul<f32, f32, f32>::create({.transpose_b = true, .target = target});
    require_ok(op.status());
    const Shape shape = {1, kTerms};
    const GuardedMemory workspace(op->workspace_bytes(shape, shape), Placement::kAtEnd);
    for (size_t at = 0; at < 2 * kTerms; ++at) {
      std::array<float, 2 * kTerms> both = {};
      both.fill(1);
      both[at] = kInfinity;
      float sum = 0;
      require_ok(
          op->run({both.data(), shape}, {&both[kTerms], shape}, {&sum, {1, 1}}, workspace.bytes()));
      CHECK(sum == kInfinity);
    }
  });
}

TEST_CASE("matmul: floats keep their bits when a worker gets a single row" *
          doctest::test_suite("large")) {
  constexpr int64_t kTerms = 40000;
  const Shape a = {7, kTerms};
  const Shape b = {8, kTerms};
  std::vector<float> values(b.elements());
  for (size_t i = 0; i < values.size(); ++i) values[i] = 1.0F / static_cast<float>(i % 97 + 1);
  for_each_target([&](Target target) {
    const auto op = Matmul<f32, f32, f32>::create({.transpose_b = true, .target = target});
    require_ok(op.status());
    const auto product = [&](const AnyExecutor& executor) {
      std::array<float, 56> output = {};
      std::vector<std::byte> workspace(op->workspace_bytes(a, b, executor.workers()));
      require_ok(op->run({values.data(), a}, {values.data(), b}, {output.data(), {7, 8}}, workspace,
                         executor));
      return output;
    };
    for (const AnyExecutor& executor : parallel_executors())
      CHECK(product(executor) == product(kSerial));
  });
}

}  // namespace
}  // namespace qlane::test::matmul_property_test
