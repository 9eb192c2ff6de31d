// XNNPACK's layers of one type all take the same arguments after their geometry.
#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include "ops/product.h"
#include "peers/xnnpack/xnnpack.h"

namespace qlane::bench {

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();
inline constexpr uint32_t kNoFlags = 0;

template <class T>
T zero_point_as(Coding coding) {
  return static_cast<T>(coding.as(type_of<T>()).zero_point);
}

// An argument that keeps its tensor alive.
template <class T>
struct Values {
  Tensor tensor;

  operator const T*() const { return tensor.data<T>(); }  // NOLINT(*-explicit-*)
};

inline Tensor channel_scales(const ProductProblem& problem) {
  Tensor scales({}, problem.bias.shape());
  for (size_t i = 0; i < scales.size(); ++i) scales.set_value(i, problem.scale(i));
  return scales;
}

inline bool has_symmetric_8_bit_weights(const ProductProblem& problem) {
  return is_8_bit(problem.weights.type()) && zero_point_as<int8_t>(problem.weights.coding()) == 0;
}

inline bool is_all_8_bit(const ProductProblem& problem) {
  return problem.is_8_by_8_bit() && is_8_bit(problem.output.type);
}

// Attempts `build(T{}, arguments...)` for each type T of activations that applies: int8_t for the
// qs8_qc8w operators, uint8_t for qu8 and float for f32.
template <class Build>
void attempt_layer_types(const ProductProblem& problem, Trials& trials, const Build& build) {
  if (is_all_8_bit(problem) && has_symmetric_8_bit_weights(problem)) {
    trials.attempt("qs8_qc8w", [&] {
      return build(int8_t{}, zero_point_as<int8_t>(problem.input.coding()), 1.0F,
                   Values<float>{channel_scales(problem)},
                   Values<int8_t>{problem.weights.as(Type::kS8)}, Values<int32_t>{problem.bias},
                   zero_point_as<int8_t>(problem.output), 1.0F, int8_t{INT8_MIN}, int8_t{INT8_MAX});
    });
  }
  if (is_all_8_bit(problem) && problem.scales.size() == 1) {
    trials.attempt("qu8", [&] {
      return build(uint8_t{}, zero_point_as<uint8_t>(problem.input.coding()), 1.0F,
                   zero_point_as<uint8_t>(problem.weights.coding()),
                   static_cast<float>(problem.scale(0)),
                   Values<uint8_t>{problem.weights.as(Type::kU8)}, Values<int32_t>{problem.bias},
                   zero_point_as<uint8_t>(problem.output), 1.0F, uint8_t{0}, uint8_t{UINT8_MAX});
    });
  }
  trials.attempt("f32", [&] {
    return build(float{}, Values<float>{problem.real_weights()}, Values<float>{problem.real_bias()},
                 -kInfinity, kInfinity);
  });
}

// The three functions that make one operator ready to run.
template <class Create, class Reshape, class Setup>
struct Steps {
  Create create;
  Reshape reshape;
  Setup setup;
};
template <class... Functions>
Steps(Functions...) -> Steps<Functions...>;

// The one for activations of type T.
template <class T, class Signed, class Unsigned, class Float>
auto steps_for(Signed qs8_qc8w, Unsigned qu8, Float f32) {
  if constexpr (std::is_same_v<T, int8_t>) {
    return qs8_qc8w;
  } else if constexpr (std::is_same_v<T, uint8_t>) {
    return qu8;
  } else {
    return f32;
  }
}

}  // namespace qlane::bench
