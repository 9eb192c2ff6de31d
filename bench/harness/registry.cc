#include "harness/registry.h"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstddef>
#include <exception>
#include <iostream>
#include <stdexcept>

namespace qlane::bench {
namespace {

void time_call(benchmark::State& state, const Call& call) {
  // The check must not pass on what an earlier call left behind.
  std::ranges::fill(call.output.bytes(), std::byte{0x5A});
  while (state.KeepRunning()) call.run();
  call.finish();
}

}  // namespace

Registry::Registry(Options options, Peers peers)
    : options_(std::move(options)),
      peers_(std::move(peers)),
      filter_(benchmark::GetBenchmarkFilter()) {}

// Calls use their peer's engine or threads, so they must go first.
Registry::~Registry() { benchmark::ClearRegisteredBenchmarks(); }

void Registry::add(const std::string& name, const Problem& problem, const Call& call, Check check) {
  const auto body = [this, name, problem, call, check](benchmark::State& state) {
    try {
      time_call(state, call);
      state.SetLabel(call.label);
      if (problem.multiply_adds > 0) state.counters["multiply_adds"] = problem.multiply_adds;
      const double share = check == Check::kSameBits
                               ? problem.expected->share_different(call.output)
                               : problem.expected->share_wrong(call.output);
      if (check == Check::kCountWrong) {
        state.counters["wrong_share"] = share;
      } else if (share > 0) {
        throw std::runtime_error(std::to_string(share * 100) +
                                 "% of the checked outputs differ from the reference");
      }
    } catch (const std::exception& error) {
      failed_ = true;
      std::cerr << name << ": " << error.what() << '\n';
      state.SkipWithError(error.what());
    }
  };
  benchmark::RegisterBenchmark(name.c_str(), body)->Unit(benchmark::kMicrosecond);
}

void Registry::add_winners(const std::string& name, const Problem& problem,
                           const Trials::Winners& winners) {
  if (winners.correct) {
    add(name, problem, *winners.correct, Check::kWithinRounding);
    if (winners.correct->create) {
      add(name + kCreateSuffix, problem, checked_by(*winners.correct, winners.correct->create),
          Check::kWithinRounding);
    }
  } else {
    std::cerr << name << ": not run: no configuration gives the right result\n";
  }
  if (winners.inexact) add(name + kInexactSuffix, problem, *winners.inexact, Check::kCountWrong);
}

}  // namespace qlane::bench
