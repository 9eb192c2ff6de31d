#include <cstddef>
#include <cstdint>

#include "conformance/adapters/cadence.h"
#include "conformance/operators.h"
#include "qlane/compat/cadence/matmul.h"
#include "qlane/variants/cadence.h"

namespace qlane::conformance::cadence_matmul_adapter {
namespace {

template <class T, class W>
using EntryPoint = Status (*)(const View<const T>&, const View<const W>&,
                              const View<const int32_t>&, const cadence::QuantizedMatmulAttributes&,
                              const View<T>&, const cadence::Context&);

template <class T, class W>
Tensors run(const Call& call, EntryPoint<T, W> entry_point) {
  const cadence::QuantizedMatmulAttributes attributes = {
      .X_zero_point = call.attribute<int32_t>("X_zero_point"),
      .Y_zero_point = call.attribute<int32_t>("Y_zero_point"),
      .out_multiplier = multiplier_of(call),
      .out_zero_point = call.attribute<int32_t>("out_zero_point"),
      .transposed = call.flag("transposed")};
  const View<const T> x = call.input<T>("X");
  const View<const W> y = call.input<W>("Y");
  std::vector<std::byte> workspace(cadence::quantized_matmul_workspace_bytes<T, W>(
      x.shape(), y.shape(), attributes.transposed, call.target));
  const Result<Shape> shape =
      cadence::quantized_matmul_output_shape(x.shape(), y.shape(), attributes.transposed);
  return single_output<T>(shape, [&](const View<T>& output) {
    return entry_point(x, y, call.input<int32_t>("bias"), attributes, output,
                       {.workspace = workspace, .target = call.target});
  });
}

Tensors cadence_quantized_matmul(const Call& call) {
  if (call.variant == "quantized_matmul_asym8sxasym8s_asym8s") {
    return run(call, cadence::quantized_matmul_asym8sxasym8s_asym8s<>);
  }
  if (call.variant == "quantized_matmul_asym8uxasym8u_asym8u") {
    return run(call, cadence::quantized_matmul_asym8uxasym8u_asym8u<>);
  }
  if (call.variant != "quantized_matmul") throw call.unknown_variant();
  return with_type_pair(call, "X", "Y", [&]<class T, class W>(T, W) {
    return run(call, cadence::quantized_matmul<T, W>);
  });
}

const Operator kQuantizedMatmul("cadence::quantized_matmul", cadence_quantized_matmul);

}  // namespace
}  // namespace qlane::conformance::cadence_matmul_adapter
