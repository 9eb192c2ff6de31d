// LSTM and GRU variants as run-time values.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "qlane/core/recurrent_params.h"
#include "qlane/core/status.h"
#include "support/executors.h"
#include "support/format_info.h"

namespace qlane::test {

struct GateWeights {
  AnyView values = {};
  std::vector<float> scales = {};
  std::vector<int32_t> zero_points = {};
  std::vector<float> bias = {};
};

// LstmParams and GruParams without types. A variant ignores the fields that it lacks.
struct RecurrentArguments {
  GateOrder gate_order = GateOrder::kOnnx;
  ResetGate reset_gate = ResetGate::kAfterProduct;
  GateWeights from_input = {};
  GateWeights from_state = {};
  std::vector<float> peepholes = {};
  bool coupled_gates = false;
  std::optional<float> clip = {};
  bool reverse = false;
  Quantization input = {};
  Quantization output = {};
  Target target = Target::kBest;
};

struct RecurrentViews {
  AnyView input;
  AnyView hidden;
  AnyView cell;  // a GRU ignores it
  AnyView output;
};

struct AnyRecurrent {
  std::function<Result<Shape>(const Shape& input)> output_shape;
  std::function<size_t(const Shape& input, size_t workers)> workspace_bytes;
  std::function<Status(const RecurrentViews&, std::span<std::byte> workspace, const AnyExecutor&)>
      run;
};

struct RecurrentVariant {
  std::string_view name;
  bool is_lstm;
  const FormatInfo* input;
  const FormatInfo* weights;
  const FormatInfo* output;
  Result<size_t> (*packed_bytes)(const RecurrentArguments&);
  // With an empty `packed`, the operator allocates.
  Result<AnyRecurrent> (*create)(const RecurrentArguments&, std::span<std::byte> packed);
  void (*reference)(const RecurrentArguments&, const RecurrentViews&);
};

const std::vector<RecurrentVariant>& recurrent_variants();

}  // namespace qlane::test
