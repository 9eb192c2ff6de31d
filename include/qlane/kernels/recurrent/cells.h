// The interface of the kernels that turn gates into the next state, for one row of a batch.
#pragma once

#include <cstddef>

namespace qlane::detail {

// A gate is the sum of these two arrays.
struct Gate {
  const float* from_input;
  const float* from_state;
};

// Every array is read, and every result written, up to a whole vector.
struct LstmCellArgs {
  size_t size;
  float clip;
  bool coupled;
  Gate input;
  Gate forget;
  Gate candidate;
  Gate output;
  const float* peepholes;  // [input, output, forget][size], or null
  float* cell;
  float* hidden;
};

struct CellKernels {
  size_t lanes;
  void (*lstm)(const LstmCellArgs&);
  // gated = sigmoid(reset) * values
  void (*gru_reset)(size_t size, float clip, Gate reset, const float* values, float* gated);
  // Moves `hidden` towards tanh(candidate), by 1 - sigmoid(update).
  void (*gru_update)(size_t size, float clip, Gate update, Gate candidate, float* hidden);
};

// The key for find_kernel. T is float.
template <class T>
struct CellsFor {
  using Kernel = CellKernels;
};

}  // namespace qlane::detail
