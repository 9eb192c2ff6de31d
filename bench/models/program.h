// The command line that every model's program has.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "tensor_file.h"

namespace models {

struct Options {
  std::filesystem::path folder;  // that prepare.py has written
  int threads = 1;
  double seconds = 0;
  std::string configuration = {};  // only for ONNX Runtime
};

// Gives the output for one of the inputs, which come in order. A stream starts anew at input 0.
using Inference = std::function<std::span<const float>(size_t input)>;

// Runs every input, writes the outputs, and prints the time and the peak memory.
int run_program(int argc, char** argv, Inference (*load)(const Options&, TensorFile& inputs));

template <class T>
std::vector<Tensor<T>> read_inputs(TensorFile& file) {
  std::vector<Tensor<T>> inputs;
  while (inputs.size() < file.size()) inputs.push_back(file.read<T>(std::to_string(inputs.size())));
  return inputs;
}

}  // namespace models
