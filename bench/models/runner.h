// Runs qlane's operators one after another, on one workspace and one executor.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <stdexcept>
#include <utility>
#include <vector>

#include "program.h"
#include "qlane/core/status.h"
#include "qlane/executors/openmp.h"

namespace models {

inline void check(const qlane::Status& status) {
  if (!status) throw std::runtime_error(status.message());
}

template <class T>
T checked(qlane::Result<T> result) {
  check(result.status());
  return *std::move(result);
}

// The buffers only grow, so nothing is allocated once the largest input has been seen.
class Runner {
 public:
  explicit Runner(int threads) : executor_(threads) {}

  // output = op(inputs...)
  template <class Op, class T, class... Inputs>
  void operator()(const Op& op, Tensor<T>& output, const Inputs&... inputs) {
    output.reshape(checked(op.output_shape(inputs.shape...)));
    call(op, op.workspace_bytes(inputs.shape..., workers()), inputs..., output);
  }

  // For any other arguments.
  template <class Op, class... Arguments>
  void call(const Op& op, size_t workspace_bytes, Arguments&&... arguments) {
    if (workspace_.size() < workspace_bytes) workspace_.resize(workspace_bytes);
    check(op.run(std::forward<Arguments>(arguments)..., workspace_, executor_));
  }

  size_t workers() const { return executor_.workers(); }

 private:
  qlane::OpenMpExecutor executor_;
  std::vector<std::byte> workspace_;
};

// The main() of a model with a constructor from its weights and its Runner, and an operator().
template <class Model, class Input>
int model_main(int argc, char** argv) {
  return run_program(argc, argv, [](const Options& options, TensorFile& file) -> Inference {
    TensorFile weights(options.folder / "weights.safetensors");
    return [model = std::make_shared<Model>(weights, Runner(options.threads)),
            inputs = read_inputs<Input>(file)](size_t index) {
      if constexpr (requires { model->reset(); }) {
        if (index == 0) model->reset();
      }
      const Tensor<float>& output = (*model)(inputs[index]);
      return std::span(output.values.data(), output.shape.elements());
    };
  });
}

}  // namespace models
