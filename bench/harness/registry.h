// Turns calls into benchmarks that check their own results.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "harness/call.h"
#include "harness/expected.h"
#include "harness/filter.h"
#include "harness/options.h"
#include "harness/trials.h"
#include "peers/peer.h"

namespace qlane::bench {

// The part of every problem that the harness reads.
struct Problem {
  double multiply_adds = 0;
  bool exact = true;  // false if qlane sums in f32, in an order of its choice
  std::shared_ptr<Expected> expected = std::make_shared<Expected>();
};

// A problem that is built when a selected benchmark first asks for it.
template <class P>
class Lazy {
 public:
  explicit Lazy(std::function<P()> build) : build_(std::move(build)) {}

  const P& get() {
    if (!problem_) problem_ = build_();
    return *problem_;
  }

 private:
  std::function<P()> build_;
  std::optional<P> problem_;
};

class Registry {
 public:
  Registry(Options options, Peers peers);
  Registry(const Registry&) = delete;
  Registry& operator=(const Registry&) = delete;
  ~Registry();

  // `prepare(problem, options)` gives a Call whose output must match the reference: bit for
  // bit if the problem is exact.
  template <class P, class Prepare>
  void add_qlane(const std::string& name, Lazy<P>& problem, const Prepare& prepare) {
    if (!filter_.selects(name)) return;
    add(name, problem.get(), prepare(problem.get(), options_),
        problem.get().exact ? Check::kSameBits : Check::kWithinRounding);
  }

  // `<row>/<peer>` for each peer that gets the row right, and `<row>/<peer>_inexact` for each that
  // is faster when it gets it wrong. With plain weights, `<peer>` ends in `_plain`.
  template <class P>
  void add_peers(const std::string& row, Lazy<P>& problem, Weights weights = Weights::kConstant) {
    for (const auto& peer : peers_) {
      if (!peer->has_attempt<P>() || !peer->takes(weights)) continue;
      const std::string name =
          row + "/" + peer->name() + (weights == Weights::kPlain ? "_plain" : "");
      if (!filter_.selects(name) && !filter_.selects(name + kInexactSuffix) &&
          !filter_.selects(name + kCreateSuffix))
        continue;
      Trials trials(name, *problem.get().expected, weights, options_.verbose);
      peer->attempt(problem.get(), trials);
      add_winners(name, problem.get(), trials.choose());
    }
  }

  // Whether a call threw, or gave a wrong result, while it was timed.
  bool failed() const { return failed_; }

 private:
  enum class Check : uint8_t { kSameBits, kWithinRounding, kCountWrong };
  static constexpr const char* kInexactSuffix = "_inexact";
  static constexpr const char* kCreateSuffix = "_create";

  void add(const std::string& name, const Problem& problem, const Call& call, Check check);
  void add_winners(const std::string& name, const Problem& problem, const Trials::Winners& winners);

  Options options_;
  Peers peers_;
  Filter filter_;
  bool failed_ = false;
};

}  // namespace qlane::bench
