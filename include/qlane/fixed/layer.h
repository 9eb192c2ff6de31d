// What is known of a layer at compile time, and the sizes that follow from it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "qlane/core/conv_params.h"
#include "qlane/core/shape.h"

namespace qlane {

// An operator ignores the fields that its Params lack.
struct FixedLayer {
  Shape input = {};
  // As in the Params. For Lstm and Gru, input_weights; for Matmul, Add and Mul, the second operand.
  Shape weights = {};
  Window window = {};
  int64_t groups = 1;
  int64_t block_size = 0;
  bool transpose_a = false;
  bool transpose_b = false;
  // The largest magnitude of an integer bias. A limit that keeps the sums in int32 saves memory.
  int64_t max_bias = INT64_MAX;
};

// The bytes are enough for one worker, on every target of the architecture.
struct FixedSizes {
  Shape output = {};
  size_t packed_bytes = 0;
  size_t workspace_bytes = 0;
};

}  // namespace qlane
