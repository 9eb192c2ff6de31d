// XNNPACK's conversion between f32 and 8 bits, as a step of other attempts.
#pragma once

#include "peers/xnnpack/xnnpack.h"

namespace qlane::bench {

// `scale` is that of the tensor of integers.
inline Call convert(const Xnnpack& peer, const Tensor& input, const Tensor& output, float scale) {
  const auto datatype_of = [](const Tensor& tensor) {
    if (tensor.type() == Type::kF32) return xnn_datatype_fp32;
    return tensor.type() == Type::kS8 ? xnn_datatype_qint8 : xnn_datatype_quint8;
  };
  const auto quantization_of = [=](const Tensor& tensor) -> xnn_quantization_params {
    return {.zero_point = tensor.zero_point(), .scale = tensor.type() == Type::kF32 ? 1 : scale};
  };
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

}  // namespace qlane::bench
