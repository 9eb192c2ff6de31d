#include "fuzz/threads.h"

#include <algorithm>
#include <thread>
#include <vector>

#include "fuzz/placed_tensor.h"

namespace qlane::test {
namespace {

class PrivateCall {
 public:
  PrivateCall(const trial::Call& call, const trial::AnyExecutor& executor)
      : call_(call),
        executor_(executor),
        workspace_(call.workspace_bytes(executor.workers()), Placement::kAtEnd) {
    for (const trial::Tensor& tensor : call.tensors) {
      arguments_.push_back({placed_.emplace_back(tensor, Shape{}, Placement::kAtEnd).view()});
    }
  }

  void run() { status_ = call_.run(arguments_.data(), workspace_.bytes(), executor_); }

  bool equals(const PrivateCall& other) const {
    return status_.code() == other.status_.code() &&
           std::ranges::equal(placed_, other.placed_, std::ranges::equal, &PlacedTensor::bytes,
                              &PlacedTensor::bytes);
  }

 private:
  const trial::Call& call_;
  trial::AnyExecutor executor_;
  GuardedMemory workspace_;
  std::vector<PlacedTensor> placed_;
  std::vector<trial::Argument> arguments_;
  Status status_;
};

}  // namespace

bool threads_agree(const trial::Call& call, const trial::AnyExecutor& executor) {
  PrivateCall serial(call, {});
  PrivateCall parallel(call, executor);
  std::thread other(&PrivateCall::run, &serial);
  parallel.run();
  other.join();
  return serial.equals(parallel);
}

}  // namespace qlane::test
