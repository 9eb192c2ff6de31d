#include "ops/convert.h"

#include <cmath>
#include <string_view>
#include <type_traits>

#include "ops/op.h"
#include "ops/variant.h"
#include "qlane/reference/quantize.h"
#include "qlane/variants/all.h"

namespace qlane::bench {
namespace {

template <class V>
constexpr bool kQuantizes = std::is_same_v<typename V::InputFormat, f32>;

template <class V>
typename V::Op::Params params_of(const ConvertProblem& problem, Target target = Target::kBest) {
  constexpr float kScale = ConvertProblem::kScale;
  if constexpr (kQuantizes<V>) {
    return {.output = {.scale = kScale, .zero_point = problem.output.zero_point}, .target = target};
  } else {
    return {.input = {.scale = kScale, .zero_point = problem.input.zero_point()}, .target = target};
  }
}

template <class V, class In = typename V::InputFormat, class Out = typename V::OutputFormat>
Tensor reference_output(const ConvertProblem& problem) {
  Tensor output(problem.output, problem.input.shape());
  const auto from = problem.input.view<const StorageOf<In>>();
  if constexpr (kQuantizes<V>) {
    reference::quantize<Out>(params_of<V>(problem), from, output.view<StorageOf<Out>>());
  } else {
    reference::dequantize<In>(params_of<V>(problem), from, output.view<float>());
  }
  return output;
}

template <class V>
Call call_run(const ConvertProblem& problem, const Options& options) {
  return call_variant(create<V>(params_of<V>(problem, options.target)), problem.input,
                      {problem.output, problem.input.shape()}, options.threads);
}

struct Variant {
  std::string_view name;
  FormatInfo input;
  FormatInfo output;
  Tensor (*reference)(const ConvertProblem&);
  Call (*run)(const ConvertProblem&, const Options&);

  template <class V>
  static Variant of() {
    return {.name = V::kName,
            .input = info_of<typename V::InputFormat>(),
            .output = info_of<typename V::OutputFormat>(),
            .reference = reference_output<V>,
            .run = call_run<V>};
  }
};

ConvertProblem make_problem(const Variant& variant, Coding input, Coding output,
                            const Shape& shape) {
  Random random(shape.elements());
  ConvertProblem problem = {{}, Tensor::random(input, shape, random), output};
  if (!problem.quantizes()) {
    const Tensor exact = variant.reference(problem);
    problem.expected->add(0, exact, exact);
    return problem;
  }
  // Spread the inputs over the whole range of the output, between its steps too.
  const Range range = range_of(output.type);
  const Tensor steps({}, shape);
  for (size_t i = 0; i < steps.size(); ++i) {
    const double stored = std::lerp(range.min, range.max, (problem.input.value(i) + 1) / 2);
    steps.set_value(i, stored - output.zero_point);
    problem.input.set_value(i, steps.value(i) * double{ConvertProblem::kScale});
  }
  problem.expected->add(0, variant.reference(problem), steps);
  return problem;
}

Lazy<ConvertProblem> lazy_problem(const Variant& variant, Coding input, Coding output,
                                  const Shape& shape) {
  return Lazy<ConvertProblem>([=] { return make_problem(variant, input, output, shape); });
}

Plan plan(const std::vector<Variant>& variants, const Row& row) {
  const Shape shape = row.shape({"elements"});
  const auto input = row.coding("input");
  const auto output = row.coding("output");
  if (!input || !output) return {};
  for (const Variant& variant : variants) {
    if (!variant.input.accepts(*input) || !variant.output.accepts(*output)) continue;
    return [variant, problem = lazy_problem(variant, *input, *output, shape)](
               const std::string& name, Registry& registry) mutable {
      registry.add_qlane(name + "/qlane", problem, variant.run);
      registry.add_peers(name, problem);
    };
  }
  return {};
}

void add_variants(const std::vector<Variant>& variants, Registry& registry) {
  for (const Variant& variant : variants) {
    const auto add = [&](const char* size, int elements) {
      auto problem =
          lazy_problem(variant, variant.input.typical(), variant.output.typical(), {elements});
      registry.add_qlane(std::string(variant.name) + size, problem, variant.run);
    };
    add("/small", 1024);
    add("/large", 262144);
  }
}

Plan plan_quantize(const Row& row) { return plan(table_of<Variant, QuantizeVariants>(), row); }

Plan plan_dequantize(const Row& row) { return plan(table_of<Variant, DequantizeVariants>(), row); }

void add_quantize_variants(Registry& registry) {
  add_variants(table_of<Variant, QuantizeVariants>(), registry);
}

void add_dequantize_variants(Registry& registry) {
  add_variants(table_of<Variant, DequantizeVariants>(), registry);
}

const Operator kQuantize("quantize",
                         {.plan = plan_quantize, .add_variants = add_quantize_variants});
const Operator kDequantize("dequantize",
                           {.plan = plan_dequantize, .add_variants = add_dequantize_variants});

}  // namespace
}  // namespace qlane::bench
