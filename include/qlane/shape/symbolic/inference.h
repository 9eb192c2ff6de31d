// What a rule of shape inference takes and gives.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "qlane/core/status.h"
#include "qlane/shape/quantize_linear.h"
#include "qlane/shape/symbolic/dims.h"

namespace qlane::symbolic {

using onnx::DataType;

// What is known of a tensor before a run. By default, nothing.
struct Tensor {
  Tensor() = default;
  Tensor(std::optional<Dims> dims, DataType element_type = DataType::kAbsent) noexcept
      : shape(std::move(dims)), type(element_type) {}
  Tensor(Dims dims) noexcept : shape(std::move(dims)) {}

  static Tensor scalar(Dim value) { return constant({}, {std::move(value)}); }
  static Tensor vector(std::vector<Dim> elements) {
    Dims dims = {elements.size()};
    return constant(std::move(dims), std::move(elements));
  }
  // The elements are in row-major order.
  static Tensor constant(Dims dims, std::vector<Dim> elements) {
    Tensor tensor(std::move(dims));
    tensor.values = std::move(elements);
    return tensor;
  }

  DataType type_or(DataType fallback) const noexcept {
    return type == DataType::kAbsent ? fallback : type;
  }

  bool operator==(const Tensor&) const = default;

  std::optional<Dims> shape;
  std::optional<std::vector<Dim>> values;
  DataType type = DataType::kAbsent;  // if unknown
};

using Tensors = std::vector<Tensor>;

enum class Error : uint32_t {
  kNone,
  kIncorrectInputCount,
  kIncompatibleShapes,
  kIncorrectRank,
  kInvalidValue,
  kUnknownOutputCount,  // for your own rules: those here always know
};

// An operator's outputs, or the kind of error and a Status that names the argument at fault.
class [[nodiscard]] Inference {
 public:
  Inference(Tensors outputs) noexcept : outputs_(std::move(outputs)) {}
  Inference(Tensor output) { outputs_.push_back(std::move(output)); }
  Inference(Error error, Status failure) noexcept : error_(error), status_(failure) {}
  Inference(Status failure) noexcept : Inference(kind_of(failure.code()), failure) {}
  Inference(Result<Dims> shape)
      : Inference(shape ? Inference(Tensor(*std::move(shape))) : Inference(shape.status())) {}

  bool ok() const noexcept { return error_ == Error::kNone; }
  explicit operator bool() const noexcept { return ok(); }
  Error error() const noexcept { return error_; }
  Status status() const noexcept { return status_; }
  // Empty after an error.
  const Tensors& outputs() const& noexcept { return outputs_; }
  Tensors outputs() && noexcept { return std::move(outputs_); }

 private:
  static constexpr Error kind_of(Code code) noexcept {
    if (code == Code::kOk) return Error::kNone;
    if (code == Code::kMissing) return Error::kIncorrectInputCount;
    if (code == Code::kWrongExtent) return Error::kIncompatibleShapes;
    return code == Code::kWrongRank ? Error::kIncorrectRank : Error::kInvalidValue;
  }

  Tensors outputs_;
  Error error_ = Error::kNone;
  Status status_;
};

}  // namespace qlane::symbolic

namespace qlane::detail {

inline Status check_input_count(const symbolic::Tensors& inputs, size_t least,
                                size_t most = SIZE_MAX) noexcept {
  const size_t count = inputs.size();
  if (count >= least && count <= most) return {};
  return {Code::kMissing, "inputs", "wrong number of tensors",
          static_cast<int64_t>(count < least ? least : most), static_cast<int64_t>(count)};
}

}  // namespace qlane::detail
