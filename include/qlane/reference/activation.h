// The activation functions, in double precision and rounded once. Activation has the error bounds.
#pragma once

#include <cmath>

#include "qlane/core/params.h"
#include "qlane/core/view.h"
#include "qlane/reference/rows.h"

namespace qlane::reference {

inline double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

inline void activation(const ActivationParams& params, const View<const float>& input,
                       const View<float>& output) {
  transform(input, output, [&](double x) {
    if (params.function == Function::kSigmoid) return static_cast<float>(sigmoid(x));
    return static_cast<float>(params.function == Function::kTanh ? std::tanh(x) : std::exp(x));
  });
}

}  // namespace qlane::reference
