// XNNPACK has no 8-bit average pooling, so a mean or a depthwise convolution stands in.
#include "ops/pool.h"

#include <array>
#include <vector>

#include "peers/xnnpack/product.h"
#include "qlane/core/quantization.h"

namespace qlane::bench {
namespace {

size_t size_of(int64_t value) { return static_cast<size_t>(value); }
uint32_t u32(int64_t value) { return static_cast<uint32_t>(value); }

Xnnpack::Operator create(const PoolProblem& problem, auto function, auto... arguments) {
  const Shape& pad = problem.pad;
  return Xnnpack::create(function, u32(pad[0]), u32(pad[1]), u32(pad[0]), u32(pad[1]),
                         u32(problem.kernel[0]), u32(problem.kernel[1]), u32(problem.stride[0]),
                         u32(problem.stride[1]), 1U, 1U, arguments...);
}

// The windows tile the image.
Call as_mean(const Xnnpack& peer, const PoolProblem& problem, Type type) {
  const Tensor input = problem.input.as(type);
  const Tensor output = problem.new_output(type);
  const xnn_quantization_params quantization = {input.zero_point(), 1.0F};
  const xnn_datatype datatype = type == Type::kS8 ? xnn_datatype_qint8 : xnn_datatype_quint8;
  const auto op = Xnnpack::create(xnn_create_reduce_nd, xnn_reduce_mean, datatype, &quantization,
                                  &quantization, kNoFlags);
  const size_t inner = problem.channels_last ? size_of(problem.channels) : 1;
  const std::array shape = {output.size() / inner / size_of(problem.pooled()[1]),
                            size_of(problem.kernel[0]), size_of(problem.pooled()[1]),
                            size_of(problem.kernel[1]), inner};
  constexpr std::array<int64_t, 2> kAxes = {1, 3};
  size_t needed = 0;
  Xnnpack::require(xnn_reshape_reduce_nd(op.get(), kAxes.size(), kAxes.data(), shape.size(),
                                         shape.data(), &needed, peer.pool()));
  const Tensor workspace = Tensor::scratch(needed);
  Xnnpack::require(xnn_setup_reduce_nd(op.get(), workspace.data(), input.data(), output.data()));
  return peer.call(op, {input, workspace}, output);
}

Call as_depthwise(const Xnnpack& peer, const PoolProblem& problem) {
  const Tensor input = problem.input.as(Type::kS8);
  const Tensor output = problem.new_output(Type::kS8);
  const size_t channels = size_of(problem.channels);
  const std::vector<int8_t> ones(channels * problem.kernel.elements(), 1);
  const std::vector<float> scales(channels, 1.0F / static_cast<float>(problem.kernel.elements()));
  const auto zero_point = static_cast<int8_t>(input.zero_point());
  const auto op =
      create(problem, xnn_create_convolution2d_nhwc_qs8_qc8w, u32(problem.channels), size_t{1},
             size_t{1}, channels, channels, zero_point, 1.0F, scales.data(), ones.data(), nullptr,
             zero_point, 1.0F, int8_t{INT8_MIN}, int8_t{INT8_MAX}, kNoFlags, nullptr);
  size_t needed = 0;
  Xnnpack::require(xnn_reshape_convolution2d_nhwc_qs8_qc8w(
      op.get(), size_of(problem.batch), size_of(problem.image[0]), size_of(problem.image[1]),
      &needed, nullptr, nullptr, peer.pool()));
  const Tensor workspace = Tensor::scratch(needed);
  Xnnpack::require(xnn_setup_convolution2d_nhwc_qs8_qc8w(
      op.get(), workspace.data(), input.data<int8_t>(), output.data<int8_t>()));
  return peer.call(op, {input, workspace}, output);
}

template <class T>
Call maxima(const Xnnpack& peer, const PoolProblem& problem) {
  const auto steps =
      steps_for<T>(Steps{xnn_create_max_pooling2d_nhwc_s8, xnn_reshape_max_pooling2d_nhwc_s8,
                         xnn_setup_max_pooling2d_nhwc_s8},
                   Steps{xnn_create_max_pooling2d_nhwc_u8, xnn_reshape_max_pooling2d_nhwc_u8,
                         xnn_setup_max_pooling2d_nhwc_u8},
                   Steps{xnn_create_max_pooling2d_nhwc_f32, xnn_reshape_max_pooling2d_nhwc_f32,
                         xnn_setup_max_pooling2d_nhwc_f32});
  const Tensor input = problem.input.as(type_of<T>());
  const Tensor output = problem.new_output(type_of<T>());
  const auto op = create(problem, steps.create, Clamp<T>{}.min, Clamp<T>{}.max, kNoFlags);
  const size_t channels = size_of(problem.channels);
  Xnnpack::require(steps.reshape(op.get(), size_of(problem.batch), size_of(problem.image[0]),
                                 size_of(problem.image[1]), channels, channels, channels, nullptr,
                                 nullptr, peer.pool()));
  Xnnpack::require(steps.setup(op.get(), input.data<T>(), output.data<T>()));
  return peer.call(op, {input}, output);
}

void attempt(const Xnnpack& peer, const PoolProblem& problem, Trials& trials) {
  const bool tiles =
      problem.kernel == problem.stride && !problem.padded() &&
      problem.pooled().elements() * problem.kernel.elements() == problem.image.elements();
  for (const Type type : equivalent_types(problem.input.type())) {
    if (problem.averages && tiles && is_8_bit(type)) {
      trials.attempt("mean_" + name_of(type), [&] { return as_mean(peer, problem, type); });
    }
    if (!problem.channels_last) continue;
    if (!problem.averages) {
      trials.attempt("max_" + name_of(type), [&] {
        if (type == Type::kF32) return maxima<float>(peer, problem);
        return type == Type::kS8 ? maxima<int8_t>(peer, problem) : maxima<uint8_t>(peer, problem);
      });
    } else if (type == Type::kS8) {
      trials.attempt("depthwise", [&] { return as_depthwise(peer, problem); });
    }
  }
}

const Attempt kPool(attempt);

}  // namespace
}  // namespace qlane::bench
