// IEEE 754 half precision and bfloat16, for storage only.
#pragma once

#include <bit>
#include <cstdint>

#include "qlane/core/floats.h"

namespace qlane {

struct Float16 {
  uint16_t bits = 0;

  // Exact. Every finite half is 0 or a normal float, so flush-to-zero changes nothing.
  constexpr explicit operator float() const noexcept {
    constexpr uint32_t kSmallestNormal = 0x0400;
    constexpr uint32_t kInfinity = 0x7C00;
    constexpr uint32_t kBiasDifference = (127 - 15) << 23;
    const uint32_t sign = (bits & 0x8000U) << 16;
    const uint32_t magnitude = bits & 0x7FFFU;
    uint32_t wide = (magnitude << 13) + kBiasDifference;
    if (magnitude >= kInfinity) wide |= detail::kExponentBits;
    if (magnitude < kSmallestNormal) {
      wide = std::bit_cast<uint32_t>(static_cast<float>(magnitude) * 0x1p-24F);
    }
    return std::bit_cast<float>(sign | wide);
  }
};

// The upper half of a float.
struct BFloat16 {
  uint16_t bits = 0;

  constexpr explicit operator float() const noexcept {
    return std::bit_cast<float>(uint32_t{bits} << 16);
  }
};

}  // namespace qlane
