#include "qlane/compat/cadence/svd.h"

#include <doctest/doctest.h>

#include <cfloat>
#include <cmath>
#include <vector>

#include "support/checks.h"
#include "support/executors.h"
#include "support/svd_errors.h"

namespace qlane::test::data_movement_svd_test {
namespace {

// Errors are relative to the largest singular value.
template <class T>
void check_svd(const Shape& shape, bool full_matrices, const std::function<double(size_t)>& value) {
  INFO(describe(shape), " full ", full_matrices);
  constexpr double kTolerance = sizeof(T) == 4 ? 3e-7 : 1e-13;
  std::vector<T> a(shape.elements());
  for (size_t i = 0; i < a.size(); ++i) a[i] = static_cast<T>(value(i));
  const auto op = *Svd<T>::create({full_matrices});
  const SvdShapes shapes = *op.output_shape(shape);
  std::vector<T> u(shapes.u.elements());
  std::vector<T> s(shapes.s.elements());
  std::vector<T> vh(shapes.vh.elements());
  require_ok(op.run({a.data(), shape}, {u.data(), shapes.u}, {s.data(), shapes.s},
                    {vh.data(), shapes.vh}, {}, parallel_executors().front()));
  const SvdErrors errors = svd_errors<T>({a.data(), shape}, {u.data(), shapes.u},
                                         {s.data(), shapes.s}, {vh.data(), shapes.vh});
  CHECK(errors.ordered);
  CHECK(errors.product <= (s.empty() ? 0 : kTolerance * std::ranges::max(s)));
  CHECK(errors.orthogonality <= kTolerance);
}

TEST_CASE("svd: any shape, rank and magnitude decomposes") {
  Random random("svd");
  for (const Shape& shape : {Shape{1, 1}, Shape{3, 5, 2}, Shape{18, 37}, Shape{21, 17},
                             Shape{2, 0, 3}, Shape{0, 2, 2}}) {
    for (const bool full : {false, true}) {
      check_svd<float>(shape, full, [&](size_t) { return random.real(-1e30, 1e30); });
      check_svd<float>(shape, full, [](size_t) { return 0.0; });
      check_svd<double>(shape, full, [&](size_t) { return random.real(-1, 1) * 1e-300; });
      check_svd<double>(shape, full, [](size_t i) { return i % 3 == 0 ? 1e300 : 0; });
    }
  }
}

// Divide and conquer alone gives vectors that are far from orthogonal for some of these.
TEST_CASE("svd: the vectors of repeated zero singular values are orthonormal") {
  for (const int64_t columns : {25, 27, 28, 29}) {
    for (const size_t varied : {16U, 24U, 32U, 72U}) {
      check_svd<double>({29, columns}, false,
                        [=](size_t i) { return static_cast<double>(i < varied ? i % 5 : 1); });
    }
  }
}

TEST_CASE("svd: a refusal of a later matrix writes nothing") {
  std::vector<float> out(10, 7);
  const auto run = [&](float last, size_t s_offset) {
    const float a[] = {1, 2, last, last};
    return cadence::linalg_svd<float>({a, {2, 1, 2}}, false, {out.data(), {2, 1, 1}},
                                      {&out[s_offset], {2, 1}}, {&out[4], {2, 1, 2}});
  };
  check_refused(run(NAN, 2), "A", Code::kInvalidValue);
  check_refused(run(-INFINITY, 2), "A", Code::kInvalidValue);
  check_refused(run(FLT_MAX, 2), "A", Code::kTooLarge);
  check_refused(run(1, 1), "S", Code::kOverlap);
  check_refused(cadence::linalg_svd_output_shapes({4}, true).status(), "A", Code::kWrongRank);
  CHECK(out == std::vector<float>(10, 7));
}

}  // namespace
}  // namespace qlane::test::data_movement_svd_test
