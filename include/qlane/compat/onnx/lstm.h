// com.microsoft.DynamicQuantizeLSTM. Unlike the native Lstm, it quantizes all of X by one range,
// and each step's hidden states by one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>

#include "qlane/compat/onnx/lstm_arguments.h"
#include "qlane/core/executor.h"
#include "qlane/kernels/gemm/plain.h"
#include "qlane/ops/packed_memory.h"
#include "qlane/ops/recurrent/plan.h"
#include "qlane/ops/recurrent/run.h"

namespace qlane::detail {

// Both directions of a layer whose weights have been checked.
template <class W>
class OnnxLstm {
  using Plan = RecurrentPlan<dyn8, FormatOf<W>, f32>;
  using Layer = typename Plan::Layer;

 public:
  OnnxLstm(const LstmGeometry& geometry, int64_t inputs) noexcept
      : geometry_(geometry), inputs_(inputs) {}

  const LstmGeometry& geometry() const noexcept { return geometry_; }
  int64_t inputs() const noexcept { return inputs_; }

  // Plans for any zero points, and so needs no tensor. `target` is a supported one.
  size_t most_bytes(const Shape& x, Target target) noexcept {
    constexpr int32_t kMiddle = std::is_signed_v<W> ? 0 : 128;
    constexpr float kAnyValue[1] = {};
    size_t bytes = 0;
    // These need no row term, a row term, and the widest sums.
    for (const int32_t zero_point : {kMiddle, kMiddle + 1, kMiddle - 128}) {
      Plan plan = start_plan({}, target);
      plan.sources.input.params = {.weight_zero_points = zero_point, .bias = kAnyValue};
      plan.sources.recurrent.params = plan.sources.input.params;
      plan.sources.peepholes = kAnyValue;
      if (!plan.plan_products()) return 0;
      layers_[0] = layers_[1] = plan.layer;
      const size_t packed = directions() * plan.layer.packed_bytes(plan.sources);
      bytes = max_of(bytes, kCacheLine + zero_point_bytes() + packed + workspace_bytes(x, 1));
    }
    return bytes;
  }

  // Returns the packed size. It also packs if `packed`, which is aligned, is not null.
  Result<size_t> prepare(const onnx::LstmWeights<W>& weights,
                         const onnx::LstmAttributes& attributes, Target target,
                         std::byte* packed) noexcept {
    size_t used = zero_point_bytes();
    for (size_t direction = 0; direction < directions(); ++direction) {
      Plan plan = start_plan(attributes, target);
      auto& sources = plan.sources;
      const std::span<const float> bias = geometry_.part(weights.b, direction);
      const std::span<const W> zero_points[] = {geometry_.part(weights.w_zero_point, direction),
                                                geometry_.part(weights.r_zero_point, direction)};
      int32_t extremes[2][2];
      describe(geometry_.part(weights.w, direction), geometry_.part(weights.w_scale, direction),
               find_extremes(zero_points[0], extremes[0]), bias.first(bias.size() / 2),
               sources.input);
      describe(geometry_.part(weights.r, direction), geometry_.part(weights.r_scale, direction),
               find_extremes(zero_points[1], extremes[1]), bias.last(bias.size() / 2),
               sources.recurrent);
      sources.peepholes = geometry_.part(weights.p, direction);
      QLANE_RETURN_IF_ERROR(
          respelled(plan.plan_products(), {{"input_weights", "W"}, {"recurrent_weights", "R"}}));
      if (packed != nullptr) {
        std::span spare(packed, zero_point_bytes());
        sources.input.params.weight_zero_points = widened<int32_t>(zero_points[0], spare);
        sources.recurrent.params.weight_zero_points = widened<int32_t>(zero_points[1], spare);
        plan.layer.pack(sources, packed + used);
      }
      layers_[direction] = plan.layer;
      used += plan.layer.packed_bytes(sources);
    }
    return kCacheLine + used;
  }

  size_t workspace_bytes(const Shape& x, size_t workers) const noexcept {
    size_t bytes = 0;
    for (size_t direction = 0; x[0] != 0 && x[1] != 0 && direction < directions(); ++direction) {
      bytes = max_of(
          bytes, typename Layer::Scratch(layers_[direction], static_cast<size_t>(x[0]),
                                         static_cast<size_t>(x[1]), reverses(direction), workers)
                     .bytes);
    }
    return bytes;
  }

