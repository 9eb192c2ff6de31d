// The `activation` rows, which no peer attempts.
#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "ops/op.h"
#include "ops/variant.h"
#include "qlane/reference/activation.h"
#include "qlane/variants/activation_f32_f32.h"

namespace qlane::bench {
namespace {

using NamedFunction = std::pair<std::string_view, Function>;
constexpr std::array<NamedFunction, 8> kFunctions = {{{"sigmoid", Function::kSigmoid},
                                                      {"tanh", Function::kTanh},
                                                      {"exp", Function::kExp},
                                                      {"gelu", Function::kGelu},
                                                      {"gelu_tanh", Function::kGeluTanh},
                                                      {"silu", Function::kSilu},
                                                      {"hard_swish", Function::kHardSwish},
                                                      {"sqrt", Function::kSqrt}}};

using Variant = activation_f32_f32;

struct ActivationProblem : Problem {
  Tensor input;
};

ActivationProblem make_problem(Function function, const Shape& shape) {
  constexpr double kLargestInput = 4;
  Random random(shape.elements());
  ActivationProblem problem = {{.exact = false}, Tensor::random({}, shape, random)};
  for (size_t i = 0; i < problem.input.size(); ++i) {
    const double value = problem.input.value(i) * kLargestInput;
    problem.input.set_value(i, function == Function::kSqrt && value < 0 ? -value : value);
  }
  const Tensor output({}, shape);
  reference::activation({.function = function}, problem.input.view<const float>(),
                        output.view<float>());
  problem.expected->add(0, output, output);
  return problem;
}

void add(Function function, const Shape& shape, const std::string& name, Registry& registry) {
  Lazy<ActivationProblem> problem([=] { return make_problem(function, shape); });
  registry.add_qlane(name, problem, [&](const ActivationProblem& given, const Options& options) {
    return call_variant(create<Variant>({.function = function, .target = options.target}),
                        given.input, {{}, shape}, options.threads);
  });
}

Plan plan(const Row& row) {
  const std::string chosen = row.choice(
      "function", {"sigmoid", "tanh", "exp", "gelu", "gelu_tanh", "silu", "hard_swish", "sqrt"});
  return [function = std::ranges::find(kFunctions, chosen, &NamedFunction::first)->second,
          shape = row.shape({"elements"})](const std::string& name, Registry& registry) {
    add(function, shape, name + "/qlane", registry);
  };
}

void add_variants(Registry& registry) {
  for (const auto& [name, function] : kFunctions) {
    add(function, {1024}, "activation_" + std::string(name) + "/small", registry);
    add(function, {262144}, "activation_" + std::string(name) + "/large", registry);
  }
}

const Operator kActivation("activation", {.plan = plan, .add_variants = add_variants});

}  // namespace
}  // namespace qlane::bench
