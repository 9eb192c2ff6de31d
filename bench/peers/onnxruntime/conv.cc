#include "ops/conv.h"

#include "peers/onnxruntime/product.h"

namespace qlane::bench {
namespace {

using List = std::vector<int64_t>;

OnnxGraph::Attributes attributes_of(const ConvProblem& problem) {
  const ConvAxis& h = problem.h;
  const ConvAxis& w = problem.w;
  OnnxGraph::Attributes attributes = {{"group", problem.groups},
                                      {"kernel_shape", List{h.kernel, w.kernel}},
                                      {"strides", List{h.stride, w.stride}},
                                      {"dilations", List{h.dilation, w.dilation}},
                                      {"pads", List{h.pad, w.pad, h.pad, w.pad}}};
  if (problem.transposed) attributes["output_padding"] = List{h.output_padding, w.output_padding};
  return attributes;
}

OnnxGraph integer_graph(const ConvProblem& problem, const OnnxOperands& tensors, Weights kind) {
  OnnxGraph graph;
  auto operands = tensors.leading(
      graph.input(tensors.input),
      graph.weights(problem.arrange(tensors.weights, Layout::kChannelsFirst), kind));
  operands.insert(operands.end(), {unit_scale(), zero_points_of(tensors.output), problem.bias});
  auto attributes = attributes_of(problem);
  if (problem.channels_last()) attributes["channels_last"] = 1;
  graph.node("QLinearConv", operands, attributes,
             problem.channels_last() ? OnnxGraph::kMicrosoft : "");
  return graph;
}

// The float operators take only channels first.
OnnxGraph float_graph(const ConvProblem& problem, Weights kind) {
  OnnxGraph graph;
  const auto transpose = [&](const std::string& name, const List& order) {
    return problem.channels_last() ? graph.node("Transpose", {name}, {{"perm", order}}) : name;
  };
  const std::string input = transpose(graph.input(problem.input.as(Type::kF32)), {0, 3, 1, 2});
  const Tensor weights = problem.arrange(problem.real_weights(), Layout::kChannelsFirst);
  transpose(graph.node(problem.transposed ? "ConvTranspose" : "Conv",
                       {input, graph.weights(weights, kind), problem.real_bias()},
                       attributes_of(problem)),
            {0, 2, 3, 1});
  return graph;
}

void attempt(const OnnxRuntime& peer, const ConvProblem& problem, Trials& trials) {
  const auto attempt_graphs = [&](const std::string& label, bool change_layouts) {
    trials.attempt(label + "_f32", [&] {
      return peer.call(float_graph(problem, trials.weights()), problem.new_output(Type::kF32),
                       change_layouts);
    });
    if (problem.transposed) return;
    attempt_signs(problem, label, trials, [&](const OnnxOperands& tensors) {
      return peer.call(integer_graph(problem, tensors, trials.weights()), tensors.output,
                       change_layouts);
    });
  };
  attempt_graphs("conv", true);
  if (!problem.channels_last()) attempt_graphs("conv_as_given", false);
}

const Attempt kConv(attempt);

}  // namespace
}  // namespace qlane::bench