  template <class E>
  void run(const onnx::LstmInputs& inputs, const onnx::LstmOutputs& outputs,
           std::span<std::byte> workspace, E& executor) const noexcept {
    Sequence sequence = sequence_of(inputs);
    const bool complete =
        sequence.lengths == nullptr && sequence.steps == static_cast<size_t>(inputs.x.shape()[0]);
    if (!complete) clear(outputs.y);
    if (sequence.input.count == 0) {
      clear(outputs.y_h);
      return clear(outputs.y_c);
    }
    const Quantization shared = layers_[0].input.quantization_of(sequence.input);
    sequence.shared_input = &shared;
    sequence.output_rows_per_step = directions() * sequence.batch;
    for (size_t direction = 0; direction < directions(); ++direction) {
      const size_t first_row = direction * sequence.batch;
      sequence.initial_hidden = rows_of(inputs.initial_h, first_row);
      sequence.initial_cell = rows_of(inputs.initial_c, first_row);
      sequence.final_hidden = rows_of(outputs.y_h, first_row);
      sequence.final_cell = rows_of(outputs.y_c, first_row);
      sequence.output = rows_of(outputs.y, first_row);
      sequence.reverse = reverses(direction);
      const typename Layer::Scratch scratch(layers_[direction], sequence.steps, sequence.batch,
                                            sequence.staggered(), executor.workers());
      RecurrentRun(layers_[direction], sequence, scratch, workspace, executor).run();
    }
  }

 private:
  size_t directions() const noexcept { return static_cast<size_t>(geometry_.directions); }
  size_t hidden() const noexcept { return static_cast<size_t>(geometry_.hidden); }
  bool reverses(size_t direction) const noexcept { return geometry_.reverse || direction == 1; }

  // Packing takes int32 zero points, which are copied to the front of the packed memory.
  size_t zero_point_bytes() const noexcept {
    return round_up(2 * widened_bytes<int32_t, W>(4 * hidden()), kCacheLine);
  }

  Plan start_plan(const onnx::LstmAttributes& attributes, Target target) const noexcept {
    Plan plan;
    plan.target = target;
    plan.layer.cell = {.order = GateOrder::kOnnx,
                       .size = hidden(),
                       .clip = clip_or_none(attributes.clip),
                       .coupled = attributes.input_forget};
    plan.sources.input = {.stride = 4 * hidden(),
                          .columns = 4 * hidden(),
                          .terms = static_cast<size_t>(inputs_),
                          .pack_across = find_kernel<PlainFor<uint8_t, W>>(target).pack_across};
    plan.sources.recurrent = plan.sources.input;
    plan.sources.recurrent.terms = hidden();
    return plan;
  }

  // The plan depends only on the lowest and the highest zero point.
  static std::span<const int32_t> find_extremes(std::span<const W> zero_points,
                                                int32_t (&extremes)[2]) noexcept {
    extremes[0] = extremes[1] = zero_points.empty() ? 0 : zero_points[0];
    for (const W zero_point : zero_points) {
      extremes[0] = min_of<int32_t>(extremes[0], zero_point);
      extremes[1] = max_of<int32_t>(extremes[1], zero_point);
    }
    return extremes;
  }

  static void describe(std::span<const W> weights, std::span<const float> scales,
                       std::span<const int32_t> zero_points, std::span<const float> bias,
                       MatrixSource& source) noexcept {
    source.values = WeightSource::of(weights.data());
    source.params = {.weight_zero_points = zero_points, .bias = bias, .weight_scales = scales};
  }

  static Sequence sequence_of(const onnx::LstmInputs& inputs) noexcept {
    const Shape& x = inputs.x.shape();
    Sequence sequence = {.steps = static_cast<size_t>(x[0]), .batch = static_cast<size_t>(x[1])};
    if (!inputs.sequence_lens.absent()) {
      Range lengths = {x[0], 0};
      for (const int64_t length : elements_of(inputs.sequence_lens)) {
        lengths = {min_of(lengths.min, length), max_of(lengths.max, length)};
      }
      sequence.steps = static_cast<size_t>(lengths.max);
      if (lengths.min < lengths.max) sequence.lengths = inputs.sequence_lens.data();
    }
    const auto length = static_cast<size_t>(x[2]);
    sequence.input = {reinterpret_cast<const std::byte*>(inputs.x.data()),
                      sequence.steps * sequence.batch, length, length * sizeof(float),
                      length * sizeof(float)};
    return sequence;
  }

