// The shape rule of matmul: [..., R, K] and [..., K, N] give [..., R, N], broadcasting the rest.
#pragma once

#include "qlane/shape/broadcast.h"

namespace qlane::detail {

template <class S = Shape>
constexpr Result<S> matmul_output_shape(const S& a, const S& b, bool transpose_a,
                                        bool transpose_b) {
  QLANE_RETURN_IF_ERROR(check_shape("a", a));
  if (a.rank() < 2) return wrong_rank("a", 2, a.rank());
  QLANE_RETURN_IF_ERROR(check_shape("b", b));
  if (b.rank() < 2) return wrong_rank("b", 2, b.rank());
  QLANE_RETURN_IF_ERROR(check_extent("b", extent_from_back(b, transpose_b ? 0 : 1),
                                     extent_from_back(a, transpose_a ? 1 : 0)));
  S output;
  QLANE_RETURN_IF_ERROR(append_broadcast(output, a, "b", b, 2));
  output.push_back(extent_from_back(a, transpose_a ? 0 : 1));
  output.push_back(extent_from_back(b, transpose_b ? 1 : 0));
  QLANE_RETURN_IF_ERROR(check_shape("output", output));
  return output;
}

}  // namespace qlane::detail
