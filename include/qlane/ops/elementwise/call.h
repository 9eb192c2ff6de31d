// Checks and runs one call of an elementwise operator.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "qlane/core/executor.h"
#include "qlane/core/rows.h"
#include "qlane/ops/elementwise/broadcast.h"
#include "qlane/shape/broadcast.h"

namespace qlane::detail {

template <class T>
struct Named {
  const char* name;
  const View<const T>& view;
};

// For task_count.
inline constexpr size_t kElementWork = 16;

// The tensors of a call that takes the general way.
class ElementTensors {
 public:
  template <class T>
  Status add_input(const Named<T>& input) noexcept {
    InputRows& rows = inputs_[count_];
    QLANE_RETURN_IF_ERROR(checked_rows(input.name, input.view, rows));
    QLANE_RETURN_IF_ERROR(broadcast_into(shape_, input.name, input.view.shape()));
    operands_[++count_] = {&input.view.shape(), rows.data, sizeof(T), rows.stride};
    return {};
  }

  // The output may be one of the inputs, and otherwise shares no byte with them.
  template <class T>
  Status add_output(const View<T>& output) noexcept {
    QLANE_RETURN_IF_ERROR(expected_rows("output", output, shape_, output_));
    operands_[0] = {&output.shape(), output_.data, sizeof(T), output_.stride};
    for (const InputRows& input : std::span(inputs_, count_)) {
      const bool in_place = input.data == output_.data && input.count == output_.count &&
                            input.length == output_.length &&
                            input.row_bytes == output_.row_bytes && input.stride == output_.stride;
      if (!in_place) QLANE_RETURN_IF_ERROR(check_separate(input, output_));
    }
    return {};
  }

  template <class E>
  void run(ElementKernel kernel, E& executor) const noexcept {
    if (output_.empty()) return;
    const BroadcastWalk walk(std::span(operands_, count_ + 1));
    const size_t tasks = task_count(shape_.elements() * kElementWork, executor.workers());
    if (tasks == 1) return walk.run({0, walk.blocks()}, kernel, output_.data);
    executor.parallel_for(tasks, [&](size_t task, size_t /*worker*/) {
      walk.run(share(walk.blocks(), 1, task, tasks), kernel, output_.data);
    });
  }

 private:
  ElementOperand operands_[kMostElementInputs + 1];
  InputRows inputs_[kMostElementInputs];
  OutputRows output_;
  Shape shape_;
  size_t count_ = 0;
};

template <class F, class E, class Out, class... In, size_t... kIndex>
[[gnu::noinline]] Status run_broadcast(const F& kernel, E& executor, const View<Out>& output,
                                       std::index_sequence<kIndex...> /*inputs*/,
                                       Named<In>... inputs) noexcept {
  ElementTensors tensors;
  Status status;
  ((status = status ? tensors.add_input(inputs) : status), ...);
  QLANE_RETURN_IF_ERROR(status);
  QLANE_RETURN_IF_ERROR(tensors.add_output(output));
  const auto run = [](const void* context, const std::byte* const* from, size_t count,
                      std::byte* to) {
    (*static_cast<const F*>(context))(from[kIndex]..., count, to);
  };
  tensors.run({&kernel, run}, executor);
  return {};
}

template <class In, class Out>
[[gnu::always_inline]] inline bool suits_dense_call(const View<const In>& input,
                                                    const View<Out>& output,
                                                    size_t count) noexcept {
  const auto from = std::as_bytes(std::span(input.data(), count));
  const auto to = std::as_bytes(std::span(output.data(), count));
  return is_dense_of_shape(input, output.shape()) &&
         (!touch(from, to) || (sizeof(In) == sizeof(Out) && from.data() == to.data()));
}

// Calls kernel(the bytes of each input..., count, the bytes of the output) on dense runs. The
// inputs broadcast to the output's shape. In each tensor the last axis is contiguous and the rows
// are evenly spaced.
template <class F, class E, class Out, class... In>
Status run_elementwise(const F& kernel, E& executor, const View<Out>& output,
                       Named<In>... inputs) noexcept {
  // A small dense call takes less time than the general checks.
  const size_t count = plain_elements(output);
  if (count != 0 && (suits_dense_call(inputs.view, output, count) && ...) &&
      task_count(count * kElementWork, executor.workers()) == 1) [[likely]] {
    kernel(reinterpret_cast<const std::byte*>(inputs.view.data())..., count,
           reinterpret_cast<std::byte*>(output.data()));
    return {};
  }
  return run_broadcast(kernel, executor, output, std::index_sequence_for<In...>(), inputs...);
}

// A kernel with its arguments bound.
template <class Kernel, class Args>
struct BoundKernel {
  Kernel kernel;
  Args args;

  template <class... Operands>
  void operator()(Operands... operands) const noexcept {
    kernel(args, operands...);
  }
};

}  // namespace qlane::detail