  template <class T,
            class Byte = std::conditional_t<std::is_const_v<T>, const std::byte, std::byte>>
  StateRows<Byte> rows_of(const View<T>& tensor, size_t first_row) const noexcept {
    if (tensor.absent()) return {};
    return {reinterpret_cast<Byte*>(tensor.data() + first_row * hidden()),
            hidden() * sizeof(float)};
  }

  static void clear(const View<float>& tensor) noexcept {
    for (float& value : elements_of(tensor)) value = 0;
  }

  LstmGeometry geometry_;
  int64_t inputs_;
  Layer layers_[2];
};

// The last checks of a call.
inline Status check_lstm_outputs(CallTensors& tensors, const onnx::LstmInputs& inputs,
                                 const onnx::LstmOutputs& outputs, const onnx::LstmShapes& shapes,
                                 std::span<std::byte> workspace, size_t needed) noexcept {
  const struct {
    const char* name;
    const View<float>& view;
    const Shape& shape;
    const float* initial;
  } written[] = {{"Y", outputs.y, shapes.y, nullptr},
                 {"Y_h", outputs.y_h, shapes.state, inputs.initial_h.data()},
                 {"Y_c", outputs.y_c, shapes.state, inputs.initial_c.data()}};
  QLANE_RETURN_IF_ERROR(tensors.check_workspace(workspace, needed));
  for (const auto& [name, view, shape, initial] : written) {
    if (view.absent()) continue;
    QLANE_RETURN_IF_ERROR(tensors.add_output(name, view, shape, workspace.first(needed), initial));
  }
  return {};
}

}  // namespace qlane::detail

namespace qlane::onnx {

inline Result<LstmShapes> dynamic_quantize_lstm_output_shapes(
    const Shape& x, const LstmAttributes& attributes) noexcept {
  const Result<detail::LstmGeometry> geometry = detail::LstmGeometry::of(attributes);
  return geometry ? geometry->output_shapes(x) : geometry.status();
}

// The operator with its weights packed once. The members are those of a native one.
template <class W>
class DynamicQuantizeLstm {
 public:
  static Result<DynamicQuantizeLstm> create(const LstmWeights<W>& weights,
                                            const LstmAttributes& attributes,
                                            Target target = Target::kBest) noexcept {
    return make(weights, attributes, std::nullopt, target);
  }

  static Result<DynamicQuantizeLstm> create(const LstmWeights<W>& weights,
                                            const LstmAttributes& attributes,
                                            std::span<std::byte> packed,
                                            Target target = Target::kBest) noexcept {
    return make(weights, attributes, packed, target);
  }

  static Result<size_t> packed_bytes(const LstmWeights<W>& weights,
                                     const LstmAttributes& attributes,
                                     Target target = Target::kBest) noexcept {
    detail::CallTensors tensors;
    Result<DynamicQuantizeLstm> op = check(tensors, weights, attributes, target);
    return op ? op->lstm_.prepare(weights, attributes, op->target_, nullptr) : op.status();
  }

  Result<LstmShapes> output_shapes(const Shape& x) const noexcept {
    const Result<LstmShapes> shapes = lstm_.geometry().output_shapes(x);
    if (shapes) QLANE_RETURN_IF_ERROR(detail::check_extent("X", x[2], lstm_.inputs()));
    return shapes;
  }

  // Enough for this X, and any with fewer steps or a smaller batch.
  size_t workspace_bytes(const Shape& x, size_t workers = 1) const noexcept {
    return output_shapes(x) ? lstm_.workspace_bytes(x, workers) : 0;
  }

  template <Executor E = SerialExecutor>
  Status run(const LstmInputs& inputs, const LstmOutputs& outputs, std::span<std::byte> workspace,
             E&& executor = {}) const noexcept {
    const Result<LstmShapes> shapes = output_shapes(inputs.x.shape());
    QLANE_RETURN_IF_ERROR(shapes.status());
    detail::CallTensors tensors;
    tensors.add(memory_.bytes());
    QLANE_RETURN_IF_ERROR(tensors.add("X", inputs.x));
    QLANE_RETURN_IF_ERROR(lstm_.geometry().add_state(tensors, inputs));
    QLANE_RETURN_IF_ERROR(
        detail::check_lstm_outputs(tensors, inputs, outputs, *shapes, workspace,
                                   lstm_.workspace_bytes(inputs.x.shape(), executor.workers())));
    lstm_.run(inputs, outputs, workspace, executor);
    return {};
  }

