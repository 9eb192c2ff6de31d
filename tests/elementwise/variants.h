// The generated elementwise variants as run-time values.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "qlane/core/elementwise_params.h"
#include "support/executors.h"
#include "support/format_info.h"

namespace qlane::test {

// A unary operator takes `a` as its input.
struct ElementCall {
  Quantization a = {};
  Quantization b = {};
  Quantization output = {};
  std::optional<Bounds> clamp = {};
  Function function = Function::kSigmoid;
  Target target = Target::kBest;
  AnyView first = {};
  AnyView second = {};
};

struct ElementVariant {
  std::string_view name;
  const FormatInfo* input;
  const FormatInfo* output;
  bool binary;
  // create() and run(). `executor` may be null.
  Status (*run)(const ElementCall&, const AnyView& output, const AnyExecutor* executor);
  void (*reference)(const ElementCall&, const AnyView& output);
};

// Requantize, relu, lookup, add and mul.
const std::vector<ElementVariant>& element_variants();

}  // namespace qlane::test
