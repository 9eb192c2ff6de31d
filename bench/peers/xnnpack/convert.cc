#include "ops/convert.h"

#include "peers/xnnpack/xnnpack.h"

namespace qlane::bench {
namespace {

xnn_datatype datatype_of(const Tensor& tensor) {
  if (tensor.type() == Type::kF32) return xnn_datatype_fp32;
  return tensor.type() == Type::kS8 ? xnn_datatype_qint8 : xnn_datatype_quint8;
}

xnn_quantization_params quantization_of(const Tensor& tensor) {
  return {.zero_point = tensor.zero_point(),
          .scale = tensor.type() == Type::kF32 ? 1 : ConvertProblem::kScale};
}

Call build(const Xnnpack& peer, const Tensor& input, const Tensor& output) {
  const xnn_quantization_params from = quantization_of(input);
  const xnn_quantization_params to = quantization_of(output);
  const auto op =
      Xnnpack::create(xnn_create_unary_elementwise_nc, xnn_unary_convert, datatype_of(input),
                      datatype_of(output), nullptr, nullptr, &from, &to, 0U);
  const size_t size = input.size();
  Xnnpack::require(xnn_reshape_unary_elementwise_nc(op.get(), 1, size, size, size, peer.pool()));
  Xnnpack::require(xnn_setup_unary_elementwise_nc(op.get(), input.data(), output.data()));
  return peer.call(op, {input}, output);
}

void attempt(const Xnnpack& peer, const ConvertProblem& problem, Trials& trials) {
  if (!is_8_bit(problem.integer_type())) return;
  for (const Type type : equivalent_types(problem.integer_type())) {
    trials.attempt("convert_" + name_of(type),
                   [&] { return build(peer, problem.input_with(type), problem.new_output(type)); });
  }
}

const Attempt kConvert(attempt);

}  // namespace
}  // namespace qlane::bench
