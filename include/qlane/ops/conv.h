// Convolution and transposed convolution in one to three dimensions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "qlane/core/conv_params.h"
#include "qlane/core/executor.h"
#include "qlane/ops/conv/plan.h"
#include "qlane/ops/packed_memory.h"

namespace qlane {

// Use it as Conv or TransposedConv. In, W and Out are formats; ConvParams has the formula. The
// input and output are dense. The members are those of Linear. With dyn8 input, each image has its
// own range. kKernels saves compile time and code where the kind of layer is known.
template <Layout kOrder, bool kTransposed, class In, class W, class Out,
          ConvKernels kKernels = ConvKernels::kAll>
class BasicConv {
  using Plan = detail::ConvPlan<kOrder, kTransposed, In, W, Out, kKernels>;

 public:
  static constexpr Layout kLayout = kOrder;
  using InputFormat = In;
  using WeightFormat = W;
  using OutputFormat = Out;
  using Params = ConvParams<W, Out>;
  using Accumulator = typename Plan::Formats::Accumulator;
  static constexpr int64_t kInt32Terms = Plan::Formats::kInt32Terms;

  static Result<BasicConv> create(const Params& params) noexcept {
    return make(params, std::nullopt);
  }

  static Result<BasicConv> create(const Params& params, std::span<std::byte> packed) noexcept {
    return make(params, packed);
  }

  static Result<size_t> packed_bytes(const Params& params) noexcept {
    Plan plan;
    detail::Strided weights;
    return plan_packing(params, plan, weights);
  }

  Result<Shape> output_shape(const Shape& input) const noexcept {
    return detail::conv_output_shape(geometry(), input);
  }

  // For this shape and number of workers. 0 for a shape that run() refuses.
  size_t workspace_bytes(const Shape& input, size_t workers = 1) const noexcept {
    const Result<Shape> output = output_shape(input);
    if (!output || output->elements() == 0) return 0;
    const detail::ConvExtents extents(geometry(), input, *output);
    return input_stage_.workspace_bytes(geometry(), extents) +
           detail::workspace_for(engine_.scratch_bytes(extents, workers), workers);
  }

  template <Executor E = SerialExecutor>
  Status run(const View<const StorageOf<In>>& input, const View<StorageOf<Out>>& output,
             std::span<std::byte> workspace, E&& executor = {}) const noexcept {
    detail::ConvCall call;
    QLANE_RETURN_IF_ERROR(call.check(geometry(), input, output));
    if (call.output.memory.empty()) return {};
    const detail::ConvExtents extents(geometry(), input.shape(), output.shape());
    return detail::run_packed(engine_, input_stage_, memory_, call, extents,
                              reinterpret_cast<std::byte*>(output.data()), workspace, executor);
  }

  Target target() const noexcept { return target_; }

 private:
  explicit BasicConv(const Plan& plan) noexcept
      : engine_(plan.engine), target_(plan.target), input_stage_(plan.input_stage) {}

  const detail::ConvGeometry& geometry() const noexcept { return engine_.layer.geometry; }

  // Returns the packed size.
  static Result<size_t> plan_packing(const Params& params, Plan& plan,
                                     detail::Strided& weights) noexcept {
    QLANE_RETURN_IF_ERROR(plan.make(params));
    plan.consider_winograd();
    QLANE_RETURN_IF_ERROR(detail::checked_strided("weights", params.weights, weights));
    const size_t bytes = detail::kCacheLine + plan.engine.packed_bytes();
    if (bytes > detail::kMaxBytes) return Status{Code::kTooLarge, "weights", "too large"};
    return bytes;
  }

  [[gnu::cold]] static Result<BasicConv> make(const Params& params,
                                              std::optional<std::span<std::byte>> packed) noexcept {
    Plan plan;
    detail::Strided weights;
    const Result<size_t> bytes = plan_packing(params, plan, weights);
    QLANE_RETURN_IF_ERROR(bytes.status());
    BasicConv op(plan);
    QLANE_RETURN_IF_ERROR(op.memory_.acquire(*bytes, packed, weights.memory));
    op.engine_.pack(detail::conv_weights(op.geometry(),
                                         detail::WeightSource::of(params.weights.data()), weights),
                    plan.columns, op.memory_.aligned());
    return op;
  }

