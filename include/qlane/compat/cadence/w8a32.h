// cadence::quantized_w8a32_linear and quantized_w8a32_conv: float input, and plain 8-bit weights
// and bias. output = (the sum of src * weight) * w_scale + bias * b_scale. All tensors are dense.
// Each function is a template only so that its kernels are compiled when it is used.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>

#include "qlane/compat/arguments.h"
#include "qlane/compat/cadence/context.h"
#include "qlane/kernels/elementwise/convert.h"
#include "qlane/ops/conv/plan.h"
#include "qlane/ops/gemm/slabs.h"
#include "qlane/shape/linear.h"

namespace qlane::cadence {

struct W8a32Attributes {
  float w_scale = 1;
  float b_scale = 1;
};

inline Result<Shape> quantized_w8a32_linear_output_shape(const Shape& src,
                                                         const Shape& weight) noexcept {
  using namespace detail;
  QLANE_RETURN_IF_ERROR(check_rank_within("src", src, 1, kMaxRank));
  QLANE_RETURN_IF_ERROR(check_rank_within("weight", weight, 2, 2));
  QLANE_RETURN_IF_ERROR(check_extent("weight", weight[0], src.back()));
  QLANE_RETURN_IF_ERROR(check_term_count("weight", static_cast<size_t>(weight[0])));
  const Shape output = linear_output_shape(src, weight[1]);
  QLANE_RETURN_IF_ERROR(check_shape("output", output));
  return output;
}

inline Result<Shape> quantized_w8a32_conv_output_shape(const Shape& src,
                                                       const Shape& weight) noexcept {
  using namespace detail;
  QLANE_RETURN_IF_ERROR(check_rank_within("src", src, 3, 3));
  QLANE_RETURN_IF_ERROR(check_rank_within("weight", weight, 3, 3));
  QLANE_RETURN_IF_ERROR(check_extent("weight", weight[2], src[2]));
  if (weight[0] == 0 || weight[0] > src[1]) {
    return Status{Code::kInvalidValue, "weight", "needs from one tap to as many as src is long"};
  }
  QLANE_RETURN_IF_ERROR(check_term_count(
      "weight", capped_product(static_cast<size_t>(weight[0]),
                               max_of<size_t>(static_cast<size_t>(weight[2]), 1))));
  const Shape output = {src[0], weight[1], src[1] - weight[0] + 1};
  QLANE_RETURN_IF_ERROR(check_shape("output", output));
  return output;
}

}  // namespace qlane::cadence

namespace qlane::detail {

// The two layers below take shapes that have been checked, with an output that is not empty.

template <class T>
class W8a32Linear {
 public:
  static constexpr auto kOutputShape = cadence::quantized_w8a32_linear_output_shape;

  W8a32Linear(const Shape& src, const Shape& weight, Target target) noexcept
      : kernels_(SlabKernels::find(GemmFor<T, int8_t, T>{}, target)),
        rows_(leading_elements(src)),
        terms_(static_cast<size_t>(weight[0])),
        columns_(static_cast<size_t>(weight[1])) {}

  size_t scratch_bytes() const noexcept {
    return SlabProduct::scratch_bytes(kernels_, rows_, columns_, terms_);
  }

  void run(const std::byte* src, const std::byte* weight, const ColumnParams& params,
           std::byte* output, std::byte* scratch) const noexcept {
    constexpr WeightFeatures kFeatures = {.offsets = true};
    const OutputRange range = output_range(Clamp<T>{}, 0);
    const InputRows from = {src, rows_, terms_, terms_ * sizeof(T), terms_ * sizeof(T)};
    const OutputRows to = {output, rows_, columns_, columns_ * sizeof(T), columns_ * sizeof(T)};
    SlabProduct(kernels_, rows_, columns_, terms_, kFeatures, range)
        .run(from, {weight, columns_, true}, params, {}, to, {0, columns_}, scratch);
  }

 private:
  SlabKernels kernels_;
  size_t rows_;
  size_t terms_;
  size_t columns_;
};

// A channels-last convolution of each batch item, which is then transposed.
template <class T>
class W8a32Conv {
 public:
  static constexpr auto kOutputShape = cadence::quantized_w8a32_conv_output_shape;

  W8a32Conv(const Shape& src, const Shape& weight, Target target) noexcept
      : transpose_(find_kernel<TransposeFor<sizeof(T)>>(target)),
        batch_(static_cast<size_t>(src[0])),
        input_{1, src[1], src[2]},
        output_{1, src[1] - weight[0] + 1, weight[1]} {
    // This cannot fail for checked shapes.
    (void)plan_.make({.weights = {nullptr, {weight[1], weight[0], weight[2]}},
                      .weight_scales = 1.0F,
                      .target = target});
    plan_.engine.layer.features.offsets = true;
  }

  size_t scratch_bytes() const noexcept {
    return staged_bytes() + plan_.engine.plain_scratch_bytes(extents());
  }

