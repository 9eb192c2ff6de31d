// The trials of embedding, rope, slice_scatter and transposition.
#pragma once

#include <algorithm>
#include <boost/mp11/list.hpp>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "qlane/reference/data.h"
#include "qlane/reference/normalization.h"
#include "qlane/trial/variant.h"

namespace qlane::trial {

template <class V>
Status attempt(Problem& problem, Kind<EmbeddingParams>) {
  const Coding& coding = kCoding<Weight<V>>;
  const Shape sets = {problem.extent(20, 64, 1024), problem.extent(3, 1, 4)};
  const Tensor table = problem.operand(coding, {sets[0], sets[1] * problem.extent(70, 64, 128)});
  const Tensor indices = problem.tensor(kPlain<int64_t>, {problem.extent(9, 1, 256)}, [&] {
    return problem.integer(0, std::max<int64_t>(sets[0] - 1, 0));
  });
  const Tensor scales = problem.reals(sets, 0.01, 0.1);
  const Tensor zero_points = problem.values(coding, sets);
  const auto expect = [](const EmbeddingParams&, const auto&... tensors) {
    reference::embedding<Weight<V>>(tensors...);
  };
  return exercise<V, 2>(problem, {.target = problem.target()}, kCoding<f32>, expect, table, indices,
                        scales, zero_points);
}

template <class V>
Status attempt(Problem& problem, Kind<RopeParams>) {
  auto params = common_params<V>(problem);
  params.stacked_halves = problem.one_in(2);
  const Shape shape = {problem.extent(2, 1, 1), problem.extent(5, 1, 128), problem.extent(3, 8, 8),
                       2 * problem.extent(40, 32, 32)};
  const Tensor input = input_for<V>(problem, shape);
  const Shape angles = {shape[1], shape[3] / 2};
  RopeTables tables = {.sin = problem.argument(problem.reals(angles, -1, 1)),
                       .cos = problem.argument(problem.reals(angles, -1, 1))};
  if (problem.one_in(3)) {
    tables.positions.narrow = problem.argument(problem.tensor(kCoding<s32>, {shape[1]}, [&] {
      return problem.integer(0, std::max<int64_t>(shape[1] - 1, 0));
    }));
  }
  const auto expect = [](const RopeParams& given, const Tensor& from, const RopeTables& by,
                         Expected& output) {
    const auto half = static_cast<size_t>(by.sin.shape()[1]);
    double largest = 1;
    for (size_t i = 0; i < by.sin.shape().elements(); ++i) {
      largest = std::max<double>({largest, std::abs(by.sin.data()[i]), std::abs(by.cos.data()[i])});
    }
    output.near_reals(
        reference::rope(given, from.shape(), real_values(from, {}), by), {}, [&](size_t i) {
          const size_t across = i / half % 2 == 0 ? i + half : i - half;
          return 0x1p-23 * largest *
                 (std::abs(from[i]) + std::abs(from[given.stacked_halves ? across : i ^ 1]));
        });
  };
  return exercise<V>(problem, params, kCoding<f32>, expect, input, tables);
}

template <class V>
Status attempt(Problem& problem, Kind<SliceScatterParams>) {
  using T = boost::mp11::mp_front<typename V::Op>;
  Shape shape = problem.rows();
  const Tensor input = problem.operand(kPlain<T>, shape);
  const int64_t axis = problem.axis(shape, 1);
  int64_t& length = shape[axis_index(axis, shape)];
  const Slice slice = {
      .axis = axis,
      .start = problem.parameter(problem.choice(-length, length, length / 2)),
      .end = problem.parameter(problem.one_in(2) ? problem.integer(-length, length) : length),
      .step = problem.parameter(problem.choice(1, 3, 1))};
  const auto bound = [&](int64_t at) {
    return std::clamp<int64_t>(at < 0 ? at + length : at, 0, length);
  };
  const int64_t reach = bound(slice.end) - bound(slice.start);
  length = reach <= 0 || slice.step <= 0 ? 0 : ((reach - 1) / slice.step) + 1;
  const Tensor source = problem.operand(kPlain<T>, shape);
  return exercise<V, 2>(problem, {.slice = slice, .target = problem.target()}, kPlain<T>,
                        reference::slice_scatter<T>, input, source);
}

template <class V>
Status attempt(Problem& problem, Kind<TransposeParams>) {
  using T = boost::mp11::mp_front<typename V::Op>;
  const Layout to = problem.layout();
  const Tensor input =
      problem.operand(kPlain<T>, {problem.extent(2, 1, 1), problem.extent(40, 16, 64),
                                  problem.extent(9, 8, 56), problem.extent(40, 8, 56)});
  return exercise<V>(problem, {.to = to, .target = problem.target()}, kPlain<T>,
                     reference::transpose<T>, input);
}

}  // namespace qlane::trial
