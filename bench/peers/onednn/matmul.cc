#include "ops/matmul.h"

#include "peers/onednn/product.h"

namespace qlane::bench {
namespace {

using Tag = OneDnn::Tag;

Call build(const OneDnn& peer, const MatmulProblem& problem, Type type) {
  OneDnnOperands operands(problem, type, 0);
  auto& [input, weights, output, attributes, arguments] = operands;
  operands.pass_zero_point(DNNL_ARG_SRC, input);
  operands.pass_zero_point(DNNL_ARG_DST, output);
  const Shape& shape = input.shape();
  const int64_t n = output.shape()[2];
  const auto a = OneDnn::describe(type, {shape[0], shape[1], shape[2]}, Tag::abc);
  const auto b = OneDnn::describe(weights.type(), {shape[0], shape[2], n},
                                  problem.transpose_b ? Tag::acb : Tag::abc);
  const auto to = OneDnn::describe(output.type(), {shape[0], shape[1], n}, Tag::abc);
  const dnnl::matmul::primitive_desc primitive(peer.engine(), a, b, to, attributes);
  require_optimized(primitive);
  arguments.push_back({.role = DNNL_ARG_SRC, .desc = a, .tensor = input});
  arguments.push_back({.role = DNNL_ARG_WEIGHTS, .desc = b, .tensor = weights});
  arguments.push_back({.role = DNNL_ARG_DST, .desc = to, .tensor = output});
  return peer.call(primitive, arguments, output);
}

void attempt(const OneDnn& peer, const MatmulProblem& problem, Trials& trials) {
  attempt_types(problem, "matmul", trials, [&](Type type) { return build(peer, problem, type); });
}

const Attempt kMatmul(attempt);

}  // namespace
}  // namespace qlane::bench
