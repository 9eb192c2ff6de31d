// The interface of dynamic quantization: floats to asym8u by their own range, and sums back.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "qlane/core/floats.h"
#include "qlane/core/memory.h"
#include "qlane/core/quantization.h"
#include "qlane/kernels/elementwise/convert.h"
#include "qlane/kernels/gemm/kernel.h"

namespace qlane::detail {

// Finite, and it includes 0.
struct FloatRange {
  float min = 0;
  float max = 0;
};

// The scale is always finite and normal.
inline Quantization dynamic_quantization(FloatRange range) noexcept {
  const float below = -flush_subnormal(range.min);
  const float above = flush_subnormal(range.max);
  const float width = opaque(above + below);
  if (width == 0) return {};
  const float levels = opaque(255.0F);
  const float step =
      is_finite(width) ? width / levels : opaque(above / levels) + opaque(below / levels);
  const float scale = opaque(max_of(step, std::numeric_limits<float>::min()));
  constexpr float kRounder = 0x1p23F;  // adding it rounds half to even, into the low bits
  const float shifted = opaque(min_of(below / scale, 255.0F)) + kRounder;
  return {scale, std::bit_cast<int32_t>(shifted) - std::bit_cast<int32_t>(kRounder)};
}

// The stages of one row wait for each other, so short rows take each stage several at a time.
inline constexpr size_t kMostBatchedRows = 8;
constexpr size_t dynamic_row_batch(size_t length) noexcept {
  return length <= 512 ? kMostBatchedRows : 1;
}

// output = (f32(sum - the row's zero point * column_sums[c]) * factors[c]) * the row's scale
// + offsets[c], clamped. The sums are read up to a whole vector, and the arrays of
// Scaling up to a whole group.
struct RescaleArgs {
  const int32_t* sums;
  size_t sums_stride;
  bool narrowed;  // the sums are floats, and already lack the zero point's part
  size_t rows;
  size_t columns;
  const Quantization* row_quantizations;
  size_t quantization_stride;  // 0 if the rows share one
  const int32_t* column_sums;
  Scaling scaling;
  std::byte* output;
  size_t output_stride;
};

struct DynamicKernel {
  // Extends a range to the finite ones of `count` values.
  FloatRange (*widen_range)(FloatRange, const float*, size_t count);
  ConvertKernel multiply;  // by the reciprocal of the scale
  ConvertKernel divide;    // by the scale
  void (*rescale)(const RescaleArgs&);
  // For one quantized row. `starts` has the zero point's part, and `late_factor` is the row's
  // scale. May be null.
  VectorKernel multiply_vector;
  FusedKernel multiply_fused;  // may be null

  void quantize(Quantization to, bool divides, const float* input, size_t count,
                uint8_t* output) const noexcept {
    ConvertArgs args = quantize_args(to, Clamp<uint8_t>{});
    if (divides) args.factor = to.scale;
    (divides ? divide : multiply)(args, reinterpret_cast<const std::byte*>(input), count,
                                  reinterpret_cast<std::byte*>(output));
  }
};

// The key for find_kernel. T is uint8_t, and kNibbles says that the weights have 4 bits.
template <class T, bool kNibbles = false>
struct DynamicFor {
  using Kernel = DynamicKernel;
};

}  // namespace qlane::detail
