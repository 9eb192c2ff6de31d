// The constant operands of a layer.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include "qlane/reference/output_stage.h"
#include "qlane/trial/variant.h"

namespace qlane::trial {

// Scaled so that few outputs saturate.
struct Weights {
  // `sets` is the number of scales and zero points, and `terms` the length of a sum.
  Weights(Problem& problem, const Coding& coding, const Shape& shape, int64_t sets, int64_t terms)
      : reach(1 / std::sqrt(static_cast<double>(std::max<int64_t>(terms, 1)))),
        values(problem.operand(coding, shape, reach)) {
    if (coding.is_float()) return;
    scales = problem.tensor(kCoding<f32>, {sets}, [&] { return problem.scale(coding, reach); })
                 .span<const float>();
    zero_points = problem.tensor(kCoding<s32>, {sets}, [&] { return problem.zero_point(coding); })
                      .span<const int32_t>();
  }

  double reach;
  Tensor values;
  std::span<const float> scales;
  std::span<const int32_t> zero_points;
};

template <class V>
int64_t scale_count([[maybe_unused]] Problem& problem, int64_t channels) {
  if constexpr (requires { V::kPerChannel; }) return V::kPerChannel ? channels : 1;
  return problem.one_in(3) ? 1 : channels;
}

// `unit` is the real value of 1 in an integer bias.
inline Bias draw_bias(Problem& problem, int64_t channels, bool is_real, double unit) {
  if (problem.one_in(5)) return {};
  if (is_real) return problem.reals({channels}, -1, 1).span<const float>();
  const auto most = unit > 0x1p-31 ? static_cast<int64_t>(1 / unit) : INT32_MAX;
  return problem.tensor(kCoding<s32>, {channels}, [&] { return problem.integer(-most, most); })
      .span<const int32_t>();
}

// Fills in the weights, their scales and zero points, and the bias.
template <class V>
Tensor draw_layer(Problem& problem, typename V::Params& params, const Shape& shape,
                  int64_t channels, int64_t blocks = 0) {
  const Weights weights(problem, kCoding<Weight<V>>, shape,
                        blocks != 0 ? channels * blocks : scale_count<V>(problem, channels),
                        static_cast<int64_t>(shape.elements()) / std::max<int64_t>(channels, 1));
  params.weights = problem.argument(weights.values);
  QLANE_TRIAL_SET(params, weight_scales, weights.scales);
  QLANE_TRIAL_SET(params, weight_zero_points, weights.zero_points);
  if constexpr (In<V>::kQuantized) {
    const bool is_real = blocks != 0 || (!std::is_same_v<Out<V>, s32> && problem.one_in(2));
    params.bias = draw_bias(problem, channels, is_real,
                            params.input.scale * PerChannel<float>(weights.scales)[0]);
  } else {
    params.bias = draw_bias(problem, channels, true, 1);
  }
  return weights.values;
}

// The error bound of sums in f32, found by running the reference on magnitudes.
// `channel_of(index)` is the output channel of a weight.
template <template <class, class> class Params, class W, class ChannelOf, class Reference>
void allow_float_sums(const Params<W, f32>& params, const Tensor& weights, const Tensor& input,
                      const ChannelOf& channel_of, const Reference& reference, int64_t channels,
                      Expected& expected) {
  const Tensor weight_sizes = Tensor(kCoding<f32>, weights.shape()).fill([&](size_t i) {
    if (!W::kQuantized) return std::abs(weights[i]);
    const auto channel = static_cast<size_t>(channel_of(static_cast<int64_t>(i)));
    const auto zero_point = reference::zero_point_of<W>(params.weight_zero_points[channel]);
    return std::abs((weights[i] - static_cast<double>(zero_point)) * params.weight_scales[channel]);
  });
  const Tensor bias_sizes = Tensor(kCoding<f32>, {channels}).fill([&](size_t i) {
    return std::abs(params.bias.real(i));
  });
  Params<f32, f32> sizes = {.weights = weight_sizes, .bias = bias_sizes.span<const float>()};
  QLANE_TRIAL_SET(sizes, window, params.window);
  QLANE_TRIAL_SET(sizes, groups, params.groups);
  const Tensor sums(kCoding<f32>, expected.shape());
  reference(sizes, input.clone().fill([&](size_t i) { return std::abs(input[i]); }), sums);
  const double terms = static_cast<double>(weights.size()) / static_cast<double>(channels);
  expected.allow([&](size_t i) { return (terms + 2) * 0x1p-24 * sums[i]; });
}

}  // namespace qlane::trial
