#include <cstddef>
#include <cstdint>

#include "conformance/operators.h"
#include "qlane/compat/cadence/float_conv.h"

namespace qlane::conformance::cadence_float_conv_adapter {
namespace {

template <class Attributes>
Tensors run(const Call& call, const Attributes& attributes, auto* output_shape,
            auto* workspace_bytes, auto* entry_point) {
  const View<const float> input = call.input<float>("input");
  const View<const float> weight = call.input<float>("weight");
  std::vector<std::byte> workspace(
      workspace_bytes(input.shape(), weight.shape(), attributes, call.target));
  const Result<Shape> shape = output_shape(input.shape(), weight.shape(), attributes);
  return single_output<float>(shape, [&](const View<float>& output) {
    return entry_point(input, weight, call.input<float>("bias"), attributes, output,
                       {.workspace = workspace, .target = call.target});
  });
}

// A case without a variant goes to the name for its rank.
auto* conv_of(const Call& call) {
  const size_t rank = call.variant == "conv" ? call.rank("input") : 0;
  if (call.variant == "conv1d" || rank == 3) return &cadence::conv1d<float>;
  if (call.variant == "conv3d" || rank == 5) return &cadence::conv3d<float>;
  if (call.variant == "conv2d" || call.variant == "conv") return &cadence::conv2d<float>;
  throw call.unknown_variant();
}

Tensors cadence_conv(const Call& call) {
  const cadence::ConvAttributes attributes = {.stride = call.list("stride"),
                                              .padding = call.list("padding"),
                                              .dilation = call.list("dilation"),
                                              .groups = call.attribute<int64_t>("groups")};
  return run(call, attributes, cadence::conv_output_shape, cadence::conv_workspace_bytes<float>,
             conv_of(call));
}

Tensors cadence_transposed_convolution(const Call& call) {
  if (call.variant != "transposed_convolution") throw call.unknown_variant();
  const cadence::TransposedConvolutionAttributes attributes = {
      .stride = call.list("stride"),
      .padding = call.list("padding"),
      .dilation = call.list("dilation"),
      .output_padding = call.list("output_padding"),
      .groups = call.attribute<int64_t>("groups"),
      .channel_last = call.flag("channel_last")};
  return run(call, attributes, cadence::transposed_convolution_output_shape,
             cadence::transposed_convolution_workspace_bytes<float>,
             cadence::transposed_convolution<float>);
}

const Operator kConv("cadence::conv", cadence_conv);
const Operator kTransposedConvolution("cadence::transposed_convolution",
                                      cadence_transposed_convolution);

}  // namespace
}  // namespace qlane::conformance::cadence_float_conv_adapter
