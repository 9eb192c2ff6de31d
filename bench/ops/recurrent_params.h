// A recurrent problem in the terms of the native interface, for the reference and the variants.
#pragma once

#include <cstddef>
#include <span>

#include "ops/recurrent.h"
#include "qlane/core/recurrent_params.h"

namespace qlane::bench {

// Part `index` of a tensor that is split along its first axis.
template <class T>
std::span<T> part_of(const Tensor& tensor, size_t index) {
  const size_t size = tensor.size() / static_cast<size_t>(tensor.shape()[0]);
  return {tensor.data<T>() + (index * size), size};
}

// The weights of a problem in one type.
struct RecurrentWeights {
  RecurrentWeights(const RecurrentProblem& problem, Type type)
      : of_input(held_as(problem.of_input, type)), of_hidden(held_as(problem.of_hidden, type)) {}

  static Tensor held_as(const GateLayer& layer, Type type) {
    return type == Type::kF32 ? layer.real_weights() : layer.weights.as(type);
  }

  Tensor of_input;
  Tensor of_hidden;
};

// LstmParams or GruParams of one direction, without a quantization. They point into the arguments.
template <template <class> class Params, class W>
void fill_params(Params<W>& params, const RecurrentProblem& problem,
                 const RecurrentWeights& weights, size_t direction) {
  const auto matrix = [&](const Tensor& all) -> View<const StorageOf<W>> {
    return {part_of<const StorageOf<W>>(all, direction).data(), {all.shape()[1], all.shape()[2]}};
  };
  params.gate_order = GateOrder::kOnnx;
  if constexpr (requires { params.reset_gate; }) params.reset_gate = ResetGate::kAfterProduct;
  params.reverse = direction == 1;
  params.input_weights = matrix(weights.of_input);
  params.recurrent_weights = matrix(weights.of_hidden);
  if (problem.biased) {
    params.input_bias = part_of<const float>(problem.of_input.bias, direction);
    params.recurrent_bias = part_of<const float>(problem.of_hidden.bias, direction);
  }
  if constexpr (W::kQuantized) {
    params.input_weight_scales = part_of<const float>(problem.of_input.scales, direction);
    params.input_weight_zero_points = weights.of_input.zero_point();
    params.recurrent_weight_scales = part_of<const float>(problem.of_hidden.scales, direction);
    params.recurrent_weight_zero_points = weights.of_hidden.zero_point();
  }
}

}  // namespace qlane::bench
