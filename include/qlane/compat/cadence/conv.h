// Cadence's quantized convolutions. With S... the spatial extents and k... the kernel's:
//
//               input, output   weight
//   nchw, ncl   [N, C, S...]    [O, C / G, k...]
//   nhwc, nlc   [N, S..., C]    [O, k..., C / G], or [k..., O] if G = C > 1
//
// bias is [O]. All tensors are dense. The conv2d names take one spatial axis too.
#pragma once

#include <cstddef>
#include <cstdint>

#include "qlane/compat/cadence/conv_layer.h"

namespace qlane::cadence {

// With sum = the sum of (input - in_zero_point) * (weight - weight_zero_point), what is rounded is
enum class BiasScaleOn : uint32_t {
  kAccumulator,  // f32(sum + bias) * (bias_scale / out_scale), as in the C++ kernels
  kBias,         // (f32(sum) + f32(bias) * bias_scale) * (1 / out_scale), as in the older reference
};

struct QuantizedConvAttributes {
  // Each is empty for its default, or has one value for each spatial axis. An input with one
  // spatial axis also takes a pair, and uses its last value.
  Shape stride = {};
  Shape padding = {};
  Shape dilation = {};
  int64_t groups = 1;
  int32_t in_zero_point = 0;
  int32_t weight_zero_point = 0;
  float bias_scale = 1.0F;
  BiasScaleOn bias_scale_on = BiasScaleOn::kAccumulator;
  float out_scale = 1.0F;
  int32_t out_zero_point = 0;
};

}  // namespace qlane::cadence

namespace qlane::detail {

inline constexpr AxisCounts kConv1dAxes = {1, 1};
inline constexpr AxisCounts kConv2dAxes = {1, 2};

template <Layout L, class T, class W>
using NativeQuantizedConv = NativeConv<L, false, FormatOf<T>, FormatOf<W>, FormatOf<T>>;

constexpr Status check_quantization(const cadence::QuantizedConvAttributes& attributes, Range input,
                                    Range weight) noexcept {
  QLANE_RETURN_IF_ERROR(check_within("in_zero_point", attributes.in_zero_point, input));
  QLANE_RETURN_IF_ERROR(check_within("weight_zero_point", attributes.weight_zero_point, weight));
  QLANE_RETURN_IF_ERROR(check_finite("bias_scale", attributes.bias_scale));
  if (attributes.bias_scale_on > cadence::BiasScaleOn::kBias) {
    return {Code::kInvalidValue, "bias_scale_on", "is none of its values"};
  }
  QLANE_RETURN_IF_ERROR(check_divisor("out_scale", attributes.out_scale));
  return check_within("out_zero_point", attributes.out_zero_point, input);
}

template <Layout L, class T, class W>
Status quantized_conv(AxisCounts counts, const View<const T>& input, const View<const W>& weight,
                      const View<const int32_t>& bias,
                      const cadence::QuantizedConvAttributes& attributes, const View<T>& output,
                      const compat::Context& context) noexcept {
  using Native = NativeQuantizedConv<L, T, W>;
  Result<UpstreamConv> layer = cadence_layer(L, counts, input.shape(), attributes);
  QLANE_RETURN_IF_ERROR(layer.status());
  QLANE_RETURN_IF_ERROR(check_quantization(attributes, kRangeOf<T>, kRangeOf<W>));
  QLANE_RETURN_IF_ERROR(take_cadence_inputs(*layer, counts, input, weight, bias));

  const bool late = attributes.bias_scale_on == cadence::BiasScaleOn::kBias;
  typename Native::Params params = Native::params(*layer, weight.data(), context.target);
  params.weight_zero_points = attributes.weight_zero_point;
  params.bias = elements_of(bias);
  params.input = {late ? 1.0F : attributes.bias_scale, attributes.in_zero_point};
  params.output = {attributes.out_scale, attributes.out_zero_point};
  return respelled(
      Native::run(*layer, params, input, output, context.workspace, {late, attributes.bias_scale}),
      {{"output.scale", "out_scale"}});
}

template <Layout L, class T, class W>
size_t quantized_conv_workspace_bytes(const Shape& input, const Shape& weight,
                                      const cadence::QuantizedConvAttributes& attributes,
                                      Target target) noexcept {
  const Result<UpstreamConv> layer = cadence_layer(L, kConv2dAxes, input, weight, attributes);
  return layer ? NativeQuantizedConv<L, T, W>::workspace_bytes(*layer, target) : 0;
}

}  // namespace qlane::detail

