#include "ops/elementwise.h"

#include <string_view>
#include <type_traits>

#include "ops/op.h"
#include "ops/variant.h"
#include "qlane/compat/cadence/elementwise.h"
#include "qlane/reference/elementwise.h"
#include "qlane/variants/all.h"

namespace qlane::bench {
namespace {

Quantization quantization_of(Coding coding, float scale) {
  return coding.type == Type::kF32 ? Quantization{} : Quantization{scale, coding.zero_point};
}

template <class V, class Op = typename V::Op, class In = typename Op::InputFormat,
          class Out = typename Op::OutputFormat>
struct Typed {
  static constexpr bool kAdds = std::is_same_v<Op, Add<In, Out>>;
  static constexpr bool kBinary = kAdds || std::is_same_v<Op, Mul<In, Out>>;
  static constexpr bool kSelects = std::is_same_v<Op, Where<In>>;
  using Input = const StorageOf<In>;

  static typename Op::Params params(const ElementProblem& problem, Target target = Target::kBest) {
    typename Op::Params params = {.target = target};
    const Quantization first = quantization_of(problem.first.coding(), ElementProblem::kFirstScale);
    if constexpr (kBinary) {
      params.a = first;
      params.b = quantization_of(problem.second.coding(), ElementProblem::kSecondScale);
    } else if constexpr (!kSelects) {
      params.input = first;
    }
    if constexpr (!kSelects)
      params.output = quantization_of(problem.output, ElementProblem::kOutputScale);
    return params;
  }

  static Tensor condition(const Shape& shape) {
    Random random(1);
    Tensor flags({.type = Type::kU8}, shape);
    for (size_t i = 0; i < flags.size(); ++i) flags.set_value(i, static_cast<double>(random() % 2));
    return flags;
  }

  static Tensor reference(const ElementProblem& problem) {
    Tensor output(problem.output, problem.first.shape());
    const View<Input> first = problem.first.view<Input>();
    const View<Input> second = problem.second.view<Input>();
    const auto to = output.view<StorageOf<Out>>();
    if constexpr (kBinary) {
      reference::binary<kAdds ? Arithmetic::kAdd : Arithmetic::kMul, In, Out>(params(problem),
                                                                              first, second, to);
    } else if constexpr (kSelects) {
      reference::where(condition(to.shape()).template view<const bool>(), first, second, to);
    } else if constexpr (std::is_same_v<Op, Lookup<In, Out>>) {
      reference::lookup<In, Out>(params(problem), first, to);
    } else if constexpr (std::is_same_v<Op, Relu<In, Out>>) {
      reference::relu<In, Out>(params(problem), first, to);
    } else {
      reference::requantize<In, Out>(params(problem), first, to);
    }
    return output;
  }

  static Call run(const ElementProblem& problem, const Options& options) {
    const Tensor output(problem.output, problem.first.shape());
    const Tensor flags = condition(kSelects ? output.shape() : Shape{});
    return on_threads(options.threads, [&](auto executor) -> Call {
      return {.label = std::string(V::kName),
              .output = output,
              .run = [op = create<V>(params(problem, options.target)), problem, flags, executor,
                      picks = flags.view<const bool>(), first = problem.first.view<Input>(),
                      second = problem.second.view<Input>(), to = output.view<StorageOf<Out>>()] {
                if constexpr (kSelects) require(op.run(picks, first, second, to, {}, executor));
                if constexpr (kBinary) require(op.run(first, second, to, {}, executor));
                if constexpr (!kSelects && !kBinary) require(op.run(first, to, {}, executor));
              }};
    });
  }
};

struct Variant {
  std::string_view name;
  FormatInfo input;
  FormatInfo output;
  Tensor (*reference)(const ElementProblem&);
  Call (*run)(const ElementProblem&, const Options&);

  template <class V>
  static Variant of() {
    return {V::kName, info_of<typename V::Op::InputFormat>(),
            info_of<typename V::Op::OutputFormat>(), Typed<V>::reference, Typed<V>::run};
  }
};

ElementProblem make_problem(const Variant& variant, Coding input, Coding output,
                            const Shape& shape) {
  Random random(shape.elements());
  ElementProblem problem = {
      {}, Tensor::random(input, shape, random), Tensor::random(input, shape, random), output};
  const Tensor exact = variant.reference(problem);
  problem.expected->add(0, exact, exact);
  problem.expected->allow(1);  // the peers round in fixed point
  return problem;
}

template <class T>
Call call_cadence_add(const ElementProblem& problem, const Options& options) {
  const Tensor output(problem.output, problem.first.shape());
  const cadence::QuantizedBinaryAttributes attributes = {
      ElementProblem::kFirstScale, problem.first.zero_point(),   ElementProblem::kSecondScale,
      problem.second.zero_point(), ElementProblem::kOutputScale, problem.output.zero_point};
  return {
      .label = "quantized_add",
      .output = output,
      .run = [problem, attributes, x = problem.first.view<const T>(),
              y = problem.second.view<const T>(), to = output.view<T>(), target = options.target] {
        require(cadence::quantized_add(x, y, attributes, to, {.target = target}));
      }};
}

Plan plan_add(const Row& row) {
  const Shape shape = row.shape({"elements"});
  const auto input = row.coding("input");
  const auto output = row.coding("output");
  if (!input || !output) return {};
  for (const Variant& variant : table_of<Variant, AddVariants>()) {
    if (!variant.input.accepts(*input) || !variant.output.accepts(*output)) continue;
    Lazy<AddProblem> problem(
        [=] { return AddProblem{make_problem(variant, *input, *output, shape)}; });
    return [variant, problem, type = input->type](const std::string& name,
                                                  Registry& registry) mutable {
      registry.add_qlane(name + "/qlane", problem, variant.run);
      if (is_8_bit(type)) {
        registry.add_qlane(
            name + "/qlane_cadence", problem,
            type == Type::kS8 ? call_cadence_add<int8_t> : call_cadence_add<uint8_t>);
        registry.add_peers(name, problem);
      }
    };
  }
  return {};
}

void add_variants(Registry& registry) {
  using All = boost::mp11::mp_append<AddVariants, MulVariants, RequantizeVariants, ReluVariants,
                                     LookupVariants, WhereVariants>;
  for (const Variant& variant : table_of<Variant, All>()) {
    const auto add = [&](const char* size, int elements) {
      Lazy<ElementProblem> problem([&] {
        return make_problem(variant, variant.input.typical(), variant.output.typical(), {elements});
      });
      registry.add_qlane(std::string(variant.name) + size, problem, variant.run);
    };
    add("/small", 1024);
    add("/large", 262144);
  }
}

const Operator kAdd("add", {.plan = plan_add, .add_variants = add_variants});

}  // namespace
}  // namespace qlane::bench
