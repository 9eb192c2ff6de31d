// Cutting work into tasks and blocks.
#pragma once

#include <cstddef>
#include <span>

#include "qlane/core/memory.h"

namespace qlane::detail {

struct Interval {
  size_t begin = 0;
  size_t end = 0;

  constexpr size_t size() const noexcept { return end - begin; }
};

// `work` counts 8-bit multiply-adds, or anything that takes as long. Waking a worker costs a few
// microseconds, so small work stays on the calling thread.
constexpr size_t task_count(size_t work, size_t workers) noexcept {
#ifdef QLANE_SPLIT_SMALL_WORK  // for testing
  constexpr size_t kLeastTaskWork = 256;
#else
  constexpr size_t kLeastTaskWork = size_t{1} << 21;
#endif
  return max_of<size_t>(min_of(workers, work / kLeastTaskWork), 1);
}

// Part `task` of `tasks` nearly equal parts of [0, count), cut at multiples of `unit`.
constexpr Interval share(size_t count, size_t unit, size_t task, size_t tasks) noexcept {
  if (tasks == 1) return {0, count};
  const size_t units = div_up(count, unit);
  const auto cut = [=](size_t i) {
    return min_of(count, (units / tasks * i + min_of(i, units % tasks)) * unit);
  };
  return {cut(task), cut(task + 1)};
}

// A step of at most `most` that cuts `count` into nearly equal blocks, in multiples of `unit`.
constexpr size_t even_step(size_t count, size_t most, size_t unit) noexcept {
  if (count <= most) return most;
  return min_of(most, round_up(div_up(count, div_up(count, most)), unit));
}

// The workspace of a call whose workers each need `bytes`.
constexpr size_t workspace_for(size_t bytes, size_t workers) noexcept {
  return kCacheLine + capped_product(bytes, max_of<size_t>(workers, 1));
}

// Calls f(task, tasks, aligned scratch) for each task. The workspace is from workspace_for.
template <class E, class F>
void run_tasks(E& executor, size_t tasks, std::span<std::byte> workspace, size_t scratch_bytes,
               const F& f) {
  std::byte* scratch = align_up(workspace.data());
  if (tasks == 1) return f(0, 1, scratch);
  executor.parallel_for(
      tasks, [&](size_t task, size_t worker) { f(task, tasks, scratch + worker * scratch_bytes); });
}

}  // namespace qlane::detail
