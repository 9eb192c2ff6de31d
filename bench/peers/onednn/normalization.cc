#include "ops/normalization.h"

#include "peers/onednn/onednn.h"

namespace qlane::bench {
namespace {

constexpr auto kInference = dnnl::prop_kind::forward_inference;

OneDnn::Argument matrix(int role, const Tensor& tensor) {
  return {role,
          OneDnn::describe(tensor.type(), {tensor.shape()[0], tensor.shape()[1]}, OneDnn::Tag::ab),
          tensor};
}

OneDnn::Argument scale_of(int role, float scale) {
  return OneDnn::list(DNNL_ARG_ATTR_SCALES | role, Tensor::scalar(Type::kF32, scale));
}

// The zero point stays in, since softmax ignores a constant.
Call scale_to_floats(const OneDnn& peer, const Tensor& input, float scale, const Tensor& floats) {
  const auto from = matrix(DNNL_ARG_SRC, input);
  const auto to = matrix(DNNL_ARG_DST, floats);
  dnnl::primitive_attr attributes = OneDnn::attributes();
  attributes.set_scales_mask(from.role, 0);
  return peer.call(
      dnnl::reorder::primitive_desc(peer.engine(), from.desc, peer.engine(), to.desc, attributes),
      {from, to, scale_of(from.role, scale)}, floats);
}

// Its source scale applies after exp, so integers are converted first.
Call build_softmax(const OneDnn& peer, const SoftmaxProblem& problem, const Tensor& output) {
  std::vector<Call> steps;
  Tensor floats = problem.input;
  if (floats.type() != Type::kF32) {
    floats = problem.new_floats();
    steps.push_back(scale_to_floats(peer, problem.input, problem.input_scale, floats));
  }
  const auto from = matrix(DNNL_ARG_SRC, floats);
  const auto to = matrix(DNNL_ARG_DST, output);
  std::vector arguments = {from, to};
  dnnl::primitive_attr attributes = OneDnn::attributes();
  if (output.type() != Type::kF32) {
    attributes.set_scales_mask(to.role, 0);
    arguments.push_back(scale_of(to.role, problem.output_scale));
  }
  steps.push_back(peer.call(dnnl::softmax_forward::primitive_desc(
                                peer.engine(), kInference, dnnl::algorithm::softmax_accurate,
                                from.desc, to.desc, 1, attributes),
                            arguments, output));
  return in_sequence(steps, steps.back().label);
}

void attempt_softmax(const OneDnn& peer, const SoftmaxProblem& problem, Trials& trials) {
  if (!problem.is_8_to_8_bits() && !problem.is_f32_to_f32()) return;
  for (const Type type : equivalent_types(problem.output.type)) {
    const Tensor output = problem.new_output(type);
    if (output.zero_point() != 0) continue;  // it takes none
    trials.attempt("softmax_" + name_of(type),
                   [&] { return build_softmax(peer, problem, output); });
  }
}

// The input's quantization cancels but for epsilon, and the output's goes into the weights.
Call build_norm(const OneDnn& peer, const NormProblem& problem, Type type) {
  const Tensor output = problem.new_output(type);
  const Tensor weight({}, problem.weight.shape());
  const Tensor bias({}, problem.weight.shape());
  for (size_t i = 0; i < weight.size(); ++i) {
    weight.set_value(i, problem.weight.value(i) / problem.output_scale);
    bias.set_value(i, (problem.bias.value(i) / problem.output_scale) + output.zero_point());
  }
  const auto from = matrix(DNNL_ARG_SRC, problem.input.as(type));
  const auto to = matrix(DNNL_ARG_DST, output);
  return peer.call(
      dnnl::layer_normalization_forward::primitive_desc(
          peer.engine(), kInference, from.desc, to.desc,
          NormProblem::kEpsilon / (problem.input_scale * problem.input_scale),
          dnnl::normalization_flags::use_scale | dnnl::normalization_flags::use_shift,
          OneDnn::attributes()),
      {from, to, OneDnn::list(DNNL_ARG_SCALE, weight), OneDnn::list(DNNL_ARG_SHIFT, bias)}, output);
}

void attempt_norm(const OneDnn& peer, const NormProblem& problem, Trials& trials) {
  if (!problem.is_8_to_8_bits() && !problem.is_f32_to_f32()) return;
  for (const Type type : equivalent_types(problem.input.type())) {
    trials.attempt("layer_norm_" + name_of(type), [&] { return build_norm(peer, problem, type); });
  }
}

const Attempt kSoftmax(attempt_softmax);
const Attempt kNorm(attempt_norm);

}  // namespace
}  // namespace qlane::bench
