// The trials of Linear, Matmul, Lstm and Gru.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "qlane/reference/linear.h"
#include "qlane/reference/matmul.h"
#include "qlane/reference/recurrent.h"
#include "qlane/trial/weights.h"

namespace qlane::trial {

template <class V, class W, class O>
Status attempt(Problem& problem, Kind<LinearParams<W, O>>) {
  auto params = common_params<V>(problem);
  const Shape shape = weight_shape<V>({problem.extent(80, 64, 512), problem.extent(300, 256, 512)});
  Shape rows = {problem.one_in(3) ? 1 : problem.extent(20, 1, 128)};
  if (problem.one_in(8)) rows.push_back(problem.extent(3, 1, 1));
  rows.push_back(shape[1]);
  const Tensor input = input_for<V>(problem, rows);
  const bool takes_blocks = sizeof(StorageOf<In<V>>) <= 2 || !In<V>::kQuantized;
  if (takes_blocks && !std::is_same_v<O, s32> && !requires { V::kPerChannel; } &&
      problem.one_in(2)) {
    QLANE_TRIAL_SET(params, block_size, problem.parameter(8 * problem.integer(1, 16)));
  }
  const int64_t block = V::op_params(params).block_size;
  if (std::is_same_v<In<V>, dyn8> && block == 0 && problem.one_in(3)) {
    QLANE_TRIAL_SET(params, input_granularity, problem.parameter(Granularity::kPerTensor));
  }
  const Tensor weights = draw_layer<V>(problem, params, shape, shape[0],
                                       block <= 0 ? 0 : ((shape[1] - 1) / block) + 1);
  problem.outcome().multiply_adds =
      static_cast<double>(input.size()) * static_cast<double>(shape[0]);

  const auto linear = [](const auto& given, const Tensor& from, const Tensor& to) {
    reference::linear<In<V>>(given, from, to);
  };
  const auto expect = [&](const auto& given, const Tensor& from, Expected& to) {
    linear(given, from, to);
    if constexpr (std::is_same_v<In<V>, f32>) {
      const Shape& made = weights.shape();
      allow_float_sums(
          given, weights, from, [&](int64_t i) { return i / made[1]; }, linear, made[0], to);
    }
  };
  return exercise<V>(problem, params, kCoding<O>, expect, input);
}

template <class V, class O>
Status attempt(Problem& problem, Kind<MatmulParams<O>>) {
  auto params = common_params<V>(problem);
  const int64_t batch = problem.extent(3, 1, 1);
  const int64_t rows = problem.extent(20, 1, 128);
  const int64_t terms = problem.extent(200, 256, 512);
  const int64_t columns = problem.extent(70, 64, 512);
  QLANE_TRIAL_SET(params, transpose_a, problem.one_in(2));
  QLANE_TRIAL_SET(params, transpose_b, problem.one_in(2));
  const MatmulParams<O> form = V::op_params(params);
  const Tensor a = input_for<V>(
      problem, form.transpose_a ? Shape{batch, terms, rows} : Shape{batch, rows, terms});
  const int64_t matrices = problem.one_in(2) ? 1 : batch;
  const Tensor b = problem.operand(
      kCoding<Weight<V>>, weight_shape<V>(form.transpose_b ? Shape{matrices, columns, terms}
                                                           : Shape{matrices, terms, columns}));
  if constexpr (In<V>::kQuantized) {
    params.a = problem.quantization(a.coding());
    params.b = problem.quantization(b.coding(), 1 / std::sqrt(static_cast<double>(terms + 1)));
  }
  problem.outcome().multiply_adds =
      static_cast<double>(a.size()) * static_cast<double>(b.shape().back());
  using Channels = MatmulChannels<In<V>, Weight<V>>;
  Channels channels;
  [[maybe_unused]] const auto draw_lines = [&](const Coding& coding, const Shape& shape,
                                               Quantization whole, auto& scales,
                                               auto& zero_points) {
    if (!std::is_same_v<O, s32> && problem.one_in(8))
      scales = problem.argument(problem.reals(shape, whole.scale / 2, whole.scale));
    if (coding.encoding == Encoding::kAsymmetric && problem.one_in(8))
      zero_points = problem.argument(problem.values(coding, shape));
  };
  if constexpr (In<V>::kQuantized && !HasFixedShapes<V>) {
    draw_lines(a.coding(), {batch, rows}, params.a, channels.a_scales, channels.a_zero_points);
    draw_lines(b.coding(), {columns}, params.b, channels.b_scales, channels.b_zero_points);
  }
  const auto expect = [](const auto& given, const Tensor& left, const Tensor& right,
                         const Channels& lines, Expected& output) {
    reference::matmul<In<V>, Weight<V>>(given, left, right, output, lines);
    if constexpr (!In<V>::kQuantized) {
      const auto sizes = [](const Tensor& of) {
        return of.clone().fill([&](size_t i) { return std::abs(of[i]); });
      };
      const Tensor sums(kCoding<f32>, output.shape());
      reference::matmul<In<V>, Weight<V>, O>({given.transpose_a, given.transpose_b}, sizes(left),
                                             sizes(right), sums);
      const auto length =
          static_cast<double>(detail::extent_from_back(left.shape(), given.transpose_a ? 1 : 0));
      output.allow([&](size_t i) { return (length + 2) * 0x1p-24 * sums[i]; });
    }
  };
  return exercise<V, 2>(problem, params, kCoding<O>, expect, a, b, channels);
}

template <class V>
typename V::Params recurrent_params(Problem& problem, const Shape& shape, int64_t units) {
  auto params = common_params<V>(problem, 1);
  const int64_t rows = shape[0];
  const int64_t sets = scale_count<V>(problem, rows);
  const Weights input(problem, kCoding<Weight<V>>, shape, sets, shape[1]);
  const Weights recurrent(problem, kCoding<Weight<V>>, {rows, units}, sets, units);
  params.gate_order = problem.parameter(problem.one_in(2) ? GateOrder::kOnnx : GateOrder::kPyTorch);
  params.input_weights = problem.argument(input.values);
  params.recurrent_weights = problem.argument(recurrent.values);
  QLANE_TRIAL_SET(params, input_weight_scales, input.scales);
  QLANE_TRIAL_SET(params, input_weight_zero_points, input.zero_points);
  QLANE_TRIAL_SET(params, recurrent_weight_scales, recurrent.scales);
  QLANE_TRIAL_SET(params, recurrent_weight_zero_points, recurrent.zero_points);
  params.input_bias = problem.reals({rows}, -1, 1).span<const float>();
  params.recurrent_bias = problem.reals({rows}, -1, 1).span<const float>();
  params.reverse = problem.one_in(4);
  if (problem.one_in(4)) params.clip = problem.parameter(0.5F);
  if (problem.one_in(4)) {
    QLANE_TRIAL_SET(params, peepholes, problem.reals({3 * units}, -1, 1).span<const float>());
  }
  QLANE_TRIAL_SET(params, coupled_gates, problem.one_in(4));
  // Rounding r * h to integers would turn a tiny error into a whole step.
  [[maybe_unused]] const bool before = std::is_same_v<In<V>, f32> && problem.one_in(2);
  QLANE_TRIAL_SET(params, reset_gate,
                  before ? ResetGate::kBeforeProduct : ResetGate::kAfterProduct);
  return params;
}

// An LSTM has four gates and a cell, and a GRU three gates and none.
template <class V, class... Cell>
Status attempt_recurrent(Problem& problem) {
  constexpr int64_t kGates = 3 + sizeof...(Cell);
  const Shape shape =
      weight_shape<V>({kGates * problem.extent(40, 64, 256), problem.extent(40, 64, 256)});
  const int64_t units = shape[0] / kGates;
  const Tensor input =
      input_for<V>(problem, {problem.extent(3, 1, 32), problem.extent(5, 1, 4), shape[1]});
  const bool one_step = input.shape().rank() == 2;
  const Shape state = {input.shape()[one_step ? 0 : 1], units};
  const Shape step = {state[0], shape[1]};
  const auto steps = static_cast<size_t>(one_step ? 1 : input.shape()[0]);
  const auto params = recurrent_params<V>(problem, shape, units);
  const Result<V> variant = create<V>(problem, params);
  QLANE_RETURN_IF_ERROR(variant.status());
  problem.outcome().multiply_adds = static_cast<double>(steps * state.elements()) *
                                    static_cast<double>(kGates * (shape[1] + units));

  const Tensor first = problem.values(kCoding<Out<V>>, state, 1);
  const Tensor output =
      problem.values(kCoding<Out<V>>, one_step ? state : Shape{steps, state[0], units});
  const auto run_from = [&](const auto&... cell) -> Status {
    QLANE_RETURN_IF_ERROR(run(problem, *variant, input, first.clone(), cell.clone()..., output));
    // Each step starts from the kernel's own state, so that errors do not add up.
    problem.compare("output", output, [&](Expected& expected) {
      const size_t size = state.elements();
      for (size_t done = 0; done < steps; ++done) {
        const size_t t = params.reverse ? steps - 1 - done : done;
        const Tensor hidden =
            done == 0 ? first : output.part((params.reverse ? t + 1 : t - 1) * size, state);
        const Tensor row = input.part(t * step.elements(), step);
        if constexpr (kGates == 4) {
          // The output does not show the cell, so the kernel takes this step again. Fixed shapes
          // may refuse one step; then the reference carries the cell.
          const Tensor& carried = (cell, ...);
          const Tensor before = carried.clone();
          std::vector<std::byte> workspace(variant->workspace_bytes(step));
          const bool stepped =
              variant->run(row, hidden.clone(), carried, hidden.clone(), workspace).ok();
          reference::lstm<In<V>, Weight<V>, Out<V>>(V::op_params(params), row, hidden,
                                                    stepped ? before : carried, {});
        } else {
          reference::gru<In<V>, Weight<V>, Out<V>>(V::op_params(params), row, hidden, {});
        }
        for (size_t i = 0; i < size; ++i) expected.set((t * size) + i, hidden[i]);
      }
      expected.allow([](size_t) { return Out<V>::kQuantized ? 1 : 3e-6; });
    });
    return {};
  };
  return run_from(problem.values(kCoding<Cell>, state, 1)...);
}

template <class V, class W>
Status attempt(Problem& problem, Kind<LstmParams<W>>) {
  return attempt_recurrent<V, f32>(problem);
}

template <class V, class W>
Status attempt(Problem& problem, Kind<GruParams<W>>) {
  return attempt_recurrent<V>(problem);
}

}  // namespace qlane::trial
