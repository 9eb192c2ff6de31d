// A layer of gated recurrent units, whose state is in the caller's memory.
#pragma once

#include <cstddef>
#include <span>

#include "qlane/core/recurrent_params.h"
#include "qlane/ops/recurrent/layer.h"

namespace qlane {

// In, W and Out are formats; GruParams has the formula. The results do not depend on how the steps
// are divided among calls, nor on the other rows of the batch.
template <class In, class W, class Out>
class Gru : public detail::RecurrentLayer<Gru<In, W, Out>, GruParams<W>, In, W, Out> {
  friend typename Gru::RecurrentLayer;
  Gru() = default;

 public:
  // Takes the steps of `input`, [T, N, K] or for one step [N, K], and updates the state, [N, H].
  // `output` gets the hidden state of every step, unless it is absent. Nothing may overlap.
  template <Executor E = SerialExecutor>
  Status run(const View<const StorageOf<In>>& input, const View<StorageOf<Out>>& hidden,
             const View<StorageOf<Out>>& output, std::span<std::byte> workspace,
             E&& executor = {}) const noexcept {
    return this->run_steps(input, hidden, nullptr, output, workspace, executor);
  }
};

}  // namespace qlane
