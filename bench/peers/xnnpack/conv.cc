#include "ops/conv.h"

#include <array>

#include "peers/xnnpack/product.h"

namespace qlane::bench {
namespace {

size_t size_of(int64_t value) { return static_cast<size_t>(value); }
uint32_t u32(int64_t value) { return static_cast<uint32_t>(value); }

Xnnpack::Operator create(const ConvProblem& problem, auto function, auto... arguments) {
  const ConvAxis& h = problem.h;
  const ConvAxis& w = problem.w;
  return Xnnpack::create(function, u32(h.pad), u32(w.pad), u32(h.pad), u32(w.pad), u32(h.kernel),
                         u32(w.kernel), u32(h.stride), u32(w.stride), u32(h.dilation),
                         u32(w.dilation), u32(problem.groups), size_of(problem.group_inputs()),
                         size_of(problem.group_outputs()), size_of(problem.in_channels),
                         size_of(problem.out_channels), arguments..., kNoFlags, nullptr);
}

// `rest` follows the size of the input.
void reshape(const ConvProblem& problem, auto function, const Xnnpack::Operator& op, auto... rest) {
  Xnnpack::require(function(op.get(), size_of(problem.batch), size_of(problem.in_h),
                            size_of(problem.in_w), rest...));
}

template <class T>
Call convolve(const Xnnpack& peer, const ConvProblem& problem, const Tensor& input,
              const Tensor& output, auto... arguments) {
  const auto steps = steps_for<T>(
      Steps{xnn_create_convolution2d_nhwc_qs8_qc8w, xnn_reshape_convolution2d_nhwc_qs8_qc8w,
            xnn_setup_convolution2d_nhwc_qs8_qc8w},
      Steps{xnn_create_convolution2d_nhwc_qu8, xnn_reshape_convolution2d_nhwc_qu8,
            xnn_setup_convolution2d_nhwc_qu8},
      Steps{xnn_create_convolution2d_nhwc_f32, xnn_reshape_convolution2d_nhwc_f32,
            xnn_setup_convolution2d_nhwc_f32});
  const auto op = create(problem, steps.create, arguments...);
  size_t bytes = 0;
  reshape(problem, steps.reshape, op, &bytes, nullptr, nullptr, peer.pool());
  const Tensor workspace = Tensor::scratch(bytes);
  Xnnpack::require(steps.setup(op.get(), workspace.data(), input.data<T>(), output.data<T>()));
  Call call = peer.call(op, {input, workspace}, output);
  call.create = [=] { create(problem, steps.create, arguments...); };
  return call;
}

template <class T>
Call deconvolve(const Xnnpack& peer, const ConvProblem& problem, const Tensor& input,
                const Tensor& output, auto... arguments) {
  const auto steps = steps_for<T>(
      Steps{xnn_create_deconvolution2d_nhwc_qs8_qc8w, xnn_reshape_deconvolution2d_nhwc_qs8_qc8w,
            xnn_setup_deconvolution2d_nhwc_qs8_qc8w},
      Steps{xnn_create_deconvolution2d_nhwc_qu8, xnn_reshape_deconvolution2d_nhwc_qu8,
            xnn_setup_deconvolution2d_nhwc_qu8},
      Steps{xnn_create_deconvolution2d_nhwc_f32, xnn_reshape_deconvolution2d_nhwc_f32,
            xnn_setup_deconvolution2d_nhwc_f32});
  const auto op = create(problem, steps.create, arguments...);
  reshape(problem, steps.reshape, op, u32(problem.h.output_padding), u32(problem.w.output_padding),
          nullptr, nullptr, peer.pool());
  Xnnpack::require(steps.setup(op.get(), input.data<T>(), output.data<T>()));
  return peer.call(op, {input}, output);
}

// Each image of `from` is a matrix with that many rows.
Call transpose(const Xnnpack& peer, const Tensor& from, int64_t rows, const Tensor& to) {
  const auto steps = from.type() == Type::kF32
                         ? Steps{xnn_create_transpose_nd_x32, xnn_reshape_transpose_nd_x32,
                                 xnn_setup_transpose_nd_x32}
                         : Steps{xnn_create_transpose_nd_x8, xnn_reshape_transpose_nd_x8,
                                 xnn_setup_transpose_nd_x8};
  const size_t images = size_of(from.shape()[0]);
  const std::array shape = {images, size_of(rows), from.size() / images / size_of(rows)};
  constexpr std::array<size_t, 3> kOrder = {0, 2, 1};
  const auto op = Xnnpack::create(steps.create, kNoFlags);
  Xnnpack::require(steps.reshape(op.get(), shape.size(), shape.data(), kOrder.data(), peer.pool()));
  Xnnpack::require(steps.setup(op.get(), from.data(), to.data()));
  return peer.call(op, {from}, to);
}

// XNNPACK has NCHW operators only for floats, and declines them on a CPU with AVX.
template <class T>
Call through_nhwc(const Xnnpack& peer, const ConvProblem& problem, auto... arguments) {
  const auto layer = [&](const Tensor& from, const Tensor& to) {
    return problem.transposed ? deconvolve<T>(peer, problem, from, to, arguments...)
                              : convolve<T>(peer, problem, from, to, arguments...);
  };
  const Tensor input = problem.input.as(type_of<T>());
  const Tensor output = problem.new_output(type_of<T>());
  if (problem.channels_last()) return layer(input, output);
  const Tensor from(input.coding(), input.shape());
  const Tensor to(output.coding(), output.shape());
  const Call between = layer(from, to);
  Call call = in_sequence({transpose(peer, input, problem.in_channels, from), between,
                           transpose(peer, to, problem.out_h() * problem.out_w(), output)},
                          "between transposes");
  call.create = between.create;
  return call;
}

void attempt(const Xnnpack& peer, const ConvProblem& problem, Trials& trials) {
  attempt_layer_types(problem, trials, [&]<class T>(T, auto... arguments) {
    return through_nhwc<T>(peer, problem, arguments...);
  });
}

const Attempt kConv(attempt);

}  // namespace
}  // namespace qlane::bench
