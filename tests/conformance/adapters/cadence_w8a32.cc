#include <cstddef>
#include <cstdint>
#include <vector>

#include "conformance/adapter.h"
#include "conformance/operators.h"
#include "qlane/compat/cadence/gru.h"
#include "qlane/compat/cadence/w8a32.h"

namespace qlane::conformance::cadence_w8a32_adapter {
namespace {

template <auto kOutputShape, auto kWorkspaceBytes, auto kEntryPoint>
Tensors run_layer(const Call& call) {
  const cadence::W8a32Attributes attributes = {.w_scale = call.attribute<float>("w_scale"),
                                               .b_scale = call.attribute<float>("b_scale")};
  const View<const float> src = call.input<float>("src");
  const View<const int8_t> weight = call.input<int8_t>("weight");
  std::vector<std::byte> workspace(kWorkspaceBytes(src.shape(), weight.shape(), call.target));
  return single_output<float>(
      kOutputShape(src.shape(), weight.shape()), [&](const View<float>& output) {
        return kEntryPoint(src, weight, call.input<int8_t>("bias"), attributes, output,
                           {.workspace = workspace, .target = call.target});
      });
}

Tensors linear(const Call& call) {
  if (call.variant != "quantized_w8a32_linear") throw call.unknown_variant();
  return run_layer<cadence::quantized_w8a32_linear_output_shape,
                   cadence::quantized_w8a32_linear_workspace_bytes<float>,
                   cadence::quantized_w8a32_linear<float>>(call);
}

Tensors conv(const Call& call) {
  if (call.variant != "quantized_w8a32_conv") throw call.unknown_variant();
  return run_layer<cadence::quantized_w8a32_conv_output_shape,
                   cadence::quantized_w8a32_conv_workspace_bytes<float>,
                   cadence::quantized_w8a32_conv<float>>(call);
}

Tensors gru(const Call& call) {
  if (call.variant != "quantized_w8a32_gru") throw call.unknown_variant();
  const cadence::GruAttributes attributes = {.w_i_scale = call.attribute<float>("w_i_scale"),
                                             .w_h_scale = call.attribute<float>("w_h_scale"),
                                             .b_i_scale = call.attribute<float>("b_i_scale"),
                                             .b_h_scale = call.attribute<float>("b_h_scale")};
  const View<const float> inputs = call.input<float>("inputs");
  const View<const float> hidden = call.input<float>("hidden");
  std::vector<std::byte> workspace(
      cadence::quantized_w8a32_gru_workspace_bytes(inputs.shape(), hidden.shape(), call.target));
  const Result<Shape> shape = cadence::quantized_w8a32_gru_output_shape(hidden.shape());
  return single_output<float>(shape, [&](const View<float>& output) {
    return cadence::quantized_w8a32_gru(
        inputs, hidden, call.input<int8_t>("weights_inputs"), call.input<int8_t>("weights_hidden"),
        call.input<int8_t>("bias_inputs"), call.input<int8_t>("bias_hidden"), attributes, output,
        {.workspace = workspace, .target = call.target});
  });
}

const Operator kLinear("cadence::quantized_w8a32_linear", linear);
const Operator kConv("cadence::quantized_w8a32_conv", conv);
const Operator kGru("cadence::quantized_w8a32_gru", gru);

}  // namespace
}  // namespace qlane::conformance::cadence_w8a32_adapter
