// The activation functions, in double precision and rounded once.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

#include "qlane/core/elementwise_params.h"
#include "qlane/core/view.h"
#include "qlane/reference/rows.h"

namespace qlane::reference {

inline double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

// For a finite x.
inline double apply(Function function, double x) {
  switch (function) {
    case Function::kSigmoid:
      return sigmoid(x);
    case Function::kTanh:
      return std::tanh(x);
    case Function::kExp:
      return std::exp(x);
    case Function::kGelu:
      return x * (1 + std::erf(x / std::numbers::sqrt2)) / 2;
    case Function::kGeluTanh:
      return x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + (0.044715 * x * x * x)))) /
             2;
    case Function::kSilu:
      return x * sigmoid(x);
    case Function::kSqrt:
      return std::sqrt(x);
    case Function::kHardSwish:
      break;
  }
  return x * std::clamp(x + 3, 0.0, 6.0) / 6;
}

inline void activation(const ActivationParams& params, const View<const float>& input,
                       const View<float>& output) {
  transform(input, output, [&](double x) { return static_cast<float>(apply(params.function, x)); });
}

}  // namespace qlane::reference
