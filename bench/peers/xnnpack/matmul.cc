#include "ops/matmul.h"

#include "peers/xnnpack/product.h"

namespace qlane::bench {
namespace {

template <class T>
Call build(const Xnnpack& peer, const MatmulProblem& problem, const Tensor& b, const auto& steps,
           auto... arguments) {
  const Tensor a = problem.input.as(type_of<T>());
  const Tensor output = problem.new_output(type_of<T>());
  const uint32_t flags = problem.transpose_b ? XNN_FLAG_TRANSPOSE_B : kNoFlags;
  const auto op = Xnnpack::create(steps.create, arguments..., flags);
  size_t bytes = 0;
  Xnnpack::require(steps.reshape(op.get(), 1, &problem.batch, &problem.batch, problem.m, problem.k,
                                 problem.n, &bytes, peer.pool()));
  const Tensor workspace = Tensor::scratch(bytes);
  Xnnpack::require(
      steps.setup(op.get(), workspace.data(), a.data<T>(), b.data<T>(), output.data<T>()));
  return peer.call(op, {a, b, workspace, problem.scales}, output);
}

void attempt(const Xnnpack& peer, const MatmulProblem& problem, Trials& trials) {
  if (is_all_8_bit(problem) && has_symmetric_8_bit_weights(problem)) {
    trials.attempt("qs8", [&] {
      return build<int8_t>(
          peer, problem, problem.weights.as(Type::kS8),
          Steps{xnn_create_batch_matrix_multiply_nc_qs8, xnn_reshape_batch_matrix_multiply_nc_qs8,
                xnn_setup_batch_matrix_multiply_nc_qs8},
          zero_point_as<int8_t>(problem.input.coding()), zero_point_as<int8_t>(problem.output),
          int8_t{INT8_MIN}, int8_t{INT8_MAX}, problem.scales.data<float>());
    });
  }
  trials.attempt("f32", [&] {
    return build<float>(
        peer, problem, problem.real_weights(),
        Steps{xnn_create_batch_matrix_multiply_nc_f32, xnn_reshape_batch_matrix_multiply_nc_f32,
              xnn_setup_batch_matrix_multiply_nc_f32});
  });
}

const Attempt kMatmul(attempt);

}  // namespace
}  // namespace qlane::bench
