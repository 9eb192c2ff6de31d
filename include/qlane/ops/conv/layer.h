// What every piece of a convolution shares.
#pragma once

#include <cstdint>

#include "qlane/kernels/dynamic/kernel.h"
#include "qlane/kernels/gemm/kernel.h"
#include "qlane/kernels/layout/transpose.h"
#include "qlane/ops/gemm/columns.h"
#include "qlane/shape/conv.h"

namespace qlane::detail {

struct ConvLayer {
  GemmKernel kernel = {};
  TransposeKernel transpose_input = nullptr;  // both null for channels last
  TransposeKernel transpose_output = nullptr;
  ConvGeometry geometry = {};
  WeightFeatures features = {};
  int32_t input_zero_point = 0;
  OutputRange range = {};
  float late_factor = 1;
  // Replaces the kernel's finish if each image has its own quantization. The weights are then
  // packed for a zero point of 0, and keep their column sums.
  decltype(DynamicKernel::rescale) rescale = nullptr;

  bool dynamic() const noexcept { return rescale != nullptr; }
};

}  // namespace qlane::detail
