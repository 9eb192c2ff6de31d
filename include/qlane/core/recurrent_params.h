// The parameters of the recurrent layers.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "qlane/core/formats.h"
#include "qlane/core/quantization.h"
#include "qlane/core/target.h"
#include "qlane/core/view.h"

namespace qlane {

// The order of the gates along the rows of the weights. A wrong guess would give plausible but
// wrong results, so there is no default.
enum class GateOrder : uint32_t {
  kUnset,
  kOnnx,     // LSTM: input, output, forget, cell. GRU: update, reset, new.
  kPyTorch,  // LSTM: input, forget, cell, output. GRU: reset, update, new.
};

// Where a GRU applies its reset gate.
enum class ResetGate : uint32_t {
  kUnset,          // with PyTorch's order, kAfterProduct; with ONNX's, an error
  kAfterProduct,   // PyTorch, and ONNX with linear_before_reset = 1
  kBeforeProduct,  // ONNX's default
};

// Each step computes two linear layers with f32 output, as LinearParams defines them:
//   gx = linear(x, input_weights, input_bias)     gh = linear(h, recurrent_weights, recurrent_bias)
// With g = gx + gh, and clip() clamping to [-clip, clip]:
//   i = sigmoid(clip(g_i + peephole_i * c))
//   f = sigmoid(clip(g_f + peephole_f * c)), or 1 - i with coupled_gates
//   c = f * c + i * tanh(clip(g_c))
//   o = sigmoid(clip(g_o + peephole_o * c))
//   h = o * tanh(c)
// A new c or h below 2^-40 in magnitude becomes 0, so that silence never reaches subnormals.
// With a quantized format, h is then quantized by `output`, and the next step reads that.
template <class WeightFormat>
struct LstmParams {
  GateOrder gate_order = GateOrder::kUnset;
  View<const StorageOf<WeightFormat>> input_weights = {};  // [4 * H, K]
  PerChannel<float> input_weight_scales = {};              // one, or one for each row
  PerChannel<int32_t> input_weight_zero_points = {};
  std::span<const float> input_bias = {};                      // optional: [4 * H]
  View<const StorageOf<WeightFormat>> recurrent_weights = {};  // [4 * H, H]
  PerChannel<float> recurrent_weight_scales = {};
  PerChannel<int32_t> recurrent_weight_zero_points = {};
  std::span<const float> recurrent_bias = {};
  std::span<const float> peepholes = {};  // optional: [3 * H], for input, output and forget
  bool coupled_gates = false;
  std::optional<float> clip = {};  // above 0
  bool reverse = false;            // take the steps of a call from last to first
  Quantization input = {};         // these two only for a quantized format
  Quantization output = {};        // of the hidden state too
  Target target = Target::kBest;
};

// With gx, gh and clip() as for LstmParams:
//   z = sigmoid(clip(gx_z + gh_z))     r = sigmoid(clip(gx_r + gh_r))
//   n = tanh(clip(gx_n + r * gh_n))
//   h = n + z * (h - n)
// With kBeforeProduct, n = tanh(clip(gx_n + gh_n)), where gh_n is the linear layer of r * h. A
// quantized format reads h dequantized, and quantizes both r * h and the new h by `output`.
template <class WeightFormat>
struct GruParams {
  GateOrder gate_order = GateOrder::kUnset;
  ResetGate reset_gate = ResetGate::kUnset;
  View<const StorageOf<WeightFormat>> input_weights = {};  // [3 * H, K]
  PerChannel<float> input_weight_scales = {};
  PerChannel<int32_t> input_weight_zero_points = {};
  std::span<const float> input_bias = {};
  View<const StorageOf<WeightFormat>> recurrent_weights = {};  // [3 * H, H]
  PerChannel<float> recurrent_weight_scales = {};
  PerChannel<int32_t> recurrent_weight_zero_points = {};
  std::span<const float> recurrent_bias = {};
  std::optional<float> clip = {};
  bool reverse = false;
  Quantization input = {};
  Quantization output = {};
  Target target = Target::kBest;
};

}  // namespace qlane
