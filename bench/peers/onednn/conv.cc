#include "ops/conv.h"

#include <stdexcept>
#include <vector>

#include "peers/onednn/product.h"

namespace qlane::bench {
namespace {

using Tag = OneDnn::Tag;
using Argument = OneDnn::Argument;
using Desc = dnnl::memory::desc;
using Dims = dnnl::memory::dims;

Desc in_layout(const Desc& desc, Tag layout) {
  return {desc.get_dims(), desc.get_data_type(), layout};
}

Desc describe_weights(const ConvProblem& problem, Type type) {
  Dims dims = {problem.group_outputs(), problem.group_inputs(), problem.h.kernel, problem.w.kernel};
  if (problem.groups > 1) dims.insert(dims.begin(), problem.groups);
  return OneDnn::describe(type, dims, problem.groups > 1 ? Tag::gohwi : Tag::ohwi);
}

dnnl::primitive_desc choose(const OneDnn& peer, const ConvProblem& problem, const Desc& from,
                            const Desc& weights, const Desc& bias, const Desc& to,
                            const dnnl::primitive_attr& attributes) {
  constexpr auto kInference = dnnl::prop_kind::forward_inference;
  const ConvAxis& h = problem.h;
  const ConvAxis& w = problem.w;
  const Dims strides = {h.stride, w.stride};
  const Dims gaps = {h.dilation - 1, w.dilation - 1};
  const Dims begin = {h.pad, w.pad};
  const Dims end = {h.pad - h.output_padding, w.pad - w.output_padding};
  if (problem.transposed) {
    return dnnl::deconvolution_forward::primitive_desc(
        peer.engine(), kInference, dnnl::algorithm::deconvolution_direct, from, weights, bias, to,
        strides, gaps, begin, end, attributes);
  }
  return dnnl::convolution_forward::primitive_desc(peer.engine(), kInference,
                                                   dnnl::algorithm::convolution_auto, from, weights,
                                                   bias, to, strides, gaps, begin, end, attributes);
}

// The primitive takes its activations in `inner`. Reorders from and to the row's layout are timed.
Call build(const OneDnn& peer, const ConvProblem& problem, Tag outer, Tag inner, Type type) {
  if (problem.groups > 1 && problem.in_channels <= 16 && problem.w.pad >= 8) {
    throw std::runtime_error("on AVX-512, version 3.13 never finishes generating this kernel");
  }
  OneDnnOperands operands(problem, type, problem.groups > 1 ? 0b11 : 0b01);
  const bool whole_sums = !problem.transposed && problem.h.pad == 0 && problem.w.pad == 0;
  const Argument bias = OneDnn::list(DNNL_ARG_BIAS, operands.bias(problem, whole_sums));
  auto& [input, weights, output, attributes, arguments] = operands;
  const Argument from = {
      .role = DNNL_ARG_SRC,
      .desc = OneDnn::describe(
          type, {problem.batch, problem.in_channels, problem.in_h, problem.in_w}, outer),
      .tensor = input};
  const Argument to = {
      .role = DNNL_ARG_DST,
      .desc = OneDnn::describe(
          output.type(), {problem.batch, problem.out_channels, problem.out_h(), problem.out_w()},
          outer),
      .tensor = output};
  const Argument plain = {.role = DNNL_ARG_WEIGHTS,
                          .desc = describe_weights(problem, weights.type()),
                          .tensor = weights};

  const dnnl::primitive_desc primitive =
      choose(peer, problem, in_layout(from.desc, inner), in_layout(plain.desc, Tag::any), bias.desc,
             in_layout(to.desc, inner), attributes);
  require_optimized(primitive);
  const auto as_chosen = [](const Argument& given, const Desc& chosen) -> Argument {
    if (chosen == given.desc) return given;
    return {.role = given.role, .desc = chosen, .tensor = Tensor::scratch(chosen.get_size())};
  };
  const Argument source = as_chosen(from, primitive.src_desc(0));
  const Argument result = as_chosen(to, primitive.dst_desc(0));
  if (inner != outer && source.desc == from.desc && result.desc == to.desc) {
    throw std::runtime_error("it chose the row's own layout");
  }
  arguments.insert(arguments.end(),
                   {source, result, bias, peer.pack(plain, primitive.weights_desc(0))});

  std::vector<Call> steps;
  if (source.desc != from.desc) steps.push_back(peer.reorder(from, source));
  steps.push_back(peer.call(primitive, arguments, result.tensor));
  if (result.desc != to.desc) steps.push_back(peer.reorder(result, to));
  return in_sequence(steps, primitive.impl_info_str());
}

void attempt(const OneDnn& peer, const ConvProblem& problem, Trials& trials) {
  const Tag outer = problem.channels_last() ? Tag::nhwc : Tag::nchw;
  const auto attempt_in = [&](const char* label, Tag inner) {
    attempt_types(problem, label, trials,
                  [&](Type type) { return build(peer, problem, outer, inner, type); });
  };
  attempt_in("conv", outer);
  attempt_in("conv_reordered", Tag::any);
  if (outer != Tag::nhwc) attempt_in("conv_as_nhwc", Tag::nhwc);
}

const Attempt kConv(attempt);

}  // namespace
}  // namespace qlane::bench
