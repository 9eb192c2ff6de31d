#include "peers/onnxruntime/model.h"

#include <array>
#include <string_view>

namespace qlane::bench {
namespace {

// A protobuf message is its fields, one after another. The field numbers are those of onnx.proto.
std::string varint(uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7U) bytes += static_cast<char>(value | 0x80U);
  return bytes + static_cast<char>(value);
}

std::string field(uint64_t number, int64_t value) {
  return varint(number << 3U) + varint(static_cast<uint64_t>(value));
}

std::string field(uint64_t number, std::string_view bytes) {
  constexpr uint64_t kHasLength = 2;
  return (varint((number << 3U) | kHasLength) + varint(bytes.size())).append(bytes);
}

std::string tensor_proto(const std::string& name, const Tensor& tensor) {
  enum : uint8_t { kDims = 1, kDataType = 2, kName = 8, kRawData = 9 };
  std::string message = field(kName, name) + field(kDataType, onnx_type_of(tensor.type()));
  for (const int64_t extent : tensor.shape()) message += field(kDims, extent);
  return message + field(kRawData, {tensor.data<char>(), tensor.bytes().size()});
}

std::string value_info_proto(const std::string& name, const Tensor& tensor) {
  enum : uint8_t { kName = 1, kType = 2, kTensorType = 1, kElemType = 1, kShape = 2 };
  enum : uint8_t { kDim = 1, kDimValue = 1 };
  std::string shape;
  for (const int64_t extent : tensor.shape()) shape += field(kDim, field(kDimValue, extent));
  const std::string type = field(kElemType, onnx_type_of(tensor.type())) + field(kShape, shape);
  return field(kName, name) + field(kType, field(kTensorType, type));
}

std::string attribute_proto(const std::string& name,
                            const OnnxGraph::Attributes::mapped_type& value) {
  enum : uint8_t { kName = 1, kInteger = 3, kText = 4, kIntegers = 8, kType = 20 };
  constexpr int64_t kIntegerType = 2;
  constexpr int64_t kTextType = 3;
  constexpr int64_t kIntegersType = 7;
  std::string message = field(kName, name);
  if (const auto* one = std::get_if<int64_t>(&value))
    return message + field(kInteger, *one) + field(kType, kIntegerType);
  if (const auto* text = std::get_if<std::string>(&value))
    return message + field(kText, *text) + field(kType, kTextType);
  for (const int64_t each : std::get<std::vector<int64_t>>(value))
    message += field(kIntegers, each);
  return message + field(kType, kIntegersType);
}

enum : uint8_t {
  kGraphNode = 1,
  kGraphName = 2,
  kGraphInitializer = 5,
  kGraphInput = 11,
  kGraphOutput = 12
};

std::string opset_proto(const char* domain, int64_t version) {
  enum : uint8_t { kDomain = 1, kVersion = 2 };
  return field(kDomain, domain) + field(kVersion, version);
}

}  // namespace

Tensor zero_points_of(const Tensor& tensor, const Shape& shape) {
  Tensor zero_points({.type = tensor.type()}, shape);
  for (size_t i = 0; i < zero_points.size(); ++i) zero_points.set_value(i, tensor.zero_point());
  return zero_points;
}

int onnx_type_of(Type type) {
  constexpr std::array kInOrderOfType = {3, 2, 5, 4, 6, 1};
  return kInOrderOfType[static_cast<size_t>(type)];
}

std::string OnnxGraph::input(const Tensor& tensor) {
  std::string name = new_name();
  inputs_.emplace_back(name, tensor);
  fields_ += field(kGraphInput, value_info_proto(name, tensor));
  return name;
}

std::string OnnxGraph::node(const std::string& op, const std::vector<Operand>& operands,
                            const Attributes& attributes, const std::string& domain,
                            const std::vector<Tensor>& further_outputs) {
  enum : uint8_t { kInput = 1, kOutput = 2, kOpType = 4, kAttribute = 5, kDomain = 7 };
  output_name_ = new_name();
  std::string message = field(kOpType, op) + field(kDomain, domain) + field(kOutput, output_name_);
  for (const Tensor& output : further_outputs) {
    const std::string name = new_name();
    further_outputs_.emplace_back(name, output);
    fields_ += field(kGraphOutput, value_info_proto(name, output));
    message += field(kOutput, name);
  }
  for (const Operand& operand : operands) {
    const auto* constant = std::get_if<Tensor>(&operand);
    const std::string name = constant == nullptr ? std::get<std::string>(operand) : new_name();
    if (constant != nullptr) fields_ += field(kGraphInitializer, tensor_proto(name, *constant));
    message += field(kInput, name);
  }
  for (const auto& [name, value] : attributes)
    message += field(kAttribute, attribute_proto(name, value));
  fields_ += field(kGraphNode, message);
  return output_name_;
}

std::string OnnxGraph::model(const Tensor& output) const {
  enum : uint8_t { kIrVersion = 1, kGraph = 7, kOpsetImport = 8 };
  // Opset 21 is the first that quantizes to 16 bits.
  return field(kIrVersion, 10) + field(kOpsetImport, opset_proto("", 21)) +
         field(kOpsetImport, opset_proto(kMicrosoft, 1)) +
         field(kGraph, fields_ + field(kGraphName, "row") +
                           field(kGraphOutput, value_info_proto(output_name_, output)));
}

}  // namespace qlane::bench
