// Runs one layer on Highway's thread pool, and on an executor of one's own.
#include <algorithm>
#include <cstdint>
#include <thread>
#include <vector>

#include "qlane/executors/highway.h"
#include "qlane/variants/linear_asym8sxsym8s_s32.h"

namespace {

// A pool would wake its threads here instead of starting them.
struct ThreadExecutor {
  size_t threads = 2;

  size_t workers() const { return threads; }

  template <class F>
  void parallel_for(size_t tasks, const F& f) const {
    const auto work = [&](size_t worker) {
      for (size_t task = worker; task < tasks; task += threads) f(task, worker);
    };
    std::vector<std::jthread> others;
    for (size_t worker = 1; worker < threads; ++worker) others.emplace_back(work, worker);
    work(0);
  }
};

bool sums_are_right(qlane::Executor auto executor) {
  constexpr int64_t kSize = 256;
  const qlane::Shape shape = {kSize, kSize};
  const std::vector<int8_t> threes(shape.elements(), 3);
  std::vector<int32_t> sums(shape.elements());
  const auto layer = qlane::linear_asym8sxsym8s_s32::create({.weights = {threes.data(), shape}});
  if (!layer) return false;
  std::vector<std::byte> workspace(layer->workspace_bytes(shape, executor.workers()));
  return layer->run({threes.data(), shape}, {sums.data(), shape}, workspace, executor) &&
         std::ranges::all_of(sums, [](int32_t sum) { return sum == 9 * kSize; });
}

}  // namespace

int main() {
  hwy::ThreadPool pool(1);  // beside the calling thread
  return sums_are_right(qlane::HighwayExecutor(pool)) && sums_are_right(ThreadExecutor{}) ? 0 : 1;
}
