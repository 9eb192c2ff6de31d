// The trials of softmax, the norms and pooling. The error bounds are those of docs/operators/.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "qlane/reference/normalization.h"
#include "qlane/reference/pool.h"
#include "qlane/trial/variant.h"
#include "qlane/trial/window.h"

namespace qlane {

template <NormKind kKind, class In, class Out>
class Norm;

}  // namespace qlane

namespace qlane::trial {

template <class V>
Status attempt(Problem& problem, Kind<SoftmaxParams>) {
  auto params = common_params<V>(problem, 0.1);
  const Shape shape = problem.rows();
  if (problem.one_in(4)) {
    params.axis = problem.axis(shape, -1);
  } else {
    params.causal = shape.rank() > 1 && problem.one_in(4);
  }
  const Tensor input = input_for<V>(problem, shape);
  View<const float> mask;
  if (problem.one_in(4))
    mask = problem.argument(problem.reals(problem.broadcasting_to(shape), -2, 2));
  const auto expect = [](const SoftmaxParams& given, const Tensor& from,
                         const View<const float>& added, Expected& output) {
    const std::vector<double> x = real_values(from, given.input);
    const std::vector<double> p = reference::softmax(given, from.shape(), x, added);
    double largest = 0;
    for (size_t i = 0; i < x.size() && !added.absent(); ++i) {
      largest =
          std::max(largest, std::abs(x[i]) + std::abs(reference::broadcast_element(
                                                 added, from.shape(), static_cast<int64_t>(i))));
    }
    output.near_reals(p, given.output, [&](size_t i) {
      return p[i] == 0 ? 1e-14
                       : (p[i] * (4e-6 - (0x1p-23 * std::log(p[i])) + (0x1p-22 * largest))) + 1e-14;
    });
  };
  return exercise<V>(problem, params, kCoding<Out<V>>, expect, input, mask);
}

template <class V>
Status attempt(Problem& problem, Kind<NormParams>) {
  constexpr bool kCenters = std::is_same_v<typename V::Op, Norm<NormKind::kLayer, In<V>, Out<V>>>;
  auto params = common_params<V>(problem);
  const Shape shape = input_shape<V>(problem.rows());
  const Shape trailing(
      std::span(shape.begin(), shape.rank()).last(shape.rank() > 1 && problem.one_in(4) ? 2 : 1));
  const Tensor weight = problem.reals(weight_shape<V>(trailing), -2, 2);
  const Tensor bias = problem.reals(weight.shape(), -1, 1);
  params.weight = problem.argument(weight);
  params.bias = problem.argument(bias);
  params.epsilon = problem.parameter(params.epsilon);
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
  constexpr bool kAverages = std::is_same_v<typename V::Op::Params, AvgPoolParams>;
  auto params = common_params<V>(problem);
  const size_t axes = problem.one_in(4) ? 1 : 2;
  Shape kernel;
  Shape spatial;
  for (size_t axis = 0; axis < axes; ++axis) {
    kernel.push_back(problem.parameter(1 + problem.extent(3, 2, 2)));
    spatial.push_back(6 + problem.extent(8, 2, 50));
  }
  QLANE_TRIAL_SET(params, kernel, problem.one_in(5) ? Shape{} : kernel);
  if (V::op_params(params).kernel.rank() != 0) {
    const auto field = [&](int64_t min, int64_t max, int64_t usual) {
      return draw_field(problem, axes, [&] { return problem.choice(min, max, usual); });
    };
    QLANE_TRIAL_SET(
        params, window,
        {field(1, 3, 2), kAverages ? Shape{} : field(1, 2, 1), field(0, 1, 1), field(0, 1, 1)});
    QLANE_TRIAL_SET(params, ceil_mode, problem.one_in(3));
  }
  QLANE_TRIAL_SET(params, count_include_pad, problem.one_in(3));
  QLANE_TRIAL_SET(params, divisor_override,
                  problem.parameter(problem.one_in(6) ? problem.integer(1, 9) : 0));
  if (problem.one_in(2)) {
    QLANE_TRIAL_SET(params, output, params.input);
  }
  QLANE_TRIAL_SET(params, layout, problem.layout());
  const int64_t batch = problem.extent(2, 1, 1);
  const Shape shape =
      arranged(V::op_params(params).layout, batch, problem.extent(70, 32, 64), spatial);
  return exercise_unary<V>(problem, params, shape,
                           [&](const auto& given, const Tensor& input, Expected& output) {
                             problem.spend(static_cast<double>(output.size()) *
                                           static_cast<double>(given.kernel.elements()));
                             expect(given, input, output);
                           });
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
      const Tensor counts = output.clone();
      reference::avg_pool<float>(given, sizes, means);
      given.divisor_override = 1;
      reference::avg_pool<float>(given, sizes.fill([](size_t) { return 1; }), counts);
      output.allow([&](size_t i) { return 0x1p-24 * (counts[i] + 1) * std::abs(means[i]); });
    }
  });
}

}  // namespace qlane::trial
