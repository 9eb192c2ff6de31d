// Cadence's softmax, norms and rope. Each result has the shape of its input, and may replace it.
#pragma once

#include <cstdint>

#include "qlane/compat/arguments.h"
#include "qlane/compat/cadence/context.h"
#include "qlane/ops/norm.h"
#include "qlane/ops/rope.h"
#include "qlane/ops/softmax.h"

namespace qlane::cadence {

struct SoftmaxAttributes {
  int64_t dim = -1;
};

struct QuantizedSoftmaxAttributes {
  int64_t dim = -1;
  float in_scale = 1;
  int32_t in_zero_point = 0;
  float out_scale = 1;
  int32_t out_zero_point = 0;
};

struct QuantizedLayerNormAttributes {
  float in_scale = 1;
  int32_t in_zero_point = 0;
  Shape normalized_shape = {};
  float eps = 1e-5F;
  float out_scale = 1;
  int32_t out_zero_point = 0;
};

struct RmsNormAttributes {
  Shape normalized_shape = {};
  float eps = 1e-5F;
};

}  // namespace qlane::cadence

namespace qlane::detail {

inline Status as_cadence_rows(const Status& status) noexcept {
  return respelled(status, {{"axis", "dim"},
                            {"epsilon", "eps"},
                            {"positions", "pos"},
                            {"input.scale", "in_scale"},
                            {"input.zero_point", "in_zero_point"},
                            {"output.scale", "out_scale"},
                            {"output.zero_point", "out_zero_point"}});
}

// The native norms take the weight's shape as given, and would blame the input.
inline Status check_normalized_shape(const Shape& normalized, const Shape& input,
                                     const Shape& weight) noexcept {
  QLANE_RETURN_IF_ERROR(check_rank_within("normalized_shape", normalized, 1, kMaxRank));
  QLANE_RETURN_IF_ERROR(check_trailing_axes("input", input, normalized));
  return check_same_shape("weight", weight, normalized);
}

}  // namespace qlane::detail

namespace qlane::cadence {

inline Status softmax(const View<const float>& input, const SoftmaxAttributes& attributes,
                      const View<float>& output, const Context& context = {}) noexcept {
  return detail::as_cadence_rows(
      qlane::softmax<f32>(input, output, {.axis = attributes.dim, .target = context.target}));
}

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): upstream's name
inline Status _softmax_f32_f32(const View<const float>& input, const SoftmaxAttributes& attributes,
                               const View<float>& output, const Context& context = {}) noexcept {
  return softmax(input, attributes, output, context);
}

// T is int8_t, uint8_t or int16_t.
template <class T>
Status quantized_softmax(const View<const T>& input, const QuantizedSoftmaxAttributes& attributes,
                         const View<T>& output, const Context& context = {}) noexcept {
  return detail::as_cadence_rows(qlane::softmax<detail::FormatOf<T>>(
      input, output,
      {.axis = attributes.dim,
       .input = {attributes.in_scale, attributes.in_zero_point},
       .output = {attributes.out_scale, attributes.out_zero_point},
       .target = context.target}));
}

template <class T>
Status quantized_softmax_per_tensor(const View<const T>& input,
                                    const QuantizedSoftmaxAttributes& attributes,
                                    const View<T>& output, const Context& context = {}) noexcept {
  return quantized_softmax(input, attributes, output, context);
}

// T is int8_t or uint8_t.
template <class T>
Status quantized_layer_norm(const View<const T>& input, const View<const float>& weight,
                            const View<const float>& bias,
                            const QuantizedLayerNormAttributes& attributes, const View<T>& output,
                            const Context& context = {}) noexcept {
  using namespace detail;
  QLANE_RETURN_IF_ERROR(
      check_normalized_shape(attributes.normalized_shape, input.shape(), weight.shape()));
  if (bias.absent()) return {Code::kMissing, "bias", "is required"};
  return as_cadence_rows(
      qlane::layer_norm<FormatOf<T>>(input, output,
                                     {.weight = weight,
                                      .bias = bias,
                                      .epsilon = attributes.eps,
                                      .input = {attributes.in_scale, attributes.in_zero_point},
                                      .output = {attributes.out_scale, attributes.out_zero_point},
                                      .target = context.target}));
}

template <class T>
Status quantized_layer_norm_per_tensor(const View<const T>& input, const View<const float>& weight,
                                       const View<const float>& bias,
                                       const QuantizedLayerNormAttributes& attributes,
                                       const View<T>& output,
                                       const Context& context = {}) noexcept {
  return quantized_layer_norm(input, weight, bias, attributes, output, context);
}

inline Status rms_norm(const View<const float>& input, const View<const float>& weight,
                       const RmsNormAttributes& attributes, const View<float>& output,
                       const Context& context = {}) noexcept {
  using namespace detail;
  QLANE_RETURN_IF_ERROR(
      check_normalized_shape(attributes.normalized_shape, input.shape(), weight.shape()));
  return as_cadence_rows(qlane::rms_norm<f32>(
      input, output, {.weight = weight, .epsilon = attributes.eps, .target = context.target}));
}

// Rotates the pairs (2 * i, 2 * i + 1) of each head. `pos` may be absent.
inline Status rope(const View<const float>& input, const View<const float>& sin,
                   const View<const float>& cos, const RopePositions& pos,
                   const View<float>& output, const Context& context = {}) noexcept {
  return detail::as_cadence_rows(
      qlane::rope(input, {sin, cos, pos}, output, {.target = context.target}));
}

// The same for the pairs (i, i + D / 2).
inline Status rope_rotate_stacked_halves(const View<const float>& input,
                                         const View<const float>& sin, const View<const float>& cos,
                                         const RopePositions& pos, const View<float>& output,
                                         const Context& context = {}) noexcept {
  return detail::as_cadence_rows(qlane::rope(input, {sin, cos, pos}, output,
                                             {.stacked_halves = true, .target = context.target}));
}

}  // namespace qlane::cadence
