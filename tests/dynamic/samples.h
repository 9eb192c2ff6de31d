// Floats whose ranges differ from set to set, and include the awkward ones.
#pragma once

#include <cfloat>
#include <cmath>
#include <cstddef>

#include "support/random.h"
#include "support/tensor.h"

namespace qlane::test {

// Each run of `length` values has its own range. `largest` bounds the finite ones.
inline void draw_samples(Tensor& tensor, size_t length, Random& random, double largest = FLT_MAX) {
  double low = 0;
  double high = 0;
  bool non_finite = false;
  tensor.generate([&](size_t index) {
    if (index % length == 0) {
      const double size = random.one_in(3) ? random.pick({0.0, 1e-44, 3e-38, 1e-36, largest})
                                           : std::exp2(random.real(-10, 10));
      low = -size * random.pick({0.0, 0.1, 1.0, 1.0});
      high = size * random.pick({0.0, 0.3, 1.0, 1.0});
      non_finite = random.one_in(4);
    }
    if (non_finite && random.one_in(5)) return random.pick({HUGE_VAL, -HUGE_VAL, std::nan("")});
    return random.real(low, high);
  });
}

}  // namespace qlane::test
