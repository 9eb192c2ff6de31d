// The shape rule of linear: [..., K] and [N, K] give [..., N].
#pragma once

#include <cstdint>

#include "qlane/shape/dimension.h"

namespace qlane::detail {

template <class S = Shape>
constexpr Status check_linear_input(const char* name, const S& input,
                                    const DimOf<S>& input_channels) {
  QLANE_RETURN_IF_ERROR(check_shape(name, input));
  if (input.rank() == 0) return wrong_rank(name, 1, 0);
  return check_extent(name, input.back(), input_channels);
}

// For an input that has passed check_linear_input.
template <class S = Shape>
constexpr S linear_output_shape(S input, const DimOf<S>& output_channels) {
  input[input.rank() - 1] = output_channels;
  return input;
}

// The same as comparing with linear_output_shape, without building it: small layers would notice.
constexpr Status check_linear_output(const Shape& output, const Shape& input,
                                     int64_t output_channels) noexcept {
  QLANE_RETURN_IF_ERROR(check_rank("output", output, input.rank()));
  for (size_t axis = 0; axis + 1 < input.rank(); ++axis) {
    QLANE_RETURN_IF_ERROR(check_extent("output", output[axis], input[axis]));
  }
  QLANE_RETURN_IF_ERROR(check_extent("output", output.back(), output_channels));
  return check_shape("output", output);
}

}  // namespace qlane::detail
