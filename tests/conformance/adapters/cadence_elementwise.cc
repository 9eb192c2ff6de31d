#include <cstdint>

#include "conformance/adapters/cadence.h"
#include "conformance/operators.h"
#include "qlane/compat/cadence/elementwise.h"
#include "qlane/variants/cadence.h"

namespace qlane::conformance::cadence_elementwise_adapter {
namespace {

using boost::mp11::mp_list;
using QuantizedTypes = mp_list<int8_t, uint8_t, int16_t, uint16_t, int32_t>;

Tensors requantize(const Call& call) {
  if (call.variant != "requantize") throw call.unknown_variant();
  const cadence::RequantizeAttributes attributes = {
      call.attribute<float>("in_scale"), call.attribute<int32_t>("in_zero_point"),
      call.attribute<float>("out_scale"), call.attribute<int32_t>("out_zero_point")};
  return with_type<QuantizedTypes>(call.text("dtype"), "dtype", [&]<class Out>(Out) {
    return with_type<QuantizedTypes>(call.dtype("input"), "input", [&]<class T>(T) {
      const View<const T> input = call.input<T>("input");
      return single_output<Out>(input.shape(), [&](const View<Out>& output) {
        return cadence::requantize(input, attributes, output, {.target = call.target});
      });
    });
  });
}

template <class T, class Function>
Tensors call_binary(const Call& call, Function function) {
  const View<const T> x = call.input<T>("X");
  const View<const T> y = call.input<T>("Y");
  const cadence::QuantizedBinaryAttributes attributes = {
      call.attribute<float>("X_scale"),   call.attribute<int32_t>("X_zero_point"),
      call.attribute<float>("Y_scale"),   call.attribute<int32_t>("Y_zero_point"),
      call.attribute<float>("out_scale"), call.attribute<int32_t>("out_zero_point")};
  return single_output<T>(cadence::broadcast_output_shape(x.shape(), y.shape()),
                          [&](const View<T>& output) {
                            return function(x, y, attributes, output, {.target = call.target});
                          });
}

Tensors quantized_add(const Call& call) {
  if (call.variant == "quantized_add_asym8sxasym8s_asym8s.per_tensor") {
    return call_binary<int8_t>(call, cadence::quantized_add_asym8sxasym8s_asym8s_per_tensor<>);
  }
  if (call.variant == "quantized_add_asym8uxasym8u_asym8u.per_tensor") {
    return call_binary<uint8_t>(call, cadence::quantized_add_asym8uxasym8u_asym8u_per_tensor<>);
  }
  return with_type<mp_list<int8_t, uint8_t>>(call.dtype("X"), "X", [&]<class T>(T) {
    if (call.variant == "quantized_add") return call_binary<T>(call, cadence::quantized_add<T>);
    if (call.variant != "quantized_add.per_tensor") throw call.unknown_variant();
    return call_binary<T>(call, cadence::quantized_add_per_tensor<T>);
  });
}

Tensors quantized_mul(const Call& call) {
  if (call.variant != "quantized_mul") throw call.unknown_variant();
  return with_type<mp_list<int8_t, uint8_t>>(call.dtype("X"), "X", [&]<class T>(T) {
    return call_binary<T>(call, cadence::quantized_mul<T>);
  });
}

template <class T, class Function>
Tensors call_relu(const Call& call, Function function) {
  const View<const T> x = call.input<T>("X");
  const cadence::QuantizedReluAttributes attributes = {call.attribute<int32_t>("X_zero_point"),
                                                       call.attribute<int32_t>("out_zero_point"),
                                                       multiplier_of(call)};
  return single_output<T>(x.shape(), [&](const View<T>& output) {
    return function(x, attributes, output, {.target = call.target});
  });
}

Tensors quantized_relu(const Call& call) {
  if (call.variant == "quantized_relu_asym8s_asym8s.per_tensor") {
    return call_relu<int8_t>(call, cadence::quantized_relu_asym8s_asym8s_per_tensor<>);
  }
  if (call.variant == "quantized_relu_asym8u_asym8u.per_tensor") {
    return call_relu<uint8_t>(call, cadence::quantized_relu_asym8u_asym8u_per_tensor<>);
  }
  return with_type<mp_list<int8_t, uint8_t, int16_t, uint16_t>>(
      call.dtype("X"), "X", [&]<class T>(T) {
        if (call.variant == "quantized_relu") return call_relu<T>(call, cadence::quantized_relu<T>);
        if (call.variant != "quantized_relu.per_tensor" &&
            call.variant != "quantized_relu_per_tensor")
          throw call.unknown_variant();
        return call_relu<T>(call, cadence::quantized_relu_per_tensor<T>);
      });
}

Tensors where_scalar(const Call& call) {
  if (call.variant != "where_Scalar") throw call.unknown_variant();
  const View<const Bool> flags = call.input<Bool>("condition");
  const View<const bool> condition(reinterpret_cast<const bool*>(flags.data()), flags.shape());
  return single_output<float>(condition.shape(), [&](const View<float>& output) {
    return cadence::where_scalar(condition, call.attribute<float>("if_true"),
                                 call.attribute<float>("if_false"), output,
                                 {.target = call.target});
  });
}

const Operator kWhereScalar("cadence::where_Scalar", where_scalar);
const Operator kRequantize("cadence::requantize", requantize);
const Operator kQuantizedAdd("cadence::quantized_add", quantized_add);
const Operator kQuantizedMul("cadence::quantized_mul", quantized_mul);
const Operator kQuantizedRelu("cadence::quantized_relu", quantized_relu);

}  // namespace
}  // namespace qlane::conformance::cadence_elementwise_adapter
