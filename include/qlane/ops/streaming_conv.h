// A causal convolution over time, for streams that arrive in chunks of any length.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>

#include "qlane/core/format_rules.h"
#include "qlane/ops/conv.h"
#include "qlane/ops/linear.h"
#include "qlane/ops/streaming/plan.h"

namespace qlane {

// Takes [N, T, C] to [N, T / stride, O], as Conv does with channels last and a pad_begin of
// (taps - 1) * dilation, but the padding is the stream's past. The weights are dense, and `window`
// has only a stride and a dilation. The members without a comment are those of Linear.
template <class In, class W, class Out>
class StreamingConv {
  using Gathering = detail::Gathering;
  using Dense = Linear<In, W, Out>;
  using Grouped = Conv<Layout::kChannelsLast, In, W, Out>;

 public:
  using InputFormat = In;
  using WeightFormat = W;
  using OutputFormat = Out;
  using Params = ConvParams<W, Out>;
  using Accumulator = typename Dense::Accumulator;
  static constexpr int64_t kInt32Terms = Dense::kInt32Terms;

  static Result<StreamingConv> create(const Params& params) noexcept {
    return make(params, std::nullopt);
  }

  static Result<StreamingConv> create(const Params& params, std::span<std::byte> packed) noexcept {
    return make(params, packed);
  }

  static Result<size_t> packed_bytes(const Params& params) noexcept {
    detail::Strided weights;
    return StreamingConv().plan(params, weights);
  }

  // One row for each stream. A row's contents are opaque, but it may be copied, or move to another
  // batch.
  Shape history_shape(int64_t streams) const noexcept { return plan_.history_shape(streams); }

  // Starts the streams of these rows, with a past of real zeros.
  Status reset(const View<StorageOf<In>>& history) const noexcept {
    detail::OutputRows rows;
    QLANE_RETURN_IF_ERROR(detail::check_rank("history", history.shape(), 2));
    QLANE_RETURN_IF_ERROR(check_history(history, history.shape()[0], rows));
    for (size_t n = 0; n < rows.count; ++n) plan_.ring().reset(rows.row(n), padding_);
    return {};
  }

  Result<Shape> output_shape(const Shape& input) const noexcept {
    QLANE_RETURN_IF_ERROR(plan_.check_input(input));
    const Shape output = plan_.output_shape(input);
    QLANE_RETURN_IF_ERROR(detail::check_shape("output", output));
    return output;
  }

  // Enough for this chunk and any shorter one. 0 for a shape that run() refuses.
  size_t workspace_bytes(const Shape& input, size_t workers = 1) const noexcept {
    const Result<Shape> output = output_shape(input);
    if (!output || output->elements() == 0) return 0;
    const auto streams = static_cast<size_t>((*output)[0]);
    const detail::StreamBlock longest =
        plan_.largest_block(1, static_cast<size_t>((*output)[1]), workers);
    size_t most = 0;
    // A convolution may need more for a smaller input.
    for (size_t frames = 1; frames <= longest.frames; ++frames) {
      most = detail::max_of(most, detail::max_of(needed_bytes(streams, frames, workers),
                                                 block_bytes(plan_.block_of(1, frames), workers)));
    }
    return most;
  }

  // Reads and updates `history`. T is a multiple of the stride, and may be 0. Input and output are
  // dense, and nothing may overlap.
  template <Executor E = SerialExecutor>
  Status run(const View<const StorageOf<In>>& input, const View<StorageOf<In>>& history,
             const View<StorageOf<Out>>& output, std::span<std::byte> workspace,
             E&& executor = {}) const noexcept {
    detail::StreamCall call;
    QLANE_RETURN_IF_ERROR(check_tensors(input, history, output, call));
    QLANE_RETURN_IF_ERROR(check_memory(call, workspace, executor.workers()));
    if (!call.output.empty()) QLANE_RETURN_IF_ERROR(convolve(call, workspace, executor));
    for (size_t n = 0; n < call.history.count; ++n) {
      plan_.ring().append(call.history.row(n), call.chunk(n), call.input_frames);
    }
    return {};
  }

  Target target() const noexcept {
    return with_layer(plan_.block_of(1, 1), [](const auto& layer) { return layer.target(); });
  }

 private:
  StreamingConv() = default;

