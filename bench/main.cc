// qlane-bench: see docs/benchmarks.md.
#include <benchmark/benchmark.h>

#include <exception>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

#include "harness/options.h"
#include "harness/registry.h"
#include "harness/suite.h"
#include "ops/op.h"
#include "peak/peak.h"
#include "peers/peer.h"
#include "qlane/dispatch/find.h"

namespace qlane::bench {
namespace {

void add_suite(const std::string& path, Registry& registry) {
  // Every row is read before any is built, so that a mistake in the file is reported at once.
  std::vector<std::pair<std::string, Plan>> plans;
  std::string not_run;
  for (const Row& row : read_suite(path)) {
    const auto op = ops().find(row.word("op"));
    if (Plan plan = op == ops().end() ? Plan{} : op->second.plan(row)) {
      plans.emplace_back(row.text("name"), std::move(plan));
    } else {
      not_run += " " + row.text("name");
    }
  }
  if (!not_run.empty()) std::cerr << "Not run, as qlane lacks the op or types:" << not_run << '\n';
  for (const auto& [name, plan] : plans) {
    try {
      plan(name, registry);
    } catch (const std::exception& error) {
      throw std::runtime_error(name + ": " + error.what());
    }
  }
}

bool run(const Options& options) {
  const Target target =
      options.target == Target::kBest ? supported_targets().front() : options.target;
  benchmark::AddCustomContext("qlane_target", std::string(target_name(target)));
  benchmark::AddCustomContext("qlane_threads", std::to_string(options.threads));
  Registry registry(options, options.suite ? start_peers(options) : Peers{});
  if (options.suite) {
    benchmark::AddCustomContext("qlane_suite", *options.suite);
    add_peaks(target);
    add_suite(*options.suite, registry);
  } else {
    for (const auto& [name, op] : ops()) op.add_variants(registry);
  }
  return benchmark::RunSpecifiedBenchmarks() > 0 && !registry.failed();
}

}  // namespace
}  // namespace qlane::bench

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv, qlane::bench::print_usage);
  try {
    return qlane::bench::run(qlane::bench::parse_options({argv + 1, argv + argc})) ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << "qlane-bench: " << error.what() << '\n';
    return 2;
  }
}
