#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "conformance/adapters/cadence.h"
#include "conformance/operators.h"
#include "qlane/compat/cadence/linear.h"
#include "qlane/variants/cadence.h"

namespace qlane::conformance::cadence_linear_adapter {
namespace {

// ZeroPoint is int32_t for the per-tensor overloads, and a view for the others.
template <class T, class W, class ZeroPoint>
using EntryPoint = Status (*)(const View<const T>&, const View<const W>&,
                              const View<const int32_t>&, ZeroPoint,
                              const cadence::QuantizedLinearAttributes&, const View<T>&,
                              const cadence::Context&);

template <class ZeroPoint>
std::decay_t<ZeroPoint> weight_zero_point(const Call& call) {
  if constexpr (std::is_integral_v<ZeroPoint>) {
    return scalar_input(call, "weight_zero_point");
  } else {
    return call.input<int32_t>("weight_zero_point");
  }
}

template <class T, class W, class ZeroPoint>
Tensors run(const Call& call, EntryPoint<T, W, ZeroPoint> entry_point) {
  const cadence::QuantizedLinearAttributes attributes = {
      .in_zero_point = call.attribute<int32_t>("in_zero_point"),
      .out_multiplier = multiplier_of(call),
      .out_zero_point = call.attribute<int32_t>("out_zero_point")};
  const View<const T> src = call.input<T>("src");
  const View<const W> weight = call.input<W>("weight");
  const View<const int32_t> bias = call.input<int32_t>("bias");
  std::vector<std::byte> workspace(
      cadence::quantized_linear_workspace_bytes<T, W>(src.shape(), weight.shape(), call.target));
  const Result<Shape> shape = cadence::quantized_linear_output_shape(src.shape(), weight.shape());
  return single_output<T>(shape, [&](const View<T>& output) {
    return entry_point(src, weight, bias, weight_zero_point<ZeroPoint>(call), attributes, output,
                       {.workspace = workspace, .target = call.target});
  });
}

template <class T, class W>
Tensors run_generic_variant(const Call& call) {
  const std::string& name = call.variant;
  if (name == "quantized_linear") return run(call, cadence::quantized_linear<T, W>);
  if (name == "quantized_linear.per_tensor") {
    return run(call, cadence::quantized_linear_per_tensor<T, W>);
  }
  if (name == "quantized_fully_connected") {
    return run(call, cadence::quantized_fully_connected<T, W>);
  }
  if (name == "quantized_fully_connected.per_tensor") {
    return run(call, cadence::quantized_fully_connected_per_tensor<T, W>);
  }
  throw call.unknown_variant();
}

Tensors cadence_quantized_linear(const Call& call) {
  const std::string& name = call.variant;
  if (name == "quantized_linear_asym8sxasym8s_asym8s.per_tensor") {
    return run(call, cadence::quantized_linear_asym8sxasym8s_asym8s_per_tensor<>);
  }
  if (name == "quantized_linear_asym8uxasym8u_asym8u.per_tensor") {
    return run(call, cadence::quantized_linear_asym8uxasym8u_asym8u_per_tensor<>);
  }
  if (name == "quantized_fully_connected_asym8sxasym8s_asym8s.per_tensor") {
    return run(call, cadence::quantized_fully_connected_asym8sxasym8s_asym8s_per_tensor<>);
  }
  if (name == "quantized_fully_connected_asym8uxasym8u_asym8u.per_tensor") {
    return run(call, cadence::quantized_fully_connected_asym8uxasym8u_asym8u_per_tensor<>);
  }
  return with_type_pair(call, "src", "weight",
                        [&]<class T, class W>(T, W) { return run_generic_variant<T, W>(call); });
}

Tensors cadence_fully_connected(const Call& call) {
  if (call.variant != "fully_connected") throw call.unknown_variant();
  const View<const float> input = call.input<float>("input");
  const View<const float> weight = call.input<float>("weight");
  std::vector<std::byte> workspace(
      cadence::fully_connected_workspace_bytes(input.shape(), weight.shape(), call.target));
  const Result<Shape> shape = cadence::quantized_linear_output_shape(input.shape(), weight.shape());
  return single_output<float>(shape, [&](const View<float>& output) {
    return cadence::fully_connected(input, weight, call.input<float>("bias"), output,
                                    {.workspace = workspace, .target = call.target});
  });
}

const Operator kQuantizedLinear("cadence::quantized_linear", cadence_quantized_linear);
const Operator kFullyConnected("cadence::fully_connected", cadence_fully_connected);

}  // namespace
}  // namespace qlane::conformance::cadence_linear_adapter
