// The shape rule of the recurrent layers: [T, N, K] gives [T, N, H], and one step [N, K] gives
// [N, H].
#pragma once

#include <cstdint>
#include <string_view>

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

// The outputs of ONNX's LSTM, with D directions.
template <class S>
struct LstmShapes {
  S y;      // [T, D, N, H]
  S state;  // [D, N, H]
};

constexpr Result<int64_t> lstm_directions(std::string_view direction) noexcept {
  if (direction == "bidirectional") return 2;
  if (direction == "forward" || direction == "reverse") return 1;
  return Status{Code::kInvalidValue, "direction", "must be forward, reverse or bidirectional"};
}

template <class S>
constexpr Result<LstmShapes<S>> lstm_output_shapes(const S& x, int64_t directions,
                                                   const DimOf<S>& hidden) {
  QLANE_RETURN_IF_ERROR(check_rank("X", x, 3));
  QLANE_RETURN_IF_ERROR(check_shape("X", x));
  return LstmShapes<S>{{x[0], directions, x[1], hidden}, {directions, x[1], hidden}};
}

}  // namespace qlane::detail
