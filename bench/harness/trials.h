// Finds a peer's fastest configuration for one row.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "harness/call.h"
#include "harness/expected.h"

namespace qlane::bench {

// Plain weights arrive with every call, as the compatible entry points get them.
enum class Weights : uint8_t { kConstant, kPlain };

class Trials {
 public:
  struct Winners {
    std::optional<Call> correct;
    std::optional<Call> inexact;  // only if it beats every correct one
  };

  Trials(std::string name, const Expected& expected, Weights weights, bool verbose)
      : name_(std::move(name)), expected_(&expected), weights_(weights), verbose_(verbose) {}

  Weights weights() const { return weights_; }

  // Builds, runs and checks a configuration. One that throws does not apply to the row. A label
  // that `build` gives is added to this one.
  void attempt(const std::string& label, const std::function<Call()>& build);
  Winners choose();

 private:
  struct Trial {
    Call call;
    double wrong_share;
    double seconds = std::numeric_limits<double>::infinity();
  };

  const Trial* fastest(bool only_correct) const;

  std::string name_;
  const Expected* expected_;
  Weights weights_;
  bool verbose_;
  std::vector<Trial> trials_;
};

}  // namespace qlane::bench
