// Weights in the caller's memory, for code that does not know their type.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "qlane/core/elements.h"
#include "qlane/core/sub_byte.h"

namespace qlane::detail {

// Offsets and strides count bytes, or values if those have 4 bits. Such a value is read as a byte
// from 0 to 15: itself, plus 8 if it is signed.
struct WeightSource {
  const std::byte* data = nullptr;
  bool nibbles = false;
  uint8_t flip = 0;  // makes an 8- or 4-bit value unsigned

  template <class T>
  static WeightSource of(const T* weights) noexcept {
    const auto* bytes = reinterpret_cast<const std::byte*>(weights);
    if constexpr (IsSubByte<T>) {
      return {bytes, true, -T::kMin};
    } else {
      return {bytes, false, std::is_signed_v<T> ? 128 : 0};
    }
  }

  // An 8- or 4-bit value, plus `flip`.
  uint8_t unsigned_at(ptrdiff_t offset) const noexcept {
    if (!nibbles) return static_cast<uint8_t>(data[offset]) ^ flip;
    return static_cast<uint8_t>(
        Uint4x2::get(reinterpret_cast<const Uint4x2*>(data), static_cast<size_t>(offset)) ^ flip);
  }

  void gather(ptrdiff_t offset, ptrdiff_t stride, size_t count, size_t size,
              std::byte* to) const noexcept {
    if (!nibbles) return gather_elements(data + offset, stride, count, size, to);
    for (const std::byte* end = to + count; to != end;) {
      if (stride != 1 || offset % 2 != 0 || end - to < 8) {
        *to++ = std::byte{unsigned_at(offset)};
        offset += stride;
        continue;
      }
      // Spreads eight values over the bytes of a word.
      uint64_t word = 0;
      std::memcpy(&word, data + offset / 2, 4);
      word = (word | word << 16) & 0x0000FFFF0000FFFF;
      word = (word | word << 8) & 0x00FF00FF00FF00FF;
      word = ((word | word << 4) & 0x0F0F0F0F0F0F0F0F) ^ (uint64_t{flip} * 0x0101010101010101);
      std::memcpy(to, &word, 8);
      to += 8;
      offset += 8;
    }
  }
};

}  // namespace qlane::detail
