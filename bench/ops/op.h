// What the benchmark needs from each operator.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "harness/registry.h"
#include "harness/suite.h"

namespace qlane::bench {

// Adds the benchmarks of one suite row, under the row's name.
using Plan = std::function<void(const std::string& name, Registry&)>;

struct Op {
  // Checks the keys of a row, and gives an empty Plan if no variant has its types.
  Plan (*plan)(const Row&);
  // Adds `<variant>/small` and `<variant>/large` for every variant.
  void (*add_variants)(Registry&);
};

// By the `op` of a suite row, so that their order does not depend on the linker.
inline std::map<std::string_view, Op>& ops() {
  static std::map<std::string_view, Op> by_name;
  return by_name;
}

// A constant of this type, beside an operator's benchmarks, makes them known.
struct Operator {
  Operator(std::string_view name, Op op) { ops().emplace(name, op); }
};

}  // namespace qlane::bench
