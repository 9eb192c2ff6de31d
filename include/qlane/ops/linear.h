// Linear (fully connected): [..., K] times constant weights [N, K] gives [..., N].
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "qlane/core/executor.h"
#include "qlane/core/params.h"
#include "qlane/core/rows.h"
#include "qlane/core/status.h"
#include "qlane/dispatch/find.h"
#include "qlane/ops/gemm/linear_engine.h"
#include "qlane/ops/packed_memory.h"
#include "qlane/shape/linear.h"

namespace qlane {

// In, W and Out are formats; LinearParams has the formula. In every tensor the last axis is
// contiguous and the rows are evenly spaced. Any number of threads may call run() at once, each
// with a workspace of its own.
template <class In, class W, class Out>
class Linear {
  using Formats = typename detail::LayerPlan<In, W, Out>::Formats;
  using Engine = detail::LinearEngine<In, W, Out>;
  using Source = typename Engine::Source;

 public:
  using InputFormat = In;
  using WeightFormat = W;
  using OutputFormat = Out;
  using Params = LinearParams<W, Out>;
  using Accumulator = typename Formats::Accumulator;
  // This many products always fit int32. Longer sums are joined in int64, and stay exact.
  static constexpr int64_t kInt32Terms = Formats::kInt32Terms;

  // Checks the parameters, picks the target and packs the weights into memory that the operator
  // owns. Nothing that `params` points to is needed afterwards.
  static Result<Linear> create(const Params& params) noexcept { return make(params, std::nullopt); }

  // The same without allocating. `packed` has packed_bytes(params), at any alignment, and must
  // outlive the operator.
  static Result<Linear> create(const Params& params, std::span<std::byte> packed) noexcept {
    return make(params, packed);
  }

  static Result<size_t> packed_bytes(const Params& params) noexcept {
    Linear op;
    Source source;
    QLANE_RETURN_IF_ERROR(op.engine_.plan(params, source));
    return op.packed_size();
  }

  Result<Shape> output_shape(const Shape& input) const noexcept {
    QLANE_RETURN_IF_ERROR(detail::check_linear_input("input", input, input_channels()));
    return detail::linear_output_shape(input, output_channels());
  }

  // Enough for this input and any with fewer rows.
  size_t workspace_bytes(const Shape& input, size_t workers = 1) const noexcept {
    const size_t rows = detail::leading_elements(input);
    if (rows == 0 || output_channels() == 0) return 0;
    return needed_bytes(rows, workers);
  }

  // Allocates nothing. The output and the workspace overlap neither the input nor each other.
  template <Executor E = SerialExecutor>
  Status run(const View<const StorageOf<In>>& input, const View<StorageOf<Out>>& output,
             std::span<std::byte> workspace, E&& executor = {}) const noexcept {
    if (engine_.try_run(input, output, workspace, executor.workers())) return {};
    return run_matrix(input, output, workspace, executor);
  }

  Target target() const noexcept { return target_; }

 private:
  Linear() = default;

  int64_t input_channels() const noexcept {
    return static_cast<int64_t>(engine_.visit([](const auto& matrix) { return matrix.terms(); }));
  }
  int64_t output_channels() const noexcept {
    return static_cast<int64_t>(engine_.visit([](const auto& matrix) { return matrix.columns(); }));
  }
  size_t needed_bytes(size_t rows, size_t workers) const noexcept {
    return detail::workspace_for(
        engine_.visit([=](const auto& matrix) { return matrix.scratch_bytes(rows); }), workers);
  }
  size_t packed_size() const noexcept {
    return detail::kCacheLine +
           engine_.visit([](const auto& matrix) { return matrix.packed_bytes(); });
  }

  template <class E>
  [[gnu::noinline]] Status run_matrix(const View<const StorageOf<In>>& input,
                                      const View<StorageOf<Out>>& output,
                                      std::span<std::byte> workspace, E& executor) const noexcept {
    detail::InputRows from;
    detail::OutputRows to;
    QLANE_RETURN_IF_ERROR(detail::check_linear_input("input", input.shape(), input_channels()));
    QLANE_RETURN_IF_ERROR(detail::view_rows("input", input, from));
    QLANE_RETURN_IF_ERROR(
        detail::check_linear_output(output.shape(), input.shape(), output_channels()));
    QLANE_RETURN_IF_ERROR(detail::view_rows("output", output, to));
    if (to.empty()) return {};

    const size_t needed = needed_bytes(from.count, executor.workers());
    QLANE_RETURN_IF_ERROR(detail::check_buffer("workspace", workspace, needed));
    workspace = workspace.first(needed);
    QLANE_RETURN_IF_ERROR(detail::check_separate(from, to, workspace));
    QLANE_RETURN_IF_ERROR(memory_.check_untouched(to.extent(), workspace));
    engine_.run(from, to, workspace, executor);
    return {};
  }

  [[gnu::cold]] static Result<Linear> make(const Params& params,
                                           std::optional<std::span<std::byte>> packed) noexcept {
    Linear op;
    Source source;
    QLANE_RETURN_IF_ERROR(op.engine_.plan(params, source));
    QLANE_RETURN_IF_ERROR(op.memory_.acquire(op.packed_size(), packed, source.memory));
    op.target_ = source.target;
    op.engine_.pack(params, source, op.memory_.aligned());
    return op;
  }

  Engine engine_;
  detail::PackedMemory memory_;
  Target target_ = Target::kBest;
};

}  // namespace qlane
