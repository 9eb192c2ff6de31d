// What a product's formats imply, and the checks of the parameters that all products share.
#pragma once

#include <boost/mp11/utility.hpp>
#include <cstdint>
#include <type_traits>

#include "qlane/core/checks.h"
#include "qlane/core/format_rules.h"
#include "qlane/core/formats.h"
#include "qlane/kernels/gemm/kernel.h"
#include "qlane/ops/gemm/columns.h"

namespace qlane::detail {

// The most that a stored value can differ from its zero point.
template <class F>
constexpr int64_t reach_of() noexcept {
  if constexpr (F::kQuantized) {
    constexpr Range kRange = kRangeOf<StorageOf<F>>;
    return kRange.reach(F::kEncoding == Encoding::kSymmetric ? F::kFixedZeroPoint : kRange.min);
  } else {
    return INT32_MAX;
  }
}

inline Status check_multiplier(const char* weight_scale_name, float input_scale, float weight_scale,
                               float output_scale) noexcept {
  const float scale = rounded_product(input_scale, weight_scale);
  if (!is_finite(scale))
    return {Code::kInvalidValue, weight_scale_name, "the product of the scales overflows"};
  if (is_finite(rounded_quotient(scale, output_scale))) return {};
  return {Code::kInvalidValue, "output.scale", "so small that the multiplier overflows"};
}

template <class In, class W, class Out>
struct ProductFormats {
  using Input = StorageOf<In>;
  using Weight = StorageOf<W>;
  static constexpr bool kReal =
      std::is_same_v<In, f32> && std::is_same_v<W, f32> && std::is_same_v<Out, f32>;
  // Float input that meets 8-bit weights as it is.
  static constexpr bool kMixed = std::is_same_v<In, f32> && W::kQuantized &&
                                 kValueBits<Weight> == 8 && std::is_same_v<Out, f32>;
  static constexpr bool kNibbles = kValueBits<Weight> == 4;

  static constexpr bool kRaw = std::is_same_v<Out, s32>;
  static constexpr bool kPossible =
      kReal || kMixed ||
      (kQuantizedIn<In> && kQuantizedIn < W, 4,
       sizeof(Input) == 4 ? 8 : 16 > &&(kQuantizedOrF32<Out> || kRaw));
  using Output = boost::mp11::mp_if_c<kRaw, RawSum, StorageOf<Out>>;
  using Key = GemmFor<Input, Weight, Output>;
  using Accumulator = boost::mp11::mp_if_c<
      kReal || kMixed, float,
      boost::mp11::mp_if_c<sizeof(Input) + sizeof(Weight) == 2, int32_t, int64_t>>;
  static constexpr int64_t kInt32Terms = INT32_MAX / (reach_of<In>() * reach_of<W>());

  static constexpr const char* kOnlyQuantized = "applies only to quantized values";

  // Checks the fields that LinearParams has after `weights`, for a layer of `columns` channels.
  template <class Params>
  [[gnu::cold]] static Result<ColumnParams> column_params(const Params& params, size_t columns,
                                                          LateBias late = {}) noexcept {
    ColumnParams checked = {.input_zero_point = params.input.zero_point,
                            .weight_zero_points = params.weight_zero_points,
                            .bias = params.bias,
                            .input_scale = params.input.scale,
                            .weight_scales = params.weight_scales,
                            .output_scale = params.output.scale,
                            .late = late};
    if (checked.weight_zero_points.size() == 0) checked.weight_zero_points = W::kFixedZeroPoint;
    if ((kRaw || kReal) && checked.weight_scales.size() == 0) checked.weight_scales = 1.0F;
    QLANE_RETURN_IF_ERROR(check_weight_quantization(checked, columns));
    QLANE_RETURN_IF_ERROR(check_bias(checked.bias, columns));
    QLANE_RETURN_IF_ERROR(check_input_quantization<In>(params.input));
    QLANE_RETURN_IF_ERROR(check_output_quantization<Out>(params.output));
    QLANE_RETURN_IF_ERROR(check_clamp(params.clamp));
    if ((kReal || kMixed) && checked.input_scale != 1.0F)
      return Status{Code::kInvalidValue, "input.scale", kOnlyQuantized};
    QLANE_RETURN_IF_ERROR(kReal ? check_unscaled(checked) : check_factors(checked));
    return checked;
  }

