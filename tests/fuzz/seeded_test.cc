// The fuzzer's operators without libFuzzer, so that these tests run on every target.
#include <doctest/doctest.h>

#include <cstdint>
#include <cstdlib>
#include <vector>

#include "fuzz/entries.h"
#include "fuzz/threads.h"
#include "fuzz/wild_problem.h"
#include "support/allocations.h"
#include "support/checks.h"
#include "support/targets.h"

namespace qlane::test::fuzz_seeded_test {
namespace {

TEST_CASE("any input gives an error or the reference result") {
  Random random("fuzz");
  const char* count = std::getenv("QLANE_SEEDED_INPUTS");
  for (long input = 0; input < (count == nullptr ? 600 : std::strtol(count, nullptr, 10));
       ++input) {
    INFO("input ", input);
    CHECK(fuzz(random.list<uint8_t>(200, [&] { return random.integer(0, 255); })) == "");
  }
}

// It changes only with the list of operators, the way problems are drawn or a formula.
constexpr uint64_t kHashOfExactOutputs = 10466265950995883783U;

TEST_CASE("every target, compiler and flag gives one hash of the exact outputs" *
          doctest::test_suite("hash")) {
  for_each_target([](Target target) {
    uint64_t hash = 0;
    for (const trial::Entry& entry : all_entries()) {
      for (uint64_t seed = 0; seed < 4; ++seed) {
        INFO(entry.name, ", seed ", seed);
        trial::Problem problem(trial::Size::kRandom, hash + seed, target);
        require_ok(entry.solve(problem));
        CHECK(problem.outcome().failure == "");
        hash = trial::mix_bits(hash + problem.outcome().hash);
      }
    }
    CHECK(hash == kHashOfExactOutputs);
  });
}

// The library allocates without exceptions, and the problem with them.
TEST_CASE("a failed allocation gives a Status") {
  const FailingAllocations failing;
  for (const trial::Entry& entry : all_entries()) {
    for (uint64_t seed = 0; seed < 2; ++seed) {
      INFO(entry.name, ", seed ", seed);
      trial::Problem problem(trial::Size::kRandom, seed, Target::kBest);
      const size_t before = FailingAllocations::count();
      const Status status = entry.solve(problem);
      CHECK(status.code() ==
            (FailingAllocations::count() == before ? Code::kOk : Code::kOutOfMemory));
    }
  }
  CHECK(FailingAllocations::count() > 20);
}

class ThreadedProblem final : public trial::Problem {
 public:
  using Problem::Problem;

  Status run(const trial::Call& call) override {
    for (const AnyExecutor& executor : {thread_executor(), parallel_executors().back()}) {
      CHECK_MESSAGE(threads_agree(call, executor), executor.name);
    }
    return timed() ? Status{} : Problem::run(call);
  }
};

TEST_CASE("threads share an operator, and change no bit" * doctest::test_suite("large")) {
  for (const trial::Entry& entry : all_entries()) {
    for (uint64_t seed = 0; seed < 8; ++seed) {
      INFO(entry.name, ", seed ", seed);
      ThreadedProblem problem(seed == 0 ? trial::Size::kLarge : trial::Size::kRandom, seed,
                              Target::kBest);
      require_ok(entry.solve(problem));
    }
  }
}

}  // namespace
}  // namespace qlane::test::fuzz_seeded_test
