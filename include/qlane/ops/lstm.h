// A layer of long short-term memory, whose state is in the caller's memory.
#pragma once

#include <cstddef>
#include <span>

#include "qlane/core/recurrent_params.h"
#include "qlane/ops/recurrent/layer.h"

namespace qlane {

// In, W and Out are formats; LstmParams has the formula. The results do not depend on how the steps
// are divided among calls, nor on the other rows of the batch.
template <class In, class W, class Out>
class Lstm : public detail::RecurrentLayer<Lstm<In, W, Out>, LstmParams<W>, In, W, Out> {
  friend typename Lstm::RecurrentLayer;
  Lstm() = default;

 public:
  // Takes the steps of `input`, [T, N, K] or for one step [N, K], and updates the state, [N, H].
  // `output` gets the hidden state of every step, unless it is absent. Nothing may overlap.
  template <Executor E = SerialExecutor>
  Status run(const View<const StorageOf<In>>& input, const View<StorageOf<Out>>& hidden,
             const View<float>& cell, const View<StorageOf<Out>>& output,
             std::span<std::byte> workspace, E&& executor = {}) const noexcept {
    return this->run_steps(input, hidden, &cell, output, workspace, executor);
  }
};

}  // namespace qlane
