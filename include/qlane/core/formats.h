// Number formats: a storage type, and how its values map to real numbers.
#pragma once

#include <cstdint>
#include <type_traits>

#include "qlane/core/sub_byte.h"

namespace qlane {

enum class Encoding : uint32_t {
  kAsymmetric,  // scale * (q - zero_point)
  kSymmetric,   // the same, with the zero point fixed at the middle of the range
  kPlain,       // the value itself
  kDynamic,     // the value itself, which the operator quantizes by its own range
};

template <class T, Encoding kHow>
struct Format {
  using Storage = T;
  static constexpr Encoding kEncoding = kHow;
  static constexpr bool kQuantized = kHow == Encoding::kAsymmetric || kHow == Encoding::kSymmetric;
  // The zero point of a symmetric format: 0 if it is signed, and 128 for sym8u.
  static constexpr int32_t kFixedZeroPoint =
      kHow == Encoding::kSymmetric && std::is_unsigned_v<T> ? int32_t{1} << (8 * sizeof(T) - 1) : 0;
};

struct asym8s : Format<int8_t, Encoding::kAsymmetric> {};
struct asym8u : Format<uint8_t, Encoding::kAsymmetric> {};
struct sym8s : Format<int8_t, Encoding::kSymmetric> {};
struct sym8u : Format<uint8_t, Encoding::kSymmetric> {};
struct asym16s : Format<int16_t, Encoding::kAsymmetric> {};
struct asym16u : Format<uint16_t, Encoding::kAsymmetric> {};
struct sym16s : Format<int16_t, Encoding::kSymmetric> {};
struct asym32s : Format<int32_t, Encoding::kAsymmetric> {};
// Two or four values to a byte; sub_byte.h has the order.
struct asym4s : Format<Int4x2, Encoding::kAsymmetric> {};
struct asym4u : Format<Uint4x2, Encoding::kAsymmetric> {};
struct sym4s : Format<Int4x2, Encoding::kSymmetric> {};
struct asym2s : Format<Int2x4, Encoding::kAsymmetric> {};
struct asym2u : Format<Uint2x4, Encoding::kAsymmetric> {};
struct sym2s : Format<Int2x4, Encoding::kSymmetric> {};
// As an output: the sums themselves, saturated.
struct s32 : Format<int32_t, Encoding::kPlain> {};
struct f32 : Format<float, Encoding::kPlain> {};
// As an input: floats, which are quantized to asym8u on the fly.
struct dyn8 : Format<float, Encoding::kDynamic> {};

template <class F>
using StorageOf = typename F::Storage;

}  // namespace qlane
