// The interface of the kernels that add or multiply two tensors.
#pragma once

#include <cstddef>
#include <cstdint>

#include "qlane/core/elementwise_params.h"
#include "qlane/kernels/elementwise/convert.h"

namespace qlane::detail {

// An estimate of an 8-bit sum in fixed point, from the operands as signed bytes:
//   (a * coarse[0] * fine[0] + b * coarse[1] * fine[1] + bias) >> shift
// has the output in its upper 16 bits and a fraction in its lower. Unless that fraction is below
// `doubt`, the output is certain to be the one that the float formula gives.
struct SumEstimate {
  uint8_t coarse[2] = {};
  int16_t fine[2] = {};
  int32_t bias = 0;
  int shift = 0;
  uint16_t doubt = 0;  // 0 if there is no estimate
};

struct BinaryArgs {
  Quantization a;
  Quantization b;
  ConvertArgs output;
  SumEstimate estimate = {};
};

using BinaryKernel = void (*)(const BinaryArgs&, const std::byte* a, const std::byte* b,
                              size_t count, std::byte* output);

// The key for find_kernel. The types are storage types.
template <Arithmetic kOperation, class Input, class Output>
struct BinaryFor {
  using Kernel = BinaryKernel;
};

}  // namespace qlane::detail
