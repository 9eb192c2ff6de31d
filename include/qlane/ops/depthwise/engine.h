// Depthwise convolution: plans a layer, and hands each call to the worker that suits it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "qlane/dispatch/find.h"
#include "qlane/kernels/depthwise/kernel.h"
#include "qlane/kernels/output_range.h"
#include "qlane/ops/conv/tensors.h"
#include "qlane/ops/depthwise/channels_first.h"
#include "qlane/ops/depthwise/channels_last.h"
#include "qlane/ops/depthwise/pack.h"
#include "qlane/ops/depthwise/sliding.h"
#include "qlane/ops/gemm/columns.h"
#include "qlane/ops/parallel.h"

namespace qlane::detail {

// A convolution in which each group has one input channel. Copyable, and free of types.
class DepthwiseConv {
 public:
  // False if the GEMM core should take this layer instead. The arguments have been checked, and
  // `wide` says that a sum may pass int32. The first template arguments are those of GemmFor.
  template <class Input, class Weight, class Output, DepthwiseUse kUse>
  bool plan(Target target, const ConvGeometry& geometry, const ColumnParams& params, bool wide,
            const OutputRange& range) noexcept {
    // 8-bit weights that meet floats are packed as floats, scale included.
    constexpr bool kMixed = std::is_same_v<Input, float> && sizeof(Weight) == 1;
    if (wide || (kMixed && !scaled_weights_are_finite(params))) return false;
    // So few weights gain nothing from staying in 4 bits.
    using Packed =
        std::conditional_t<kMixed, float, std::conditional_t<IsSubByte<Weight>, int8_t, Weight>>;
#ifdef QLANE_PRECOMPILED
    using Key = DepthwiseFor<Input, Packed, Output>;  // one kernel serves every use
#else
    using Key = DepthwiseFor<Input, Packed, Output, kUse>;
#endif
    const DepthwiseKernel kernel = find_kernel<Key>(target);
    layer_ = {};
    layer_.geometry = geometry;
    layer_.stages = kernel.general;
    layer_.vectors = kernel.vectors;
    layer_.epilogue = {range, params.has_offsets(), params.split_bias, params.late_factor(), true};
    layer_.input_bytes = sizeof(Input);
    layer_.output_bytes = std::is_same_v<Output, RawSum> ? sizeof(int32_t) : sizeof(Output);
    layer_.mixed = kMixed;

    if constexpr (std::is_integral_v<Input>) {
      if (kernel.bytes.word_terms != 0 &&
          (IsSubByte<Weight> || weights_are_centered(params, std::is_signed_v<Weight> ? 0 : 128)))
        layer_.stages = kernel.bytes;
      set_input(params.input_zero_point, std::is_signed_v<Input>);
    }
    if constexpr (std::is_integral_v<Output>) {
      saturates_ = range.max == std::numeric_limits<Output>::max();
    }
    if (layer_.stages.word_terms == 0 || geometry.outputs() == 0 || geometry.taps() > kMaxTaps) {
      return false;
    }
    return kUse.channels_last ? plan_channels_last() : plan_channels_first();
  }

  size_t packed_bytes() const noexcept {
    return round_up(layer_.weight_bytes() + padding_bytes(), kCacheLine);
  }

  // `packed` is aligned, and must outlive this object.
  void pack(const ConvWeights& weights, const ColumnParams& params, std::byte* packed) noexcept {
    const bool small_factors = DepthwisePacker(layer_, weights, params).pack(packed);
    set_packed(packed);
    layer_.epilogue.capped =
        !saturates_ || !small_factors || (layer_.epilogue.offsets && !params.split_bias);
  }

  // For asym8u input whose quantization comes with each image. Call it before pack(), which then
  // leaves each channel's start at minus the sum of its weights.
  void make_dynamic() noexcept { layer_.fed_zero_point = 1; }

  // Then this gives the layer of one image. `packed` is aligned, and has packed_bytes().
  DepthwiseConv for_image(Quantization input, std::byte* packed) const noexcept {
    DepthwiseConv image = *this;
    image.set_input(input.zero_point, false);
    image.set_packed(packed);
    image.layer_.epilogue.offsets = true;
    image.layer_.epilogue.late_factor = input.scale;
    std::memcpy(packed, layer_.packed, layer_.weight_bytes());
    const size_t width = layer_.channels_last() ? layer_.chunk() : 1;
    const size_t block_words = layer_.block_bytes() / kWordBytes;
    const uint32_t zero_point = image.layer_.fed_zero_point;
    const bool biased = layer_.epilogue.offsets;
    auto* block = part_at<uint32_t>(packed, 0);
    for (const auto* end = part_at<uint32_t>(packed, layer_.weight_bytes()); block != end;
         block += block_words) {
      for (size_t i = 0; i < width; ++i) {
        block[kStartEntry * width + i] *= zero_point;
        if (!biased)
          block[kOffsetEntry * width + i] = ~kMagnitudeBits;  // adding -0 changes nothing
      }
    }
    return image;
  }

