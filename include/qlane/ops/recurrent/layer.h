// What Lstm and Gru share.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "qlane/core/executor.h"
#include "qlane/ops/packed_memory.h"
#include "qlane/ops/recurrent/plan.h"
#include "qlane/ops/recurrent/run.h"
#include "qlane/shape/recurrent.h"

namespace qlane::detail {

// The tensors that a native call writes.
struct RecurrentTensors {
  InputRows input;
  OutputRows hidden;
  OutputRows cell;
  OutputRows output;

  Status check_memory(std::span<const std::byte> workspace,
                      const PackedMemory& packed) const noexcept {
    const struct {
      const char* name;
      const OutputRows& rows;
    } written[] = {{"hidden", hidden}, {"cell", cell}, {"output", output}};
    for (const auto& [name, rows] : written) {
      Status status = check_separate(input, rows, workspace);
      if (status) status = packed.check_untouched(rows.extent(), workspace);
      for (const auto* other = written; status && &other->rows != &rows; ++other) {
        status = check_separate(read_only(other->rows), rows);
      }
      if (!status) return respelled(status, {{"output", name}});
    }
    return {};
  }
};

// Op is the class that derives from it. The members are those of Linear.
template <class Op, class P, class In, class W, class Out>
class RecurrentLayer {
  using Plan = RecurrentPlan<In, W, Out>;
  using Scratch = typename Plan::Layer::Scratch;

 public:
  using InputFormat = In;
  using WeightFormat = W;
  using OutputFormat = Out;
  using Params = P;

  static Result<Op> create(const Params& params) noexcept { return make(params, std::nullopt); }

  static Result<Op> create(const Params& params, std::span<std::byte> packed) noexcept {
    return make(params, packed);
  }

  static Result<size_t> packed_bytes(const Params& params) noexcept {
    Plan plan;
    QLANE_RETURN_IF_ERROR(plan.make(params));
    return packed_size(plan);
  }

  Result<Shape> output_shape(const Shape& input) const noexcept {
    return recurrent_output_shape(input, static_cast<int64_t>(layer_.input.terms()),
                                  static_cast<int64_t>(layer_.cell.size));
  }

  // Enough for this input, and any with fewer steps or a smaller batch. 0 for one that run()
  // refuses.
  size_t workspace_bytes(const Shape& input, size_t workers = 1) const noexcept {
    if (!output_shape(input) || leading_elements(input) == 0) return 0;
    return Scratch(layer_, static_cast<size_t>(recurrent_steps(input)),
                   static_cast<size_t>(recurrent_batch(input)), false, workers)
        .bytes;
  }

  Target target() const noexcept { return target_; }

 private:
  friend Op;
  RecurrentLayer() = default;

  // `cell` is null for a GRU.
  template <class E>
  Status run_steps(const View<const StorageOf<In>>& input, const View<StorageOf<Out>>& hidden,
                   const View<float>* cell, const View<StorageOf<Out>>& output,
                   std::span<std::byte> workspace, E& executor) const noexcept {
    const Result<Shape> shape = output_shape(input.shape());
    QLANE_RETURN_IF_ERROR(shape.status());
    const Shape state = {recurrent_batch(input.shape()), layer_.cell.size};
    RecurrentTensors tensors;
    QLANE_RETURN_IF_ERROR(view_rows("input", input, tensors.input));
    QLANE_RETURN_IF_ERROR(expected_rows("hidden", hidden, state, tensors.hidden));
    if (cell != nullptr) QLANE_RETURN_IF_ERROR(expected_rows("cell", *cell, state, tensors.cell));
    if (!output.absent()) {
      QLANE_RETURN_IF_ERROR(expected_rows("output", output, *shape, tensors.output));
    }
    if (tensors.input.count == 0) return {};

    const Sequence sequence = {.steps = static_cast<size_t>(recurrent_steps(input.shape())),
                               .batch = tensors.hidden.count,
                               .input = tensors.input,
                               .initial_hidden = {tensors.hidden.data, tensors.hidden.stride},
                               .initial_cell = {tensors.cell.data, tensors.cell.stride},
                               .final_hidden = {tensors.hidden.data, tensors.hidden.stride},
                               .final_cell = {tensors.cell.data, tensors.cell.stride},
                               .output = {tensors.output.data, tensors.output.stride},
                               .output_rows_per_step = tensors.hidden.count,
                               .reverse = reverse_};
    const Scratch scratch(layer_, sequence.steps, sequence.batch, false, executor.workers());
    QLANE_RETURN_IF_ERROR(check_buffer("workspace", workspace, scratch.bytes));
    QLANE_RETURN_IF_ERROR(tensors.check_memory(workspace.first(scratch.bytes), memory_));
    RecurrentRun(layer_, sequence, scratch, workspace, executor).run();
    return {};
  }

  static size_t packed_size(const Plan& plan) noexcept {
    return kCacheLine + plan.layer.packed_bytes(plan.sources);
  }

  [[gnu::cold]] static Result<Op> make(const Params& params,
                                       std::optional<std::span<std::byte>> packed) noexcept {
    Plan plan;
    QLANE_RETURN_IF_ERROR(plan.make(params));
    Op op;
    RecurrentLayer& self = op;
    QLANE_RETURN_IF_ERROR(
        as_input_layer(self.memory_.acquire(packed_size(plan), packed, plan.weight_memory)));
    plan.layer.pack(plan.sources, self.memory_.aligned());
    self.layer_ = plan.layer;
    self.reverse_ = params.reverse;
    self.target_ = plan.target;
    return op;
  }

  typename Plan::Layer layer_;
  PackedMemory memory_;
  bool reverse_ = false;
  Target target_ = Target::kBest;
};

}  // namespace qlane::detail
