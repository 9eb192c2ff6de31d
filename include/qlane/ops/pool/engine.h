// What average and max pooling share: the checks of a call, and its split into tasks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "qlane/core/executor.h"
#include "qlane/core/strided.h"
#include "qlane/kernels/layout/transpose.h"
#include "qlane/ops/pool/traversal.h"

namespace qlane::detail {

// Keeps sums, and divisors times zero points, within int64.
inline constexpr size_t kMaxAveragedCells = size_t{1} << (sizeof(size_t) == 8 ? 40 : 28);

struct PoolEngine {
  PoolGeometry geometry;
  size_t element_bytes = 0;
  TransposeKernel transpose = nullptr;
  const PoolKernel* maxima = nullptr;
  const AvgPoolKernel* sums = nullptr;  // null for max pooling
  Averaging averaging = {};

  Result<Shape> output_shape(const Shape& input) const noexcept {
    Result<Shape> output = pool_output_shape(geometry, input);
    if (output && sums != nullptr && geometry.global() &&
        PoolImages(geometry, input, *output).input_pixels() > kMaxAveragedCells) {
      output = Status{Code::kTooLarge, "input", "too many pixels to average"};
    }
    return output;
  }

  size_t workspace_bytes(const Shape& input, size_t workers) const noexcept {
    const Result<Shape> output = output_shape(input);
    if (!output || output->elements() == 0) return 0;
    return workspace_of(plan_for(input, *output), workers);
  }

  template <class T, class E>
  Status run(const View<const T>& input, const View<T>& output, std::span<std::byte> workspace,
             E& executor) const noexcept {
    const Result<Shape> shape = output_shape(input.shape());
    if (!shape) return shape.status();
    size_t inputs = plain_elements(input);
    if (inputs == 0 || !is_dense_of_shape(output, *shape)) {
      Strided tensor;
      QLANE_RETURN_IF_ERROR(checked_dense("input", input, tensor));
      QLANE_RETURN_IF_ERROR(check_same_shape("output", output.shape(), *shape));
      tensor = {};
      QLANE_RETURN_IF_ERROR(checked_dense("output", output, tensor));
      if (tensor.memory.empty()) return {};
      inputs = input.shape().elements();
    }
    const PoolPlan plan = plan_for(input.shape(), *shape);
    return run_bytes(plan, std::as_bytes(std::span(input.data(), inputs)),
                     std::as_writable_bytes(std::span(output.data(), shape->elements())), workspace,
                     executor);
  }

 private:
  PoolPlan plan_for(const Shape& input, const Shape& output) const noexcept {
    return {geometry, input, output, element_bytes, maxima, sums};
  }

  static size_t workspace_of(const PoolPlan& plan, size_t workers) noexcept {
    return plan.scratch_bytes == 0 ? 0 : workspace_for(plan.scratch_bytes, workers);
  }

  // Tasks share out the rows of the images, or their columns if they have one row.
  static size_t parts_of_image(const PoolPlan& plan) noexcept {
    if (plan.planes != 0) return 1;
    return plan.rows.outputs == 1 && !plan.separates ? plan.columns.outputs : plan.rows.outputs;
  }

  template <class E>
  Status run_bytes(const PoolPlan& plan, std::span<const std::byte> input,
                   std::span<std::byte> output, std::span<std::byte> workspace,
                   E& executor) const noexcept {
    const size_t workers = executor.workers();
    const size_t needed = workspace_of(plan, workers);
    QLANE_RETURN_IF_ERROR(check_buffer("workspace", workspace, needed));
    QLANE_RETURN_IF_ERROR(check_separate(input, output, workspace.first(needed)));
    constexpr size_t kByteWork = 8;
    const size_t parts = plan.count * parts_of_image(plan);
    const size_t tasks = task_count((input.size() + output.size()) * kByteWork, workers);
    run_tasks(executor, min_of(tasks, parts), workspace.first(needed), plan.scratch_bytes,
              [&](size_t task, size_t all, std::byte* scratch) {
                run_parts(plan, all == 1 ? Interval{0, parts} : share(parts, 1, task, all), input,
                          output.data(), scratch);
              });
    return {};
  }

  // Flattened, since passing blocks through memory is a good part of a small call.
  [[gnu::flatten]] void run_parts(const PoolPlan& plan, Interval parts,
                                  std::span<const std::byte> input, std::byte* output,
                                  std::byte* scratch) const noexcept {
    const size_t each = parts_of_image(plan);
    const size_t pixel_bytes = plan.channels * element_bytes;
    for (size_t image = parts.begin == 0 ? 0 : parts.begin / each; image * each < parts.end;
         ++image) {
      const std::byte* from = input.data() + image * plan.input_pixels() * pixel_bytes;
      std::byte* to = output + image * plan.output_pixels() * pixel_bytes;
      if (plan.planes != 0) {
        const size_t planes = min_of(plan.channels, plan.planes - image * plan.channels);
        run_transposed(plan, planes, from, to, scratch);
        continue;
      }
      const Interval own = {max_of(parts.begin, image * each) - image * each,
                            min_of(parts.end - image * each, each)};
      const bool by_rows = each == plan.rows.outputs;
      PoolTraversal{plan, averaging, plan.channels, from, input.data() + input.size(), to, scratch}
          .run(by_rows ? own : Interval{0, 1}, by_rows ? Interval{0, plan.columns.outputs} : own);
    }
  }

  void run_transposed(const PoolPlan& plan, size_t planes, const std::byte* from, std::byte* to,
                      std::byte* scratch) const noexcept {
    const size_t inputs = plan.input_pixels();
    const size_t outputs = plan.output_pixels();
    const size_t pixel_bytes = planes * element_bytes;
    std::byte* image = scratch + plan.transposed_input;
    std::byte* pooled = outputs == 1 ? to : scratch + plan.transposed_output;
    const std::byte* limit = image + inputs * pixel_bytes + kPoolSlackBytes;
    transpose({from, inputs * element_bytes, planes, inputs, image, pixel_bytes});
    PoolTraversal{plan, averaging, planes, image, limit, pooled, scratch}.run(
        {0, plan.rows.outputs}, {0, plan.columns.outputs});
    if (outputs > 1) transpose({pooled, pixel_bytes, outputs, planes, to, outputs * element_bytes});
  }
};

}  // namespace qlane::detail
