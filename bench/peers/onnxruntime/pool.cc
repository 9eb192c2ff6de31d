#include "ops/pool.h"

#include "peers/onnxruntime/onnxruntime.h"

namespace qlane::bench {
namespace {

Call build(const OnnxRuntime& peer, const PoolProblem& problem, Type type, bool global) {
  const Tensor input = problem.input.as(type);
  const Tensor output = problem.new_output(type);
  const auto list = [](const Shape& pair) { return std::vector<int64_t>{pair[0], pair[1]}; };
  const Shape& pad = problem.pad;
  OnnxGraph::Attributes attributes;
  if (!global) {
    attributes = {{"kernel_shape", list(problem.kernel)},
                  {"strides", list(problem.stride)},
                  {"pads", std::vector{pad[0], pad[1], pad[0], pad[1]}}};
  }
  OnnxGraph graph;
  if (!problem.averages && problem.channels_last) {
    graph.node("NhwcMaxPool", {graph.input(input)}, attributes, OnnxGraph::kMicrosoft);
  } else if (!problem.averages || type == Type::kF32) {
    graph.node(std::string(global ? "Global" : "") + (problem.averages ? "AveragePool" : "MaxPool"),
               {graph.input(input)}, attributes);
  } else {
    const Tensor scale = Tensor::scalar(Type::kF32, 1);
    attributes["channels_last"] = int64_t{problem.channels_last ? 1 : 0};
    graph.node(global ? "QLinearGlobalAveragePool" : "QLinearAveragePool",
               {graph.input(input), scale, zero_points_of(input), scale, zero_points_of(output)},
               attributes, OnnxGraph::kMicrosoft);
  }
  return peer.call(graph, output);
}

void attempt(const OnnxRuntime& peer, const PoolProblem& problem, Trials& trials) {
  const bool global = problem.averages && problem.kernel == problem.image && !problem.padded();
  for (const Type type : equivalent_types(problem.input.type())) {
    if (type == Type::kF32 && problem.channels_last) continue;
    trials.attempt("pool_" + name_of(type), [&] { return build(peer, problem, type, global); });
  }
}

const Attempt kPool(attempt);

}  // namespace
}  // namespace qlane::bench
