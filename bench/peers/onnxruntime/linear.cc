#include "ops/linear.h"

#include "peers/onnxruntime/product.h"

namespace qlane::bench {
namespace {

void attempt(const OnnxRuntime& peer, const LinearProblem& problem, Trials& trials) {
  const OnnxGraph::Attributes attributes = {{"transB", 1}};
  trials.attempt("gemm_f32", [&] {
    OnnxGraph graph;
    graph.node("Gemm",
               {graph.input(problem.input.as(Type::kF32)),
                graph.weights(problem.real_weights(), trials.weights()), problem.real_bias()},
               attributes);
    return peer.call(graph, problem.new_output(Type::kF32));
  });
  attempt_signs(problem, "qgemm", trials, [&](const OnnxOperands& tensors) {
    OnnxGraph graph;
    auto operands = tensors.leading(graph.input(tensors.input),
                                    graph.weights(tensors.weights, trials.weights()));
    operands.emplace_back(problem.bias);
    if (tensors.output.type() != Type::kF32) {
      operands.insert(operands.end(), {unit_scale(), zero_points_of(tensors.output)});
    }
    graph.node("QGemm", operands, attributes, OnnxGraph::kMicrosoft);
    return peer.call(graph, tensors.output);
  });
  if (problem.is_8_by_8_bit()) peer.attempt(problem.as_conv(), trials);
}

const Attempt kLinear(attempt);

}  // namespace
}  // namespace qlane::bench
