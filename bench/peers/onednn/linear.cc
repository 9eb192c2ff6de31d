#include "ops/linear.h"

#include "peers/onednn/product.h"

namespace qlane::bench {
namespace {

using Tag = OneDnn::Tag;
using Dims = dnnl::memory::dims;

// As a matmul or as an inner product.
Call build(const OneDnn& peer, const LinearProblem& problem, bool matmul, Type type) {
  OneDnnOperands operands(problem, type, matmul ? 0b10 : 0b01);
  const Tensor bias = operands.bias(problem, true);
  auto& [input, weights, output, attributes, arguments] = operands;
  const int64_t m = input.shape()[0];
  const int64_t k = input.shape()[1];
  const int64_t n = weights.shape()[0];
  const auto plain = matmul ? OneDnn::describe(weights.type(), {k, n}, Tag::ba)
                            : OneDnn::describe(weights.type(), {n, k}, Tag::ab);
  const auto any = OneDnn::describe(weights.type(), plain.get_dims(), Tag::any);
  const auto from = OneDnn::describe(type, {m, k}, Tag::ab);
  const auto to = OneDnn::describe(output.type(), {m, n}, Tag::ab);
  const auto offsets =
      OneDnn::describe(Type::kF32, {n}, Tag::a).reshape(matmul ? Dims{1, n} : Dims{n});

  dnnl::primitive_desc primitive;
  if (matmul) {
    primitive = dnnl::matmul::primitive_desc(peer.engine(), from, any, offsets, to, attributes);
  } else {
    primitive = dnnl::inner_product_forward::primitive_desc(
        peer.engine(), dnnl::prop_kind::forward_inference, from, any, offsets, to, attributes);
  }
  require_optimized(primitive);
  arguments.push_back({.role = DNNL_ARG_SRC, .desc = from, .tensor = input});
  arguments.push_back({.role = DNNL_ARG_BIAS, .desc = offsets, .tensor = bias});
  arguments.push_back({.role = DNNL_ARG_DST, .desc = to, .tensor = output});
  arguments.push_back(peer.pack({.role = DNNL_ARG_WEIGHTS, .desc = plain, .tensor = weights},
                                primitive.weights_desc(0)));
  return peer.call(primitive, arguments, output);
}

// Three primitives can compute the layer, and each is the fastest somewhere.
void attempt(const OneDnn& peer, const LinearProblem& problem, Trials& trials) {
  for (const bool matmul : {true, false}) {
    attempt_types(problem, matmul ? "matmul" : "inner_product", trials,
                  [&](Type type) { return build(peer, problem, matmul, type); });
  }
  peer.attempt(problem.as_conv(), trials);
}

const Attempt kLinear(attempt);

}  // namespace
}  // namespace qlane::bench