  void run(const std::byte* src, const std::byte* weight, const ColumnParams& params,
           std::byte* output, std::byte* scratch) noexcept {
    const auto pixels = static_cast<size_t>(output_[1]);
    const auto channels = static_cast<size_t>(output_[2]);
    ConvWeights weights = {.source = WeightSource::of(part_at<int8_t>(weight, 0)),
                           .output_stride = input_[2],
                           .input_stride = 1};
    weights.tap_strides[kMaxSpatialAxes - 1] = output_[2] * input_[2];
    const auto workspace = std::span(scratch, scratch_bytes()).subspan(staged_bytes());
    for (size_t item = 0; item < batch_; ++item) {
      plan_.engine.run_plain(weights, params, extents(),
                             {src + item * input_.elements() * sizeof(T), scratch, workspace});
      transpose_({scratch, channels * sizeof(T), pixels, channels,
                  output + item * output_.elements() * sizeof(T), pixels * sizeof(T)});
    }
  }

 private:
  ConvExtents extents() const noexcept { return {plan_.engine.layer.geometry, input_, output_}; }
  size_t staged_bytes() const noexcept {
    return round_up(output_.elements() * sizeof(T), kCacheLine);
  }

  ConvPlan<Layout::kChannelsLast, false, FormatOf<T>, sym8s, FormatOf<T>> plan_;
  TransposeKernel transpose_;
  size_t batch_;
  Shape input_;  // of one item, as is the next
  Shape output_;
};

// The float bias comes first in the workspace. Both weight shapes have the channels second.
constexpr size_t w8a32_bias_bytes(const Shape& weight) noexcept {
  return round_up(static_cast<size_t>(weight[1]) * sizeof(float), kCacheLine);
}

template <class Layer>
size_t w8a32_workspace_bytes(const Shape& src, const Shape& weight, Target target) noexcept {
  const Result<Shape> shape = Layer::kOutputShape(src, weight);
  if (!shape || shape->elements() == 0 || !resolve_target(target)) return 0;
  return workspace_for(w8a32_bias_bytes(weight) + Layer(src, weight, target).scratch_bytes(), 1);
}

template <class Layer, class W>
Status run_w8a32(const View<const float>& src, const View<const W>& weight,
                 const View<const W>& bias, const cadence::W8a32Attributes& attributes,
                 const View<float>& output, compat::Context context) noexcept {
  QLANE_RETURN_IF_ERROR(check_finite("w_scale", attributes.w_scale));
  QLANE_RETURN_IF_ERROR(check_finite("b_scale", attributes.b_scale));
  CallTensors tensors;
  const Result<Shape> shape = Layer::kOutputShape(src.shape(), weight.shape());
  QLANE_RETURN_IF_ERROR(shape.status());
  QLANE_RETURN_IF_ERROR(tensors.add("src", src));
  QLANE_RETURN_IF_ERROR(tensors.add("weight", weight));
  QLANE_RETURN_IF_ERROR(tensors.add("bias", bias, {weight.shape()[1]}));
  QLANE_RETURN_IF_ERROR(resolve_target(context.target));
  if (shape->elements() == 0) return tensors.check_output("output", output, *shape, {}, 0);

  Layer layer(src.shape(), weight.shape(), context.target);
  const size_t bias_bytes = w8a32_bias_bytes(weight.shape());
  QLANE_RETURN_IF_ERROR(tensors.check_output("output", output, *shape, context.workspace,
                                             workspace_for(bias_bytes + layer.scratch_bytes(), 1)));
  std::byte* memory = align_up(context.workspace.data());
  const size_t channels = bias.shape().elements();
  find_kernel<DequantizeFor<W>>(context.target)(dequantize_args({attributes.b_scale}),
                                                reinterpret_cast<const std::byte*>(bias.data()),
                                                channels, memory);
  layer.run(
      reinterpret_cast<const std::byte*>(src.data()),
      reinterpret_cast<const std::byte*>(weight.data()),
      {.bias = std::span(part_at<float>(memory, 0), channels), .weight_scales = attributes.w_scale},
      reinterpret_cast<std::byte*>(output.data()), memory + bias_bytes);
  return {};
}

}  // namespace qlane::detail

namespace qlane::cadence {

// 0 for shapes that the call refuses.
template <std::same_as<float> T = float>
size_t quantized_w8a32_linear_workspace_bytes(const Shape& src, const Shape& weight,
                                              Target target = Target::kBest) noexcept {
  return detail::w8a32_workspace_bytes<detail::W8a32Linear<T>>(src, weight, target);
}

// src [..., K], weight [K, N], bias [N], output [..., N].
template <std::same_as<float> T = float>
Status quantized_w8a32_linear(const View<const float>& src, const View<const int8_t>& weight,
                              const View<const int8_t>& bias, const W8a32Attributes& attributes,
                              const View<float>& output, const Context& context) noexcept {
  return detail::run_w8a32<detail::W8a32Linear<T>>(src, weight, bias, attributes, output, context);
}

// 0 for shapes that the call refuses.
template <std::same_as<float> T = float>
size_t quantized_w8a32_conv_workspace_bytes(const Shape& src, const Shape& weight,
                                            Target target = Target::kBest) noexcept {
  return detail::w8a32_workspace_bytes<detail::W8a32Conv<T>>(src, weight, target);
}

// src [N, L, C], weight [k, O, C], bias [O], output [N, O, L - k + 1].
template <std::same_as<float> T = float>
Status quantized_w8a32_conv(const View<const float>& src, const View<const int8_t>& weight,
                            const View<const int8_t>& bias, const W8a32Attributes& attributes,
                            const View<float>& output, const Context& context) noexcept {
  return detail::run_w8a32<detail::W8a32Conv<T>>(src, weight, bias, attributes, output, context);
}

}  // namespace qlane::cadence
