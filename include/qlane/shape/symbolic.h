// Shape inference for a graph. Each rule holds an operator's attributes, and has
//   Inference infer(const Tensors& inputs, SymbolGenerator& symbols) const;
// The rules count inputs and handle unknown shapes, and leave the rest to those of infer.h.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "qlane/shape/infer.h"
#include "qlane/shape/symbolic/inference.h"

namespace qlane::symbolic {

// The first input's shape. Further inputs are ignored.
struct Unary {
  Inference infer(const Tensors& inputs, SymbolGenerator&) const {
    QLANE_RETURN_IF_ERROR(detail::check_input_count(inputs, 1));
    return Tensor(inputs[0].shape);
  }
};

// Broadcasts one or more inputs, from the left.
struct Variadic {
  Inference infer(const Tensors& inputs, SymbolGenerator&) const {
    QLANE_RETURN_IF_ERROR(detail::check_input_count(inputs, 1));
    Dims output;
    for (const Tensor& input : inputs) {
      if (!input.shape) return Tensor();
      QLANE_RETURN_IF_ERROR(detail::check_shape("inputs", *input.shape));
      QLANE_RETURN_IF_ERROR(detail::broadcast_into(output, "inputs", *input.shape));
    }
    return Tensor(output);
  }
};

struct Binary {
  Inference infer(const Tensors& inputs, SymbolGenerator& symbols) const {
    QLANE_RETURN_IF_ERROR(detail::check_input_count(inputs, 2, 2));
    return Variadic().infer(inputs, symbols);
  }
};

// A second input replaces `axes`. Unless it is a vector of known integers, the shape is unknown.
struct Reduction {
  std::optional<std::vector<int64_t>> axes = {};  // as for infer::reduce
  bool keep_dims = false;

  Inference infer(const Tensors& inputs, SymbolGenerator&) const {
    QLANE_RETURN_IF_ERROR(detail::check_input_count(inputs, 1, 2));
    if (!inputs[0].shape) return Tensor();
    if (inputs.size() == 1) return infer::reduce(*inputs[0].shape, axes, keep_dims);
    const Tensor& given = inputs[1];
    if (!given.values || !given.shape || given.shape->rank() != 1) return Tensor();
    std::vector<int64_t> listed;
    for (const Dim& axis : *given.values) {
      if (!axis.constant()) return Tensor();
      listed.push_back(*axis.constant());
    }
    return infer::reduce(*inputs[0].shape, listed, keep_dims);
  }
};

// X, W, R and the operator's further inputs give Y, Y_h and Y_c.
struct Lstm {
  infer::LstmOptions options = {};

  Inference infer(const Tensors& inputs, SymbolGenerator&) const {
    QLANE_RETURN_IF_ERROR(detail::check_input_count(inputs, 3, options.quantized ? 12 : 8));
    constexpr DataType kType = DataType::kFloat;
    if (!inputs[0].shape || !inputs[1].shape) return Tensors(3, {std::nullopt, kType});
    const auto shapes = infer::lstm(*inputs[0].shape, *inputs[1].shape, options);
    QLANE_RETURN_IF_ERROR(shapes.status());
    if (inputs[2].shape) QLANE_RETURN_IF_ERROR(detail::check_rank("R", *inputs[2].shape, 3));
    return Tensors{{shapes->y, kType}, {shapes->state, kType}, {shapes->state, kType}};
  }
};

// These two take x, the scale and an optional zero point. They check types and attributes, and no
// shapes. For the checks, an unknown type is replaced by one that fits.
struct QuantizeLinear {
  onnx::QuantizeLinearAttributes attributes = {};

  Inference infer(const Tensors& inputs, SymbolGenerator&) const {
    using enum DataType;
    QLANE_RETURN_IF_ERROR(detail::check_input_count(inputs, 2, 3));
    const DataType x = inputs[0].type_or(inputs[1].type == kFloat16 ? kFloat16 : kFloat);
    const DataType zero_point = inputs.size() == 3 ? inputs[2].type : kAbsent;
    const Result<DataType> y =
        onnx::quantize_linear_output_type(x, inputs[1].type_or(x), zero_point, attributes);
    QLANE_RETURN_IF_ERROR(y.status());
    return Tensor(inputs[0].shape,
                  inputs.size() == 3 ? inputs[2].type_or(attributes.output_dtype) : *y);
  }
};

struct DequantizeLinear {
  onnx::DequantizeLinearAttributes attributes = {};

  Inference infer(const Tensors& inputs, SymbolGenerator&) const {
    using enum DataType;
    QLANE_RETURN_IF_ERROR(detail::check_input_count(inputs, 2, 3));
    const DataType zero_point = inputs.size() == 3 ? inputs[2].type : kAbsent;
    const DataType x =
        inputs[0].type_or(detail::is_narrow_integer(zero_point) ? zero_point : kInt32);
    const Result<DataType> y =
        onnx::dequantize_linear_output_type(x, inputs[1].type_or(kFloat), zero_point, attributes);
    QLANE_RETURN_IF_ERROR(y.status());
    return Tensor(inputs[0].shape, inputs[1].type == kAbsent ? attributes.output_dtype : *y);
  }
};

// The input, the weights and an optional bias.
struct Linear {
  Inference infer(const Tensors& inputs, SymbolGenerator&) const {
    QLANE_RETURN_IF_ERROR(detail::check_input_count(inputs, 2, 3));
    if (!inputs[0].shape || !inputs[1].shape) return Tensor();
    return infer::linear(*inputs[0].shape, *inputs[1].shape);
  }
};

struct Matmul {
  infer::MatmulOptions options = {};

  Inference infer(const Tensors& inputs, SymbolGenerator&) const {
    QLANE_RETURN_IF_ERROR(detail::check_input_count(inputs, 2, 2));
    if (!inputs[0].shape || !inputs[1].shape) return Tensor();
    return infer::matmul(*inputs[0].shape, *inputs[1].shape, options);
  }
};

// The input, the weights and an optional bias. Weights with a symbolic extent give an unknown
// shape.
struct Conv {
  infer::ConvOptions options = {};

  Inference infer(const Tensors& inputs, SymbolGenerator&) const {
    QLANE_RETURN_IF_ERROR(detail::check_input_count(inputs, 2, 3));
    const std::optional<Shape> weights =
        inputs[1].shape ? inputs[1].shape->constant() : std::nullopt;
    if (!inputs[0].shape || !weights) return Tensor();
    return infer::conv(*inputs[0].shape, *weights, options);
  }
};

struct Pool {
  infer::PoolOptions options = {};

  Inference infer(const Tensors& inputs, SymbolGenerator&) const {
    QLANE_RETURN_IF_ERROR(detail::check_input_count(inputs, 1, 1));
    if (!inputs[0].shape) return Tensor();
    return infer::pool(*inputs[0].shape, options);
  }
};

}  // namespace qlane::symbolic
