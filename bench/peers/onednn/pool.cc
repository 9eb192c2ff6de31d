#include "ops/pool.h"

#include "peers/onednn/onednn.h"

namespace qlane::bench {
namespace {

Call build(const OneDnn& peer, const PoolProblem& problem, Type type) {
  const auto dims = [](const Shape& pair) { return dnnl::memory::dims{pair[0], pair[1]}; };
  const auto describe = [&](const Shape& pixels) {
    return OneDnn::describe(type, {problem.batch, problem.channels, pixels[0], pixels[1]},
                            problem.channels_last ? OneDnn::Tag::nhwc : OneDnn::Tag::nchw);
  };
  const OneDnn::Argument from = {DNNL_ARG_SRC, describe(problem.image), problem.input.as(type)};
  const OneDnn::Argument to = {DNNL_ARG_DST, describe(problem.pooled()), problem.new_output(type)};
  const auto average = problem.padded() ? dnnl::algorithm::pooling_avg_exclude_padding
                                        : dnnl::algorithm::pooling_avg_include_padding;
  return peer.call(dnnl::pooling_forward::primitive_desc(
                       peer.engine(), dnnl::prop_kind::forward_inference,
                       problem.averages ? average : dnnl::algorithm::pooling_max, from.desc,
                       to.desc, dims(problem.stride), dims(problem.kernel), {0, 0},
                       dims(problem.pad), dims(problem.pad), OneDnn::attributes()),
                   {from, to}, to.tensor);
}

void attempt(const OneDnn& peer, const PoolProblem& problem, Trials& trials) {
  for (const Type type : equivalent_types(problem.input.type())) {
    trials.attempt("pool_" + name_of(type), [&] { return build(peer, problem, type); });
  }
}

const Attempt kPool(attempt);

}  // namespace
}  // namespace qlane::bench
