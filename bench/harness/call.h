// The unit that is timed, alike for qlane and the peers.
#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "harness/tensor.h"

namespace qlane::bench {

// Everything that does not depend on the activations is already done. The functions own what they
// use, and throw on failure.
struct Call {
  std::string label;
  Tensor output;
  std::function<void()> run;
  // Untimed. Fills `output` if `run` does not.
  std::function<void()> finish = [] {};
  // Optional, for a peer: checks and packs the weights again.
  std::function<void()> create = {};
};

// One call that runs `steps` in order, and gives the last one's output.
inline Call in_sequence(const std::vector<Call>& steps, const std::string& label) {
  if (steps.size() == 1) return steps.front();
  return {.label = label, .output = steps.back().output, .run = [steps] {
            for (const Call& step : steps) step.run();
          }};
}

// Times `timed`, which writes no output, and then runs `check` to get one.
inline Call checked_by(const Call& check, std::function<void()> timed) {
  return {.label = check.label, .output = check.output, .run = std::move(timed), .finish = [check] {
            check.run();
            check.finish();
          }};
}

}  // namespace qlane::bench
