// The interface of the kernels that convert between floats and quantized integers.
#pragma once

#include <cstddef>

#include "qlane/core/floats.h"
#include "qlane/kernels/output_range.h"

namespace qlane::detail {

struct ConvertArgs {
  float factor;       // the scale to dequantize, its reciprocal to quantize
  OutputRange range;  // dequantize uses only the zero point, as its input's
};

template <class T>
ConvertArgs quantize_args(Quantization output, Clamp<T> clamp) noexcept {
  return {1.0F / opaque(output.scale), output_range(clamp, output.zero_point)};
}

constexpr ConvertArgs dequantize_args(Quantization input) noexcept {
  return {flush_subnormal(input.scale), {.zero_point = input.zero_point}};
}

using ConvertKernel = void (*)(const ConvertArgs&, const std::byte* input, size_t count,
                               std::byte* output);

// Keys for find_kernel. T is the integer type.
template <class T>
struct QuantizeFor {
  using Kernel = ConvertKernel;
};
template <class T>
struct DequantizeFor {
  using Kernel = ConvertKernel;
};

// Only applies the range. T may be float.
template <class T>
struct ClampFor {
  using Kernel = ConvertKernel;
};

}  // namespace qlane::detail
