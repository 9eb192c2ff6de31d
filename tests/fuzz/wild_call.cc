// How a wild problem calls run(): with any executor, layout and aliasing.
#include <algorithm>
#include <memory>

#include "fuzz/threads.h"
#include "fuzz/wild_problem.h"
#include "support/executors.h"

namespace qlane::test {
namespace {

using Bytes = std::vector<std::byte>;

Bytes copy_of(std::span<const std::byte> bytes) { return {bytes.begin(), bytes.end()}; }

}  // namespace

void WildProblem::fail(const std::string& failure) {
  if (outcome().failure.empty()) outcome().failure = failure;
}

// Lets two of the tensors share memory. The operator must refuse that, or still be right.
bool WildProblem::maybe_overlap(const trial::Call& call, std::vector<PlacedTensor>& placed) {
  if (!spoil(12)) return false;
  const auto second = static_cast<size_t>(choose(1, std::ssize(placed) - 1));
  const auto first = static_cast<size_t>(choose(0, static_cast<int64_t>(second) - 1));
  const size_t offset = script_.rarely(128) ? 0 : 8 * static_cast<size_t>(choose(0, 40));
  const bool first_leads = script_.rarely(128);
  const size_t reach = std::max(placed[first].bytes().size(), placed[second].bytes().size());
  const auto memory = std::make_shared<GuardedMemory>(offset + reach, Placement::kAtStart);
  // Inputs come first, and keep their values.
  placed[second].move_to(memory, first_leads ? offset : 0);
  placed[first].move_to(memory, first_leads ? 0 : offset);
  placed[second].load();
  extreme_ =
      extreme_ || (second < call.tensors.size() - 1 && call.tensors[second].coding().is_float());
  return true;
}

Status WildProblem::run(const trial::Call& call) {
  const std::vector<AnyExecutor> fakes = parallel_executors();
  const AnyExecutor executor =
      script_.rarely(96) ? fakes[static_cast<size_t>(choose(0, 2))] : kSerial;
  if (script_.rarely(16) && call.workspace_bytes(thread_executor().workers()) <= kMostBytes &&
      !threads_agree(call, thread_executor())) {
    fail("the result depends on the threads");
  }

  std::vector<PlacedTensor> placed;
  placed.reserve(call.tensors.size());
  for (const trial::Tensor& tensor : call.tensors) placed.push_back(place(tensor));
  const bool overlaps = maybe_overlap(call, placed);
  std::span<std::byte> workspace = buffer(call.workspace_bytes(executor.workers()));
  if (!workspace.empty() && spoil(3)) {
    PlacedTensor& guest = placed[static_cast<size_t>(choose(0, std::ssize(placed) - 1))];
    const auto memory = std::make_shared<GuardedMemory>(
        std::max(workspace.size(), guest.bytes().size()), Placement::kAtStart);
    guest.move_to(memory, 0);
    workspace = memory->bytes().first(workspace.size());
  }
  std::vector<trial::Argument> arguments;
  std::vector<Bytes> before;
  for (const PlacedTensor& tensor : placed) {
    arguments.push_back({maybe_invalid(tensor.view())});
    before.push_back(copy_of(tensor.bytes()));
  }

  const Status status = call.run(arguments.data(), workspace, executor);

  if (!buffers_.back().margins_untouched()) fail("a byte outside the workspace was written");
  for (size_t i = 0; i < placed.size(); ++i) {
    if (!placed[i].memory().margins_untouched()) fail("a byte outside a tensor was written");
    if (status && arguments[i].writable) {
      placed[i].load();
      if (!overlaps && !placed[i].gaps_equal(before[i])) fail("a gap in an output was written");
    } else if (!(status && overlaps) && !std::ranges::equal(placed[i].bytes(), before[i])) {
      fail(status ? "an input was written" : "a refused call wrote: " + status.message());
    }
  }
  return status;
}

}  // namespace qlane::test
