// LSTM and GRU as plain loops, with the gates in double precision. They assume arguments that the
// operators accept.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <vector>

#include "qlane/core/recurrent_params.h"
#include "qlane/reference/activation.h"
#include "qlane/reference/linear.h"
#include "qlane/reference/quantize.h"

namespace qlane::reference {

// One row of a layer's state, and the products that feed its gates.
template <class In, class W, class Params>
class RecurrentRow {
 public:
  using T = StorageOf<In>;

  RecurrentRow(const Params& params, const Row<T>& hidden)
      : params_(params),
        hidden_(hidden),
        units_(static_cast<size_t>(params.recurrent_weights.shape()[1])) {}

  size_t units() const { return units_; }

  std::vector<float> input_product(const Row<const T>& input) const {
    return product({.weights = params_.input_weights,
                    .weight_scales = params_.input_weight_scales,
                    .weight_zero_points = params_.input_weight_zero_points,
                    .bias = params_.input_bias,
                    .input = params_.input},
                   input);
  }

  std::vector<float> recurrent_product() const { return recurrent_product(hidden_); }

  template <class Values>
  std::vector<float> recurrent_product(const Values& values) const {
    return product({.weights = params_.recurrent_weights,
                    .weight_scales = params_.recurrent_weight_scales,
                    .weight_zero_points = params_.recurrent_weight_zero_points,
                    .bias = params_.recurrent_bias,
                    .input = params_.output},
                   values);
  }

  double clip(double x) const {
    return params_.clip ? std::clamp<double>(x, -*params_.clip, *params_.clip) : x;
  }

  double hidden(size_t unit) const {
    const T& stored = hidden_[static_cast<int64_t>(unit)];
    if constexpr (In::kQuantized) {
      float value = 0;
      dequantize<In>({.input = params_.output}, {&stored, {}}, {&value, {}});
      return value;
    } else {
      return stored;
    }
  }

  void set_hidden(size_t unit, double value) const {
    hidden_[static_cast<int64_t>(unit)] = stored(settled(value));
  }

  T stored(float value) const {
    if constexpr (In::kQuantized) {
      T result = 0;
      quantize<In>({.output = params_.output}, {&value, {}}, {&result, {}});
      return result;
    } else {
      return value;
    }
  }

  static float settled(double value) {
    return std::abs(value) < 0x1p-40 ? 0.0F : static_cast<float>(value);
  }

 private:
  template <class Values>
  static std::vector<float> product(const LinearParams<W, f32>& layer, const Values& values) {
    const Shape& shape = layer.weights.shape();
    std::vector<T> dense(static_cast<size_t>(shape[1]));
    for (int64_t k = 0; k < shape[1]; ++k) dense[static_cast<size_t>(k)] = values[k];
    std::vector<float> result(static_cast<size_t>(shape[0]));
    linear<In, W, f32>(layer, {dense.data(), {shape[1]}}, {result.data(), {shape[0]}});
    return result;
  }

  const Params& params_;
  Row<T> hidden_;
  size_t units_;
};

// Calls step(state, its index in the batch, input product) for each row of the input, in order of
// time, and copies the new hidden state to the output.
template <class In, class W, class Params, class Step>
void recur(const Params& params, const View<const StorageOf<In>>& input,
           const View<StorageOf<In>>& hidden, const View<StorageOf<In>>& output, const Step& step) {
  const int64_t steps = input.shape().rank() == 3 ? input.shape()[0] : 1;
  const int64_t batch = hidden.shape()[0];
  for (int64_t n = 0; n < batch; ++n) {
    const Row state(hidden, n);
    const RecurrentRow<In, W, Params> row(params, state);
    for (int64_t done = 0; done < steps; ++done) {
      const int64_t index = ((params.reverse ? steps - 1 - done : done) * batch) + n;
      step(row, n, row.input_product(Row(input, index)));
      if (output.absent()) continue;
      for (int64_t j = 0; j < hidden.shape()[1]; ++j) Row(output, index)[j] = state[j];
    }
  }
}

template <class In, class W, class Out>
void lstm(const LstmParams<W>& params, const View<const StorageOf<In>>& input,
          const View<StorageOf<Out>>& hidden, const View<float>& cell,
          const View<StorageOf<Out>>& output) {
  const bool onnx = params.gate_order == GateOrder::kOnnx;
  const auto step = [&](const auto& row, int64_t n, const std::vector<float>& gx) {
    const std::vector<float> gh = row.recurrent_product();
    for (size_t j = 0; j < row.units(); ++j) {
      float& c = Row(cell, n)[static_cast<int64_t>(j)];
      const auto sum = [&](size_t gate) {
        return double{gx[(gate * row.units()) + j]} + gh[(gate * row.units()) + j];
      };
      const auto open = [&](size_t gate, size_t peephole) {
        if (params.peepholes.empty()) return sigmoid(row.clip(sum(gate)));
        const double weight = params.peepholes[(peephole * row.units()) + j];
        return sigmoid(row.clip(sum(gate) + (weight * c)));
      };
      const double i = open(0, 0);
      const double f = params.coupled_gates ? 1 - i : open(onnx ? 2 : 1, 2);
      c = row.settled((f * c) + (i * std::tanh(row.clip(sum(onnx ? 3 : 2)))));
      row.set_hidden(j, open(onnx ? 1 : 3, 1) * std::tanh(double{c}));
    }
  };
  recur<In, W>(params, input, hidden, output, step);
}

template <class In, class W, class Out>
void gru(const GruParams<W>& params, const View<const StorageOf<In>>& input,
         const View<StorageOf<Out>>& hidden, const View<StorageOf<Out>>& output) {
  const bool onnx = params.gate_order == GateOrder::kOnnx;
  const bool before = params.reset_gate == ResetGate::kBeforeProduct;
  const auto step = [&](const auto& row, int64_t /*n*/, const std::vector<float>& gx) {
    const size_t units = row.units();
    const std::vector<float> gh = row.recurrent_product();
    const auto open = [&](size_t at) { return sigmoid(row.clip(double{gx[at]} + gh[at])); };
    const auto reset = [&](size_t j) { return open((onnx ? units : 0) + j); };

    std::vector<StorageOf<In>> reset_hidden;
    for (size_t j = 0; before && j < units; ++j) {
      reset_hidden.push_back(row.stored(static_cast<float>(reset(j) * row.hidden(j))));
    }
    const std::vector<float> gn = before ? row.recurrent_product(reset_hidden.data()) : gh;
    for (size_t j = 0; j < units; ++j) {
      const size_t at = (2 * units) + j;
      const double n = std::tanh(row.clip(gx[at] + ((before ? 1 : reset(j)) * gn[at])));
      row.set_hidden(j, n + (open((onnx ? 0 : units) + j) * (row.hidden(j) - n)));
    }
  };
  recur<In, W>(params, input, hidden, output, step);
}

}  // namespace qlane::reference
