// The problems of `softmax` and `layer_norm` rows.
#pragma once

#include "harness/registry.h"
#include "harness/tensor.h"

namespace qlane::bench {

// Along the last axis of a matrix. Scales are 1 for f32.
struct RowsProblem : Problem {
  Tensor input;
  Coding output;
  float input_scale = 1;
  float output_scale = 1;

  int64_t rows() const { return input.shape()[0]; }
  int64_t columns() const { return input.shape()[1]; }
  bool is_8_to_8_bits() const { return is_8_bit(input.type()) && is_8_bit(output.type); }
  bool is_f32_to_f32() const { return input.type() == Type::kF32 && output.type == Type::kF32; }
  Tensor new_output(Type type) const { return {output.as(type), input.shape()}; }
  Tensor new_floats() const { return {{}, input.shape()}; }
};

struct SoftmaxProblem : RowsProblem {};

struct NormProblem : RowsProblem {
  static constexpr float kEpsilon = 1e-5F;

  Tensor weight;
  Tensor bias;
};

}  // namespace qlane::bench
