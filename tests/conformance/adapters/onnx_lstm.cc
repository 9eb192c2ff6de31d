#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "conformance/operators.h"
#include "qlane/compat/onnx/lstm.h"

namespace qlane::conformance::onnx_lstm_adapter {
namespace {

template <class W>
Tensors run_lstm(const Call& call) {
  const std::string direction = call.has("direction") ? call.text("direction") : "forward";
  const onnx::LstmAttributes attributes = {
      .hidden_size = call.attribute<int64_t>("hidden_size"),
      .direction = direction,
      .clip = call.has("clip") ? std::optional(call.attribute<float>("clip")) : std::nullopt,
      .input_forget = call.has("input_forget") && call.attribute<int64_t>("input_forget") != 0,
      .strict_zero_points = call.has("strict_zero_points") && call.flag("strict_zero_points")};
  const onnx::LstmInputs inputs = {.x = call.input<float>("X"),
                                   .sequence_lens = call.input<int32_t>("sequence_lens"),
                                   .initial_h = call.input<float>("initial_h"),
                                   .initial_c = call.input<float>("initial_c")};
  const onnx::LstmWeights<W> weights = {.w = call.input<W>("W"),
                                        .r = call.input<W>("R"),
                                        .b = call.input<float>("B"),
                                        .p = call.input<float>("P"),
                                        .w_scale = call.input<float>("W_scale"),
                                        .w_zero_point = call.input<W>("W_zero_point"),
                                        .r_scale = call.input<float>("R_scale"),
                                        .r_zero_point = call.input<W>("R_zero_point")};
  std::vector<std::byte> workspace(
      onnx::dynamic_quantize_lstm_workspace_bytes<W>(inputs.x.shape(), attributes, call.target));

  const auto found = onnx::dynamic_quantize_lstm_output_shapes(inputs.x.shape(), attributes);
  const onnx::LstmShapes shapes = found ? *found : onnx::LstmShapes{};
  Tensors outputs;
  const auto output = [&](const char* name, const Shape& shape) {
    outputs.merge(single_output<float>(shape, [](const View<float>&) { return Status{}; }, name));
    return View<float>(std::get<std::vector<float>>(outputs.at(name).elements).data(), shape);
  };
  const Status status =
      onnx::dynamic_quantize_lstm(inputs, weights, attributes,
                                  {.y = output("Y", shapes.y),
                                   .y_h = output("Y_h", shapes.state),
                                   .y_c = output("Y_c", shapes.state)},
                                  {.workspace = workspace, .target = call.target});
  if (!status) throw Refusal(status);
  return outputs;
}

Tensors dynamic_quantize_lstm(const Call& call) {
  if (call.variant != "DynamicQuantizeLSTM") throw call.unknown_variant();
  return with_type<boost::mp11::mp_list<int8_t, uint8_t>>(
      call.dtype("W"), "W", [&]<class W>(W) { return run_lstm<W>(call); });
}

const Operator kLstm("com.microsoft::DynamicQuantizeLSTM", dynamic_quantize_lstm);

}  // namespace
}  // namespace qlane::conformance::onnx_lstm_adapter
