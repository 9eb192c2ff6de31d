// Checks a recurrent layer's typed parameters, and turns them into a Recurrence.
#pragma once

#include <cstddef>
#include <span>
#include <type_traits>

#include "qlane/core/format_rules.h"
#include "qlane/core/recurrent_params.h"
#include "qlane/ops/gemm/layer.h"
#include "qlane/ops/recurrent/recurrence.h"

namespace qlane::detail {

inline Status as_input_layer(const Status& status) noexcept {
  return respelled(status, {{"weights", "input_weights"},
                            {"weight_scales", "input_weight_scales"},
                            {"weight_zero_points", "input_weight_zero_points"},
                            {"bias", "input_bias"}});
}

inline Status as_recurrent_layer(const Status& status) noexcept {
  return respelled(status, {{"weights", "recurrent_weights"},
                            {"weight_scales", "recurrent_weight_scales"},
                            {"weight_zero_points", "recurrent_weight_zero_points"},
                            {"bias", "recurrent_bias"},
                            {"input.scale", "output.scale"},
                            {"input.zero_point", "output.zero_point"}});
}

template <class In, class W, class Out>
struct RecurrentPlan {
  using Product = LayerPlan<In, W, f32>;
  using Layer = Recurrence<typename Product::Matrix>;

  static constexpr bool kPossible =
      Product::kPossible &&
      (In::kQuantized ? std::is_same_v<In, Out> && kQuantizedIn<In, 8, 16> : kIsF32<Out>);

  Status make(const auto& /*params*/) noexcept
      QLANE_REFUSES_UNLESS(kPossible,
                           "a recurrent layer keeps an 8- or 16-bit format, or takes dyn8 or f32 "
                           "and gives f32; its weights are those of Linear");

  [[gnu::cold]] Status make(const LstmParams<W>& params) noexcept
    requires kPossible
  {
    QLANE_RETURN_IF_ERROR(make_common(params, CellKind::kLstm));
    layer.cell.coupled = params.coupled_gates;
    sources.peepholes = params.peepholes;
    if (params.peepholes.empty()) return {};
    QLANE_RETURN_IF_ERROR(check_count("peepholes", params.peepholes.size(), 3 * layer.cell.size));
    return check_all_finite("peepholes", params.peepholes);
  }

  [[gnu::cold]] Status make(const GruParams<W>& params) noexcept
    requires kPossible
  {
    if (params.reset_gate > ResetGate::kBeforeProduct ||
        (params.reset_gate == ResetGate::kUnset && params.gate_order == GateOrder::kOnnx)) {
      return {Code::kMissing, "reset_gate", "must be kAfterProduct or kBeforeProduct"};
    }
    const bool before = params.reset_gate == ResetGate::kBeforeProduct;
    return make_common(params, before ? CellKind::kGruResetBefore : CellKind::kGruResetAfter);
  }

  // With the cell, the sources and the target set.
  Status plan_products() noexcept {
    const OutputRange open = output_range(Clamp<float>{}, 0);
    layer.cell.kernels = find_kernel<CellsFor<float>>(target);
    if (layer.resets_before()) {
      sources.recurrent.columns = 2 * layer.cell.size;
      sources.candidate = sources.recurrent;

      sources.candidate.first_column = sources.recurrent.columns;
      sources.candidate.columns = layer.cell.size;
      QLANE_RETURN_IF_ERROR(
          as_recurrent_layer(Product::plan(sources.candidate, target, open, layer.candidate)));
    }
    QLANE_RETURN_IF_ERROR(as_input_layer(Product::plan(sources.input, target, open, layer.input)));
    return as_recurrent_layer(Product::plan(sources.recurrent, target, open, layer.recurrent));
  }

  Layer layer;
  typename Layer::Sources sources;
  std::span<const std::byte> weight_memory[2];
  Target target = Target::kBest;

 private:
  template <class Params>
  Status make_common(const Params& params, CellKind kind) noexcept {
    if (params.gate_order != GateOrder::kOnnx && params.gate_order != GateOrder::kPyTorch) {
      return {Code::kMissing, "gate_order", "must be kOnnx or kPyTorch"};
    }
    layer.cell = {.kind = kind, .order = params.gate_order, .clip = clip_or_none(params.clip)};
    QLANE_RETURN_IF_ERROR(check_gate_shapes(params.input_weights, params.recurrent_weights));
    QLANE_RETURN_IF_ERROR(check_output_quantization<Out>(params.output));
    QLANE_RETURN_IF_ERROR(
        as_input_layer(Product::check({.weights = params.input_weights,
                                       .weight_scales = params.input_weight_scales,
                                       .weight_zero_points = params.input_weight_zero_points,
                                       .bias = params.input_bias,
                                       .input = params.input},
                                      sources.input, weight_memory[0])));
    QLANE_RETURN_IF_ERROR(as_recurrent_layer(
        Product::check({.weights = params.recurrent_weights,
                        .weight_scales = params.recurrent_weight_scales,
                        .weight_zero_points = params.recurrent_weight_zero_points,
                        .bias = params.recurrent_bias,
                        .input = params.output},
                       sources.recurrent, weight_memory[1])));
    QLANE_RETURN_IF_ERROR(check_clip(params.clip));
    target = params.target;
    QLANE_RETURN_IF_ERROR(resolve_target(target));
    if constexpr (Out::kQuantized) plan_format(params.output);
    return plan_products();
  }

  // Also finds the hidden size.
  Status check_gate_shapes(const View<const StorageOf<W>>& input,
                           const View<const StorageOf<W>>& recurrent) noexcept {
    if (input.absent()) return {Code::kMissing, "input_weights", "required"};
    QLANE_RETURN_IF_ERROR(check_rank("input_weights", input.shape(), 2));
    QLANE_RETURN_IF_ERROR(check_shape("input_weights", input.shape()));
    const int64_t rows = input.shape()[0];
    const auto gates = static_cast<int64_t>(layer.cell.gates());
    if (rows == 0 || rows % gates != 0) {
      return {Code::kWrongExtent, "input_weights", "needs as many rows, 1 or more, for each gate",
              (rows / gates + 1) * gates, rows};
    }
    if (recurrent.absent()) return {Code::kMissing, "recurrent_weights", "required"};
    layer.cell.size = static_cast<size_t>(rows / gates);
    return check_same_shape("recurrent_weights", recurrent.shape(), {rows, rows / gates});
  }

  void plan_format(Quantization output) noexcept {
    using T = StorageOf<Out>;
    const bool reads_state = layer.cell.kind != CellKind::kLstm;
    layer.format = {.element_bytes = sizeof(T),
                    .quantize = find_kernel<QuantizeFor<T>>(target),
                    .dequantize = reads_state ? find_kernel<DequantizeFor<T>>(target) : nullptr,
                    .quantize_args = quantize_args(output, Clamp<T>{}),
                    .dequantize_args = dequantize_args(output)};
  }
};

}  // namespace qlane::detail
