// The `dynamic_quantize_lstm` rows.
#include "qlane/compat/onnx/lstm.h"

#include <memory>
#include <optional>

#include "ops/op.h"
#include "ops/recurrent_variants.h"

namespace qlane::bench {
namespace {

using Prepared = onnx::DynamicQuantizeLstm<int8_t>;

// The arguments of the ONNX operator, and the tensors that they point into.
struct Arguments {
  explicit Arguments(const LstmProblem& given) : problem(given) {}

  LstmProblem problem;
  Tensor w = problem.of_input.weights.permuted({0, 2, 1});
  Tensor r = problem.of_hidden.weights.permuted({0, 2, 1});
  Tensor b = problem.onnx_bias();
  Tensor y = problem.new_output();
  Tensor y_h = problem.new_state();
  Tensor y_c = problem.new_state();

  onnx::LstmAttributes attributes = {
      .hidden_size = static_cast<int64_t>(problem.hidden_size),
      .direction = problem.directions == 2 ? "bidirectional" : "forward"};
  onnx::LstmWeights<int8_t> weights = {.w = w.view<const int8_t>(),
                                       .r = r.view<const int8_t>(),
                                       .b = b.view<const float>(),
                                       .w_scale = problem.of_input.scales.view<const float>(),
                                       .r_scale = problem.of_hidden.scales.view<const float>()};
  onnx::LstmInputs inputs = {.x = problem.input.view<const float>(),
                             .initial_h = problem.initial_h.view<const float>(),
                             .initial_c = problem.initial_c.view<const float>()};
  onnx::LstmOutputs outputs = {
      .y = y.view<float>(), .y_h = y_h.view<float>(), .y_c = y_c.view<float>()};
};

struct Layer {
  Layer(const LstmProblem& problem, Target chosen) : arguments(problem), target(chosen) { build(); }

  void build() {
    prepared.reset();
    auto made = Prepared::create(arguments.weights, arguments.attributes, target);
    require(made.status());
    prepared = std::make_unique<Prepared>(*std::move(made));
  }

  Arguments arguments;
  Target target;
  std::unique_ptr<Prepared> prepared;
};

Call call_prepared(const std::shared_ptr<Layer>& layer, int threads) {
  const Tensor workspace = Tensor::scratch(layer->prepared->workspace_bytes(
      layer->arguments.problem.input.shape(), static_cast<size_t>(threads)));
  return on_threads(threads, [&](auto executor) -> Call {
    return {.label = "DynamicQuantizeLstm",
            .output = layer->arguments.y,
            .run = [layer, workspace, executor] {
              require(layer->prepared->run(layer->arguments.inputs, layer->arguments.outputs,
                                           workspace.bytes(), executor));
            }};
  });
}

Call run(const LstmProblem& problem, const Options& options) {
  return call_prepared(std::make_shared<Layer>(problem, options.target), options.threads);
}

Call pack(const LstmProblem& problem, const Options& options) {
  const auto layer = std::make_shared<Layer>(problem, options.target);
  return checked_by(call_prepared(layer, 1), [layer] { layer->build(); });
}

Call run_plain(const LstmProblem& problem, const Options& options) {
  const Arguments arguments(problem);
  const Tensor workspace = Tensor::scratch(onnx::dynamic_quantize_lstm_workspace_bytes<int8_t>(
      problem.input.shape(), arguments.attributes, options.target));
  const compat::Context context = {.workspace = workspace.bytes(), .target = options.target};
  return {.label = "dynamic_quantize_lstm",
          .output = arguments.y,
          .run = [arguments, workspace, context] {
            require(onnx::dynamic_quantize_lstm(arguments.inputs, arguments.weights,
                                                arguments.attributes, arguments.outputs, context));
          }};
}

Plan plan(const Row& row) {
  std::optional<RecurrentSpec> spec = read_recurrent_row(row, Cell::kLstm);
  if (!spec) return {};
  spec->dynamic = true;
  return [spec = *spec](const std::string& name, Registry& registry) {
    auto problem = lazy_recurrent<LstmProblem>(spec);
    registry.add_qlane(name + "/qlane", problem, run);
    registry.add_peers(name, problem);
    registry.add_qlane(name + "/qlane_native", problem, float_variant(Cell::kLstm, true).run);
    registry.add_qlane(name + "/qlane_create", problem, pack);
    registry.add_qlane(name + "/qlane_onnx", problem, run_plain);
    registry.add_peers(name, problem, Weights::kPlain);
  };
}

void add_variants(Registry& registry) { add_recurrent_variants(Cell::kLstm, registry); }

const Operator kLstm("dynamic_quantize_lstm", {.plan = plan, .add_variants = add_variants});

}  // namespace
}  // namespace qlane::bench
