// An executor on Highway's thread pool. Link with hwy_contrib and hwy.
#pragma once

#include <hwy/contrib/thread_pool/thread_pool.h>

#include <cstddef>
#include <cstdint>

#include "qlane/core/executor.h"

namespace qlane {

// The pool outlives the executor, and runs one operator at a time.
class HighwayExecutor {
 public:
  explicit HighwayExecutor(hwy::ThreadPool& pool) noexcept : pool_(&pool) {}

  size_t workers() const noexcept { return pool_->NumWorkers(); }

  template <class F>
  void parallel_for(size_t tasks, const F& f) const {
    pool_->Run(0, tasks,
               [&f](uint64_t task, size_t worker) { f(static_cast<size_t>(task), worker); });
  }

 private:
  hwy::ThreadPool* pool_;
};

static_assert(Executor<HighwayExecutor>);

}  // namespace qlane
