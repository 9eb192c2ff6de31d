// The parameters of softmax, the norms and rope. real() and stored() are as in
// elementwise_params.h, and docs/operators/normalization.md has the error bounds.
#pragma once

#include <cstdint>

#include "qlane/core/quantization.h"
#include "qlane/core/target.h"
#include "qlane/core/view.h"

namespace qlane {

// stored(exp(x) / sum(exp(x))) along `axis`, with x = real(input) + mask. Where every x is -inf or
// hidden, each result is stored(0).
struct SoftmaxParams {
  int64_t axis = -1;
  // For an input [..., Q, K] and its last axis: row q sees only the columns up to q + K - Q.
  bool causal = false;
  Quantization input = {};
  Quantization output = {};
  Target target = Target::kBest;
};

enum class NormKind : uint32_t { kLayer, kRms };

// stored(d / sqrt(mean(d * d) + epsilon) * weight + bias) over the trailing axes that `weight` has.
// For layer norm d = x - mean(x), and for RMS norm d = x, with x = real(input).
struct NormParams {
  View<const float> weight = {};  // dense
  View<const float> bias = {};    // absent, or like `weight`
  float epsilon = 1e-5F;
  Quantization input = {};
  Quantization output = {};
  Target target = Target::kBest;
};

// Turns each pair (a, b) of a head of D values into (a * cos - b * sin, a * sin + b * cos).
struct RopeParams {
  bool stacked_halves = false;  // pair i is the elements (i, i + D / 2), not (2 * i, 2 * i + 1)
  Target target = Target::kBest;
};

// The table row of each token, in either integer type. Without them, token s takes row s.
struct RopePositions {
  constexpr RopePositions() noexcept = default;
  constexpr RopePositions(const View<const int32_t>& values) noexcept : narrow(values) {}
  constexpr RopePositions(const View<const int64_t>& values) noexcept : wide(values) {}

  constexpr int64_t operator[](size_t token) const noexcept {
    if (!narrow.absent()) return narrow.data()[token];
    return wide.absent() ? static_cast<int64_t>(token) : wide.data()[token];
  }

  View<const int32_t> narrow;
  View<const int64_t> wide;
};

// All dense.
struct RopeTables {
  View<const float> sin = {};    // [P, D / 2]
  View<const float> cos = {};    // the same
  RopePositions positions = {};  // [S], each in [0, P)
};

}  // namespace qlane
