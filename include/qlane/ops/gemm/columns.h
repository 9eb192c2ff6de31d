// What a product's columns mean, and what that asks of the kernel.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "qlane/core/checks.h"
#include "qlane/core/floats.h"
#include "qlane/core/memory.h"
#include "qlane/core/quantization.h"
#include "qlane/kernels/gemm/kernel.h"

namespace qlane::detail {

// The sum of a column's int8 plane must fit int32.
inline constexpr size_t kMaxTerms = size_t{1} << 24;

// If enabled, an integer bias is not added to the sum. The value that is rounded is then
// (f32(sum) * (input scale * weight scale) + f32(bias) * scale) * (1 / output scale).
struct LateBias {
  bool enabled = false;
  float scale = 1;
};

// Its arrays are the caller's.
struct ColumnParams {
  int32_t input_zero_point = 0;
  PerChannel<int32_t> weight_zero_points = {};
  bool zero_points_along_terms = false;
  Bias bias = {};
  float input_scale = 1;
  PerChannel<float> weight_scales = {};
  float output_scale = 1;
  LateBias late = {};
  // Only the low byte of each bias goes into the sum. The rest is an offset that comes first.
  bool split_bias = false;

  int64_t integer_bias(size_t column) const noexcept {
    return late.enabled ? 0 : bias.integer(column) & (split_bias ? 255 : -1);
  }

  // These four fill a Scaling.
  float factor(size_t column) const noexcept {
    const float scale = rounded_product(input_scale, weight_scales[column]);
    return late.enabled ? scale : rounded_quotient(scale, output_scale);
  }
  bool has_offsets() const noexcept { return late.enabled || split_bias || bias.is_real(); }
  float offset(size_t column) const noexcept {
    if (split_bias) return static_cast<float>(bias.integer(column) & ~int64_t{255});
    return late.enabled ? rounded_product(static_cast<float>(bias.integer(column)), late.scale)
                        : rounded_quotient(bias.real(column), output_scale);
  }
  float late_factor() const noexcept { return late.enabled ? 1.0F / opaque(output_scale) : 1.0F; }

  void write_factors(size_t first_column, size_t count, float* factors) const noexcept {
    if (weight_scales.size() > 1) {
      for (size_t i = 0; i < count; ++i) factors[i] = factor(first_column + i);
      return;
    }
    const float only = factor(0);
    const float four[] = {only, only, only, only};
    for (; count >= 4; count -= 4, factors += 4) std::memcpy(factors, four, sizeof(four));
    for (size_t i = 0; i < count; ++i) factors[i] = only;
  }

  void write_offsets(size_t first_column, size_t count, float* offsets) const noexcept {
    if (late.enabled || split_bias || output_scale != 1.0F) {
      for (size_t i = 0; i < count; ++i) offsets[i] = offset(first_column + i);
      return;
    }
    // A single row on plain weights would notice the divisions.
    const Bias values = bias;
    for (size_t i = 0; i < count; ++i) offsets[i] = flush_subnormal(values.real(first_column + i));
  }
};

// What a layer needs beyond the plain product.
struct WeightFeatures {
  bool wide = false;             // totals may pass int32
  bool huge = false;             // or even reach 2^51
  size_t pattern_planes = 0;     // 0 if there is no row term
  bool offsets = false;          // a real bias
  bool row_zero_points = false;  // the input's zero point differs between rows
  bool offsets_first = false;    // as in Scaling
};

// The largest magnitude that a sum can reach, if that fits int64.
inline bool bound_sums(const ColumnParams& params, Range input, Range weight, size_t terms,
                       int64_t& bound) noexcept {
  int64_t weight_reach = weight.reach(params.weight_zero_points[0]);
  for (size_t i = 1; i < params.weight_zero_points.size(); ++i) {
    weight_reach = max_of(weight_reach, weight.reach(params.weight_zero_points[i]));
  }
  int64_t bias = 0;
  for (size_t i = 0; i < params.bias.size(); ++i) {
    const int64_t value = params.integer_bias(i);
    bias = max_of(bias, value < 0 ? ~value : value);  // as the range is one wider below zero
  }
  return !__builtin_mul_overflow(input.reach(params.input_zero_point) * weight_reach,
                                 static_cast<int64_t>(terms), &bound) &&
         !__builtin_add_overflow(bound, bias, &bound);
}

// Whether the weights' planes differ from the weights less their zero points.
inline bool needs_zero_points(const GemmKernel& kernel, const ColumnParams& params) noexcept {
  for (size_t i = 0; i < max_of<size_t>(params.weight_zero_points.size(), 1); ++i) {
    if (params.weight_zero_points[i] != kernel.weight.offset) return true;
  }
  return false;
}

// What a mixed product adds to a column's planes. Never +0.
inline float negated_zero_point(const GemmKernel& kernel, const ColumnParams& params,
                                size_t column) noexcept {
  const auto zero = static_cast<float>(params.weight_zero_points[column] - kernel.weight.offset);
  return std::bit_cast<float>(std::bit_cast<uint32_t>(zero) ^ ~kMagnitudeBits);
}

inline WeightFeatures needed_features(const GemmKernel& kernel, const ColumnParams& params,
                                      int64_t sum_bound) noexcept {
  const bool row_term = needs_zero_points(kernel, params);
  const size_t planes = params.zero_points_along_terms ? kernel.weight.count : 1;
  return {sum_bound > INT32_MAX,
          sum_bound >= (int64_t{1} << 51),
          row_term ? planes : 0,
          params.has_offsets(),
          false,
          params.split_bias};
}

// For a workspace that serves any parameters.
constexpr WeightFeatures most_features(const GemmKernel& kernel) noexcept {
  if (kernel.real) return {.offsets = kernel.mixed()};
  return {true, true, kernel.weight.count, true, true};
}

}  // namespace qlane::detail
