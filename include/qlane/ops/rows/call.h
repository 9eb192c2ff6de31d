// Checks the tensors of an operator that works row by row, and splits its rows among workers.
#pragma once

#include <cstddef>
#include <span>
#include <type_traits>

#include "qlane/core/checks.h"
#include "qlane/core/executor.h"
#include "qlane/core/rows.h"
#include "qlane/core/strided.h"
#include "qlane/dispatch/find.h"
#include "qlane/kernels/rows/kernel.h"
#include "qlane/ops/elementwise/call.h"
#include "qlane/ops/parallel.h"

namespace qlane::detail {

// An input and an output of one shape, which are the same tensor or do not overlap.
struct RowTensors {
  InputRows input;
  OutputRows output;

  template <class In, class Out>
  [[gnu::always_inline]] Status check(const View<const In>& from, const View<Out>& to) noexcept {
    const size_t count = plain_elements(to);
    if (count == 0 || !suits_dense_call(from, to, count)) [[unlikely]] {
      return check_in_full(from, to);
    }
    const Shape& shape = to.shape();
    const size_t rows = leading_elements(shape);
    const auto length = static_cast<size_t>(extent_from_back(shape, 0));
    input = {reinterpret_cast<const std::byte*>(from.data()), rows, length, length * sizeof(In),
             length * sizeof(In)};
    output = {reinterpret_cast<std::byte*>(to.data()), rows, length, length * sizeof(Out),
              length * sizeof(Out)};
    return {};
  }

  bool dense() const noexcept { return input.dense() && output.dense(); }
  size_t elements() const noexcept { return input.count * input.length; }

  // Makes each run of `count` rows of dense tensors one row.
  void join_rows(size_t count) noexcept {
    if (count == 1) return;
    const auto join = [count](auto& rows) {
      rows.count /= count;
      rows.length *= count;
      rows.stride = rows.row_bytes *= count;
    };
    join(input);
    join(output);
  }

  // The same for any tensors.
  Status join_axes(size_t count) noexcept {
    if (count != 1 && !dense()) {
      return {Code::kWrongStride, input.dense() ? "output" : "input",
              "must be dense, as a row has several axes"};
    }
    join_rows(count);
    return {};
  }

  // `count` rows, `step` apart.
  RowBlock block(size_t first, size_t count, size_t step = 1) const noexcept {
    return {input.row(first), input.stride * step, output.row(first), output.stride * step, count,
            input.length};
  }

  Status check_unwritten(std::span<const std::byte> memory) const noexcept {
    return check_separate(memory, output.extent(), {});
  }

  // Calls f(Interval) on shares of `units` equal pieces of the work.
  template <class E, class F>
  void share_out(size_t units, E& executor, const F& f) const noexcept {
    constexpr size_t kWork = 2 * kElementWork;
    const size_t tasks = min_of(units, task_count(elements() * kWork, executor.workers()));
    if (tasks == 1) return f(Interval{0, units});
    executor.parallel_for(tasks,
                          [&](size_t task, size_t /*worker*/) { f(share(units, 1, task, tasks)); });
  }

 private:
  template <class In, class Out>
  [[gnu::noinline]] Status check_in_full(const View<const In>& from, const View<Out>& to) noexcept {
    ElementTensors tensors;
    QLANE_RETURN_IF_ERROR(tensors.add_input(Named<In>{"input", from}));
    QLANE_RETURN_IF_ERROR(tensors.add_output(to));
    QLANE_RETURN_IF_ERROR(view_rows("input", from, input));
    return view_rows("output", to, output);
  }
};

// The members that these operators share. In and Out are formats.
template <class In, class Out>
class RowOperator {
 public:
  using InputFormat = In;
  using OutputFormat = Out;

  static constexpr size_t workspace_bytes(const Shape& /*input*/, size_t /*workers*/ = 1) noexcept {
    return 0;
  }

  Target target() const noexcept { return target_; }

 protected:
  using Input = View<const StorageOf<In>>;
  using Output = View<StorageOf<Out>>;

  Status choose_target(Target target) noexcept {
    target_ = target;
    return resolve_target(target_);
  }

  // Checks the two quantizations, and gives them the form that kernels take.
  template <class Params, class Args>
  static Status take_quantizations(const Params& params, Args& args) noexcept {
    QLANE_RETURN_IF_ERROR(
        check_operand_quantization<In>("input.scale", "input.zero_point", params.input));
    QLANE_RETURN_IF_ERROR(check_output_quantization<Out>(params.output));
    args.input = {flush_subnormal(params.input.scale), params.input.zero_point};
    args.output = quantize_args(params.output, Clamp<StorageOf<Out>>{});
    return {};
  }

 private:
  Target target_ = Target::kBest;
};

}  // namespace qlane::detail
