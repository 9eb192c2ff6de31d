#include "ops/normalization.h"
#include "peers/xnnpack/convert.h"

namespace qlane::bench {
namespace {

Call float_softmax(const Xnnpack& peer, const Tensor& input, const Tensor& output) {
  const auto rows = static_cast<size_t>(input.shape()[0]);
  const auto columns = static_cast<size_t>(input.shape()[1]);
  const auto op = Xnnpack::create(xnn_create_softmax_nc_f32, 0U);
  Xnnpack::require(
      xnn_reshape_softmax_nc_f32(op.get(), columns, columns, columns, rows, peer.pool()));
  Xnnpack::require(xnn_setup_softmax_nc_f32(op.get(), input.data<float>(), output.data<float>()));
  return peer.call(op, {input}, output);
}

Call through_floats(const Xnnpack& peer, const SoftmaxProblem& problem, Type type) {
  const Tensor floats = problem.new_floats();
  return in_sequence({convert(peer, problem.input.as(type), floats, problem.input_scale),
                      float_softmax(peer, floats, floats),
                      convert(peer, floats, problem.new_output(type), problem.output_scale)},
                     "softmax_f32");
}

Call byte_softmax(const Xnnpack& peer, const SoftmaxProblem& problem) {
  const Tensor input = problem.input.as(Type::kU8);
  const Tensor output = problem.new_output(Type::kU8);
  const auto columns = static_cast<size_t>(problem.columns());
  const auto op =
      Xnnpack::create(xnn_create_softmax_nc_qu8, problem.input_scale,
                      static_cast<uint8_t>(output.zero_point()), problem.output_scale, 0U);
  Xnnpack::require(xnn_reshape_softmax_nc_qu8(op.get(), columns, columns, columns,
                                              static_cast<size_t>(problem.rows()), peer.pool()));
  Xnnpack::require(
      xnn_setup_softmax_nc_qu8(op.get(), input.data<uint8_t>(), output.data<uint8_t>()));
  return peer.call(op, {input}, output);
}

void attempt(const Xnnpack& peer, const SoftmaxProblem& problem, Trials& trials) {
  if (problem.is_f32_to_f32()) {
    trials.attempt("softmax_f32",
                   [&] { return float_softmax(peer, problem.input, problem.new_floats()); });
  }
  if (!problem.is_8_to_8_bits()) return;
  trials.attempt("softmax_u8", [&] { return byte_softmax(peer, problem); });
  for (const Type type : equivalent_types(problem.input.type())) {
    trials.attempt("via_f32_" + name_of(type), [&] { return through_floats(peer, problem, type); });
  }
}

const Attempt kSoftmax(attempt);

}  // namespace
}  // namespace qlane::bench
