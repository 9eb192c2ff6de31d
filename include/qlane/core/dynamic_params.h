// What dynamic quantization is created from. The scalar reference takes the same struct.
#pragma once

#include <cstdint>

#include "qlane/core/status.h"
#include "qlane/core/target.h"

namespace qlane {

// Which values share a scale and a zero point. A row runs along the last axis.
enum class Granularity : uint32_t { kPerRow, kPerTensor };

// With lo = min(0, finite values) and hi = max(0, finite values), where a subnormal counts as 0:
//   scale       (hi - lo) / 255, or hi / 255 - lo / 255 if the difference overflows. It is 1 if
//               hi == lo, and never below FLT_MIN.
//   zero point  round_half_even(clamp(-lo / scale, 0, 255)), less 128 for asym8s
// The values are then those of QuantizeParams.
struct DynamicQuantizeParams {
  Granularity granularity = Granularity::kPerRow;
  Target target = Target::kBest;
};

namespace detail {

constexpr Status check_granularity(const char* name, Granularity granularity) noexcept {
  if (granularity <= Granularity::kPerTensor) return {};
  return {Code::kInvalidValue, name, "is not a Granularity"};
}

}  // namespace detail
}  // namespace qlane
