// Operators with constant weights (linear and the convolutions) as run-time values.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "qlane/core/conv_params.h"
#include "qlane/core/dynamic_params.h"
#include "support/any_operator.h"
#include "support/format_info.h"

namespace qlane::test {

// LinearParams and ConvParams without types. A variant ignores the fields that it lacks.
struct LayerArguments {
  AnyView weights = {};
  std::vector<float> weight_scales = {1.0F};
  std::vector<int32_t> weight_zero_points = {};
  std::variant<std::vector<int32_t>, std::vector<int64_t>, std::vector<float>> bias = {};
  Window window = {};
  int64_t groups = 1;
  Quantization input = {};
  Quantization output = {};
  std::optional<Bounds> clamp = {};
  Target target = Target::kBest;
  Granularity input_granularity = Granularity::kPerRow;
};

struct LayerVariant {
  std::string_view name;
  const FormatInfo* input;
  const FormatInfo* weights;
  const FormatInfo* output;
  int64_t int32_terms;  // 0 for floats
  Result<size_t> (*packed_bytes)(const LayerArguments&);
  Created (*create)(const LayerArguments&);
  Created (*create_in)(const LayerArguments&, std::span<std::byte> packed);
  void (*reference)(const LayerArguments&, const AnyView& input, const AnyView& output) = nullptr;

  // Only for convolutions. The functions are those that take plain weights.
  Layout layout = Layout::kChannelsLast;
  bool transposed = false;
  size_t (*plain_workspace_bytes)(const LayerArguments&, const Shape& input) = nullptr;
  Status (*plain)(const LayerArguments&, const AnyView& input, const AnyView& output,
                  std::span<std::byte> workspace) = nullptr;
};

template <class V>
typename V::Params params_for(const LayerArguments& arguments) {
  typename V::Params params;
  params.weights = typed<const StorageOf<typename V::WeightFormat>>(arguments.weights);
  if constexpr (requires { params.weight_scales; }) params.weight_scales = arguments.weight_scales;
  if constexpr (requires { params.weight_zero_points; }) {
    params.weight_zero_points = arguments.weight_zero_points;
  }
  params.bias = std::visit([](const auto& values) { return Bias(values); }, arguments.bias);
  if constexpr (requires { params.window; }) {
    params.window = arguments.window;
    params.groups = arguments.groups;
  }
  if constexpr (requires { params.input; }) params.input = arguments.input;
  if constexpr (requires { params.output; }) params.output = arguments.output;
  params.clamp = typed<StorageOf<typename V::OutputFormat>>(arguments.clamp);
  params.target = arguments.target;
  if constexpr (requires { params.input_granularity; })
    params.input_granularity = arguments.input_granularity;
  return params;
}

// The fields up to create_in.
template <class V>
constexpr LayerVariant describe_layer() {
  int64_t int32_terms = 0;
  if constexpr (V::InputFormat::kQuantized) int32_terms = V::kInt32Terms;
  return {
      .name = V::kName,
      .input = &kFormat<typename V::InputFormat>,
      .weights = &kFormat<typename V::WeightFormat>,
      .output = &kFormat<typename V::OutputFormat>,
      .int32_terms = int32_terms,
      .packed_bytes =
          [](const LayerArguments& arguments) { return V::packed_bytes(params_for<V>(arguments)); },
      .create =
          [](const LayerArguments& arguments) {
            return erase_type(V::create(params_for<V>(arguments)));
          },
      .create_in =
          [](const LayerArguments& arguments, std::span<std::byte> packed) {
            return erase_type(V::create(params_for<V>(arguments), packed));
          }};
}

}  // namespace qlane::test
