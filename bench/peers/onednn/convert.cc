#include "ops/convert.h"

#include "peers/onednn/onednn.h"

namespace qlane::bench {
namespace {

// A reorder converts between types, with the scale and zero point on the integer side.
Call build(const OneDnn& peer, const ConvertProblem& problem, Type type) {
  const Tensor output = problem.new_output(type);
  const auto from = OneDnn::list(DNNL_ARG_SRC, problem.input_with(type));
  const auto to = OneDnn::list(DNNL_ARG_DST, output);
  const OneDnn::Argument& integers = problem.quantizes() ? to : from;

  dnnl::primitive_attr attributes = OneDnn::attributes();
  attributes.set_scales_mask(integers.role, 0);
  std::vector arguments = {from, to,
                           OneDnn::list(DNNL_ARG_ATTR_SCALES | integers.role,
                                        Tensor::scalar(Type::kF32, ConvertProblem::kScale))};
  if (integers.tensor.zero_point() != 0) {
    attributes.set_zero_points_mask(integers.role, 0);
    arguments.push_back(OneDnn::list(DNNL_ARG_ATTR_ZERO_POINTS | integers.role,
                                     Tensor::scalar(Type::kS32, integers.tensor.zero_point())));
  }
  return peer.call(
      dnnl::reorder::primitive_desc(peer.engine(), from.desc, peer.engine(), to.desc, attributes),
      arguments, output);
}

void attempt(const OneDnn& peer, const ConvertProblem& problem, Trials& trials) {
  for (const Type type : equivalent_types(problem.integer_type())) {
    trials.attempt("reorder_" + name_of(type), [&] { return build(peer, problem, type); });
  }
}

const Attempt kConvert(attempt);

}  // namespace
}  // namespace qlane::bench
