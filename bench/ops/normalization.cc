// The `softmax`, `layer_norm`, `rms_norm` and `rope` rows. Peers attempt the first two.
#include "ops/normalization.h"

#include <algorithm>
#include <cmath>
#include <string_view>
#include <vector>

#include "ops/op.h"
#include "ops/variant.h"
#include "qlane/reference/normalization.h"
#include "qlane/variants/all.h"

namespace qlane::bench {
namespace {

// For 8 bits. A 16-bit type covers the same real range.
constexpr float kInputScale = 0.05F;
constexpr float kProbabilityScale = 1.0F / 256;
constexpr float kNormScale = 0.04F;

float scale_for(Type type, float scale) {
  if (type == Type::kF32) return 1;
  return is_8_bit(type) ? scale : scale / 256;
}

RowsProblem rows_problem(Coding input, Coding output, const Shape& shape, float output_scale) {
  Random random(shape.elements());
  return {{.exact = false},
          Tensor::random(input, shape, random),
          output,
          scale_for(input.type, kInputScale),
          scale_for(output.type, output_scale)};
}

std::vector<double> real_input(const RowsProblem& problem) {
  std::vector<double> values(problem.input.size());
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = problem.input.value(i) * problem.input_scale;
  return values;
}

void expect(const RowsProblem& problem, const std::vector<double>& results) {
  const Tensor stored = problem.new_output(problem.output.type);
  const Tensor steps = problem.new_floats();
  const Range range = range_of(stored.type());
  for (size_t i = 0; i < results.size(); ++i) {
    steps.set_value(i, results[i] / problem.output_scale);
    stored.set_value(i, stored.type() == Type::kF32 ? steps.value(i)
                                                    : std::clamp(std::nearbyint(steps.value(i)),
                                                                 range.min - stored.zero_point(),
                                                                 range.max - stored.zero_point()));
  }
  problem.expected->add(0, stored, steps);
}

template <class Params>
Params quantized_params(const RowsProblem& problem, Target target) {
  return {.input = {problem.input_scale, problem.input.zero_point()},
          .output = {problem.output_scale, problem.output.zero_point},
          .target = target};
}

SoftmaxParams params_of(const SoftmaxProblem& problem, Target target) {
  return quantized_params<SoftmaxParams>(problem, target);
}

NormParams params_of(const NormProblem& problem, Target target) {
  auto params = quantized_params<NormParams>(problem, target);
  params.weight = problem.weight.view<const float>();
  params.bias = problem.bias.view<const float>();
  params.epsilon = NormProblem::kEpsilon;
  return params;
}

SoftmaxProblem softmax_problem(Coding input, Coding output, const Shape& shape) {
  SoftmaxProblem problem = {rows_problem(input, output, shape, kProbabilityScale)};
  expect(problem, reference::softmax({}, shape, real_input(problem)));
  return problem;
}

template <NormKind kKind>
NormProblem norm_problem(Coding input, Coding output, const Shape& shape) {
  Random random(1);
  NormProblem problem = {rows_problem(input, output, shape, kNormScale),
                         Tensor::random({}, {shape[1]}, random),
                         Tensor::random({}, {shape[1]}, random)};
  expect(problem, reference::norm(kKind, params_of(problem, Target::kBest), real_input(problem)));
  return problem;
}

// The benchmarks of the variants in List, on problems of type P.
template <class List, class P, P (*kMake)(Coding, Coding, const Shape&), bool kHasPeers>
struct Family {
  struct Variant {
    std::string_view name;
    FormatInfo input;
    FormatInfo output;
    Call (*run)(const P&, const Options&);

    template <class V>
    static Variant of() {
      return {V::kName, info_of<typename V::InputFormat>(), info_of<typename V::OutputFormat>(),
              [](const P& problem, const Options& options) {
                return call_variant(create<V>(params_of(problem, options.target)), problem.input,
                                    problem.new_output(problem.output.type), options.threads);
              }};
    }
  };

  static Plan plan(const Row& row) {
    const Shape shape = row.shape({"rows", "cols"});
    const auto input = row.coding("input");
    const auto output = row.coding("output");
    if (!input || !output) return {};
    for (const Variant& variant : table_of<Variant, List>()) {
      if (!variant.input.accepts(*input) || !variant.output.accepts(*output)) continue;
      return [=](const std::string& name, Registry& registry) {
        Lazy<P> problem([=] { return kMake(*input, *output, shape); });
        registry.add_qlane(name + "/qlane", problem, variant.run);
        if (kHasPeers) registry.add_peers(name, problem);
      };
    }
    return {};
  }

  static void add_variants(Registry& registry) {
    for (const Variant& variant : table_of<Variant, List>()) {
      const auto add = [&](const char* size, const Shape& shape) {
        Lazy<P> problem(
            [=] { return kMake(variant.input.typical(), variant.output.typical(), shape); });
        registry.add_qlane(std::string(variant.name) + size, problem, variant.run);
      };
      add("/small", {1, 1024});
      add("/large", {512, 512});
    }
  }

  static constexpr Op kOp = {.plan = plan, .add_variants = add_variants};
};

struct RopeProblem : RowsProblem {
  Tensor sin;
  Tensor cos;

  RopeTables tables() const { return {sin.view<const float>(), cos.view<const float>()}; }
};

void add_rope(bool stacked_halves, const Shape& shape, const std::string& name,
              Registry& registry) {
  Lazy<RopeProblem> problem([=] {
    Random random(1);
    const Shape table = {shape[1], shape[3] / 2};
    RopeProblem made = {rows_problem({}, {}, shape, 1), Tensor::random({}, table, random),
                        Tensor::random({}, table, random)};
    expect(made, reference::rope({.stacked_halves = stacked_halves}, shape, real_input(made),
                                 made.tables()));
    return made;
  });
  registry.add_qlane(name, problem, [&](const RopeProblem& given, const Options& options) {
    const auto op =
        create<rope_f32_f32>({.stacked_halves = stacked_halves, .target = options.target});
    const Tensor output = given.new_floats();
    return on_threads(options.threads, [&](auto executor) -> Call {
      return {.label = std::string(rope_f32_f32::kName),
              .output = output,
              .run = [op, given, executor, tables = given.tables(),
                      from = given.input.view<const float>(), to = output.view<float>()] {
                require(op.run(from, tables, to, {}, executor));
              }};
    });
  });
}

Plan plan_rope(const Row& row) {
  const Shape shape = row.shape({"batch", "seq_len", "heads", "head_size"});
  if (shape[3] % 2 != 0) throw row.error("head_size", "must be even");
  return
      [shape, stacked = row.flag("stacked_halves")](const std::string& name, Registry& registry) {
        add_rope(stacked, shape, name + "/qlane", registry);
      };
}

void add_rope_variants(Registry& registry) {
  const std::string name(rope_f32_f32::kName);
  add_rope(false, {1, 1, 8, 128}, name + "/small", registry);
  add_rope(false, {1, 256, 8, 128}, name + "/large", registry);
}

const Operator kSoftmax("softmax",
                        Family<SoftmaxVariants, SoftmaxProblem, softmax_problem, true>::kOp);
const Operator kLayerNorm(
    "layer_norm",
    Family<LayerNormVariants, NormProblem, norm_problem<NormKind::kLayer>, true>::kOp);
const Operator kRmsNorm(
    "rms_norm", Family<RmsNormVariants, NormProblem, norm_problem<NormKind::kRms>, false>::kOp);
const Operator kRope("rope", {.plan = plan_rope, .add_variants = add_rope_variants});

}  // namespace
}  // namespace qlane::bench
