// The interface of the kernels that work row by row: softmax, the norms and rope.
#pragma once

#include <cfloat>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "qlane/core/elements.h"
#include "qlane/core/quantization.h"
#include "qlane/kernels/elementwise/convert.h"

namespace qlane::detail {

// Floats that a kernel keeps on its stack from one pass to the next.
inline constexpr size_t kKeptFloats = 4096;
// The longest row of a block whose columns are reduced.
inline constexpr size_t kMostColumns = 256;

struct MaskRow {
  const float* values = nullptr;
  bool repeats = false;  // one value serves the whole row
};

// Neither `rows` nor `length` is 0. Strides are in bytes. The output may be the input.
struct RowBlock {
  const std::byte* input;
  size_t input_stride;
  std::byte* output;
  size_t output_stride;
  size_t rows;
  size_t length;
  MaskRow mask = {};
  size_t mask_stride = 0;
  // The first row ends this many values early, and each later one a value less so. The outputs of
  // the hidden values are 0.
  size_t hidden = 0;
};

// For 8-bit input, exp(-scale * steps) = factors[0][steps % 16] * factors[1][steps / 16].
struct ExpTables {
  float factors[2][16];
  uint8_t planes[2][4][16];  // the same, byte by byte
  uint8_t flip;              // XOR with this orders the inputs as unsigned bytes
  bool needs_max;  // false if no product underflows, counting the steps from the type's maximum
};

struct SoftmaxArgs {
  Quantization input;
  ConvertArgs output;
  ExpTables tables;  // only for SoftmaxKernels::bytes
};

using SoftmaxKernel = void (*)(const SoftmaxArgs&, const RowBlock&);

// With a larger output factor, a result might not fit int32.
inline constexpr float kMostByteSoftmaxFactor = 0x1p30F;

struct SoftmaxKernels {
  SoftmaxKernel rows;
  SoftmaxKernel unmasked_rows;
  SoftmaxKernel columns;  // hides nothing
  SoftmaxKernel bytes;    // faster than `unmasked_rows`, but takes no negative scale; may be null
};

struct NormArgs {
  const float* weight;
  const float* bias;  // may be null
  float epsilon;
  bool subtracts_mean;
  bool fits_int32;  // there is a bias, the output's factor is 1, and every result fits int32
  Quantization input;
  ConvertArgs output;
};

using NormKernel = void (*)(const NormArgs&, const RowBlock&);

// The rows are the heads of one token.
struct RopeArgs {
  const float* sin;
  const float* cos;
  bool stacked_halves;
};

using RopeKernel = void (*)(const RopeArgs&, const RowBlock&);

// Keys for find_kernel, by element type.
template <class In, class Out>
struct SoftmaxFor {
  using Kernel = SoftmaxKernels;
};
template <class In, class Out>
struct NormFor {
  using Kernel = NormKernel;
};
template <class T>
struct RopeFor {
  using Kernel = RopeKernel;
};

}  // namespace qlane::detail
