#include "ops/linear.h"

#include "peers/xnnpack/product.h"

namespace qlane::bench {
namespace {

template <class T>
Call build(const Xnnpack& peer, const LinearProblem& problem, const auto& steps,
           auto... arguments) {
  const Tensor input = problem.input.as(type_of<T>());
  const Tensor output = problem.new_output(type_of<T>());
  const auto create = [=, k = problem.k, n = problem.n] {
    return Xnnpack::create(steps.create, k, n, k, n, arguments..., kNoFlags, nullptr);
  };
  const auto op = create();
  Xnnpack::require(steps.reshape(op.get(), problem.m, peer.pool()));
  Xnnpack::require(steps.setup(op.get(), input.data<T>(), output.data<T>()));
  Call call = peer.call(op, {input}, output);
  call.create = create;
  return call;
}

// This operator scales the bias along with the sum.
Call float_by_8_bit(const Xnnpack& peer, const LinearProblem& problem) {
  return build<float>(
      peer, problem,
      Steps{xnn_create_fully_connected_nc_f32_qc8w, xnn_reshape_fully_connected_nc_f32_qc8w,
            xnn_setup_fully_connected_nc_f32_qc8w},
      Values<float>{channel_scales(problem)}, Values<int8_t>{problem.weights.as(Type::kS8)},
      Values<float>{problem.bias.as(Type::kF32)}, -kInfinity, kInfinity);
}

void attempt(const Xnnpack& peer, const LinearProblem& problem, Trials& trials) {
  attempt_layer_types(problem, trials, [&]<class T>(T, auto... arguments) {
    const auto steps = steps_for<T>(
        Steps{xnn_create_fully_connected_nc_qs8_qc8w, xnn_reshape_fully_connected_nc_qs8_qc8w,
              xnn_setup_fully_connected_nc_qs8_qc8w},
        Steps{xnn_create_fully_connected_nc_qu8, xnn_reshape_fully_connected_nc_qu8,
              xnn_setup_fully_connected_nc_qu8},
        Steps{xnn_create_fully_connected_nc_f32, xnn_reshape_fully_connected_nc_f32,
              xnn_setup_fully_connected_nc_f32});
    return build<T>(peer, problem, steps, arguments...);
  });
  if (has_symmetric_8_bit_weights(problem)) {
    trials.attempt("f32_qc8w", [&] { return float_by_8_bit(peer, problem); });
  }
}

const Attempt kLinear(attempt);

}  // namespace
}  // namespace qlane::bench
