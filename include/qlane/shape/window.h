// How many outputs a sliding window gives along one axis.
#pragma once

#include <cstddef>
#include <cstdint>

namespace qlane::detail {

inline constexpr size_t kMaxSpatialAxes = 3;
// The limit of a kernel's extent, a stride, a dilation or a padding. It keeps coordinates in int64.
inline constexpr int64_t kMaxWindowValue = INT32_MAX;

struct WindowAxis {
  int64_t taps = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad_begin = 0;
  int64_t pad_end = 0;
  int64_t output_padding = 0;

  // From the first tap to the last, inclusive.
  constexpr int64_t reach() const noexcept { return (taps - 1) * dilation + 1; }

  // Below 1 if the window does not fit.
  template <class Dim>
  constexpr Dim outputs(const Dim& inputs) const {
    return (inputs + (pad_begin + pad_end - reach() + stride)) / stride;
  }

  // For at most kMaxWindowValue inputs. Below 1 if the padding removes them all.
  template <class Dim>
  constexpr Dim transposed_outputs(const Dim& inputs) const {
    return (inputs - 1) * stride + (reach() + output_padding - pad_begin - pad_end);
  }
};

}  // namespace qlane::detail
