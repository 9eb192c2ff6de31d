#include "ops/recurrent.h"

#include "peers/onnxruntime/onnxruntime.h"

namespace qlane::bench {
namespace {

constexpr const char* kAbsent = "";

OnnxGraph::Attributes attributes_of(const RecurrentProblem& problem) {
  return {{"hidden_size", static_cast<int64_t>(problem.hidden_size)},
          {"direction", problem.directions == 2 ? "bidirectional" : "forward"}};
}

// What every recurrent operator begins with.
std::vector<OnnxGraph::Operand> leading(OnnxGraph& graph, const RecurrentProblem& problem,
                                        const Tensor& w, const Tensor& r, Weights kind) {
  return {graph.input(problem.input),
          graph.weights(w, kind),
          graph.weights(r, kind),
          problem.onnx_bias(),
          kAbsent,
          graph.input(problem.initial_h)};
}

Call quantized_lstm(const OnnxRuntime& peer, const LstmProblem& problem, Type type, Weights kind) {
  const Tensor w = problem.of_input.weights.as(type).permuted({0, 2, 1});
  const Tensor r = problem.of_hidden.weights.as(type).permuted({0, 2, 1});
  const Tensor zero_points = zero_points_of(w, problem.of_input.scales.shape());
  OnnxGraph graph;
  auto operands = leading(graph, problem, w, r, kind);
  operands.insert(operands.end(), {graph.input(problem.initial_c), kAbsent, problem.of_input.scales,
                                   zero_points, problem.of_hidden.scales, zero_points});
  graph.node("DynamicQuantizeLSTM", operands, attributes_of(problem), OnnxGraph::kMicrosoft,
             {problem.new_state(), problem.new_state()});
  return peer.call(graph, problem.new_output());
}

void attempt_lstm(const OnnxRuntime& peer, const LstmProblem& problem, Trials& trials) {
  for (const Type type : equivalent_types(Type::kS8)) {
    trials.attempt("dynamic_u8" + name_of(type),
                   [&] { return quantized_lstm(peer, problem, type, trials.weights()); });
  }
  trials.attempt("lstm_f32", [&] {
    OnnxGraph graph;
    auto operands = leading(graph, problem, problem.of_input.real_weights(),
                            problem.of_hidden.real_weights(), trials.weights());
    operands.emplace_back(graph.input(problem.initial_c));
    graph.node("LSTM", operands, attributes_of(problem), {},
               {problem.new_state(), problem.new_state()});
    return peer.call(graph, problem.new_output());
  });
}

void attempt_gru(const OnnxRuntime& peer, const GruProblem& problem, Trials& trials) {
  trials.attempt("gru_f32", [&] {
    OnnxGraph::Attributes attributes = attributes_of(problem);
    attributes["linear_before_reset"] = 1;
    OnnxGraph graph;
    graph.node("GRU",
               leading(graph, problem, problem.of_input.real_weights(),
                       problem.of_hidden.real_weights(), trials.weights()),
               attributes);
    return peer.call(graph, problem.new_output());
  });
}

const Attempt kLstm(attempt_lstm);
const Attempt kGru(attempt_gru);

}  // namespace
}  // namespace qlane::bench