namespace qlane::cadence {

// The nchw queries serve the ncl names too, and the nhwc queries the nlc names.
inline Result<Shape> quantized_conv2d_nchw_output_shape(
    const Shape& input, const Shape& weight, const QuantizedConvAttributes& attributes) noexcept {
  return detail::output_shape_of(detail::cadence_layer(Layout::kChannelsFirst, detail::kConv2dAxes,
                                                       input, weight, attributes));
}

inline Result<Shape> quantized_conv2d_nhwc_output_shape(
    const Shape& input, const Shape& weight, const QuantizedConvAttributes& attributes) noexcept {
  return detail::output_shape_of(
      detail::cadence_layer(Layout::kChannelsLast, detail::kConv2dAxes, input, weight, attributes));
}

// 0 for shapes that the call refuses.
template <class T, class W>
size_t quantized_conv2d_nchw_workspace_bytes(const Shape& input, const Shape& weight,
                                             const QuantizedConvAttributes& attributes,
                                             Target target = Target::kBest) noexcept {
  return detail::quantized_conv_workspace_bytes<Layout::kChannelsFirst, T, W>(input, weight,
                                                                              attributes, target);
}

template <class T, class W>
size_t quantized_conv2d_nhwc_workspace_bytes(const Shape& input, const Shape& weight,
                                             const QuantizedConvAttributes& attributes,
                                             Target target = Target::kBest) noexcept {
  return detail::quantized_conv_workspace_bytes<Layout::kChannelsLast, T, W>(input, weight,
                                                                             attributes, target);
}

// Upstream's plain overloads take one-element tensors where the per-tensor ones take scalars, so
// here the two are the same. `depthwise` restricts nothing, as upstream.
#define QLANE_QUANTIZED_CONV(name, layout, counts)                                           \
  template <class T, class W>                                                                \
  Status name(const View<const T>& input, const View<const W>& weight,                       \
              const View<const int32_t>& bias, const QuantizedConvAttributes& attributes,    \
              const View<T>& output, const Context& context) noexcept {                      \
    return detail::quantized_conv<Layout::layout, T, W>(detail::counts, input, weight, bias, \
                                                        attributes, output, context);        \
  }

QLANE_QUANTIZED_CONV(quantized_conv2d_nchw, kChannelsFirst, kConv2dAxes)
QLANE_QUANTIZED_CONV(quantized_conv2d_nchw_per_tensor, kChannelsFirst, kConv2dAxes)
QLANE_QUANTIZED_CONV(quantized_conv2d_nhwc, kChannelsLast, kConv2dAxes)
QLANE_QUANTIZED_CONV(quantized_conv2d_nhwc_per_tensor, kChannelsLast, kConv2dAxes)
QLANE_QUANTIZED_CONV(quantized_conv1d_ncl, kChannelsFirst, kConv1dAxes)
QLANE_QUANTIZED_CONV(quantized_conv1d_ncl_per_tensor, kChannelsFirst, kConv1dAxes)
QLANE_QUANTIZED_CONV(quantized_conv1d_nlc, kChannelsLast, kConv1dAxes)
QLANE_QUANTIZED_CONV(quantized_conv1d_nlc_per_tensor, kChannelsLast, kConv1dAxes)
QLANE_QUANTIZED_CONV(quantized_depthwise_conv1d_ncl, kChannelsFirst, kConv1dAxes)
QLANE_QUANTIZED_CONV(quantized_depthwise_conv1d_ncl_per_tensor, kChannelsFirst, kConv1dAxes)
QLANE_QUANTIZED_CONV(quantized_depthwise_conv1d_nlc, kChannelsLast, kConv1dAxes)
QLANE_QUANTIZED_CONV(quantized_depthwise_conv1d_nlc_per_tensor, kChannelsLast, kConv1dAxes)

#undef QLANE_QUANTIZED_CONV

}  // namespace qlane::cadence
