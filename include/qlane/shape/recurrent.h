// The shape rule of the recurrent layers: [T, N, K] gives [T, N, H], and one step [N, K] gives
// [N, H].
#pragma once

#include <cstdint>

#include "qlane/shape/linear.h"

namespace qlane::detail {

constexpr Result<Shape> recurrent_output_shape(const Shape& input, int64_t inputs,
                                               int64_t hidden) noexcept {
  if (input.rank() != 2) QLANE_RETURN_IF_ERROR(check_rank("input", input, 3));
  QLANE_RETURN_IF_ERROR(check_linear_input("input", input, inputs));
  return linear_output_shape(input, hidden);
}

constexpr int64_t recurrent_steps(const Shape& input) noexcept {
  return input.rank() == 3 ? input[0] : 1;
}

constexpr int64_t recurrent_batch(const Shape& input) noexcept { return input[input.rank() - 2]; }

}  // namespace qlane::detail
