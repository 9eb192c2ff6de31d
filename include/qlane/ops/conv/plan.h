// Checks a convolution's typed arguments, and turns them into a ConvEngine.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include "qlane/core/conv_params.h"
#include "qlane/core/strided.h"
#include "qlane/dispatch/find.h"
#include "qlane/ops/conv/input_stage.h"
#include "qlane/ops/conv/methods.h"
#include "qlane/ops/gemm/layer.h"
#include "qlane/ops/packed_memory.h"
#include "qlane/shape/conv.h"

namespace qlane {

// The fast paths that a convolution compiles. Every choice computes every layer, to the same
// contract; a layer whose fast path is left out only runs more slowly.
enum class ConvKernels : uint32_t {
  kGeneral,
  kDense,      // also Winograd's, for 8-bit 3x3 layers
  kDepthwise,  // also those for groups of one input channel
  kAll,
};

}  // namespace qlane

namespace qlane::detail {

inline ConvWeights conv_weights(const ConvGeometry& geometry, WeightSource source,
                                const Strided& tensor) noexcept {
  // The first axis is split into groups; the other channel axis is within a group.
  const ptrdiff_t split = tensor.strides[0];
  const ptrdiff_t within = tensor.strides[channel_axis(geometry.layout, tensor.rank)];
  ConvWeights weights = {
      .source = source,
      .group_stride = split * static_cast<ptrdiff_t>(tensor.extents[0] / geometry.groups),
      .output_stride = geometry.transposed ? within : split,
      .input_stride = geometry.transposed ? split : within};
  for (size_t axis = 0; axis < geometry.spatial_axes; ++axis) {
    weights.tap_strides[geometry.slot(axis)] =
        tensor.strides[first_spatial_axis(geometry.layout) + axis];
  }
  return weights;
}

template <Layout kLayout, bool kTransposed, class In, class W, class Out,
          ConvKernels kKernels = ConvKernels::kAll>
struct ConvPlan {
  static constexpr bool kDynamic = LayerPlan<In, W, Out>::kDynamic;
  using Formats = typename LayerPlan<In, W, Out>::Formats;
  using Input = typename Formats::Input;  // what the engine reads
  using InputStage = std::conditional_t<kDynamic, QuantizedImages, InputAsGiven>;

  Status make(const ConvParams<W, Out>& /*params*/, LateBias /*late*/ = {}) noexcept
    requires(!LayerPlan<In, W, Out>::kPossible)
  {
    return LayerPlan<In, W, Out>::refuse();
  }

  // Everything that does not need the weights' values or strides.
  [[gnu::cold]] Status make(const ConvParams<W, Out>& params, LateBias late = {}) noexcept {
    if (params.weights.absent()) return {Code::kMissing, "weights", "required"};
    const Result<ConvGeometry> geometry =
        conv_geometry(kLayout, kTransposed, params.weights.shape(), params.window, params.groups);
    QLANE_RETURN_IF_ERROR(geometry.status());
    if constexpr (kDynamic) QLANE_RETURN_IF_ERROR(check_dynamic_layer(params.input, params.bias));
    const Result<ColumnParams> checked = Formats::column_params(params, geometry->outputs(), late);
    QLANE_RETURN_IF_ERROR(checked.status());
    columns = *checked;
    target = params.target;
    QLANE_RETURN_IF_ERROR(resolve_target(target));

    ConvLayer& layer = engine.layer;
    layer.kernel = find_kernel<typename Formats::Key>(target);
    const size_t terms = geometry->taps() * max_of<size_t>(geometry->group_inputs, 1);
    split_large_bias<Formats>(columns, terms);
    const Result<WeightFeatures> features =
        check_sums<Input, StorageOf<W>>("weights", layer.kernel, columns, terms);
    QLANE_RETURN_IF_ERROR(features.status());
    if constexpr (kLayout == Layout::kChannelsFirst) {
      layer.transpose_input = find_kernel<TransposeFor<sizeof(Input)>>(target);
      layer.transpose_output = find_kernel<TransposeFor<sizeof(StorageOf<Out>)>>(target);
    }
    layer.geometry = *geometry;
    layer.features = *features;
    layer.input_zero_point = params.input.zero_point;
    layer.range = output_range(params.clamp, params.output.zero_point);
    layer.late_factor = columns.late_factor();
    engine.method = &kConvMethod<PieceMethod<>>;
    if constexpr (compiles(ConvKernels::kDepthwise)) consider_depthwise();
    if constexpr (kDynamic) QLANE_RETURN_IF_ERROR(make_dynamic());
    return {};
  }

