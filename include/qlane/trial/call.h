// One call of an operator's run(), without its types.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "qlane/core/status.h"
#include "qlane/core/view.h"
#include "qlane/trial/tensor.h"

namespace qlane::trial {

// Executors behind one type, so that each operator's run() is instantiated once for all of them.
struct AnyExecutor {
  using Task = std::function<void(size_t task, size_t worker)>;

  std::string_view name = "serial";
  size_t worker_count = 1;
  void (*schedule)(size_t workers, size_t tasks, const Task& task) = nullptr;  // unused by 1 worker
  mutable size_t tasks_seen = 0;

  size_t workers() const { return worker_count; }

  // A std::function that holds a reference does not allocate.
  template <class F>
  void parallel_for(size_t tasks, const F& f) const {
    tasks_seen += tasks;
    schedule(worker_count, tasks, std::cref(f));
  }
};

// Where an operator finds a tensor. It becomes whichever View the operator takes.
struct Argument {
  View<void> view;
  mutable bool writable = false;  // as the operator has taken it

  template <class T>
  operator View<T>() const {
    writable = writable || !std::is_const_v<T>;
    return {static_cast<T*>(view.data()), view.shape(), view.strides()};
  }
};

struct Call {
  std::vector<Tensor> tensors;
  std::function<size_t(size_t workers)> workspace_bytes;
  // Takes an argument for each tensor.
  std::function<Status(const Argument*, std::span<std::byte> workspace, const AnyExecutor&)> run;
};

}  // namespace qlane::trial
