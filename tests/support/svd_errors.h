// How far three matrices are from being an SVD. Singular vectors are not unique, so they are judged
// by their properties.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>

#include "qlane/core/view.h"

namespace qlane::test {

// The largest over all elements of a batch; infinite for NaN.
struct SvdErrors {
  double product = 0;        // of U * diag(S) * Vh against A
  double orthogonality = 0;  // of U' * U and Vh * Vh' against the identity
  bool ordered = true;       // S is non-negative and descending
};

template <class T>
SvdErrors svd_errors(const View<const T>& a, const View<const T>& u, const View<const T>& s,
                     const View<const T>& vh) {
  const size_t row_axis = a.shape().rank() - 2;
  const auto rows = static_cast<size_t>(a.shape()[row_axis]);
  const auto columns = static_cast<size_t>(a.shape().back());
  const auto u_columns = static_cast<size_t>(u.shape().back());
  const auto vh_rows = static_cast<size_t>(vh.shape()[row_axis]);
  const size_t least = std::min(rows, columns);
  // Compares the sum over k of term(i, j, k) with wanted(i, j).
  const auto measure = [](double& worst, size_t height, size_t width, size_t depth,
                          const auto& term, const auto& wanted) {
    for (size_t i = 0; i < height * width; ++i) {
      double sum = 0;
      for (size_t k = 0; k < depth; ++k) sum += term(i / width, i % width, k);
      const double error = std::abs(sum - wanted(i / width, i % width));
      worst = std::max(worst, std::isnan(error) ? HUGE_VAL : error);
    }
  };
  const auto identity = [](size_t i, size_t j) { return i == j ? 1.0 : 0.0; };

  SvdErrors errors;
  for (size_t item = 0; item < Shape(std::span(a.shape().begin(), row_axis)).elements(); ++item) {
    const auto matrix = [item](const View<const T>& batch, size_t height, size_t width) {
      return [data = batch.data() + item * height * width, width](size_t i, size_t j) -> double {
        return data[i * width + j];
      };
    };
    const auto left = matrix(u, rows, u_columns);
    const auto right = matrix(vh, vh_rows, columns);
    const T* values = s.data() + item * least;
    for (size_t k = 0; k < least; ++k)
      errors.ordered &= values[k] >= (k + 1 < least ? values[k + 1] : 0);
    measure(
        errors.product, rows, columns, least,
        [&](size_t i, size_t j, size_t k) { return left(i, k) * values[k] * right(k, j); },
        matrix(a, rows, columns));
    measure(
        errors.orthogonality, u_columns, u_columns, rows,
        [&](size_t i, size_t j, size_t k) { return left(k, i) * left(k, j); }, identity);
    measure(
        errors.orthogonality, vh_rows, vh_rows, columns,
        [&](size_t i, size_t j, size_t k) { return right(i, k) * right(j, k); }, identity);
  }
  return errors;
}

}  // namespace qlane::test