  detail::ConvEngine engine_;
  detail::PackedMemory memory_;
  Target target_;
  typename Plan::InputStage input_stage_;
};

template <Layout kLayout, class In, class W, class Out, ConvKernels kKernels = ConvKernels::kAll>
using Conv = BasicConv<kLayout, false, In, W, Out, kKernels>;

template <Layout kLayout, class In, class W, class Out>
using TransposedConv = BasicConv<kLayout, true, In, W, Out>;

namespace detail {

// A convolution whose weights are packed into the workspace, a slice at a time.
template <Layout kLayout, bool kTransposed, class In, class W, class Out>
struct PlainConv {
  using Plan = ConvPlan<kLayout, kTransposed, In, W, Out>;

  static size_t needed_bytes(const Plan& plan, const ConvExtents& extents) noexcept {
    return plan.input_stage.workspace_bytes(plan.engine.layer.geometry, extents) +
           workspace_for(plan.engine.plain_scratch_bytes(extents), 1);
  }

  static size_t workspace_bytes(const ConvParams<W, Out>& params, const Shape& input,
                                LateBias late) noexcept {
    Plan plan;
    if (!plan.make(params, late)) return 0;
    const ConvGeometry& geometry = plan.engine.layer.geometry;
    const Result<Shape> output = conv_output_shape(geometry, input);
    if (!output || output->elements() == 0) return 0;
    return needed_bytes(plan, {geometry, input, *output});
  }

  static Status run(const ConvParams<W, Out>& params, const View<const StorageOf<In>>& input,
                    const View<StorageOf<Out>>& output, std::span<std::byte> workspace,
                    LateBias late) noexcept {
    Plan plan;
    Strided weights;
    ConvCall call;
    const ConvGeometry& geometry = plan.engine.layer.geometry;
    QLANE_RETURN_IF_ERROR(plan.make(params, late));
    QLANE_RETURN_IF_ERROR(checked_strided("weights", params.weights, weights));
    QLANE_RETURN_IF_ERROR(call.check(geometry, input, output));
    if (call.output.memory.empty()) return {};
    const ConvExtents extents(geometry, input.shape(), output.shape());
    QLANE_RETURN_IF_ERROR(call.check_memory(workspace, needed_bytes(plan, extents)));
    for (const auto read : {weights.memory, params.bias.bytes(), params.weight_scales.bytes(),
                            params.weight_zero_points.bytes()}) {
      QLANE_RETURN_IF_ERROR(check_separate(read, call.output.memory, workspace));
    }
    ConvOperands operands = {call.input.data, reinterpret_cast<std::byte*>(output.data()),
                             workspace};
    SerialExecutor executor;
    plan.input_stage.run(geometry, extents, operands, executor);
    plan.engine.run_plain(
        conv_weights(geometry, detail::WeightSource::of(params.weights.data()), weights),
        plan.columns, extents, operands);
    return {};
  }
};

}  // namespace detail

// The same in one call, for weights that change. The workspace depends on every parameter except
// the weights' values; it is 0 for arguments that the call refuses.

template <Layout kLayout, class In, class W, class Out>
size_t conv_workspace_bytes(const ConvParams<W, Out>& params, const Shape& input,
                            detail::LateBias late = {}) noexcept {
  return detail::PlainConv<kLayout, false, In, W, Out>::workspace_bytes(params, input, late);
}

template <Layout kLayout, class In, class W, class Out>
Status conv(const ConvParams<W, Out>& params, const View<const StorageOf<In>>& input,
            const View<StorageOf<Out>>& output, std::span<std::byte> workspace,
            detail::LateBias late = {}) noexcept {
  return detail::PlainConv<kLayout, false, In, W, Out>::run(params, input, output, workspace, late);
}

template <Layout kLayout, class In, class W, class Out>
size_t transposed_conv_workspace_bytes(const ConvParams<W, Out>& params, const Shape& input,
                                       detail::LateBias late = {}) noexcept {
  return detail::PlainConv<kLayout, true, In, W, Out>::workspace_bytes(params, input, late);
}

template <Layout kLayout, class In, class W, class Out>
Status transposed_conv(const ConvParams<W, Out>& params, const View<const StorageOf<In>>& input,
                       const View<StorageOf<Out>>& output, std::span<std::byte> workspace,
                       detail::LateBias late = {}) noexcept {
  return detail::PlainConv<kLayout, true, In, W, Out>::run(params, input, output, workspace, late);
}

}  // namespace qlane
