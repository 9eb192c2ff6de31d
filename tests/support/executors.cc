#include "support/executors.h"

#include <atomic>
#include <thread>

#ifdef _OPENMP
#include "qlane/executors/openmp.h"
#endif

namespace qlane::test {
namespace {

void backwards_in_turn(size_t workers, size_t tasks, const AnyExecutor::Task& task) {
  for (size_t index = tasks; index-- > 0;) task(index, index % workers);
}

// The last worker's part of the workspace is the one beside the guard page.
void all_on_last_worker(size_t workers, size_t tasks, const AnyExecutor::Task& task) {
  for (size_t index = 0; index < tasks; ++index) task(index, workers - 1);
}

void on_threads(size_t workers, size_t tasks, const AnyExecutor::Task& task) {
  std::atomic<size_t> next = 0;
  std::vector<std::jthread> threads;
  threads.reserve(workers);
  for (size_t worker = 0; worker < workers; ++worker) {
    // Each takes one task first, so that a quick thread cannot hide a race by taking them all.
    threads.emplace_back([&, worker] {
      for (size_t index = worker; index < tasks;
           index = workers + next.fetch_add(1, std::memory_order_relaxed))
        task(index, worker);
    });
  }
}

#ifdef _OPENMP
void on_openmp(size_t workers, size_t tasks, const AnyExecutor::Task& task) {
  OpenMpExecutor(static_cast<int>(workers)).parallel_for(tasks, task);
}
#endif

}  // namespace

std::vector<AnyExecutor> parallel_executors() {
  return {
      {.name = "2 workers, backwards", .worker_count = 2, .schedule = backwards_in_turn},
      {.name = "37 workers, backwards", .worker_count = 37, .schedule = backwards_in_turn},
      {.name = "the last of 5 workers", .worker_count = 5, .schedule = all_on_last_worker},
#ifdef _OPENMP
      {.name = "3 OpenMP threads", .worker_count = 3, .schedule = on_openmp},
#endif
  };
}

AnyExecutor thread_executor() {
  return {.name = "3 threads", .worker_count = 3, .schedule = on_threads};
}

}  // namespace qlane::test
