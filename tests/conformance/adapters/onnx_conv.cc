#include <cstddef>
#include <cstdint>

#include "conformance/adapters/onnx.h"
#include "conformance/operators.h"
#include "qlane/compat/onnx/conv.h"

namespace qlane::conformance::onnx_conv_adapter {
namespace {

onnx::AutoPad auto_pad_of(const Call& call) {
  const std::string text = call.has("auto_pad") ? call.text("auto_pad") : "NOTSET";
  if (text == "NOTSET") return onnx::AutoPad::kNotSet;
  if (text == "VALID") return onnx::AutoPad::kValid;
  if (text == "SAME_UPPER") return onnx::AutoPad::kSameUpper;
  if (text == "SAME_LOWER") return onnx::AutoPad::kSameLower;
  throw wrong_type("auto_pad");
}

onnx::ConvAttributes attributes_of(const Call& call) {
  return {.group = call.has("group") ? call.attribute<int64_t>("group") : 1,
          .strides = call.list("strides"),
          .dilations = call.list("dilations"),
          .pads = call.list("pads"),
          .auto_pad = auto_pad_of(call),
          .kernel_shape = call.list("kernel_shape")};
}

Tensors onnx_conv_integer(const Call& call) {
  if (call.variant != "ConvInteger") throw call.unknown_variant();
  const onnx::ConvAttributes attributes = attributes_of(call);
  return with_byte_types(call, "x", "w", [&]<class X, class W>(X, W) {
    const onnx::ConvIntegerInputs<X, W> in = {.x = call.input<X>("x"),
                                              .w = call.input<W>("w"),
                                              .x_zero_point = call.input<X>("x_zero_point"),
                                              .w_zero_point = call.input<W>("w_zero_point")};
    std::vector<std::byte> workspace(onnx::ConvInteger_workspace_bytes<X, W>(
        in.x.shape(), in.w.shape(), attributes, call.target));
    const auto write = [&](const View<int32_t>& y) {
      return onnx::ConvInteger(in, attributes, y, {.workspace = workspace, .target = call.target});
    };
    return single_output<int32_t>(
        onnx::ConvInteger_output_shape(in.x.shape(), in.w.shape(), attributes), write, "y");
  });
}

// The precompiled kernels give y the type of x.
Tensors onnx_qlinear_conv(const Call& call) {
  if (call.variant != "QLinearConv") throw call.unknown_variant();
  const onnx::ConvAttributes attributes = attributes_of(call);
  return with_byte_types(call, "x", "w", [&]<class X, class W>(X, W) {
    const onnx::QLinearConvInputs<X, W> in = {.x = call.input<X>("x"),
                                              .x_scale = call.input<float>("x_scale"),
                                              .x_zero_point = call.input<X>("x_zero_point"),
                                              .w = call.input<W>("w"),
                                              .w_scale = call.input<float>("w_scale"),
                                              .w_zero_point = call.input<W>("w_zero_point"),
                                              .y_scale = call.input<float>("y_scale"),
                                              .y_zero_point = call.input<X>("y_zero_point"),
                                              .B = call.input<int32_t>("B")};
    std::vector<std::byte> workspace(onnx::QLinearConv_workspace_bytes<X, W>(
        in.x.shape(), in.w.shape(), attributes, call.target));
    const auto write = [&](const View<X>& y) {
      return onnx::QLinearConv(in, attributes, y, {.workspace = workspace, .target = call.target});
    };
    return single_output<X>(onnx::QLinearConv_output_shape(in.x.shape(), in.w.shape(), attributes),
                            write, "y");
  });
}

const Operator kConvInteger("onnx::ConvInteger", onnx_conv_integer);
const Operator kQlinearConv("onnx::QLinearConv", onnx_qlinear_conv);

}  // namespace
}  // namespace qlane::conformance::onnx_conv_adapter
