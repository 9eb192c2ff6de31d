#include "ops/elementwise.h"
#include "peers/onednn/onednn.h"

namespace qlane::bench {
namespace {

Call build(const OneDnn& peer, const Tensor& first, const Tensor& second, const Tensor& output) {
  // Its binary primitive takes no zero points, so they are folded into a constant that it adds.
  const float first_scale = AddProblem::kFirstScale / AddProblem::kOutputScale;
  const float second_scale = AddProblem::kSecondScale / AddProblem::kOutputScale;
  const auto a = OneDnn::list(DNNL_ARG_SRC_0, first);
  const auto b = OneDnn::list(DNNL_ARG_SRC_1, second);
  const auto to = OneDnn::list(DNNL_ARG_DST, output);
  dnnl::post_ops shift;
  shift.append_eltwise(dnnl::algorithm::eltwise_linear, 1,
                       static_cast<float>(output.zero_point()) -
                           (static_cast<float>(first.zero_point()) * first_scale) -
                           (static_cast<float>(second.zero_point()) * second_scale));
  dnnl::primitive_attr attributes = OneDnn::attributes();
  attributes.set_scales_mask(a.role, 0);
  attributes.set_scales_mask(b.role, 0);
  attributes.set_post_ops(shift);
  return peer.call(
      dnnl::binary::primitive_desc(peer.engine(), dnnl::algorithm::binary_add, a.desc, b.desc,
                                   to.desc, attributes),
      {a, b, to,
       OneDnn::list(DNNL_ARG_ATTR_SCALES | a.role, Tensor::scalar(Type::kF32, first_scale)),
       OneDnn::list(DNNL_ARG_ATTR_SCALES | b.role, Tensor::scalar(Type::kF32, second_scale))},
      output);
}

void attempt(const OneDnn& peer, const AddProblem& problem, Trials& trials) {
  problem.attempt_signs(peer, trials, build);
}

const Attempt kAdd(attempt);

}  // namespace
}  // namespace qlane::bench
