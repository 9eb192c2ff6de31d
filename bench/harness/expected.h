// What the scalar reference says an output must hold.
#pragma once

#include <cstddef>
#include <vector>

#include "harness/tensor.h"

namespace qlane::bench {

// Some or all elements of one output, with the zero point removed.
class Expected {
 public:
  // The elements first, first + step... are `exact`, and were `real` before rounding and
  // saturation.
  void add(size_t first, const Tensor& exact, const Tensor& real, size_t step = 1);

  // Raises the error that counts as rounding, for an operator that rounds more than once.
  void allow(double error);

  // The share of the elements that differ from the exact ones in any bit.
  double share_different(const Tensor& output) const;
  // The share that rounding cannot explain. `output` may be in another coding, or f32.
  double share_wrong(const Tensor& output) const;

 private:
  struct Element {
    size_t index;
    double exact;
    double real;
  };

  template <class Predicate>
  double share(const Tensor& output, const Predicate& counts) const;

  std::vector<Element> elements_;
  Range range_ = {};
  double tolerance_ = 0;
};

// The output rows or channels to check, each costing `multiply_adds`: all of them if that is quick,
// else the first, the last, and a seeded one from each even stretch between.
std::vector<size_t> rows_to_check(size_t rows, size_t multiply_adds);

}  // namespace qlane::bench
