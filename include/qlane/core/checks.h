// Argument checks that operators share. Each takes the name that its Status will carry.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <span>
#include <string_view>
#include <type_traits>

#include "qlane/core/floats.h"
#include "qlane/core/formats.h"
#include "qlane/core/quantization.h"
#include "qlane/core/status.h"
#include "qlane/core/sub_byte.h"

namespace qlane::detail {

// The integers that a storage type holds, for code that does not know the type.
struct Range {
  int64_t min = 0;
  int64_t max = 0;

  // The largest |value - center|.
  constexpr int64_t reach(int64_t center) const noexcept {
    return max - center > center - min ? max - center : center - min;
  }
};

template <class T>
inline constexpr Range kRangeOf = {std::numeric_limits<T>::min(), std::numeric_limits<T>::max()};

template <IsSubByte T>
inline constexpr Range kRangeOf<T> = {T::kMin, T::kMax};

constexpr Status check_within(const char* name, int64_t value, Range range) noexcept {
  if (value < range.min) return {Code::kOutOfRange, name, "too small", range.min, value};
  if (value > range.max) return {Code::kOutOfRange, name, "too large", range.max, value};
  return {};
}

constexpr Status check_finite(const char* name, float value) noexcept {
  return is_finite(value) ? Status{} : Status{Code::kInvalidValue, name, "must be finite"};
}

inline Status check_all_finite(const char* name, std::span<const float> values) noexcept {
  for (const float value : values) QLANE_RETURN_IF_ERROR(check_finite(name, value));
  return {};
}

constexpr Status check_divisor(const char* name, float value) noexcept {
  if (is_positive_normal(value)) return {};
  return {Code::kInvalidValue, name, "must be finite, positive and normal"};
}

template <class F>
constexpr Status check_zero_point(const char* name, int32_t zero_point) noexcept {
  if constexpr (F::kEncoding == Encoding::kAsymmetric) {
    return check_within(name, zero_point, kRangeOf<StorageOf<F>>);
  } else {
    if (zero_point == F::kFixedZeroPoint) return {};
    return {Code::kInvalidValue, name, "is fixed by the format", F::kFixedZeroPoint, zero_point};
  }
}

template <class F>
constexpr Status check_input_quantization(Quantization input) noexcept {
  QLANE_RETURN_IF_ERROR(check_finite("input.scale", input.scale));
  return check_zero_point<F>("input.zero_point", input.zero_point);
}

// The same under other names, and for an operand that has no scale unless it is quantized.
template <class F>
constexpr Status check_operand_quantization(const char* scale_name, const char* zero_point_name,
                                            Quantization operand) noexcept {
  QLANE_RETURN_IF_ERROR(check_finite(scale_name, operand.scale));
  if (!F::kQuantized && operand.scale != 1.0F) {
    return {Code::kInvalidValue, scale_name, "applies only to quantized values"};
  }
  return check_zero_point<F>(zero_point_name, operand.zero_point);
}

template <class F>
constexpr Status check_output_quantization(Quantization output) noexcept {
  QLANE_RETURN_IF_ERROR(check_divisor("output.scale", output.scale));
  if (!F::kQuantized && output.scale != 1.0F) {
    return {Code::kInvalidValue, "output.scale", "applies only to quantized output"};
  }
  return check_zero_point<F>("output.zero_point", output.zero_point);
}

// A layer with dyn8 input finds the input's quantization itself, so an integer bias has no unit.
constexpr Status check_dynamic_layer(Quantization input, const Bias& bias) noexcept {
  constexpr const char* kRule = "is found at run time for dyn8 input";
  if (bias.size() != 0 && !bias.is_real()) {
    return {Code::kWrongType, "bias", "dyn8 input takes a float bias"};
  }
  if (input.scale != 1.0F) return {Code::kInvalidValue, "input.scale", kRule};
  return input.zero_point == 0 ? Status{} : Status{Code::kInvalidValue, "input.zero_point", kRule};
}

template <class T>
constexpr Status check_clamp(Clamp<T> clamp) noexcept {
  if constexpr (std::is_floating_point_v<T>) {
    if (is_nan(clamp.min) || is_nan(clamp.max)) return {Code::kInvalidValue, "clamp", "is NaN"};
  }
  if (clamp.min > clamp.max) return {Code::kInvalidValue, "clamp", "min is above max"};
  return {};
}

constexpr Status check_count(const char* name, size_t count, size_t expected) noexcept {
  if (count == expected) return {};
  return {Code::kWrongExtent, name, "wrong number of values", static_cast<int64_t>(expected),
          static_cast<int64_t>(count)};
}

// A parameter of a tensor holds one value, or one for each channel.
constexpr Status check_per_channel(const char* name, size_t count, size_t channels) noexcept {
  return count == 1 ? Status{} : check_count(name, count, channels);
}

constexpr Status check_buffer(const char* name, std::span<std::byte> buffer,
                              size_t needed) noexcept {
  if (buffer.size() >= needed) return {};
  return {Code::kBufferTooSmall, name, "too few bytes", static_cast<int64_t>(needed),
          static_cast<int64_t>(buffer.size())};
}

// An argument's name in a part, and in the call that uses the part.
struct Spelling {
  std::string_view inner;
  const char* outer;
};

inline Status respelled(const Status& status, std::initializer_list<Spelling> spellings) noexcept {
  if (status.ok()) return status;
  for (const Spelling& spelling : spellings) {
    if (spelling.inner == status.argument()) return status.renamed(spelling.outer);
  }
  return status;
}

}  // namespace qlane::detail
