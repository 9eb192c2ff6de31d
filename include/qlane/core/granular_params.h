// The parameters and the extra formats of GranularQuantize and GranularDequantize.
#pragma once

#include <cstdint>

#include "qlane/core/float16.h"
#include "qlane/core/formats.h"
#include "qlane/core/sub_byte.h"
#include "qlane/core/target.h"

namespace qlane {

struct f16 : Format<Float16, Encoding::kPlain> {};
struct bf16 : Format<BFloat16, Encoding::kPlain> {};
struct f64 : Format<double, Encoding::kPlain> {};

// Which scale and zero point a value at index i along `axis` has:
//   block_size   shape of the scales                                 its scale
//   0            [] or [1]; the axis is ignored                      the only one
//   0            [extent]                                            scales[i]
//   B            the tensor's, with ceil(extent / B) along the axis  scales[..., i / B, ...]
struct GranularParams {
  int64_t axis = 0;  // negative counts from the end
  int64_t block_size = 0;
  Target target = Target::kBest;
};

}  // namespace qlane
