// What the operators that move dense tensors share.
#pragma once

#include <cstddef>
#include <span>

#include "qlane/core/rows.h"
#include "qlane/core/strided.h"
#include "qlane/ops/parallel.h"

namespace qlane::detail {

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
