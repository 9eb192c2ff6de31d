#include "ops/matmul.h"

#include "peers/onnxruntime/product.h"

namespace qlane::bench {
namespace {

void attempt(const OnnxRuntime& peer, const MatmulProblem& problem, Trials& trials) {
  // The optimizer fuses the transpose into a float product.
  const auto second = [&](OnnxGraph& graph, const Tensor& b) {
    const std::string name = graph.input(b);
    return problem.transpose_b
               ? graph.node("Transpose", {name}, {{"perm", std::vector<int64_t>{0, 2, 1}}})
               : name;
  };
  trials.attempt("matmul_f32", [&] {
    OnnxGraph graph;
    graph.node("MatMul",
               {graph.input(problem.input.as(Type::kF32)), second(graph, problem.real_weights())});
    return peer.call(graph, problem.new_output(Type::kF32));
  });
  attempt_signs(problem, "qlinear_matmul", trials, [&](const OnnxOperands& tensors) {
    OnnxGraph graph;
    auto operands = tensors.leading(graph.input(tensors.input), second(graph, tensors.weights));
    operands.insert(operands.end(), {unit_scale(), zero_points_of(tensors.output)});
    graph.node("QLinearMatMul", operands);
    return peer.call(graph, tensors.output);
  });
}

const Attempt kMatmul(attempt);

}  // namespace
}  // namespace qlane::bench
