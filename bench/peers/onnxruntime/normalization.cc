#include "ops/normalization.h"

#include "peers/onnxruntime/onnxruntime.h"

namespace qlane::bench {
namespace {

Tensor scale(float value) { return Tensor::scalar(Type::kF32, value); }

// Attempts a float operator, between conversions if the problem has integers.
void attempt_floats(const OnnxRuntime& peer, const RowsProblem& problem, const std::string& op,
                    const std::vector<Tensor>& constants, Trials& trials) {
  const bool converts = problem.is_8_to_8_bits();
  if (!converts && !problem.is_f32_to_f32()) return;
  for (const Type type : equivalent_types(problem.input.type())) {
    const Tensor input = problem.input.as(type);
    const Tensor output = problem.new_output(type);
    OnnxGraph graph;
    std::string value = graph.input(input);
    if (converts) {
      value = graph.node("DequantizeLinear",
                         {value, scale(problem.input_scale), zero_points_of(input)});
    }
    std::vector<OnnxGraph::Operand> operands = {value};
    operands.insert(operands.end(), constants.begin(), constants.end());
    value = graph.node(op, operands);
    if (converts)
      graph.node("QuantizeLinear", {value, scale(problem.output_scale), zero_points_of(output)});
    trials.attempt(op + "_" + name_of(type), [&] { return peer.call(graph, output); });
    // Only the full optimizer fuses the three nodes, as into QLinearSoftmax, which can be slower.
    if (converts)
      trials.attempt(op + "_unfused_" + name_of(type),
                     [&] { return peer.call(graph, output, false); });
  }
}

void attempt_softmax(const OnnxRuntime& peer, const SoftmaxProblem& problem, Trials& trials) {
  attempt_floats(peer, problem, "Softmax", {}, trials);
}

void attempt_norm(const OnnxRuntime& peer, const NormProblem& problem, Trials& trials) {
  attempt_floats(peer, problem, "LayerNormalization", {problem.weight, problem.bias}, trials);
}

const Attempt kSoftmax(attempt_softmax);
const Attempt kNorm(attempt_norm);

}  // namespace
}  // namespace qlane::bench
