// Convolution and transposed convolution as plain loops. They assume arguments that the operators
// accept.
#pragma once

#include <cstddef>
#include <cstdint>

#include "qlane/core/conv_params.h"
#include "qlane/core/formats.h"
#include "qlane/core/view.h"
#include "qlane/reference/output_stage.h"
#include "qlane/reference/positions.h"

namespace qlane::reference {

// Computes single outputs. It keeps the pointers of its arguments.
template <Layout L, class In, class W, class Out, bool kTransposed>
class ConvOutputs {
 public:
  ConvOutputs(const ConvParams<W, Out>& params, const View<const StorageOf<In>>& input)
      : params_(params),
        input_(input.data(), input.shape(), strides_of(input)),
        weight_strides_(strides_of(params.weights)),
        spatial_axes_(input.shape().rank() - 2),
        channel_axis_(L == Layout::kChannelsFirst ? 1 : spatial_axes_ + 1),
        group_inputs_(input.shape()[channel_axis_] / params.groups),
        group_outputs_(kTransposed ? params.weights.shape()[channel_axis_]
                                   : params.weights.shape()[0] / params.groups) {}

  StorageOf<Out> operator()(const Shape& position) const {
    const int64_t channel = position[channel_axis_];
    const int64_t first_input = channel / group_outputs_ * group_inputs_;
    const int64_t input =
        (position[0] * input_.strides()[0]) + (first_input * input_.strides()[channel_axis_]);
    const int64_t weight = kTransposed
                               ? (first_input * weight_strides_[0]) +
                                     (channel % group_outputs_ * weight_strides_[channel_axis_])
                               : channel * weight_strides_[0];
    return output_stage<Out>(params_, static_cast<size_t>(channel),
                             sum_taps(position, 0, input, weight));
  }

 private:
  static int64_t value_for(size_t axis, const Shape& field, int64_t fallback) {
    return field.rank() == 0 ? fallback : field[field.rank() == 1 ? 0 : axis];
  }

  // The sum over this spatial axis and the later ones. `input` and `weight` are offsets.
  SumOf<In> sum_taps(const Shape& position, size_t spatial, int64_t input, int64_t weight) const {
    if (spatial == spatial_axes_) return sum_channels(position[channel_axis_], input, weight);
    const size_t axis = spatial + (L == Layout::kChannelsFirst ? 2 : 1);
    const int64_t stride = value_for(spatial, params_.window.stride, 1);
    const int64_t dilation = value_for(spatial, params_.window.dilation, 1);
    const int64_t pad = value_for(spatial, params_.window.pad_begin, 0);
    SumOf<In> sum = 0;
    for (int64_t tap = 0; tap < params_.weights.shape()[axis]; ++tap) {
      const int64_t shift = (tap * dilation) - pad;
      if (kTransposed && (position[axis] - shift) % stride != 0) continue;
      const int64_t from =
          kTransposed ? (position[axis] - shift) / stride : (position[axis] * stride) + shift;
      if (from < 0 || from >= input_.shape()[axis]) continue;
      sum += sum_taps(position, spatial + 1, input + (from * input_.strides()[axis]),
                      weight + (tap * weight_strides_[axis]));
    }
    return sum;
  }

  SumOf<In> sum_channels(int64_t channel, int64_t input, int64_t weight) const {
    const int64_t input_step = input_.strides()[channel_axis_];
    const int64_t weight_step = weight_strides_[kTransposed ? 0 : channel_axis_];
    const int32_t weight_zero = params_.weight_zero_points[static_cast<size_t>(channel)];
    SumOf<In> sum = 0;
    for (int64_t i = 0; i < group_inputs_; ++i) {
      sum += centered<In>(input_.data()[input + (i * input_step)], params_.input.zero_point) *
             centered_weight<W>(params_.weights.data(), weight + (i * weight_step), weight_zero);
    }
    return sum;
  }

  ConvParams<W, Out> params_;
  View<const StorageOf<In>> input_;
  Shape weight_strides_;
  size_t spatial_axes_;
  size_t channel_axis_;
  int64_t group_inputs_;
  int64_t group_outputs_;
};

template <Layout L, class In, class W, class Out>
void conv(const ConvParams<W, Out>& params, const View<const StorageOf<In>>& input,
          const View<StorageOf<Out>>& output) {
  generate(output, ConvOutputs<L, In, W, Out, false>(params, input));
}

template <Layout L, class In, class W, class Out>
void transposed_conv(const ConvParams<W, Out>& params, const View<const StorageOf<In>>& input,
                     const View<StorageOf<Out>>& output) {
  generate(output, ConvOutputs<L, In, W, Out, true>(params, input));
}

// One output, at a position such as position_of() gives. With f32 as Out, it is the real value
// before rounding.
template <Layout L, class In, class W, class Out>
StorageOf<Out> conv_at(const ConvParams<W, Out>& params, const View<const StorageOf<In>>& input,
                       const Shape& position) {
  return ConvOutputs<L, In, W, Out, false>(params, input)(position);
}

template <Layout L, class In, class W, class Out>
StorageOf<Out> transposed_conv_at(const ConvParams<W, Out>& params,
                                  const View<const StorageOf<In>>& input, const Shape& position) {
  return ConvOutputs<L, In, W, Out, true>(params, input)(position);
}

}  // namespace qlane::reference
