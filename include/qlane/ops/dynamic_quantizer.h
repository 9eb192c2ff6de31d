// Quantizes checked rows by their own range, on any number of workers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "qlane/core/rows.h"
#include "qlane/dispatch/find.h"
#include "qlane/kernels/dynamic/kernel.h"
#include "qlane/kernels/elementwise/convert.h"
#include "qlane/ops/parallel.h"

namespace qlane::detail {

class DynamicQuantizer {
 public:
  // T is uint8_t or int8_t.
  template <class T>
  static DynamicQuantizer find(Target target) noexcept {
    const DynamicKernel kernel = find_kernel<DynamicFor<uint8_t>>(target);
    DynamicQuantizer quantizer;
    quantizer.widen_range_ = kernel.widen_range;
    quantizer.convert_ = kernel.multiply;
    if constexpr (std::is_signed_v<T>) quantizer.convert_ = find_kernel<QuantizeFor<T>>(target);
    quantizer.lowest_ = std::numeric_limits<T>::min();
    return quantizer;
  }

  // One range for all the rows.
  template <class E>
  Quantization quantize_tensor(const InputRows& from, const OutputRows& to,
                               E& executor) const noexcept {
    const size_t tasks = tasks_for(from, executor.workers());
    if (tasks > 1) return quantize_shared(from, to, tasks, executor);
    const Quantization quantization = quantization_for(range_of(from, 0, 1));
    convert(quantization, from, to, 0, 1);
    return quantization;
  }

  // One range for each row. Calls store(row, quantization), from any worker.
  template <class E, class Store>
  void quantize_rows(const InputRows& from, const OutputRows& to, E& executor,
                     const Store& store) const noexcept {
    const size_t tasks = tasks_for(from, executor.workers());
    if (tasks > from.count) {
      for (size_t row = 0; row < from.count; ++row) {
        store(row, quantize_tensor(one_row(from, row), one_row(to, row), executor));
      }
      return;
    }
    const auto quantize = [&](size_t task, size_t /*worker*/) {
      quantize_each(from, to, share(from.count, 1, task, tasks), store);
    };
    tasks == 1 ? quantize(0, 0) : static_cast<void>(executor.parallel_for(tasks, quantize));
  }

 private:
  static constexpr size_t kMostTasks = 64;  // their ranges are on the stack

  static size_t tasks_for(const InputRows& from, size_t workers) noexcept {
    constexpr size_t kElementWork = 24;
    return task_count(from.count * from.length * kElementWork, min_of(workers, kMostTasks));
  }

  template <class Byte>
  static Rows<Byte> one_row(const Rows<Byte>& rows, size_t row) noexcept {
    return {rows.row(row), 1, rows.length, rows.row_bytes, rows.row_bytes};
  }

  // Calls f(row, first column, count) for a task's share. Dense rows count as one.
  template <class F>
  static void for_each_run(const InputRows& from, bool dense, size_t task, size_t tasks,
                           const F& f) noexcept {
    if (from.empty()) return;
    if (dense) {
      const Interval part = share(from.count * from.length, kCacheLine, task, tasks);
      return f(0, part.begin, part.size());
    }
    const Interval rows = share(from.count, 1, task, tasks);
    for (size_t row = rows.begin; row < rows.end; ++row) f(row, 0, from.length);
  }

  FloatRange range_of(const InputRows& from, size_t task, size_t tasks) const noexcept {
    FloatRange range;
    for_each_run(from, from.dense(), task, tasks, [&](size_t row, size_t first, size_t count) {
      range = widen_range_(range, part_at<float>(from.row(row), 0) + first, count);
    });
    return range;
  }

  Quantization quantization_for(FloatRange range) const noexcept {
    const Quantization found = dynamic_quantization(range);
    return {found.scale, found.zero_point + lowest_};
  }

  ConvertArgs args_for(Quantization quantization) const noexcept {
    return lowest_ == 0 ? quantize_args(quantization, Clamp<uint8_t>{})
                        : quantize_args(quantization, Clamp<int8_t>{});
  }

  void convert(Quantization quantization, const InputRows& from, const OutputRows& to, size_t task,
               size_t tasks) const noexcept {
    const ConvertArgs args = args_for(quantization);
    for_each_run(
        from, from.dense() && to.dense(), task, tasks, [&](size_t row, size_t first, size_t count) {
          convert_(args, from.row(row) + first * sizeof(float), count, to.row(row) + first);
        });
  }

  template <class Store>
  void quantize_each(const InputRows& from, const OutputRows& to, Interval rows,
                     const Store& store) const noexcept {
    const size_t step = dynamic_row_batch(from.length);
    FloatRange ranges[kMostBatchedRows];
    ConvertArgs args[kMostBatchedRows];
    for (size_t first = rows.begin; first < rows.end; first += step) {
      const size_t count = min_of(step, rows.end - first);
      for (size_t i = 0; i < count && !from.empty(); ++i) {
        ranges[i] = widen_range_({}, part_at<float>(from.row(first + i), 0), from.length);
      }
      for (size_t i = 0; i < count; ++i) {
        const Quantization quantization = quantization_for(ranges[i]);
        args[i] = args_for(quantization);
        store(first + i, quantization);
      }
      for (size_t i = 0; i < count && !from.empty(); ++i) {
        convert_(args[i], from.row(first + i), from.length, to.row(first + i));
      }
    }
  }

  template <class E>
  Quantization quantize_shared(const InputRows& from, const OutputRows& to, size_t tasks,
                               E& executor) const noexcept {
    float ends[2 * kMostTasks] = {};
    executor.parallel_for(tasks, [&](size_t task, size_t /*worker*/) {
      const FloatRange range = range_of(from, task, tasks);
      ends[2 * task] = range.min;
      ends[2 * task + 1] = range.max;
    });
    const Quantization quantization = quantization_for(widen_range_({}, ends, 2 * tasks));
    executor.parallel_for(tasks, [&](size_t task, size_t /*worker*/) {
      convert(quantization, from, to, task, tasks);
    });
    return quantization;
  }

  decltype(DynamicKernel::widen_range) widen_range_ = nullptr;
  ConvertKernel convert_ = nullptr;
  int32_t lowest_ = 0;  // of the output's type
};

}  // namespace qlane::detail
