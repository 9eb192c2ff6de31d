// An executor on OpenMP's threads. Compile and link with OpenMP (-fopenmp).
#pragma once

#include <omp.h>

#include <cstddef>

#include "qlane/core/executor.h"

namespace qlane {

class OpenMpExecutor {
 public:
  explicit OpenMpExecutor(int threads = omp_get_max_threads()) noexcept
      : threads_(threads < 1 ? 1 : threads) {}

  size_t workers() const noexcept { return static_cast<size_t>(threads_); }

  // A task keeps its thread from call to call, and so finds its weights in that core's cache.
  template <class F>
  void parallel_for(size_t tasks, const F& f) const {
#pragma omp parallel for num_threads(threads_) schedule(static, 1)
    for (size_t task = 0; task < tasks; ++task) f(task, static_cast<size_t>(omp_get_thread_num()));
  }

 private:
  int threads_;
};

static_assert(Executor<OpenMpExecutor>);

}  // namespace qlane
