// The benchmarks of the variants of a product. Its problem P derives from ProductProblem and from
// P::Geometry, which has `ProductSize size() const`.
#pragma once

#include <cmath>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "ops/op.h"
#include "ops/product.h"
#include "ops/variant.h"
#include "qlane/compat/cadence/multiplier.h"
#include "qlane/compat/context.h"
#include "qlane/core/quantization.h"

namespace qlane::bench {

template <class P>
struct ProductVariant {
  using Prepare = Call (*)(const P&, const Options&);

  std::string_view name;
  FormatInfo input;
  FormatInfo weight;
  FormatInfo output;
  bool scaled;
  void (*expect)(const P&);  // fills in what the problem expects
  Prepare run;
  Prepare create = nullptr;  // null if there are no weights to pack
  // Each is null if no such entry point has these types.
  Prepare cadence = nullptr;
  Prepare onnx = nullptr;

  template <class V>
  static ProductVariant of(void (*expect)(const P&), Prepare run) {
    return {.name = V::kName,
            .input = info_of<typename V::InputFormat>(),
            .weight = info_of<typename V::WeightFormat>(),
            .output = info_of<typename V::OutputFormat>(),
            .scaled = V::WeightFormat::kQuantized && !std::is_same_v<typename V::OutputFormat, s32>,
            .expect = expect,
            .run = run};
  }

  Lazy<P> problem(const typename P::Geometry& geometry, const ProductTypes& types) const {
    return Lazy<P>([*this, geometry, types] {
      P made = {ProductProblem::random(geometry.size(), types, scaled), geometry};
      expect(made);
      return made;
    });
  }

  void add_row(const typename P::Geometry& geometry, ProductTypes types, const std::string& row,
               Registry& registry) const {
    auto given = problem(geometry, types);
    registry.add_qlane(row + "/qlane", given, run);
    registry.add_peers(row, given);
    if (create != nullptr) registry.add_qlane(row + "/qlane_create", given, create);
    if (onnx != nullptr) registry.add_qlane(row + "/qlane_onnx", given, onnx);
    if (cadence == nullptr) return;
    types.per_channel = false;
    auto per_tensor = problem(geometry, types);
    registry.add_qlane(row + "/qlane_cadence", per_tensor, cadence);
    registry.add_peers(row, per_tensor, Weights::kPlain);
  }

  // `<variant>/<label>`, with typical zero points.
  void add_alone(const char* label, const typename P::Geometry& geometry, bool per_channel,
                 Registry& registry) const {
    auto given = problem(geometry, {.input = input.typical(),
                                    .weight = weight.typical(),
                                    .output = output.typical(),
                                    .per_channel = per_channel});
    registry.add_qlane(std::string(name) + "/" + label, given, run);
  }
};

// Uses the first variant that takes the row's types.
template <class P>
Plan plan_product(const std::vector<ProductVariant<P>>& variants, const Row& row,
                  const typename P::Geometry& geometry) {
  const std::optional<ProductTypes> types = read_product_types(row);
  if (!types) return {};
  for (const ProductVariant<P>& variant : variants) {
    if (variant.input.accepts(types->input) && variant.weight.accepts(types->weight) &&
        variant.output.accepts(types->output)) {
      return std::bind_front(&ProductVariant<P>::add_row, variant, geometry, *types);
    }
  }
  return {};
}

// Keeps the bias that the parameters point to.
template <class Params>
struct WithBias : Params {
  Tensor bias_values;
};

// LinearParams or ConvParams for `count` output channels, without the weights and the geometry.
template <template <class, class> class Params, class W, class Out>
WithBias<Params<W, Out>> layer_params(const ProductProblem& problem, size_t first, size_t count,
                                      Target target = Target::kBest) {
  const bool real = problem.input.type() == Type::kF32;
  const Tensor bias = real ? problem.real_bias() : problem.bias;
  WithBias<Params<W, Out>> params = {{.target = target}, bias};
  params.bias = real ? Bias(bias.span<float>().subspan(first, count))
                     : Bias(bias.span<int32_t>().subspan(first, count));
  if constexpr (W::kQuantized) {
    const auto scales = problem.scales.span<float>();
    params.weight_scales = scales.size() == 1 ? scales : scales.subspan(first, count);
    params.weight_zero_points = problem.weights.zero_point();
    params.input.zero_point = problem.input.zero_point();
    params.output.zero_point = Out::kQuantized ? problem.output.zero_point : 0;
  }
  return params;
}

// Times create(), with its allocation, and checks it by running what it made last. `params` point
// into `problem` and `weights`.
template <class V>
Call call_create(const ProductProblem& problem, const Tensor& weights,
                 const WithBias<typename V::Op::Params>& params) {
  const auto made = std::make_shared<std::optional<V>>();
  const Tensor output = problem.new_output();
  return {
      .label = std::string(V::kName),
      .output = output,
      .run =
          [made, weights, params] {
            made->reset();
            *made = create<V>(params);
          },
      .finish = [=] { call_variant(std::move(made->value()), problem.input, output, 1).run(); }};
}

// Cadence's entry points give the type of their input.
template <class V>
constexpr bool kHasCadenceTypes =
    V::OutputFormat::kQuantized &&
    std::is_same_v<StorageOf<typename V::InputFormat>, StorageOf<typename V::OutputFormat>>;

// So do ONNX's here, but they take only 8 bits.
template <class V>
constexpr bool kHasOnnxTypes =
    kHasCadenceTypes<V> && sizeof(StorageOf<typename V::InputFormat>) == 1;

// The scalars that ONNX takes as tensors.
template <class T, class W>
struct OnnxScalars {
  explicit OnnxScalars(const ProductProblem& problem)
      : input_zero_point(static_cast<T>(problem.input.zero_point())),
        weight_zero_point(static_cast<W>(problem.weights.zero_point())),
        output_zero_point(static_cast<T>(problem.output.zero_point)) {}

  float one = 1;
  T input_zero_point;
  W weight_zero_point;
  T output_zero_point;
};

// The problem has one scale. Its 24 bits fit the 31 of the fixed-point multiplier exactly.
inline cadence::Multiplier cadence_multiplier(const ProductProblem& problem) {
  int shift = 0;
  const auto mantissa = static_cast<int32_t>(std::frexp(problem.scale(0), &shift) * 0x1p31);
  return cadence::Multiplier::from_exported_model(mantissa, shift);
}

// Times `entry(input, weights, bias, output, context)`.
template <class T, class W, class Entry>
Call call_compatible(const char* label, const ProductProblem& problem, const Tensor& weights,
                     size_t workspace_bytes, Target target, const Entry& entry) {
  const Tensor output = problem.new_output();
  const Tensor workspace = Tensor::scratch(workspace_bytes);
  const compat::Context context = {.workspace = workspace.bytes(), .target = target};
  return {.label = label,
          .output = output,
          .run = [problem, weights, workspace, context, entry, from = problem.input.view<const T>(),
                  by = weights.view<const W>(), bias = problem.bias.view<const int32_t>(),
                  to = output.view<T>()] { require(entry(from, by, bias, to, context)); }};
}

}  // namespace qlane::bench
