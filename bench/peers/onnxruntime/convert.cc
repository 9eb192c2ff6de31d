#include "ops/convert.h"

#include "peers/onnxruntime/onnxruntime.h"

namespace qlane::bench {
namespace {

void attempt(const OnnxRuntime& peer, const ConvertProblem& problem, Trials& trials) {
  for (const Type type : equivalent_types(problem.integer_type())) {
    const Tensor input = problem.input_with(type);
    const Tensor output = problem.new_output(type);
    const std::string op = problem.quantizes() ? "QuantizeLinear" : "DequantizeLinear";
    OnnxGraph graph;
    graph.node(op, {graph.input(input), Tensor::scalar(Type::kF32, ConvertProblem::kScale),
                    zero_points_of(problem.quantizes() ? output : input)});
    trials.attempt(op + "_" + name_of(type), [&] { return peer.call(graph, output); });
  }
}

const Attempt kConvert(attempt);

}  // namespace
}  // namespace qlane::bench
