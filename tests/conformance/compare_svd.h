// The pass rule for cadence::linalg_svd, whose singular vectors are not unique.
#pragma once

#include "conformance/compare.h"

namespace qlane::conformance {

// Throws unless `actual` decomposes `a`, with the expected types, shapes and singular values.
void compare_svd(const Tensor& a, const Tensors& actual, const Tensors& expected,
                 const Tolerance& tolerance);

}  // namespace qlane::conformance
