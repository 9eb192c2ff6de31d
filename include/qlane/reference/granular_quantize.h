// GranularQuantize and GranularDequantize as plain loops. They assume arguments that the operators
// accept.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "qlane/core/granular_params.h"
#include "qlane/core/view.h"
#include "qlane/reference/float_steps.h"

namespace qlane::reference {

// The nearest T, which is any float type. `value` is not NaN.
template <class T>
T nearest(const float& value) {
  if constexpr (std::is_floating_point_v<T>) {
    return value;
  } else {
    constexpr bool kHalf = std::is_same_v<T, Float16>;
    constexpr int kFractionBits = kHalf ? 10 : 7;
    constexpr int kLeastExponent = kHalf ? -14 : -126;
    constexpr int64_t kInfinity = kHalf ? 0x7C00 : 0x7F80;
    const int exponent = std::max((std::abs(ordinal(value)) >> 23) - 127, kLeastExponent);
    const int64_t steps =
        exponent > 127 ? kInfinity
                       : std::llrint(std::ldexp(std::abs(double{value}), kFractionBits - exponent));
    const int64_t bits =
        std::min((int64_t{exponent - kLeastExponent} << kFractionBits) + steps, kInfinity);
    return {static_cast<uint16_t>(std::signbit(value) ? bits | 0x8000 : bits)};
  }
}

template <class T>
int64_t integer_at(const T* data, size_t index) {
  if constexpr (IsSubByte<T>) {
    return T::get(data, index);
  } else {
    return data[index];
  }
}

// Indices come in order, so the unused bits of a last byte are 0.
template <class T>
void store_saturated(int64_t value, T* data, size_t index) {
  if constexpr (IsSubByte<T>) {
    if (index % T::kPerByte == 0) data[index / T::kPerByte] = {};
    T::set(data, index, static_cast<int32_t>(std::clamp<int64_t>(value, T::kMin, T::kMax)));
  } else {
    using Limits = std::numeric_limits<T>;
    data[index] = static_cast<T>(std::clamp<int64_t>(value, Limits::min(), Limits::max()));
  }
}

// Where value `index` of a tensor finds its scale.
inline size_t scale_index(const GranularParams& params, const Shape& shape, const Shape& scales,
                          size_t index) {
  if (scales.elements() == 1) return 0;
  const auto rank = static_cast<int64_t>(shape.rank());
  const auto along = static_cast<size_t>((params.axis + rank) % rank);
  auto rest = static_cast<int64_t>(index);
  int64_t found = 0;
  int64_t stride = 1;
  for (size_t axis = shape.rank(); axis-- > 0; rest /= shape[axis]) {
    const int64_t position = rest % shape[axis];
    if (params.block_size != 0) {
      found += stride * (axis == along ? position / params.block_size : position);
      stride *= scales[axis];
    } else if (axis == along) {
      found = position;
    }
  }
  return static_cast<size_t>(found);
}

// With `divides`, it is ONNX's QuantizeLinear, which rounds the quotient to the scale's type.
template <class In, class Out, class Scale = f32>
void granular_quantize(const GranularParams& params, const View<const StorageOf<In>>& input,
                       const View<const StorageOf<Scale>>& scales,
                       const View<const StorageOf<Out>>& zero_points,
                       const View<StorageOf<Out>>& output, bool divides = false) {
  const size_t count = input.shape().elements();
  for (size_t i = 0; i < count; ++i) {
    const size_t at = scale_index(params, input.shape(), scales.shape(), i);
    const auto value = static_cast<float>(input.data()[i]);
    const auto scale = static_cast<float>(scales.data()[at]);
    float scaled = divides ? divide(value, scale) : multiply(value, divide(1.0F, scale));
    if (is_nan(scaled)) scaled = 0;
    if (divides) scaled = static_cast<float>(nearest<StorageOf<Scale>>(scaled));
    const int64_t zero_point =
        zero_points.absent() ? Out::kFixedZeroPoint : integer_at(zero_points.data(), at);
    store_saturated(round_half_even(scaled) + zero_point, output.data(), i);
  }
}

template <class In, class Out, class Scale = f32>
void granular_dequantize(const GranularParams& params, const View<const StorageOf<In>>& input,
                         const View<const StorageOf<Scale>>& scales,
                         const View<const StorageOf<In>>& zero_points,
                         const View<StorageOf<Out>>& output) {
  const size_t count = input.shape().elements();
  for (size_t i = 0; i < count; ++i) {
    const size_t at = scale_index(params, input.shape(), scales.shape(), i);
    const int64_t zero_point =
        zero_points.absent() ? In::kFixedZeroPoint : integer_at(zero_points.data(), at);
    output.data()[i] =
        nearest<StorageOf<Out>>(multiply(to_float(integer_at(input.data(), i) - zero_point),
                                         flush_subnormal(static_cast<float>(scales.data()[at]))));
  }
}

}  // namespace qlane::reference
