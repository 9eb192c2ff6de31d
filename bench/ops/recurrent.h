// The problems of the `dynamic_quantize_lstm` and `gru_step` rows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>

#include "harness/registry.h"
#include "harness/suite.h"
#include "harness/tensor.h"

namespace qlane::bench {

enum class Cell : uint8_t { kLstm, kGru };

// A GRU applies its reset gate after the product. A second direction runs backwards.
struct RecurrentSpec {
  Cell cell;
  size_t steps = 1;
  size_t batch = 1;
  size_t input_size = 0;
  size_t hidden_size = 0;
  size_t directions = 1;
  bool per_channel = true;
  Coding coding = {};    // of the input, the hidden state and the output
  bool dynamic = false;  // whether the products may round their inputs to 8 bits
  bool biased = true;
  bool fades = false;  // the input halves at each step

  size_t gates() const { return cell == Cell::kLstm ? 4 : 3; }
  // The value of one step of `coding`.
  float scale() const;
};

// Reads `seq_len` and `directions` only for an LSTM. Nothing unless it is f32 with s8 weights.
std::optional<RecurrentSpec> read_recurrent_row(const Row& row, Cell cell);

// One of the two linear layers of a step. G gates follow each other in ONNX's order.
struct GateLayer {
  // Every bias is an 8-bit multiple of this, as Cadence needs.
  static constexpr float kBiasScale = 0x1p-8F;

  Tensor weights;  // s8 [D, G * H, terms]
  Tensor scales;   // [D, G * H] or [D]
  Tensor bias;     // [D, G * H]

  // Of a row, counted across the directions.
  double scale(size_t row) const { return scales.value(row * scales.size() / bias.size()); }
  Tensor real_weights() const;
};

struct RecurrentProblem : Problem, RecurrentSpec {
  Tensor input;         // [T, N, K]
  Tensor initial_h;     // [D, N, H]
  Tensor initial_c;     // the same, but always f32
  GateLayer of_input;   // K terms
  GateLayer of_hidden;  // H terms

  // With random values, expecting what the reference gives without rounding any activation.
  static RecurrentProblem random(const RecurrentSpec& spec);

  Tensor new_output() const { return {coding, {steps, directions, batch, hidden_size}}; }
  Tensor new_state() const { return {{}, initial_c.shape()}; }
  // [D, 2 * G * H]: the input's bias, then the hidden state's.
  Tensor onnx_bias() const;
  // A copy of [D, G * H, ...] whose gate i is gate order[i] of `tensor`.
  Tensor in_gate_order(const Tensor& tensor, std::initializer_list<size_t> order) const;
};

// Types of their own, since a peer may have one and lack the other.
struct LstmProblem : RecurrentProblem {};
struct GruProblem : RecurrentProblem {};

template <class P = RecurrentProblem>
Lazy<P> lazy_recurrent(const RecurrentSpec& spec) {
  return Lazy<P>([spec] { return P{RecurrentProblem::random(spec)}; });
}

}  // namespace qlane::bench