  template <class F>
  auto with_layer(const detail::StreamBlock& block, const F& f) const noexcept {
    if (block.gathering == Gathering::kPatches) return f(*dense_);
    return f(block.gathering == Gathering::kWindow ? *window_ : *planes_);
  }

  template <class E>
  Status convolve(const detail::StreamCall& call, std::span<std::byte> workspace,
                  E& executor) const noexcept {
    const size_t streams = call.history.count;
    const size_t frames = call.output_frames;
    const detail::StreamBlock step = plan_.largest_block(streams, frames, executor.workers());
    std::byte* const gathered = detail::align_up(workspace.data());
    for (size_t n = 0; n < streams; n += step.streams) {
      for (size_t t = 0; t < frames; t += step.frames) {
        const detail::StreamBlock block =
            plan_.block_of(detail::min_of(step.streams, streams - n),
                           detail::min_of(step.frames, frames - t), n, t);
        plan_.gather(call, block, gathered);
        const View<const StorageOf<In>> from(detail::part_at<StorageOf<In>>(gathered, 0),
                                             plan_.gathered_shape(block));
        const View<StorageOf<Out>> to(
            detail::part_at<StorageOf<Out>>(call.output.row(n * frames + t), 0),
            plan_.result_shape(block));
        const auto rest = workspace.subspan(detail::kCacheLine + plan_.gathered_bytes(block));
        QLANE_RETURN_IF_ERROR(with_layer(
            block, [&](const auto& layer) { return layer.run(from, to, rest, executor); }));
      }
    }
    return {};
  }

  size_t block_bytes(const detail::StreamBlock& block, size_t workers) const noexcept {
    const Shape gathered = plan_.gathered_shape(block);
    return detail::kCacheLine + plan_.gathered_bytes(block) +
           with_layer(block,
                      [&](const auto& layer) { return layer.workspace_bytes(gathered, workers); });
  }

  // A call has blocks of the largest size, and perhaps smaller ones for what is left.
  size_t needed_bytes(size_t streams, size_t frames, size_t workers) const noexcept {
    if (streams * frames == 1 && workers == 1) return frame_workspace_;
    const detail::StreamBlock first = plan_.largest_block(streams, frames, workers);
    const detail::StreamBlock rest = first.frames < frames
                                         ? plan_.block_of(1, frames % first.frames)
                                         : plan_.block_of(streams % first.streams, frames);
    return detail::max_of(block_bytes(first, workers),
                          rest.streams * rest.frames == 0 ? 0 : block_bytes(rest, workers));
  }

  Status check_history(const View<StorageOf<In>>& history, int64_t streams,
                       detail::OutputRows& rows) const noexcept {
    QLANE_RETURN_IF_ERROR(
        detail::check_same_shape("history", history.shape(), history_shape(streams)));
    QLANE_RETURN_IF_ERROR(detail::checked_rows("history", history, rows));
    return memory_.check_untouched(rows.extent(), {}).renamed("history");
  }

  Status check_tensors(const View<const StorageOf<In>>& input, const View<StorageOf<In>>& history,
                       const View<StorageOf<Out>>& output,
                       detail::StreamCall& call) const noexcept {
    QLANE_RETURN_IF_ERROR(plan_.check_input(input.shape()));
    QLANE_RETURN_IF_ERROR(detail::view_rows("input", input, call.input));
    if (!call.input.dense()) return {Code::kWrongStride, "input", "must be dense"};
    QLANE_RETURN_IF_ERROR(check_history(history, input.shape()[0], call.history));
    QLANE_RETURN_IF_ERROR(
        detail::check_same_shape("output", output.shape(), plan_.output_shape(input.shape())));
    QLANE_RETURN_IF_ERROR(detail::checked_rows("output", output, call.output));
    if (!call.output.dense()) return {Code::kWrongStride, "output", "must be dense"};
    call.input_frames = static_cast<size_t>(input.shape()[1]);
    call.output_frames = static_cast<size_t>(output.shape()[1]);
    return {};
  }

  // Also cuts `workspace` to the size that is needed.
  Status check_memory(const detail::StreamCall& call, std::span<std::byte>& workspace,
                      size_t workers) const noexcept {
    const size_t needed =
        call.output.empty() ? 0 : needed_bytes(call.history.count, call.output_frames, workers);
    QLANE_RETURN_IF_ERROR(detail::check_buffer("workspace", workspace, needed));
    workspace = workspace.first(needed);
    QLANE_RETURN_IF_ERROR(
        detail::check_separate(call.input.extent(), call.output.extent(), workspace));
    QLANE_RETURN_IF_ERROR(memory_.check_untouched(call.output.extent(), workspace));
    return plan_.check_history(call, workspace);
  }