  static Status check_weight_quantization(const ColumnParams& params, size_t columns) noexcept {
    const PerChannel<float>& scales = params.weight_scales;
    QLANE_RETURN_IF_ERROR(check_per_channel("weight_scales", scales.size(), columns));
    for (size_t i = 0; i < scales.size(); ++i) {
      QLANE_RETURN_IF_ERROR(check_finite("weight_scales", scales[i]));
    }
    const PerChannel<int32_t>& zeros = params.weight_zero_points;
    QLANE_RETURN_IF_ERROR(check_per_channel("weight_zero_points", zeros.size(), columns));
    for (size_t i = 0; i < zeros.size(); ++i) {
      QLANE_RETURN_IF_ERROR(check_zero_point<W>("weight_zero_points", zeros[i]));
    }
    return {};
  }

 private:
  static Status check_bias(const Bias& bias, size_t columns) noexcept {
    if (bias.size() == 0) return {};
    if (kRaw && bias.is_real()) return {Code::kWrongType, "bias", "raw sums take an integer bias"};
    if ((kReal || kMixed) && !bias.is_real())
      return {Code::kWrongType, "bias", "floats take a float bias"};
    QLANE_RETURN_IF_ERROR(check_count("bias", bias.size(), columns));
    for (size_t i = 0; !kReal && bias.is_real() && i < columns; ++i) {
      QLANE_RETURN_IF_ERROR(check_finite("bias", bias.real(i)));
    }
    return {};
  }

  static Status check_unscaled(const ColumnParams& params) noexcept {
    if (params.weight_scales.size() == 1 && params.weight_scales[0] == 1.0F) return {};
    return {Code::kInvalidValue, "weight_scales", kOnlyQuantized};
  }

  static Status check_factors(const ColumnParams& params) noexcept {
    const float divisor = params.late.enabled ? 1.0F : params.output_scale;
    for (size_t i = 0; i < params.weight_scales.size(); ++i) {
      QLANE_RETURN_IF_ERROR(
          check_multiplier("weight_scales", params.input_scale, params.weight_scales[i], divisor));
    }
    for (size_t i = 0; params.has_offsets() && i < params.bias.size(); ++i) {
      if (is_finite(params.offset(i))) continue;
      return {Code::kInvalidValue, "bias", "overflows once it is scaled"};
    }
    return {};
  }
};

constexpr Status check_term_count(const char* weights_name, size_t terms) noexcept {
  if (terms <= kMaxTerms) return {};
  return {Code::kTooLarge, weights_name, "a sum has more than 2^24 terms"};
}

// A dynamic zero point multiplies the sum of a channel's weights, which is kept in int32.
constexpr Status check_dynamic_terms(size_t terms) noexcept {
  if (terms <= kMaxTerms / 2) return {};
  return {Code::kTooLarge, "weights", "a sum has more than 2^23 terms"};
}

// Exporters give a dead channel a bias near 2^31. Floats hold a short sum and the upper bytes of
// such a bias exactly, so adding those rounds as converting an int64 total would, and far sooner.
template <class Formats>
void split_large_bias(ColumnParams& params, size_t terms) noexcept {
  using Input = typename Formats::Input;
  if constexpr (sizeof(Input) == 1 && sizeof(typename Formats::Weight) == 1 && !Formats::kRaw) {
    const auto within = [&](int64_t limit) {
      int64_t bound = 0;
      return bound_sums(params, kRangeOf<Input>, kRangeOf<typename Formats::Weight>, terms,
                        bound) &&
             bound <= limit;
    };
    if (within(INT32_MAX) || !within(UINT32_MAX)) return;
    params.split_bias = true;
    params.split_bias = within(1 << 24);
  }
}

// Checks that sums of `terms` products stay within int64, and finds what they need.
template <class Input, class Weight>
Result<WeightFeatures> check_sums(const char* weights_name, const GemmKernel& kernel,
                                  const ColumnParams& params, size_t terms) noexcept {
  QLANE_RETURN_IF_ERROR(check_term_count(weights_name, terms));
  if constexpr (std::is_same_v<Input, float>) {
    return WeightFeatures{.offsets = kernel.mixed() && params.has_offsets()};
  } else {
    int64_t bound = 0;
    if (bound_sums(params, kRangeOf<Input>, kRangeOf<Weight>, terms, bound)) {
      return needed_features(kernel, params, bound);
    }
    ColumnParams unbiased = params;
    unbiased.bias = {};
    const bool bias_at_fault =
        bound_sums(unbiased, kRangeOf<Input>, kRangeOf<Weight>, terms, bound);
    return Status{Code::kTooLarge, bias_at_fault ? "bias" : weights_name, "a sum could pass int64"};
  }
}

}  // namespace qlane::detail
