#include <cstddef>
#include <cstdint>
#include <vector>

#include "conformance/adapter.h"
#include "conformance/operators.h"
#include "qlane/compat/onnx/dynamic.h"

namespace qlane::conformance::onnx_dynamic_adapter {
namespace {

Tensors onnx_dynamic_quantize_linear(const Call& call) {
  if (call.variant != "DynamicQuantizeLinear") throw call.unknown_variant();
  const View<const float> x = call.input<float>("x");
  std::vector<float> scale(1);
  std::vector<uint8_t> zero_point(1);
  const auto write = [&](const View<uint8_t>& y) {
    return onnx::dynamic_quantize_linear(
        x, {.y = y, .y_scale = {scale.data(), {}}, .y_zero_point = {zero_point.data(), {}}},
        {.target = call.target});
  };
  Tensors outputs = single_output<uint8_t>(x.shape(), write, "y");
  outputs["y_scale"] = {.shape = {}, .elements = scale};
  outputs["y_zero_point"] = {.shape = {}, .elements = zero_point};
  return outputs;
}

Tensors onnx_dynamic_quantize_matmul(const Call& call) {
  if (call.variant != "DynamicQuantizeMatMul") throw call.unknown_variant();
  return with_type<boost::mp11::mp_list<int8_t, uint8_t>>(call.dtype("B"), "B", [&]<class W>(W) {
    const onnx::DynamicQuantizeMatMulInputs<W> in = {.A = call.input<float>("A"),
                                                     .B = call.input<W>("B"),
                                                     .b_scale = call.input<float>("b_scale"),
                                                     .b_zero_point = call.input<W>("b_zero_point"),
                                                     .bias = call.input<float>("bias")};
    std::vector<std::byte> workspace(
        onnx::dynamic_quantize_matmul_workspace_bytes<W>(in.A.shape(), in.B.shape(), call.target));
    const auto write = [&](const View<float>& y) {
      return onnx::dynamic_quantize_matmul(in, y, {.workspace = workspace, .target = call.target});
    };
    return single_output<float>(
        onnx::dynamic_quantize_matmul_output_shape(in.A.shape(), in.B.shape()), write, "Y");
  });
}

const Operator kLinear("onnx::DynamicQuantizeLinear", onnx_dynamic_quantize_linear);
const Operator kMatmul("com.microsoft::DynamicQuantizeMatMul", onnx_dynamic_quantize_matmul);

}  // namespace
}  // namespace qlane::conformance::onnx_dynamic_adapter
