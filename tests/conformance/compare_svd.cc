#include "conformance/compare_svd.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "support/svd_errors.h"

namespace qlane::conformance {
namespace {

template <class T>
View<const T> view_of(const Tensor& tensor) {
  return {std::get<std::vector<T>>(tensor.elements).data(), tensor.shape};
}

template <class T>
void compare_as(const Tensor& a, const Tensors& actual, const Tensors& expected,
                const Tolerance& tolerance) {
  // With no bound, this checks the types and shapes.
  compare(actual, expected, {.atol = HUGE_VAL});
  const auto& values = std::get<std::vector<T>>(expected.at("S").elements);
  const double largest = values.empty() ? 0 : std::ranges::max(values);
  const double bound = tolerance.atol + (tolerance.rtol * largest);
  compare(actual, {{"S", expected.at("S")}}, {.atol = bound});

  const test::SvdErrors errors =
      test::svd_errors(view_of<T>(a), view_of<T>(actual.at("U")), view_of<T>(actual.at("S")),
                       view_of<T>(actual.at("Vh")));
  if (!errors.ordered) throw std::runtime_error("S: not descending, or negative");
  if (errors.product > bound) throw std::runtime_error("U * diag(S) * Vh: differs from A");
  if (errors.orthogonality > tolerance.atol) throw std::runtime_error("U, Vh: not orthonormal");
}

}  // namespace

void compare_svd(const Tensor& a, const Tensors& actual, const Tensors& expected,
                 const Tolerance& tolerance) {
  (a.dtype() == kDtype<float> ? compare_as<float> : compare_as<double>)(a, actual, expected,
                                                                        tolerance);
}

}  // namespace qlane::conformance