  static typename Dense::Params dense_params(const Params& params) noexcept {
    const Shape& shape = params.weights.shape();
    return {.weights = {params.weights.data(), {shape[0], shape[1] * shape[2]}},
            .weight_scales = params.weight_scales,
            .weight_zero_points = params.weight_zero_points,
            .bias = params.bias,
            .input = params.input,
            .output = params.output,
            .clamp = params.clamp,
            .target = params.target};
  }

  static Params plane_params(Params params) noexcept {
    const Shape shape = params.weights.shape();
    params.weights = {params.weights.data(), {shape[0], shape[1], 1, shape[2]}};
    params.window = {};
    return params;
  }

  // Adds a layer's size to `used`, and creates it if `packed` is not null.
  template <class Op>
  static Status add_layer(const typename Op::Params& params, std::byte* packed, size_t& used,
                          std::optional<Op>& layer) noexcept {
    const Result<size_t> bytes = Op::packed_bytes(params);
    QLANE_RETURN_IF_ERROR(bytes.status());
    const size_t offset = std::exchange(used, used + *bytes);
    if (packed == nullptr) return {};
    Result<Op> created = Op::create(params, {packed + offset, *bytes});
    if (created) layer = std::move(*created);
    return created.status();
  }

  // Returns the packed size.
  [[gnu::cold]] Result<size_t> add_layers(const Params& params, std::byte* packed) noexcept {
    size_t used = 0;
    if (plan_.uses(Gathering::kPatches)) {
      QLANE_RETURN_IF_ERROR(add_layer(dense_params(params), packed, used, dense_));
    }
    if (plan_.uses(Gathering::kWindow))
      QLANE_RETURN_IF_ERROR(add_layer(params, packed, used, window_));
    if (plan_.uses(Gathering::kPlanes)) {
      QLANE_RETURN_IF_ERROR(add_layer(plane_params(params), packed, used, planes_));
    }
    return detail::kCacheLine + used;
  }

  Result<size_t> plan(const Params& /*params*/, detail::Strided&) noexcept QLANE_REFUSES_UNLESS(
      (In::kEncoding != Encoding::kDynamic),
      "a stream takes no dyn8 input, as a chunk's range would depend on the cut");

  [[gnu::cold]] Result<size_t> plan(const Params& params, detail::Strided& weights) noexcept {
    if (params.weights.absent()) return Status{Code::kMissing, "weights", "required"};
    QLANE_RETURN_IF_ERROR(plan_.make(params.weights.shape(), params.window, params.groups,
                                     sizeof(StorageOf<In>), In::kQuantized));
    QLANE_RETURN_IF_ERROR(detail::checked_dense("weights", params.weights, weights));
    return add_layers(params, nullptr);
  }

  [[gnu::cold]] static Result<StreamingConv> make(
      const Params& params, std::optional<std::span<std::byte>> packed) noexcept {
    StreamingConv op;
    detail::Strided weights;
    const Result<size_t> bytes = op.plan(params, weights);
    QLANE_RETURN_IF_ERROR(bytes.status());
    QLANE_RETURN_IF_ERROR(op.memory_.acquire(*bytes, packed, weights.memory));
    QLANE_RETURN_IF_ERROR(op.add_layers(params, op.memory_.aligned()).status());
    op.frame_workspace_ = op.block_bytes(op.plan_.block_of(1, 1), 1);
    if constexpr (In::kQuantized) {
      const auto bits = static_cast<std::make_unsigned_t<StorageOf<In>>>(params.input.zero_point);
      op.padding_ = detail::repeated(bits, sizeof(bits));
    }
    return op;
  }

  detail::StreamPlan plan_;
  detail::PackedMemory memory_;
  // A layer for each gathering that the plan uses.
  std::optional<Dense> dense_;
  std::optional<Grouped> window_;
  std::optional<Grouped> planes_;
  size_t frame_workspace_ = 0;  // for one frame of one stream, which must not wait for planning
  uint32_t padding_ = 0;
};

}  // namespace qlane
