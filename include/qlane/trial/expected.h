// What the scalar reference says an output must hold.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

#include "qlane/core/quantization.h"
#include "qlane/reference/positions.h"
#include "qlane/trial/tensor.h"

namespace qlane::trial {

inline std::vector<double> real_values(const Tensor& tensor, Quantization quantization) {
  std::vector<double> reals(tensor.size());
  for (size_t i = 0; i < reals.size(); ++i) {
    reals[i] = static_cast<float>(tensor[i] - quantization.zero_point) * quantization.scale;
  }
  return reals;
}

// The reference writes to it as to any tensor. Without a bound, the bits must match.
class Expected : public Tensor {
 public:
  explicit Expected(const Tensor& output) : Tensor(output.coding(), output.shape()) {}

  // Element i may be off by bound(i).
  template <class Bound>
  void allow(const Bound& bound) {
    for (size_t i = 0; i < size(); ++i) bounds_.push_back(bound(i));
  }

  // For a reference that gives real values: element i is within bound(i) of reals[i] before it is
  // rounded to the output's format.
  template <class Bound>
  void near_reals(const std::vector<double>& reals, Quantization output, const Bound& bound) {
    const Coding stored = coding();
    Tensor::operator=(Tensor(kCoding<f64>, shape()));
    fill([&](size_t i) {
      if (stored.is_float()) return reals[i];
      return std::clamp((reals[i] / output.scale) + output.zero_point,
                        static_cast<double>(stored.min), static_cast<double>(stored.max));
    });
    allow([&](size_t i) {
      if (stored.is_float()) return bound(i);
      // The reciprocal of the scale and the product with it are each rounded to f32.
      return ((bound(i) + (0x1p-23 * std::abs(reals[i]))) / output.scale) + 0.5;
    });
  }

  bool exact() const { return bounds_.empty(); }

  // Describes the first wrong element. Empty if there is none.
  std::string first_difference(const Tensor& actual) const {
    for (size_t i = 0; i < size(); ++i) {
      const double wanted = (*this)[i];
      const double bound = exact() ? 0 : bounds_[i];
      if (std::bit_cast<uint64_t>(actual[i]) == std::bit_cast<uint64_t>(wanted) ||
          (!exact() && std::abs(actual[i] - wanted) <= bound) ||
          (reference::is_nan(static_cast<float>(wanted)) &&
           reference::is_nan(static_cast<float>(actual[i])))) {
        continue;
      }
      char text[96];
      std::snprintf(text, sizeof(text), " is %.10g, expected %.10g within %.3g", actual[i], wanted,
                    bound);
      return to_string(reference::position_of(shape(), static_cast<int64_t>(i))) + text;
    }
    return {};
  }

 private:
  std::vector<double> bounds_;
};

}  // namespace qlane::trial
