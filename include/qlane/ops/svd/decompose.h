// The one function of the SVD that needs Eigen.
#pragma once

#include <cstddef>

#include "qlane/core/status.h"

namespace qlane::detail {

// Row-major matrices. `a` is finite, and has at least one element.
template <class T>
struct SvdArgs {
  const T* a;
  size_t rows;
  size_t columns;
  bool full_matrices;
  T* u;
  T* s;
  T* vh;
};

// Gives kOk, kTooLarge if a singular value overflows T, kOutOfMemory, or kInvalidValue if the
// iteration fails.
template <class T>
Code decompose(const SvdArgs<T>& args) noexcept;

}  // namespace qlane::detail
