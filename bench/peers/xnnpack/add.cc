#include "ops/elementwise.h"
#include "peers/xnnpack/xnnpack.h"

namespace qlane::bench {
namespace {

Call build(const Xnnpack& peer, const Tensor& first, const Tensor& second, const Tensor& output) {
  const xnn_quantization_params a = {first.zero_point(), AddProblem::kFirstScale};
  const xnn_quantization_params b = {second.zero_point(), AddProblem::kSecondScale};
  const xnn_quantization_params to = {output.zero_point(), AddProblem::kOutputScale};
  const auto op = Xnnpack::create(
      xnn_create_binary_elementwise_nd, xnn_binary_add,
      output.type() == Type::kS8 ? xnn_datatype_qint8 : xnn_datatype_quint8, &a, &b, &to, 0U);
  const size_t size = output.size();
  Xnnpack::require(xnn_reshape_binary_elementwise_nd(op.get(), 1, &size, 1, &size, peer.pool()));
  Xnnpack::require(
      xnn_setup_binary_elementwise_nd(op.get(), first.data(), second.data(), output.data()));
  return peer.call(op, {first, second}, output);
}

void attempt(const Xnnpack& peer, const AddProblem& problem, Trials& trials) {
  problem.attempt_signs(peer, trials, build);
}

const Attempt kAdd(attempt);

}  // namespace
}  // namespace qlane::bench
