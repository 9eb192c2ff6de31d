// The trials of the conversions and the elementwise operators.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "qlane/reference/activation.h"
#include "qlane/reference/dynamic.h"
#include "qlane/reference/elementwise.h"
#include "qlane/reference/granular_quantize.h"
#include "qlane/reference/quantize.h"
#include "qlane/trial/variant.h"

namespace qlane {

// Each shares its parameters with another operator.
template <Arithmetic kOperation, class In, class Out>
class Binary;
template <class In, class Out>
class Relu;

}  // namespace qlane

namespace qlane::trial {

inline Function draw_function(Problem& problem) {
  return problem.parameter(
      static_cast<Function>(problem.choice(0, static_cast<int64_t>(Function::kHardSwish), 0)));
}

template <class V, class O>
Status attempt(Problem& problem, Kind<QuantizeParams<O>>) {
  const auto params = common_params<V>(problem);
  return exercise_unary<V>(problem, params, problem.rows(), reference::quantize<O>);
}

template <class V>
Status attempt(Problem& problem, Kind<DequantizeParams>) {
  const auto params = common_params<V>(problem);
  return exercise_unary<V>(problem, params, problem.rows(), reference::dequantize<In<V>>);
}

template <class V, class O>
Status attempt(Problem& problem, Kind<RequantizeParams<O>>) {
  const auto params = common_params<V>(problem);
  if constexpr (std::is_same_v<typename V::Op, Relu<In<V>, O>>) {
    return exercise_unary<V>(problem, params, problem.rows(), reference::relu<In<V>, O>);
  } else {
    return exercise_unary<V>(problem, params, problem.rows(), reference::requantize<In<V>, O>);
  }
}

template <class V, class O>
Status attempt(Problem& problem, Kind<LookupParams<O>>) {
  auto params = common_params<V>(problem, 2);
  params.function = draw_function(problem);
  return exercise_unary<V>(problem, params, problem.rows(), reference::lookup<In<V>, O>);
}

template <class V>
Status attempt(Problem& problem, Kind<ActivationParams>) {
  auto params = common_params<V>(problem);
  params.function = draw_function(problem);
  const auto expect = [](const ActivationParams& given, const Tensor& input, Expected& output) {
    reference::activation(given, input, output);
    output.allow([&](size_t i) {
      if (given.function >= Function::kGelu) return 4e-7 * std::max(1.0, std::abs(input[i]));
      return (given.function == Function::kExp ? 3e-7 : 5e-7) * std::abs(output[i]);
    });
  };
  return exercise_unary<V>(problem, params, problem.rows(), expect);
}

template <class V, class O>
Status attempt(Problem& problem, Kind<BinaryParams<O>>) {
  constexpr bool kAdds = std::is_same_v<typename V::Op, Binary<Arithmetic::kAdd, In<V>, O>>;
  auto params = common_params<V>(problem, 8);
  const Shape shape = problem.rows();
  const Tensor a = input_for<V>(problem, problem.broadcasting_to(shape));
  const Tensor b = problem.operand(a.coding(), weight_shape<V>(problem.broadcasting_to(shape)));
  QLANE_TRIAL_SET(params, a, problem.quantization(a.coding()));
  QLANE_TRIAL_SET(params, b, problem.quantization(b.coding()));
  constexpr Arithmetic kOperation = kAdds ? Arithmetic::kAdd : Arithmetic::kMul;
  return exercise<V, 2>(problem, params, kCoding<O>, reference::binary<kOperation, In<V>, O>, a, b);
}

template <class V>
Status attempt(Problem& problem, Kind<WhereParams>) {
  const Shape shape = problem.rows();
  const Tensor if_true = input_for<V>(problem, problem.broadcasting_to(shape));
  const Tensor if_false = input_for<V>(problem, problem.broadcasting_to(shape));
  const Tensor condition = problem.values(kPlain<bool>, problem.broadcasting_to(shape));
  const auto expect = [](const WhereParams&, const auto&... tensors) {
    reference::where<StorageOf<In<V>>>(tensors...);
  };
  return exercise<V, 3>(problem, common_params<V>(problem), if_true.coding(), expect, condition,
                        if_true, if_false);
}

template <class V>
Status attempt(Problem& problem, Kind<GranularParams>) {
  using Quantized = std::conditional_t<In<V>::kQuantized, In<V>, Out<V>>;
  const Coding& coding = kCoding<Quantized>;
  auto params = common_params<V>(problem);
  const Shape shape = input_shape<V>(problem.rows());
  const Tensor input = input_for<V>(problem, shape);
  QLANE_TRIAL_SET(params, axis, problem.axis(shape, 0));
  QLANE_TRIAL_SET(params, block_size,
                  problem.parameter(problem.one_in(2) ? problem.integer(1, 40) : 0));
  const GranularParams given = V::op_params(params);
  const size_t axis = axis_index(given.axis, shape);
  Shape sets = given.block_size <= 0 ? Shape{shape[axis]} : shape;
  if (given.block_size > 0) sets[axis] = ((sets[axis] - 1) / given.block_size) + 1;
  const Tensor scales =
      problem.tensor(kCoding<f32>, sets, [&] { return problem.scale(coding, 4); });
  View<const StorageOf<Quantized>> zero_points;
  if (coding.encoding == Encoding::kAsymmetric) {
    zero_points =
        problem.argument(problem.tensor(coding, sets, [&] { return problem.zero_point(coding); }));
  }
  const auto expect = [](const auto&... all) {
    if constexpr (In<V>::kQuantized) {
      reference::granular_dequantize<In<V>, Out<V>>(all...);
    } else {
      reference::granular_quantize<In<V>, Out<V>>(all...);
    }
  };
  return exercise<V>(problem, params, kCoding<Out<V>>, expect, input, scales, zero_points);
}

template <class V>
Status attempt(Problem& problem, Kind<DynamicQuantizeParams>) {
  auto params = common_params<V>(problem);
  if (problem.one_in(2)) params.granularity = problem.parameter(Granularity::kPerTensor);
  const Result<V> variant = create<V>(problem, params);
  QLANE_RETURN_IF_ERROR(variant.status());
  const Tensor input = input_for<V>(problem, problem.rows());
  const Result<Shape> sets = unfixed(*variant).scales_shape(input.shape());
  QLANE_RETURN_IF_ERROR(sets.status());
  const Tensor output = problem.values(kCoding<Out<V>>, input.shape());
  const Tensor scales = problem.values(kCoding<f32>, *sets);
  const Tensor zero_points = problem.values(kCoding<Out<V>>, *sets);
  QLANE_RETURN_IF_ERROR(run(problem, *variant, input, output, scales, zero_points));
  const auto expect = [&](const Tensor& values, const Tensor& steps, const Tensor& zeros) {
    reference::dynamic_quantize<Out<V>>(V::op_params(params), input, values, steps, zeros);
  };
  problem.compare("scales", scales,
                  [&](Expected& to) { expect(output.clone(), to, zero_points.clone()); });
  problem.compare("zero_points", zero_points,
                  [&](Expected& to) { expect(output.clone(), scales.clone(), to); });
  problem.compare("output", output,
                  [&](Expected& to) { expect(to, scales.clone(), zero_points.clone()); });
  return {};
}

}  // namespace qlane::trial
