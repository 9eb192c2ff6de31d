// The program that checks a list of variants against the scalar reference, and times them.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <cstdio>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "qlane/dispatch/find.h"
#include "qlane/trial/entry.h"

namespace qlane::trial {

// Prints a failure.
inline std::optional<Outcome> outcome_of(const Entry& entry, Size size, uint64_t seed,
                                         Target target) {
  Problem problem(size, seed, target);
  const Status status = entry.solve(problem);
  Outcome& outcome = problem.outcome();
  if (!status.ok()) outcome.failure = "refused: " + status.message();
  if (outcome.failure.empty()) return outcome;
  std::printf("FAILED  %s on %s, seed %s, shapes %s: %s\n", entry.name.c_str(),
              std::string(target_name(target)).c_str(), std::to_string(seed).c_str(),
              outcome.shapes.c_str(), outcome.failure.c_str());
  return std::nullopt;
}

inline constexpr const char* kUsage =
    R"(Checks each variant against the scalar reference, then times it on one thread.
  --check        only check
  --time         only time
  --filter TEXT  only the variants whose name contains TEXT
  --target NAME  only this target (default: check on all, time on the best)
  --problems N   the random problems for each variant and target (default: 24)
  --seed N       the seed of the first of them (default: 1)
)";

struct Options {
  bool checks = true;
  bool times = true;
  std::string_view filter;
  std::optional<Target> target;
  uint64_t problems = 24;
  uint64_t seed = 1;

  // Takes an option that has a value. False if either is wrong.
  bool set(std::string_view name, std::string_view value) {
    const auto read = [&](uint64_t& number) {
      const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), number);
      return error == std::errc() && end == value.data() + value.size();
    };
    if (name == "--problems") return read(problems) && problems > 0;
    if (name == "--seed") return read(seed);
    if (name == "--target") {
      target = parse_target(value);
      return target == Target::kBest || (target && supported_targets().contains(*target));
    }
    filter = value;
    return name == "--filter";
  }
};

inline std::string supported_names() {
  std::string names;
  for (const Target target : supported_targets()) names.append(" ").append(target_name(target));
  return names;
}

inline bool check_entry(const Entry& entry, const Options& options) {
  bool passed = true;
  std::string names;
  for (const Target target : supported_targets()) {
    const Target wanted = options.target.value_or(target);
    if (target != (wanted == Target::kBest ? supported_targets().front() : wanted)) continue;
    names.append(" ").append(target_name(target));
    uint64_t done = 0;
    while (done < options.problems && outcome_of(entry, Size::kRandom, options.seed + done, target))
      ++done;
    passed = passed && done == options.problems;
  }
  if (passed) {
    std::printf("ok      %s: %s problems on%s\n", entry.name.c_str(),
                std::to_string(options.problems).c_str(), names.c_str());
  }
  std::fflush(stdout);
  return passed;
}

inline bool time_entries(std::span<const Entry> entries, const Options& options) {
  Target target = options.target.value_or(Target::kBest);
  if (target == Target::kBest) target = supported_targets().front();
  int width = 7;
  for (const Entry& entry : entries) width = std::max(width, static_cast<int>(entry.name.size()));
  std::printf("\nOne thread on %s.\n", std::string(target_name(target)).c_str());
#ifndef __OPTIMIZE__
  std::puts("This program was built without optimization: use a Release build for timing.");
#endif
  std::printf("%-*s  %-5s  %12s  %8s  %s\n", width, "variant", "size", "time (us)", "GMAC/s",
              "shapes");
  bool passed = true;
  for (const Entry& entry : entries) {
    for (const Size size : {Size::kSmall, Size::kLarge}) {
      if (entry.fixed_shapes && size == Size::kLarge) break;
      const std::optional<Outcome> timed = outcome_of(entry, size, options.seed, target);
      passed = passed && timed;
      if (!timed) continue;
      const char* label = size == Size::kSmall ? "small" : "large";
      char rate[16] = "-";
      if (timed->multiply_adds != 0)
        std::snprintf(rate, sizeof(rate), "%.2f", timed->multiply_adds / timed->seconds * 1e-9);
      std::printf("%-*s  %-5s  %12.3f  %8s  %s\n", width, entry.name.c_str(),
                  entry.fixed_shapes ? "fixed" : label, timed->seconds * 1e6, rate,
                  timed->shapes.c_str());
    }
  }
  return passed;
}

// Gives 1 if a variant fails, and 2 for a mistake in the arguments.
inline int run_entries(std::vector<Entry> entries, int argc, const char* const* argv) {
  Options options;
  for (int i = 1; i < argc; ++i) {
    const std::string_view name = argv[i];
    if (name == "--check" || name == "--time") {
      (name == "--check" ? options.times : options.checks) = false;
    } else if (name == "--help") {
      std::printf("%sTargets:%s\n", kUsage, supported_names().c_str());
      return 0;
    } else if (i + 1 < argc && options.set(name, argv[i + 1])) {
      ++i;
    } else {
      std::fprintf(stderr, "%s: unknown option, or a missing or wrong value\n\n%sTargets:%s\n",
                   argv[i], kUsage, supported_names().c_str());
      return 2;
    }
  }
  if (!options.checks && !options.times)
    options.checks = options.times = true;  // both were asked for
  std::erase_if(entries, [&](const Entry& entry) {
    return entry.name.find(options.filter) == std::string::npos;
  });
  if (entries.empty()) {
    std::fputs("--filter: no variant's name contains that\n", stderr);
    return 2;
  }
  bool passed = true;
  for (const Entry& entry : entries)
    passed = (!options.checks || check_entry(entry, options)) && passed;
  return passed && (!options.times || time_entries(entries, options)) ? 0 : 1;
}

// `Variants` is a type list, such as the one in a generated all.h.
template <class Variants>
int main(int argc, const char* const* argv) {
  return run_entries(entries_of(Variants{}), argc, argv);
}

}  // namespace qlane::trial
