// The shape rule of matmul: [..., R, K] and [..., K, N] give [..., R, N], broadcasting the rest.
#pragma once

#include <cstddef>
#include <cstdint>

#include "qlane/core/rows.h"
#include "qlane/core/shape.h"
#include "qlane/core/status.h"

namespace qlane::detail {

constexpr Result<Shape> matmul_output_shape(const Shape& a, const Shape& b, bool transpose_a,
                                            bool transpose_b) noexcept {
  QLANE_RETURN_IF_ERROR(check_shape("a", a));
  if (a.rank() < 2) return wrong_rank("a", 2, a.rank());
  QLANE_RETURN_IF_ERROR(check_shape("b", b));
  if (b.rank() < 2) return wrong_rank("b", 2, b.rank());
  QLANE_RETURN_IF_ERROR(check_extent("b", extent_from_back(b, transpose_b ? 0 : 1),
                                     extent_from_back(a, transpose_a ? 1 : 0)));
  Shape output;
  for (size_t back = max_of(a.rank(), b.rank()) - 1; back >= 2; --back) {
    const int64_t from_a = extent_from_back(a, back);
    const int64_t from_b = extent_from_back(b, back);
    if (from_a != 1 && from_b != 1) QLANE_RETURN_IF_ERROR(check_extent("b", from_b, from_a));
    output.push_back(from_a == 1 ? from_b : from_a);
  }
  output.push_back(extent_from_back(a, transpose_a ? 0 : 1));
  output.push_back(extent_from_back(b, transpose_b ? 1 : 0));
  QLANE_RETURN_IF_ERROR(check_shape("output", output));
  return output;
}

}  // namespace qlane::detail