  Target target() const noexcept { return target_; }

 private:
  DynamicQuantizeLstm(const detail::OnnxLstm<W>& lstm, Target target) noexcept
      : lstm_(lstm), target_(target) {}

  static Result<DynamicQuantizeLstm> check(detail::CallTensors& tensors,
                                           const LstmWeights<W>& weights,
                                           const LstmAttributes& attributes,
                                           Target target) noexcept {
    const Result<detail::LstmGeometry> geometry = detail::LstmGeometry::of(attributes);
    QLANE_RETURN_IF_ERROR(geometry.status());
    const int64_t inputs = weights.w.shape()[1];
    QLANE_RETURN_IF_ERROR(geometry->add_matrices(tensors, weights, inputs));
    QLANE_RETURN_IF_ERROR(
        geometry->add_parameters(tensors, weights, attributes.strict_zero_points));
    QLANE_RETURN_IF_ERROR(detail::resolve_target(target));
    return DynamicQuantizeLstm({*geometry, inputs}, target);
  }

  [[gnu::cold]] static Result<DynamicQuantizeLstm> make(const LstmWeights<W>& weights,
                                                        const LstmAttributes& attributes,
                                                        std::optional<std::span<std::byte>> packed,
                                                        Target target) noexcept {
    detail::CallTensors tensors;
    Result<DynamicQuantizeLstm> op = check(tensors, weights, attributes, target);
    if (!op) return op;
    const Result<size_t> bytes = op->lstm_.prepare(weights, attributes, op->target_, nullptr);
    QLANE_RETURN_IF_ERROR(bytes.status());
    QLANE_RETURN_IF_ERROR(detail::respelled(op->memory_.acquire(*bytes, packed, tensors.inputs()),
                                            {{"weights", "W"}}));
    QLANE_RETURN_IF_ERROR(
        op->lstm_.prepare(weights, attributes, op->target_, op->memory_.aligned()).status());
    return op;
  }

  detail::OnnxLstm<W> lstm_;
  detail::PackedMemory memory_;
  Target target_;
};

// 0 for arguments that the call refuses.
template <class W>
size_t dynamic_quantize_lstm_workspace_bytes(const Shape& x, const LstmAttributes& attributes,
                                             Target target = Target::kBest) noexcept {
  const Result<detail::LstmGeometry> geometry = detail::LstmGeometry::of(attributes);
  if (!geometry || !geometry->output_shapes(x) || !detail::resolve_target(target)) return 0;
  return detail::OnnxLstm<W>(*geometry, x[2]).most_bytes(x, target);
}

// The same in one call, which packs the weights into the workspace.
template <class W>
Status dynamic_quantize_lstm(const LstmInputs& inputs, const LstmWeights<W>& weights,
                             const LstmAttributes& attributes, const LstmOutputs& outputs,
                             const Context& context) noexcept {
  using namespace detail;
  const Shape& x = inputs.x.shape();
  const Result<LstmGeometry> geometry = LstmGeometry::of(attributes);
  QLANE_RETURN_IF_ERROR(geometry.status());
  const Result<LstmShapes> shapes = geometry->output_shapes(x);
  QLANE_RETURN_IF_ERROR(shapes.status());
  CallTensors tensors;
  QLANE_RETURN_IF_ERROR(tensors.add("X", inputs.x));
  QLANE_RETURN_IF_ERROR(geometry->add_matrices(tensors, weights, x[2]));
  QLANE_RETURN_IF_ERROR(geometry->add_state(tensors, inputs));
  QLANE_RETURN_IF_ERROR(geometry->add_parameters(tensors, weights, attributes.strict_zero_points));
  Target target = context.target;
  QLANE_RETURN_IF_ERROR(resolve_target(target));

  OnnxLstm<W> lstm(*geometry, x[2]);
  const size_t needed = lstm.most_bytes(x, target);
  QLANE_RETURN_IF_ERROR(lstm.prepare(weights, attributes, target, nullptr).status());
  QLANE_RETURN_IF_ERROR(
      check_lstm_outputs(tensors, inputs, outputs, *shapes, context.workspace, needed));
  const Result<size_t> packed =
      lstm.prepare(weights, attributes, target, align_up(context.workspace.data()));
  SerialExecutor executor;
  lstm.run(inputs, outputs, context.workspace.subspan(*packed), executor);
  return {};
}

}  // namespace qlane::onnx
