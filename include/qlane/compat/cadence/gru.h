// quantized_w8a32_gru: one GRU step on plain 8-bit weights.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "qlane/compat/arguments.h"
#include "qlane/compat/cadence/context.h"
#include "qlane/ops/recurrent/plain_gru.h"
#include "qlane/shape/linear.h"

namespace qlane::cadence {

struct GruAttributes {
  float w_i_scale = 1;
  float w_h_scale = 1;
  float b_i_scale = 1;  // both biases take the mean of these two
  float b_h_scale = 1;
};

// The new state comes twice: [2, ..., H].
inline Result<Shape> quantized_w8a32_gru_output_shape(const Shape& hidden) noexcept {
  QLANE_RETURN_IF_ERROR(detail::check_rank_within("hidden", hidden, 1, kMaxRank - 1));
  Shape output = {2};
  for (const int64_t extent : hidden) output.push_back(extent);
  return output;
}

// 0 for arguments that the call refuses.
inline size_t quantized_w8a32_gru_workspace_bytes(const Shape& inputs, const Shape& hidden,
                                                  Target target = Target::kBest) noexcept {
  using namespace detail;
  if (!check_rank_within("inputs", inputs, 1, kMaxRank) ||
      !quantized_w8a32_gru_output_shape(hidden) || hidden.elements() == 0 ||
      !resolve_target(target)) {
    return 0;
  }
  return PlainGru(target, leading_elements(hidden), static_cast<size_t>(inputs.back()),
                  static_cast<size_t>(hidden.back()))
      .workspace_bytes();
}

// inputs [..., K] and hidden [..., H]; weights [3H, K] and [3H, H], in the order reset, update,
// new.
inline Status quantized_w8a32_gru(const View<const float>& inputs, const View<const float>& hidden,
                                  const View<const int8_t>& weights_inputs,
                                  const View<const int8_t>& weights_hidden,
                                  const View<const int8_t>& bias_inputs,
                                  const View<const int8_t>& bias_hidden,
                                  const GruAttributes& attributes, const View<float>& output,
                                  const Context& context) noexcept {
  using namespace detail;
  QLANE_RETURN_IF_ERROR(check_finite("w_i_scale", attributes.w_i_scale));
  QLANE_RETURN_IF_ERROR(check_finite("w_h_scale", attributes.w_h_scale));
  QLANE_RETURN_IF_ERROR(check_finite("b_i_scale", attributes.b_i_scale));
  QLANE_RETURN_IF_ERROR(check_finite("b_h_scale", attributes.b_h_scale));
  CallTensors tensors;
  QLANE_RETURN_IF_ERROR(check_rank_within("inputs", inputs.shape(), 1, kMaxRank));
  QLANE_RETURN_IF_ERROR(tensors.add("inputs", inputs));
  const Result<Shape> shape = quantized_w8a32_gru_output_shape(hidden.shape());
  QLANE_RETURN_IF_ERROR(shape.status());
  const int64_t terms = inputs.shape().back();
  const int64_t size = hidden.shape().back();
  QLANE_RETURN_IF_ERROR(tensors.add("hidden", hidden, linear_output_shape(inputs.shape(), size)));
  QLANE_RETURN_IF_ERROR(tensors.add("weights_inputs", weights_inputs, {3 * size, terms}));
  QLANE_RETURN_IF_ERROR(tensors.add("weights_hidden", weights_hidden, {3 * size, size}));
  QLANE_RETURN_IF_ERROR(tensors.add("bias_inputs", bias_inputs, {3 * size}));
  QLANE_RETURN_IF_ERROR(tensors.add("bias_hidden", bias_hidden, {3 * size}));
  Target target = context.target;
  QLANE_RETURN_IF_ERROR(resolve_target(target));

  const size_t count = hidden.shape().elements();
  if (count == 0) return tensors.check_output("output", output, *shape, {}, 0);
  const PlainGru gru(target, leading_elements(hidden.shape()), static_cast<size_t>(terms),
                     static_cast<size_t>(size));
  QLANE_RETURN_IF_ERROR(
      tensors.check_output("output", output, *shape, context.workspace, gru.workspace_bytes()));
  const float bias_scale = attributes.b_i_scale / 2 + attributes.b_h_scale / 2;
  gru.run(
      {inputs.data(), weights_inputs.data(), attributes.w_i_scale, bias_inputs.data(), bias_scale},
      {hidden.data(), weights_hidden.data(), attributes.w_h_scale, bias_hidden.data(), bias_scale},
      output.data(), context.workspace);
  std::memcpy(output.data() + count, output.data(), count * sizeof(float));
  return {};
}

}  // namespace qlane::cadence
