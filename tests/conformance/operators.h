// The operators that the runner knows.
#pragma once

#include <map>
#include <string_view>

#include "conformance/adapter.h"

namespace qlane::conformance {

using Adapter = Tensors (*)(const Call&);

inline std::map<std::string_view, Adapter>& adapters() {
  static std::map<std::string_view, Adapter> by_operator;
  return by_operator;
}

// A constant of this type, beside an adapter, makes it known.
struct Operator {
  Operator(std::string_view name, Adapter adapter) { adapters().emplace(name, adapter); }
};

}  // namespace qlane::conformance
