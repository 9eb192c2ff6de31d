#include <cstdint>

#include "conformance/operators.h"
#include "qlane/compat/cadence/quantize.h"

namespace qlane::conformance::cadence_quantize_adapter {
namespace {

using QuantizedTypes = boost::mp11::mp_list<int8_t, uint8_t, int16_t, uint16_t, int32_t>;

cadence::QuantizeAttributes attributes_of(const Call& call) {
  return {.scale = call.attribute<float>("scale"),
          .zero_point = call.attribute<int32_t>("zero_point"),
          .quant_min = call.attribute<int64_t>("quant_min"),
          .quant_max = call.attribute<int64_t>("quant_max")};
}

Tensors cadence_quantize_per_tensor(const Call& call) {
  if (call.variant != "quantize_per_tensor") throw call.unknown_variant();
  const std::string dtype = call.text("dtype");
  return with_type<QuantizedTypes>(dtype, "dtype", [&]<class T>(T) {
    const View<const float> input = call.input<float>("input");
    return single_output<T>(input.shape(), [&](const View<T>& output) {
      return cadence::quantize_per_tensor(input, attributes_of(call), output,
                                          {.target = call.target});
    });
  });
}

Tensors cadence_dequantize_per_tensor(const Call& call) {
  if (call.variant != "dequantize_per_tensor") throw call.unknown_variant();
  return with_type<QuantizedTypes>(call.dtype("input"), "input", [&]<class T>(T) {
    const View<const T> input = call.input<T>("input");
    return single_output<float>(input.shape(), [&](const View<float>& output) {
      return cadence::dequantize_per_tensor(input, attributes_of(call), output,
                                            {.target = call.target});
    });
  });
}

const Operator kQuantizePerTensor("cadence::quantize_per_tensor", cadence_quantize_per_tensor);
const Operator kDequantizePerTensor("cadence::dequantize_per_tensor",
                                    cadence_dequantize_per_tensor);

}  // namespace
}  // namespace qlane::conformance::cadence_quantize_adapter
