// Activations that only clamp, as the bounds that an operator's `clamp` takes.
#pragma once

#include <cstdint>
#include <limits>

#include "qlane/core/floats.h"
#include "qlane/core/formats.h"
#include "qlane/core/quantization.h"

namespace qlane {

enum class FusedActivation : uint32_t {
  kRelu,       // max(x, 0)
  kRelu6,      // min(max(x, 0), 6)
  kReluN1To1,  // min(max(x, -1), 1)
};

namespace detail {

// saturate(round_half_even(real / scale) + zero_point), for a small `real` and a valid scale.
template <class T>
constexpr T stored_bound(int real, Quantization quantization) noexcept {
  const double steps = (real < 0 ? -real : real) / static_cast<double>(quantization.scale);
  const double capped = steps < 0x1p40 ? steps : 0x1p40;
  auto whole = static_cast<int64_t>(capped);
  const double rest = capped - static_cast<double>(whole);
  if (whole % 2 == 0 ? rest > 0.5 : rest >= 0.5) ++whole;
  const int64_t stored = quantization.zero_point + (real < 0 ? -whole : whole);
  if (stored < std::numeric_limits<T>::min()) return std::numeric_limits<T>::min();
  if (stored > std::numeric_limits<T>::max()) return std::numeric_limits<T>::max();
  return static_cast<T>(stored);
}

}  // namespace detail

// The bounds in stored values, for an output of format Out. An invalid scale gives none: the
// operator refuses it.
template <class Out>
constexpr Clamp<StorageOf<Out>> fused_clamp(FusedActivation activation,
                                            Quantization output = {}) noexcept {
  using T = StorageOf<Out>;
  Clamp<T> clamp;
  if (!detail::is_positive_normal(output.scale)) return clamp;
  const auto bound = [&](int real) {
    if constexpr (Out::kQuantized) {
      return detail::stored_bound<T>(real, output);
    } else {
      return static_cast<T>(real);
    }
  };
  clamp.min = bound(activation == FusedActivation::kReluN1To1 ? -1 : 0);
  if (activation == FusedActivation::kRelu6) clamp.max = bound(6);
  if (activation == FusedActivation::kReluN1To1) clamp.max = bound(1);
  return clamp;
}

}  // namespace qlane
