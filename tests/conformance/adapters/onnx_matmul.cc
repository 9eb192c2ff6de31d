#include <cstddef>
#include <cstdint>

#include "conformance/adapters/onnx.h"
#include "conformance/operators.h"
#include "qlane/compat/onnx/matmul.h"

namespace qlane::conformance::onnx_matmul_adapter {
namespace {

// The precompiled kernels give y the type of a.
template <class A, class B, class S>
Tensors run_qlinear_matmul(const Call& call) {
  const onnx::QLinearMatMulInputs<A, B, A, S> in = {.a = call.input<A>("a"),
                                                    .a_scale = call.input<S>("a_scale"),
                                                    .a_zero_point = call.input<A>("a_zero_point"),
                                                    .b = call.input<B>("b"),
                                                    .b_scale = call.input<S>("b_scale"),
                                                    .b_zero_point = call.input<B>("b_zero_point"),
                                                    .y_scale = call.input<S>("y_scale"),
                                                    .y_zero_point = call.input<A>("y_zero_point")};
  std::vector<std::byte> workspace(
      onnx::QLinearMatMul_workspace_bytes<A, B, A, S>(in.a.shape(), in.b.shape(), call.target));
  const auto write = [&](const View<A>& y) {
    return onnx::QLinearMatMul(in, y, {.workspace = workspace, .target = call.target});
  };
  return single_output<A>(onnx::QLinearMatMul_output_shape(in.a.shape(), in.b.shape()), write, "y");
}

Tensors onnx_matmul_integer(const Call& call) {
  if (call.variant != "MatMulInteger") throw call.unknown_variant();
  return with_byte_types(call, "A", "B", [&]<class A, class B>(A, B) {
    const onnx::MatMulIntegerInputs<A, B> in = {.A = call.input<A>("A"),
                                                .B = call.input<B>("B"),
                                                .a_zero_point = call.input<A>("a_zero_point"),
                                                .b_zero_point = call.input<B>("b_zero_point")};
    std::vector<std::byte> workspace(
        onnx::MatMulInteger_workspace_bytes<A, B>(in.A.shape(), in.B.shape(), call.target));
    const auto write = [&](const View<int32_t>& y) {
      return onnx::MatMulInteger(in, y, {.workspace = workspace, .target = call.target});
    };
    return single_output<int32_t>(onnx::MatMulInteger_output_shape(in.A.shape(), in.B.shape()),
                                  write, "Y");
  });
}

Tensors onnx_qlinear_matmul(const Call& call) {
  if (call.variant != "QLinearMatMul") throw call.unknown_variant();
  return with_byte_types(call, "a", "b", [&]<class A, class B>(A, B) {
    return with_type<boost::mp11::mp_list<float, Float16>>(
        call.dtype("a_scale"), "a_scale",
        [&]<class S>(S) { return run_qlinear_matmul<A, B, S>(call); });
  });
}

const Operator kMatmulInteger("onnx::MatMulInteger", onnx_matmul_integer);
const Operator kQlinearMatmul("onnx::QLinearMatMul", onnx_qlinear_matmul);

}  // namespace
}  // namespace qlane::conformance::onnx_matmul_adapter
