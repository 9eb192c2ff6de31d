// Writes ONNX models of a few nodes, in memory.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "harness/tensor.h"
#include "harness/trials.h"

namespace qlane::bench {

// Each tensor that is not a constant has a name.
class OnnxGraph {
 public:
  static constexpr const char* kMicrosoft = "com.microsoft";

  using Operand = std::variant<std::string, Tensor>;
  using Attributes =
      std::map<std::string, std::variant<int64_t, std::vector<int64_t>, std::string>>;
  using NamedTensors = std::vector<std::pair<std::string, Tensor>>;

  // Both give the name of their first result. A node writes any others to `further_outputs`.
  std::string input(const Tensor& tensor);
  std::string node(const std::string& op, const std::vector<Operand>& operands,
                   const Attributes& attributes = {}, const std::string& domain = {},
                   const std::vector<Tensor>& further_outputs = {});

  Operand weights(const Tensor& tensor, Weights kind) {
    return kind == Weights::kPlain ? Operand(input(tensor)) : tensor;
  }

  const NamedTensors& inputs() const { return inputs_; }
  const NamedTensors& further_outputs() const { return further_outputs_; }
  // The result of the last node.
  const std::string& output_name() const { return output_name_; }
  // A serialized ModelProto.
  std::string model(const Tensor& output) const;

 private:
  std::string new_name() { return "tensor" + std::to_string(names_++); }

  size_t names_ = 0;
  NamedTensors inputs_;
  NamedTensors further_outputs_;
  std::string output_name_;
  std::string fields_;  // of the GraphProto
};

// The zero point of `tensor` as ONNX takes it: in the tensor's type and the shape of its scales.
Tensor zero_points_of(const Tensor& tensor, const Shape& shape = {});
// The value of TensorProto.DataType.
int onnx_type_of(Type type);

}  // namespace qlane::bench
