// What the operators that move dense tensors share.
#pragma once

#include <cstddef>
#include <span>

#include "qlane/core/rows.h"
#include "qlane/core/strided.h"
#include "qlane/ops/parallel.h"

namespace qlane::detail {

using Bytes = std::span<const std::byte>;

// Checks that `view` is dense, and gives its memory.
template <class T>
Status dense_bytes(const char* name, const View<T>& view, Bytes& bytes) noexcept {
  if (const size_t count = plain_elements(view); count != 0) [[likely]] {
    bytes = std::as_bytes(std::span(view.data(), count));
    return {};
  }
  Strided tensor;
  QLANE_RETURN_IF_ERROR(checked_dense(name, view, tensor));
  bytes = tensor.memory;
  return {};
}

template <class T>
Status dense_bytes(const char* name, const View<T>& view, const Shape& shape,
                   Bytes& bytes) noexcept {
  QLANE_RETURN_IF_ERROR(check_same_shape(name, view.shape(), shape));
  return dense_bytes(name, view, bytes);
}

// Calls job.run(task, tasks) for each task of a job that writes that many bytes.
template <class E, class Job>
void run_moves(E& executor, size_t bytes, const Job& job) {
  constexpr size_t kWorkPerByte = 8;
  if (bytes == 0) return;
  const size_t tasks = task_count(bytes * kWorkPerByte, executor.workers());
  if (tasks == 1) return job.run(0, 1);
  executor.parallel_for(tasks, [&](size_t task, size_t /*worker*/) { job.run(task, tasks); });
}

}  // namespace qlane::detail
