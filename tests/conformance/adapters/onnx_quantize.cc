#include <cstdint>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "conformance/adapter.h"
#include "conformance/operators.h"
#include "qlane/compat/onnx/quantize.h"

namespace qlane::conformance::onnx_quantize_adapter {
namespace {

using boost::mp11::mp_list;
using boost::mp11::mp_push_back;
using onnx::DataType;

using NarrowIntegers =
    mp_list<int8_t, uint8_t, int16_t, uint16_t, Int4x2, Uint4x2, Int2x4, Uint2x4>;
using ScaleTypes = mp_list<float, Float16, BFloat16>;

DataType type_of(const Call& call, const char* name) {
  if (!call.inputs.contains(name)) return DataType::kAbsent;
  return std::visit([]<class T>(const std::vector<T>&) { return onnx::kDataType<T>; },
                    call.inputs.at(name).elements);
}

std::string_view output_dtype(const Result<DataType>& type) {
  if (!type) throw Refusal(type.status());
  std::string_view name;
  boost::mp11::mp_for_each<Elements>([&]<class T>(const std::vector<T>&) {
    if (onnx::kDataType<T> == *type) name = kDtype<T>;
  });
  return name;
}

template <class Attributes>
Attributes attributes_of(const Call& call) {
  Attributes attributes;
  if (call.has("axis")) attributes.axis = call.attribute<int64_t>("axis");
  if (call.has("block_size")) attributes.block_size = call.attribute<int64_t>("block_size");
  if (call.has("output_dtype"))
    attributes.output_dtype = DataType{call.attribute<int64_t>("output_dtype")};
  return attributes;
}

// Like single_output, for elements that may be packed or no numbers.
template <class Y, class Write>
Tensors output_y(const Shape& shape, const Write& write) {
  std::vector<Y> values(storage_size<Y>(shape.elements()), Y{85});
  if (const Status status = write(View<Y>(values.data(), shape)); !status) throw Refusal(status);
  return {{"y", {.shape = shape, .elements = std::move(values)}}};
}

Tensors onnx_quantize_linear(const Call& call) {
  if (call.variant != "QuantizeLinear") throw call.unknown_variant();
  const auto attributes = attributes_of<onnx::QuantizeLinearAttributes>(call);
  const std::string_view dtype = output_dtype(onnx::quantize_linear_output_type(
      type_of(call, "x"), type_of(call, "y_scale"), type_of(call, "y_zero_point"), attributes));
  return with_type<mp_list<float, Float16>>(call.dtype("x"), "x", [&]<class X>(X) {
    return with_type<NarrowIntegers>(dtype, "y", [&]<class Y>(Y) {
      const onnx::QuantizeLinearInputs<X, Y> in = {call.input<X>("x"), call.input<X>("y_scale"),
                                                   call.input<Y>("y_zero_point")};
      return output_y<Y>(in.x.shape(), [&](const View<Y>& y) {
        return onnx::quantize_linear(in, attributes, y, {.target = call.target});
      });
    });
  });
}

Tensors onnx_dequantize_linear(const Call& call) {
  if (call.variant != "DequantizeLinear") throw call.unknown_variant();
  auto attributes = attributes_of<onnx::DequantizeLinearAttributes>(call);
  if (call.has("opset")) attributes.opset = call.attribute<int64_t>("opset");
  const std::string_view dtype = output_dtype(onnx::dequantize_linear_output_type(
      type_of(call, "x"), type_of(call, "x_scale"), type_of(call, "x_zero_point"), attributes));
  return with_type<mp_push_back<NarrowIntegers, int32_t>>(call.dtype("x"), "x", [&]<class X>(X) {
    return with_type<ScaleTypes>(call.dtype("x_scale"), "x_scale", [&]<class S>(S) {
      const onnx::DequantizeLinearInputs<X, S> in = {call.input<X>("x"), call.input<S>("x_scale"),
                                                     call.input<X>("x_zero_point")};
      return with_type<mp_push_back<ScaleTypes, double>>(dtype, "y", [&]<class Y>(Y) {
        return output_y<Y>(in.x.shape(), [&](const View<Y>& y) {
          return onnx::dequantize_linear(in, attributes, y, {.target = call.target});
        });
      });
    });
  });
}

const Operator kQuantize("onnx::QuantizeLinear", onnx_quantize_linear);
const Operator kDequantize("onnx::DequantizeLinear", onnx_dequantize_linear);

}  // namespace
}  // namespace qlane::conformance::onnx_quantize_adapter
