#include <cstddef>
#include <cstdint>
#include <span>

#include "conformance/adapters/cadence.h"
#include "conformance/operators.h"
#include "qlane/compat/cadence/conv.h"
#include "qlane/variants/cadence.h"

namespace qlane::conformance::cadence_quantized_conv_adapter {
namespace {

template <class T, class W>
struct Name {
  std::string_view variant;
  Status (*entry_point)(const View<const T>&, const View<const W>&, const View<const int32_t>&,
                        const cadence::QuantizedConvAttributes&, const View<T>&,
                        const cadence::Context&);
};

template <class T, class W>
constexpr Name<T, W> kGenericNames[] = {
    {"quantized_conv2d_nchw", cadence::quantized_conv2d_nchw<T, W>},
    {"quantized_conv2d_nchw.per_tensor", cadence::quantized_conv2d_nchw_per_tensor<T, W>},
    {"quantized_conv2d_nhwc", cadence::quantized_conv2d_nhwc<T, W>},
    {"quantized_conv2d_nhwc.per_tensor", cadence::quantized_conv2d_nhwc_per_tensor<T, W>},
    {"quantized_conv1d_ncl", cadence::quantized_conv1d_ncl<T, W>},
    {"quantized_conv1d_ncl.per_tensor", cadence::quantized_conv1d_ncl_per_tensor<T, W>},
    {"quantized_conv1d_nlc", cadence::quantized_conv1d_nlc<T, W>},
    {"quantized_conv1d_nlc.per_tensor", cadence::quantized_conv1d_nlc_per_tensor<T, W>},
    {"quantized_depthwise_conv1d_ncl", cadence::quantized_depthwise_conv1d_ncl<T, W>},
    {"quantized_depthwise_conv1d_ncl.per_tensor",
     cadence::quantized_depthwise_conv1d_ncl_per_tensor<T, W>},
    {"quantized_depthwise_conv1d_nlc", cadence::quantized_depthwise_conv1d_nlc<T, W>},
    {"quantized_depthwise_conv1d_nlc.per_tensor",
     cadence::quantized_depthwise_conv1d_nlc_per_tensor<T, W>},
};

constexpr Name<int8_t, int8_t> kSignedNames[] = {
    {"quantized_conv2d_nchw_asym8sxsym8s_asym8s.per_tensor",
     cadence::quantized_conv2d_nchw_asym8sxsym8s_asym8s_per_tensor<>},
    {"quantized_conv2d_nchw_dilated_asym8sxsym8s_asym8s.per_tensor",
     cadence::quantized_conv2d_nchw_dilated_asym8sxsym8s_asym8s_per_tensor<>},
    {"quantized_conv2d_nchw_depthwise_asym8sxsym8s_asym8s.per_tensor",
     cadence::quantized_conv2d_nchw_depthwise_asym8sxsym8s_asym8s_per_tensor<>},
    {"quantized_conv2d_nhwc_asym8sxsym8s_asym8s.per_tensor",
     cadence::quantized_conv2d_nhwc_asym8sxsym8s_asym8s_per_tensor<>},
    {"quantized_conv2d_nhwc_dilated_asym8sxsym8s_asym8s.per_tensor",
     cadence::quantized_conv2d_nhwc_dilated_asym8sxsym8s_asym8s_per_tensor<>},
    {"quantized_conv2d_nhwc_depthwise_asym8sxsym8s_asym8s.per_tensor",
     cadence::quantized_conv2d_nhwc_depthwise_asym8sxsym8s_asym8s_per_tensor<>},
};

constexpr Name<uint8_t, uint8_t> kUnsignedNames[] = {
    {"quantized_conv2d_nchw_asym8uxsym8u_asym8u.per_tensor",
     cadence::quantized_conv2d_nchw_asym8uxsym8u_asym8u_per_tensor<>},
    {"quantized_conv2d_nchw_dilated_asym8uxsym8u_asym8u.per_tensor",
     cadence::quantized_conv2d_nchw_dilated_asym8uxsym8u_asym8u_per_tensor<>},
    {"quantized_conv2d_nchw_depthwise_asym8uxsym8u_asym8u.per_tensor",
     cadence::quantized_conv2d_nchw_depthwise_asym8uxsym8u_asym8u_per_tensor<>},
    {"quantized_conv2d_nhwc_asym8uxsym8u_asym8u.per_tensor",
     cadence::quantized_conv2d_nhwc_asym8uxsym8u_asym8u_per_tensor<>},
    {"quantized_conv2d_nhwc_dilated_asym8uxsym8u_asym8u.per_tensor",
     cadence::quantized_conv2d_nhwc_dilated_asym8uxsym8u_asym8u_per_tensor<>},
    {"quantized_conv2d_nhwc_depthwise_asym8uxsym8u_asym8u.per_tensor",
     cadence::quantized_conv2d_nhwc_depthwise_asym8uxsym8u_asym8u_per_tensor<>},
};

cadence::QuantizedConvAttributes attributes_of(const Call& call) {
  const std::string meaning = call.text("bias_scale_on");
  if (meaning != "bias" && meaning != "accumulator") throw wrong_type("bias_scale_on");
  return {.stride = call.list("stride"),
          .padding = call.list("padding"),
          .dilation = call.list("dilation"),
          .groups = call.attribute<int64_t>("groups"),
          .in_zero_point = call.attribute<int32_t>("in_zero_point"),
          .weight_zero_point = call.attribute<int32_t>("weight_zero_point"),
          .bias_scale = call.attribute<float>("bias_scale"),
          .bias_scale_on =
              meaning == "bias" ? cadence::BiasScaleOn::kBias : cadence::BiasScaleOn::kAccumulator,
          .out_scale = call.attribute<float>("out_scale"),
          .out_zero_point = call.attribute<int32_t>("out_zero_point")};
}

template <class T, class W>
Tensors run(const Call& call, const Name<T, W>& name) {
  const cadence::QuantizedConvAttributes attributes = attributes_of(call);
  const View<const T> input = call.input<T>("input");
  const View<const W> weight = call.input<W>("weight");
  const bool last = call.flag("channel_last");
  const auto bytes = last ? cadence::quantized_conv2d_nhwc_workspace_bytes<T, W>
                          : cadence::quantized_conv2d_nchw_workspace_bytes<T, W>;
  const auto shape = last ? cadence::quantized_conv2d_nhwc_output_shape
                          : cadence::quantized_conv2d_nchw_output_shape;
  std::vector<std::byte> workspace(bytes(input.shape(), weight.shape(), attributes, call.target));
  return single_output<T>(
      shape(input.shape(), weight.shape(), attributes), [&](const View<T>& output) {
        return name.entry_point(input, weight, call.input<int32_t>("bias"), attributes, output,
                                {.workspace = workspace, .target = call.target});
      });
}

// A case without a variant goes to the name for its rank and layout.
std::string variant_of(const Call& call) {
  if (call.variant != "quantized_conv") return call.variant;
  const bool last = call.flag("channel_last");
  if (call.rank("input") == 3) return last ? "quantized_conv1d_nlc" : "quantized_conv1d_ncl";
  return last ? "quantized_conv2d_nhwc" : "quantized_conv2d_nchw";
}

Tensors cadence_quantized_conv(const Call& call) {
  const std::string variant = variant_of(call);
  for (const auto& name : kSignedNames) {
    if (name.variant == variant) return run(call, name);
  }
  for (const auto& name : kUnsignedNames) {
    if (name.variant == variant) return run(call, name);
  }
  return with_type_pair(call, "input", "weight", [&]<class T, class W>(T, W) {
    for (const auto& name : kGenericNames<T, W>) {
      if (name.variant == variant) return run(call, name);
    }
    throw call.unknown_variant();
  });
}

const Operator kQuantizedConv("cadence::quantized_conv", cadence_quantized_conv);

}  // namespace
}  // namespace qlane::conformance::cadence_quantized_conv_adapter