  // For weights that are packed once, after make().
  void consider_winograd() noexcept {
    if constexpr (LayerPlan<In, W, Out>::kPossible && compiles(ConvKernels::kDense) &&
                  sizeof(Input) == 1 && kValueBits<StorageOf<W>> == 8) {
      const ConvGeometry& geometry = engine.layer.geometry;
      const WinogradKernel kernel = find_kernel<WinogradFor<Input>>(target);
      // The kernel multiplies values no larger than the stored ones, and adds the bias afterwards.
      const ColumnParams stored = {.weight_zero_points = columns.weight_zero_points};
      int64_t bound = 0;
      if (suits_winograd(geometry, kernel) && !engine.layer.features.wide &&
          bound_sums(stored, kRangeOf<Input>, kRangeOf<StorageOf<W>>,
                     geometry.taps() * geometry.group_inputs, bound) &&
          bound <= kWinogradSumBound) {
        engine.method = &kConvMethod<WinogradMethod<StorageOf<W>>>;
        engine.winograd = kernel;
      }
    }
  }

  ConvEngine engine;
  ColumnParams columns;
  Target target = Target::kBest;
  InputStage input_stage;

 private:
  static constexpr bool compiles(ConvKernels kernels) noexcept {
    return !kTransposed && (kKernels == kernels || kKernels == ConvKernels::kAll);
  }

  Status make_dynamic() noexcept {
    ConvLayer& layer = engine.layer;
    QLANE_RETURN_IF_ERROR(check_dynamic_terms(layer.geometry.taps() * layer.geometry.group_inputs));
    layer.features.row_zero_points = true;
    engine.depthwise.make_dynamic();
    layer.rescale = find_kernel<DynamicFor<Input>>(target).rescale;
    input_stage.quantizer = DynamicQuantizer::find<Input>(target);
    return {};
  }

  void consider_depthwise() noexcept {
    constexpr DepthwiseUse kUse = {
        kLayout == Layout::kChannelsFirst, kLayout == Layout::kChannelsLast,
        kValueBits<StorageOf<W>> == 8 && W::kEncoding != Encoding::kSymmetric};
    const ConvLayer& layer = engine.layer;
    const ConvGeometry& geometry = layer.geometry;
    if (geometry.group_inputs == 1 && geometry.groups > 1 && geometry.outputs() != 0 &&
        engine.depthwise.template plan<Input, StorageOf<W>, typename Formats::Output, kUse>(
            target, geometry, columns, layer.features.wide, layer.range)) {
      engine.method = &kConvMethod<DepthwiseMethod<kLayout>>;
    }
  }
};

// The tensors of one call.
struct ConvCall {
  template <class In, class Out>
  Status check(const ConvGeometry& geometry, const View<In>& input_view,
               const View<Out>& output_view) noexcept {
    const Result<Shape> shape = conv_output_shape(geometry, input_view.shape());
    QLANE_RETURN_IF_ERROR(shape.status());
    QLANE_RETURN_IF_ERROR(checked_dense("input", input_view, input));
    QLANE_RETURN_IF_ERROR(check_same_shape("output", output_view.shape(), *shape));
    return checked_dense("output", output_view, output);
  }

  // Also cuts `workspace` to the size that is needed.
  Status check_memory(std::span<std::byte>& workspace, size_t needed) const noexcept {
    QLANE_RETURN_IF_ERROR(check_buffer("workspace", workspace, needed));
    workspace = workspace.first(needed);
    return check_separate(input.memory, output.memory, workspace);
  }

  Strided input;
  Strided output;
};

// The rest of a call with packed weights. It knows no format, so all static layers share its code.
template <class InputStage, class E>
Status run_packed(const ConvEngine& engine, const InputStage& input_stage,
                  const PackedMemory& memory, const ConvCall& call, const ConvExtents& extents,
                  std::byte* output, std::span<std::byte> workspace, E& executor) noexcept {
  const ConvGeometry& geometry = engine.layer.geometry;
  return engine.run(memory.aligned(), extents, executor,
                    [&](size_t scratch_bytes, ConvOperands& operands) {
                      const size_t needed = input_stage.workspace_bytes(geometry, extents) +
                                            workspace_for(scratch_bytes, executor.workers());
                      QLANE_RETURN_IF_ERROR(call.check_memory(workspace, needed));
                      QLANE_RETURN_IF_ERROR(memory.check_untouched(call.output.memory, workspace));
                      operands = {call.input.data, output, workspace};
                      input_stage.run(geometry, extents, operands, executor);
                      return Status{};
                    });
}

}  // namespace qlane::detail
