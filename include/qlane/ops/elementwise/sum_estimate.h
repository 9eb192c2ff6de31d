// Plans the fixed-point estimate of an 8-bit sum, and bounds its error.
#pragma once

#include <cstdint>

#include "qlane/core/memory.h"
#include "qlane/kernels/elementwise/binary.h"

namespace qlane::detail {

constexpr double magnitude(double value) noexcept { return value < 0 ? -value : value; }

// Finds coarse * fine near `target`, which is within +-2^22, and returns how far off it is. Few
// integers lack a neighbour with a factor in the range that is tried.
inline double factorize(double target, uint8_t& coarse, int16_t& fine) noexcept {
  const double size = magnitude(target);
  double least = 1e9;
  for (int32_t factor = static_cast<int32_t>(size / 32767) + 1; factor < 256 && least > 1;
       ++factor) {
    const auto other = (static_cast<int32_t>(2 * size / factor) + 1) / 2;
    const double error = magnitude(size - factor * other);
    if (error >= least) continue;
    least = error;
    coarse = static_cast<uint8_t>(factor);
    fine = static_cast<int16_t>(target < 0 ? -other : other);
  }
  return least;
}

// `middle` is what the kernel subtracts from an operand to make it a signed byte.
inline SumEstimate estimate_sum(const BinaryArgs& args, int32_t middle) noexcept {
  const double multipliers[] = {double{args.a.scale} * args.output.factor,
                                double{args.b.scale} * args.output.factor};
  const double total = magnitude(multipliers[0]) + magnitude(multipliers[1]);
  // Beyond these the floats could overflow or lose bits, or too few bits of fraction are left.
  if (total > 8 || args.output.factor < 0x1p-90F || args.output.factor > 0x1p90F) return {};

  // The sum is below 256 * total + 256, and must fit int32.
  SumEstimate estimate = {.shift = total < 0.99 ? 6 : total < 2.99 ? 5 : total < 6.99 ? 4 : 3};
  const auto unit = static_cast<double>(int32_t{1} << (16 + estimate.shift));
  // The formula rounds its products, their sum and its quotient, each by 2^-24 at most.
  double error = 3.01 * 0x1p-24 * 255 * total * unit + 2;
  double bias = (args.output.range.zero_point + 0.5) * unit;
  const int32_t zero_points[] = {args.a.zero_point, args.b.zero_point};
  for (int i = 0; i < 2; ++i) {
    error += 128 * factorize(multipliers[i] * unit, estimate.coarse[i], estimate.fine[i]);
    bias += (middle - zero_points[i]) * multipliers[i] * unit;
  }
  // Raised by its error, the estimate is never low, and at most twice that high.
  estimate.bias = static_cast<int32_t>(bias + error);
  const double doubt = 2 * error * 65536 / unit + 1;
  estimate.doubt = doubt < 1024 ? static_cast<uint16_t>(doubt) : uint16_t{0};
  return estimate;
}

}  // namespace qlane::detail
