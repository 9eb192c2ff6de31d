// The parameters of embedding, slice_scatter, transposition and the SVD.
#pragma once

#include <cstdint>

#include "qlane/core/conv_params.h"
#include "qlane/core/target.h"

namespace qlane {

struct EmbeddingParams {
  Target target = Target::kBest;
};

// Python's [start:end:step] along one axis. Negative values count from the end, and the bounds are
// clamped. The step is positive.
struct Slice {
  int64_t axis = 0;
  int64_t start = 0;
  int64_t end = INT64_MAX;
  int64_t step = 1;
};

struct SliceScatterParams {
  Slice slice = {};
  Target target = Target::kBest;
};

struct TransposeParams {
  // The output's layout. The input has the other one.
  Layout to = Layout::kChannelsLast;
  Target target = Target::kBest;
};

struct SvdParams {
  // Whether U and Vh are square.
  bool full_matrices = false;
};

}  // namespace qlane
