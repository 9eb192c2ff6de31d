// The problem of an `add` row, or of another elementwise operator.
#pragma once

#include "harness/registry.h"
#include "harness/tensor.h"

namespace qlane::bench {

// Scales as a calibration leaves them. Round ones would put many sums exactly on a tie.
struct ElementProblem : Problem {
  static constexpr float kFirstScale = 0.0517F;
  static constexpr float kSecondScale = 0.0389F;
  static constexpr float kOutputScale = 0.0943F;

  Tensor first;
  Tensor second;  // a unary operator ignores it
  Coding output;
};

struct AddProblem : ElementProblem {
  // Offers build(peer, first, second, output) with either sign of bytes.
  template <class Library, class Build>
  void attempt_signs(const Library& peer, Trials& trials, const Build& build) const {
    for (const Type type : equivalent_types(first.type())) {
      trials.attempt("add_" + name_of(type), [&] {
        return build(peer, first.as(type), second.as(type), {output.as(type), first.shape()});
      });
    }
  }
};

}  // namespace qlane::bench
