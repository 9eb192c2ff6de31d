// The trials of softmax, the norms and pooling. The error bounds are those of docs/operators/.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "qlane/reference/normalization.h"
#include "qlane/reference/pool.h"
#include "qlane/trial/variant.h"

namespace qlane {

template <NormKind kKind, class In, class Out>
class Norm;

}  // namespace qlane

namespace qlane::trial {

template <class V>
Status attempt(Problem& problem, Kind<SoftmaxParams>) {
  auto params = common_params<V>(problem, 0.1);
  if (problem.one_in(4)) params.axis = 0;
  const auto expect = [](const SoftmaxParams& given, const Tensor& input, Expected& output) {
    const std::vector<double> p =
        reference::softmax(given, input.shape(), real_values(input, given.input));
    output.near_reals(p, given.output, [&](size_t i) {
      return (p[i] * (4e-6 - (0x1p-23 * std::log(p[i])))) + 1e-14;
    });
  };
  return exercise_unary<V>(problem, params, problem.rows(), expect);
}

template <class V>
Status attempt(Problem& problem, Kind<NormParams>) {
  constexpr bool kCenters = std::is_same_v<typename V::Op, Norm<NormKind::kLayer, In<V>, Out<V>>>;
  auto params = common_params<V>(problem);
  const Shape shape = input_shape<V>(problem.rows());
  const Tensor weight = problem.reals(weight_shape<V>({shape.back()}), -2, 2);
  const Tensor bias = problem.reals(weight.shape(), -1, 1);
  params.weight = weight;
  params.bias = bias;
  const auto expect = [&](const NormParams& given, const Tensor& input, Expected& output) {
    const std::vector<double> y = reference::norm(kCenters ? NormKind::kLayer : NormKind::kRms,
                                                  given, real_values(input, given.input));
    output.near_reals(y, given.output, [&](size_t i) {
      const size_t at = i % weight.size();
      return 3e-6 * (std::abs(y[i] - bias[at]) + std::abs(weight[at]) + std::abs(bias[at]));
    });
  };
  return exercise_unary<V>(problem, params, shape, expect);
}

template <class V, class Expect>
Status attempt_pool(Problem& problem, const Expect& expect) {
  auto params = common_params<V>(problem);
  const int64_t taps = problem.choice(2, 4, 3);
  QLANE_TRIAL_SET(params, kernel, problem.one_in(5) ? Shape{} : Shape{taps, taps});
  if (V::op_params(params).kernel.rank() != 0) {
    const int64_t padding = problem.choice(0, 1, 1);
    QLANE_TRIAL_SET(params, window,
                    {.stride = problem.choice(1, 3, 2), .pad_begin = padding, .pad_end = padding});
  }
  QLANE_TRIAL_SET(params, layout,
                  problem.one_in(2) ? Layout::kChannelsFirst : Layout::kChannelsLast);
  const Shape shape = {problem.extent(2, 1, 1), 4 + problem.extent(8, 4, 52),
                       4 + problem.extent(8, 4, 52), 4 + problem.extent(66, 28, 60)};
  return exercise_unary<V>(problem, params, shape, expect);
}

template <class V>
Status attempt(Problem& problem, Kind<MaxPoolParams>) {
  return attempt_pool<V>(problem, reference::max_pool<StorageOf<In<V>>>);
}

template <class V>
Status attempt(Problem& problem, Kind<AvgPoolParams>) {
  return attempt_pool<V>(problem, [](AvgPoolParams given, const Tensor& input, Expected& output) {
    reference::avg_pool<StorageOf<In<V>>>(given, input, output);
    if constexpr (!In<V>::kQuantized) {
      const Tensor sizes = input.clone().fill([&](size_t i) { return std::abs(input[i]); });
      const Tensor means = output.clone();
      const Tensor sums = output.clone();
      reference::avg_pool<float>(given, sizes, means);
      given.divisor_override = 1;
      reference::avg_pool<float>(given, sizes, sums);
      // (n + 1) * the mean of n magnitudes
      output.allow([&](size_t i) { return 0x1p-24 * (sums[i] + means[i]); });
    }
  });
}

}  // namespace qlane::trial