  // For one worker; a multiple of kCacheLine.
  template <Layout kLayout>
  size_t scratch_bytes(const ConvExtents& extents) const noexcept {
    if (extents.output_pixels() == 0) return 0;
    if constexpr (kLayout == Layout::kChannelsLast) {
      if (layer_.slides) return ChannelSlideWorker::scratch_bytes(layer_);
      return RowTiling(layer_, extents.output[2]).bytes;
    } else if (PixelSlideWorker::takes(layer_, extents)) {
      return PixelSlideWorker::scratch_bytes(layer_, extents);
    } else {
      return ImageTiling(layer_, extents.output[1], extents.output[2]).bytes;
    }
  }

  // For task_count. Compared with the GEMM core each word loads more, and feeding and finishing
  // take as long as several words.
  size_t work(const ConvExtents& extents) const noexcept {
    const size_t outputs = extents.batch * extents.output_pixels() * layer_.geometry.outputs();
    return capped_product(outputs, 2 * (layer_.words.words() + 4) * layer_.stages.word_terms);
  }

  // Computes part `task` of `tasks`. The output is not empty.
  template <Layout kLayout>
  void run(const ConvExtents& extents, const std::byte* input, std::byte* output, size_t task,
           size_t tasks, std::byte* scratch) const noexcept {
    const DepthwiseCall call = {extents, input, output, task, tasks, scratch};
    if constexpr (kLayout == Layout::kChannelsLast) {
      layer_.slides ? ChannelSlideWorker(layer_, call).run()
                    : ChannelsLastWorker(layer_, call).run();
    } else if (PixelSlideWorker::takes(layer_, extents)) {
      PixelSlideWorker(layer_, call).run();
    } else {
      ChannelsFirstWorker(layer_, call).run();
    }
  }

 private:
  static constexpr size_t kMaxTaps = 1024;

  // Also writes the padding, which follows the weights.
  void set_packed(std::byte* packed) noexcept {
    std::byte* const padding = packed + layer_.weight_bytes();
    fill_words(padding, padding_bytes(), repeated(layer_.zero_point, layer_.input_bytes));
    layer_.packed = packed;
    layer_.padding = padding;
  }

  size_t padding_bytes() const noexcept {
    const size_t pixel = layer_.channels_last() ? layer_.geometry.groups : 0;
    return (pixel + layer_.chunk() + kMaxSlidingTaps) * layer_.input_bytes;
  }

  static bool scaled_weights_are_finite(const ColumnParams& params) noexcept {
    for (size_t i = 0; i < params.weight_scales.size(); ++i) {
      if (!is_finite(rounded_product(params.factor(i), UINT8_MAX))) return false;
    }
    return true;
  }

  // Whether they fit int8 without their zero points.
  static bool weights_are_centered(const ColumnParams& params, int32_t middle) noexcept {
    for (size_t i = 0; i < max_of<size_t>(params.weight_zero_points.size(), 1); ++i) {
      if (params.weight_zero_points[i] != middle) return false;
    }
    return true;
  }

  void set_input(int32_t zero_point, bool is_signed) noexcept {
    const uint32_t top_bit = uint32_t{1} << (8 * layer_.input_bytes - 1);
    const auto bits = static_cast<uint32_t>(zero_point);
    layer_.flip = is_signed == layer_.stages.signed_input ? 0 : top_bit;
    layer_.zero_point = bits & (2 * top_bit - 1);
    layer_.fed_zero_point = is_signed ? bits + layer_.flip : bits - layer_.flip;
  }

  bool plan_channels_last() noexcept {
    const WindowAxis& line = layer_.geometry.axes[2];
    layer_.slides = ChannelSlideWorker::takes(layer_);
    layer_.chunks = ChannelChunks(layer_.geometry, layer_.chunk(), layer_.slides);
    layer_.words = WordPlan(line, layer_.geometry.taps() / static_cast<size_t>(line.taps),
                            layer_.stages.word_terms, true);
    return layer_.slides || RowTiling::most_bytes(layer_) <= kMaxScratchBytes;
  }

  bool plan_channels_first() noexcept {
    // This keeps the columns of a vector within int32.
    constexpr int64_t kMaxStride = int64_t{1} << 20;
    const WindowAxis& down = layer_.geometry.axes[1];
    WindowAxis across = layer_.geometry.axes[2];
    if (layer_.geometry.spatial_axes > 2 || across.stride > kMaxStride) return false;
    const size_t terms = shuffled_terms(layer_);
    if (down.taps > 1) {
      layer_.line_axis = 1;
      layer_.words = WordPlan(down, static_cast<size_t>(across.taps), terms, false);
    } else {
      if (across.stride == 1 && across.dilation == 1 && layer_.stages.multiply_phases != nullptr) {
        // Neighbouring outputs share their words, and each has the weights shifted by one more.
        layer_.phases = terms;
        across.stride = static_cast<int64_t>(terms);
        across.taps += across.stride - 1;
      }
      layer_.words = WordPlan(across, 1, terms, true);
    }
    return ImageTiling::most_bytes(layer_) <= kMaxScratchBytes;
  }

  DepthwiseLayer layer_;
  bool saturates_ = false;  // the output's upper bound is its type's
};

}  // namespace qlane::detail
