// Which formats an operator takes, and how it refuses the others.
#pragma once

#include <cstddef>
#include <type_traits>

#include "qlane/core/formats.h"
#include "qlane/core/status.h"

namespace qlane::detail {

// A quantized format of so many bits.
template <class F, size_t kLeastBits = 8, size_t kMostBits = 32>
inline constexpr bool kQuantizedIn = F::kQuantized && kValueBits<StorageOf<F>> >= kLeastBits &&
                                     kValueBits<StorageOf<F>> <= kMostBits;

template <class F>
inline constexpr bool kIsF32 = std::is_same_v<F, f32>;

template <class F, size_t kMostBits = 32>
inline constexpr bool kQuantizedOrF32 = kQuantizedIn<F, 8, kMostBits> || kIsF32<F>;

}  // namespace qlane::detail

// Follows a function's signature, and makes it the overload for formats that fail `rule`. Its
// assertion is then the only error. One in the class would be followed by those of every member.
#define QLANE_REFUSES_UNLESS(rule, message) \
  requires(!(rule)) {                       \
    static_assert((rule), message);         \
    return {::qlane::Status{}};             \
  }
