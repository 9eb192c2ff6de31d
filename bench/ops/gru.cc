// The `gru_step` rows.
#include "qlane/compat/cadence/gru.h"

#include <optional>

#include "ops/op.h"
#include "ops/recurrent_variants.h"

namespace qlane::bench {
namespace {

// One layer as Cadence takes it: in PyTorch's order, with an 8-bit bias.
struct CadenceLayer {
  CadenceLayer(const GruProblem& problem, const GateLayer& layer)
      : weights(problem.in_gate_order(layer.weights, {1, 0, 2})
                    .reshaped({layer.bias.size(), layer.weights.shape()[2]})),
        bias({.type = Type::kS8}, {layer.bias.size()}) {
    const Tensor real = problem.in_gate_order(layer.bias, {1, 0, 2});
    for (size_t i = 0; i < bias.size(); ++i) {
      bias.set_value(i, real.value(i) / double{GateLayer::kBiasScale});
    }
  }

  Tensor weights;
  Tensor bias;
};

Call cadence_gru(const GruProblem& problem, const Options& options) {
  const Tensor input = problem.input.reshaped({problem.batch, problem.input_size});
  const Tensor hidden = problem.initial_h.reshaped({problem.batch, problem.hidden_size});
  const Tensor output({}, {2, problem.batch, problem.hidden_size});
  const CadenceLayer of_input(problem, problem.of_input);
  const CadenceLayer of_hidden(problem, problem.of_hidden);
  const cadence::GruAttributes attributes = {
      .w_i_scale = static_cast<float>(problem.of_input.scale(0)),
      .w_h_scale = static_cast<float>(problem.of_hidden.scale(0)),
      .b_i_scale = GateLayer::kBiasScale,
      .b_h_scale = GateLayer::kBiasScale};
  const Tensor workspace = Tensor::scratch(
      cadence::quantized_w8a32_gru_workspace_bytes(input.shape(), hidden.shape(), options.target));
  const compat::Context context = {.workspace = workspace.bytes(), .target = options.target};
  return {.label = "quantized_w8a32_gru",
          .output = output,
          .run = [input, hidden, of_input, of_hidden, attributes, output, workspace, context] {
            require(cadence::quantized_w8a32_gru(
                input.view<const float>(), hidden.view<const float>(),
                of_input.weights.view<const int8_t>(), of_hidden.weights.view<const int8_t>(),
                of_input.bias.view<const int8_t>(), of_hidden.bias.view<const int8_t>(), attributes,
                output.view<float>(), context));
          }};
}

void add_row(const RecurrentSpec& spec, const std::string& name, Registry& registry) {
  const RecurrentVariant variant = float_variant(Cell::kGru, false);
  auto problem = lazy_recurrent<GruProblem>(spec);
  registry.add_qlane(name + "/qlane", problem, variant.run);
  registry.add_peers(name, problem);
  registry.add_peers(name, problem, Weights::kPlain);
  registry.add_qlane(name + "/qlane_create", problem, variant.create);

  RecurrentSpec dynamic = spec;
  dynamic.dynamic = true;
  auto rounded = lazy_recurrent(dynamic);
  registry.add_qlane(name + "/qlane_int8", rounded, float_variant(Cell::kGru, true).run);

  RecurrentSpec per_tensor = spec;
  per_tensor.per_channel = false;
  auto one_scale = lazy_recurrent<GruProblem>(per_tensor);
  registry.add_qlane(name + "/qlane_cadence", one_scale, cadence_gru);
}

Plan plan(const Row& row) {
  const std::optional<RecurrentSpec> spec = read_recurrent_row(row, Cell::kGru);
  return spec ? Plan(std::bind_front(add_row, *spec)) : Plan();
}

void add_variants(Registry& registry) { add_recurrent_variants(Cell::kGru, registry); }

const Operator kGru("gru_step", {.plan = plan, .add_variants = add_variants});

}  // namespace
}  // namespace qlane::bench
