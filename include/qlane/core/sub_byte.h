// Integers of 2 and 4 bits, packed as ONNX packs them.
#pragma once

#include <cstddef>
#include <cstdint>

namespace qlane {

// One byte of values, the first in the lowest bits. The shape of a View of these counts values, not
// bytes, and it has no strides. Rows are not padded, so one may start inside a byte. The unused
// bits of the last byte are ignored in an input, and are 0 in an output.
template <size_t kWidth, bool kIsSigned>
struct SubByte {
  static constexpr size_t kBits = kWidth;
  static constexpr size_t kPerByte = 8 / kBits;
  static constexpr int32_t kMin = kIsSigned ? -(1 << (kBits - 1)) : 0;
  static constexpr int32_t kMax = kMin + (1 << kBits) - 1;

  uint8_t bits = 0;

  // Value `index` of a tensor.
  static constexpr int32_t get(const SubByte* data, size_t index) noexcept {
    const int32_t field = data[index / kPerByte].bits >> (index % kPerByte * kBits);
    return ((field - kMin) & (kMax - kMin)) + kMin;
  }

  static constexpr void set(SubByte* data, size_t index, int32_t value) noexcept {
    const size_t shift = index % kPerByte * kBits;
    const int32_t mask = (kMax - kMin) << shift;
    uint8_t& byte = data[index / kPerByte].bits;
    byte = static_cast<uint8_t>((byte & ~mask) | ((value << shift) & mask));
  }

  friend constexpr bool operator==(SubByte, SubByte) noexcept = default;
};

using Int4x2 = SubByte<4, true>;
using Uint4x2 = SubByte<4, false>;
using Int2x4 = SubByte<2, true>;
using Uint2x4 = SubByte<2, false>;

template <class T>
concept IsSubByte = requires { T::kPerByte; };

// The bits of one value of a View<T>.
template <class T>
inline constexpr size_t kValueBits = 8 * sizeof(T);
template <IsSubByte T>
inline constexpr size_t kValueBits<T> = T::kBits;

// The length of an array of T that holds so many values.
template <class T>
constexpr size_t storage_size(size_t values) noexcept {
  constexpr size_t kPerElement = 8 * sizeof(T) / kValueBits<T>;
  return (values + kPerElement - 1) / kPerElement;
}

}  // namespace qlane
