#include "ops/elementwise.h"
#include "peers/onnxruntime/onnxruntime.h"

namespace qlane::bench {
namespace {

Call build(const OnnxRuntime& peer, const Tensor& first, const Tensor& second,
           const Tensor& output) {
  const auto scale = [](float value) { return Tensor::scalar(Type::kF32, value); };
  OnnxGraph graph;
  graph.node("QLinearAdd",
             {graph.input(first), scale(AddProblem::kFirstScale), zero_points_of(first),
              graph.input(second), scale(AddProblem::kSecondScale), zero_points_of(second),
              scale(AddProblem::kOutputScale), zero_points_of(output)},
             {}, OnnxGraph::kMicrosoft);
  return peer.call(graph, output);
}

void attempt(const OnnxRuntime& peer, const AddProblem& problem, Trials& trials) {
  problem.attempt_signs(peer, trials, build);
}

const Attempt kAdd(attempt);

}  // namespace
}  // namespace qlane::bench
