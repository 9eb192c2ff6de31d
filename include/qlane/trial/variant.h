// Creates and runs any variant, whatever its spec has fixed.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <tuple>
#include <utility>

#include "qlane/trial/problem.h"

// A variant's Params lack the fields that its formats do not need or that its spec has fixed.
#define QLANE_TRIAL_SET(params, field, ...) \
  if constexpr (requires { (params).field; }) (params).field = __VA_ARGS__

namespace qlane::trial {

// Each operator has an overload of `Status attempt<V>(Problem&, Kind<its Params>)`.
template <class Params>
struct Kind {};

template <class V>
using In = typename V::Op::InputFormat;
template <class V>
using Weight = typename V::Op::WeightFormat;
template <class V>
using Out = typename V::Op::OutputFormat;

template <class V>
concept HasFixedShapes = requires { V::kInputShape; };

template <class V>
Shape input_shape(const Shape& drawn) {
  if constexpr (HasFixedShapes<V>) return V::kInputShape;
  return drawn;
}

template <class V>
Shape weight_shape(const Shape& drawn) {
  if constexpr (requires { V::kWeightShape; }) return V::kWeightShape;
  return drawn;
}

template <class V>
Tensor input_for(Problem& problem, const Shape& drawn) {
  return problem.operand(kCoding<In<V>>, input_shape<V>(drawn));
}

// The fields that most operators share. The output's range covers about [-reach, reach].
template <class V>
typename V::Params common_params(Problem& problem, [[maybe_unused]] double reach = 4) {
  typename V::Params params;
  params.target = problem.parameter(problem.target());
  QLANE_TRIAL_SET(params, input, problem.quantization(kCoding<In<V>>));
  QLANE_TRIAL_SET(params, output, problem.quantization(kCoding<Out<V>>, reach));
  if constexpr (requires { params.clamp; }) {
    using T = decltype(params.clamp.min);
    if (problem.one_in(4)) {
      const Tensor bounds = problem.values(kPlain<T>, {2});
      if (bounds.size() != 2) return params;
      const auto [min, max] = std::minmax({bounds[0], bounds[1]});
      params.clamp = {static_cast<T>(min), static_cast<T>(max)};
      if (problem.parameter(int64_t{0}) != 0) std::swap(params.clamp.min, params.clamp.max);
    }
  }
  return params;
}

// With fixed shapes, the variant gets only the memory that it promises to need.
template <class V>
Result<V> create([[maybe_unused]] Problem& problem, const typename V::Params& params) {
  if constexpr (requires { V::create(params, problem.buffer(V::kPackedBytes)); }) {
    return V::create(params, problem.buffer(V::kPackedBytes));
  } else {
    if constexpr (requires { V::packed_bytes(params); }) {
      const Result<size_t> bytes = V::packed_bytes(params);
      if (bytes && problem.one_in(2)) return V::create(params, problem.buffer(*bytes));
    }
    return V::create(params);
  }
}

// What takes tensors whose shapes are known only at run time.
template <class V>
const auto& unfixed(const V& variant) {
  if constexpr (HasFixedShapes<V>) {
    return variant.op();
  } else {
    return variant;
  }
}

// f(the shapes of the first kCount arguments).
template <size_t kCount, class F, class... Arguments>
auto with_shapes(const F& f, const Arguments&... arguments) {
  return [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
    return f(std::get<kIndex>(std::tie(arguments...)).shape()...);
  }(std::make_index_sequence<kCount>());
}

inline void collect(const Tensor& tensor, Call& call) { call.tensors.push_back(tensor); }
inline void collect(const auto& /*other*/, Call& /*call*/) {}

// A tensor is replaced by its argument; anything else is passed as it is.
inline const Argument& pass(const Tensor& /*tensor*/, const Argument* argument) {
  return *argument;
}
inline const auto& pass(const auto& other, const Argument* /*argument*/) { return other; }

// The first kInputs arguments decide the size of the workspace.
template <size_t kInputs = 1, class V, class... Arguments>
Status run(Problem& problem, const V& variant, const Arguments&... arguments) {
  const auto& op = unfixed(variant);
  Call call;
  size_t places[sizeof...(Arguments)] = {};
  size_t* next = places;
  ((*next++ = call.tensors.size(), collect(arguments, call)), ...);
  call.workspace_bytes = [&]([[maybe_unused]] size_t workers) {
    if constexpr (requires { V::kWorkspaceBytes; }) {
      return V::kWorkspaceBytes;
    } else {
      return with_shapes<kInputs>(
          [&](const auto&... shapes) { return op.workspace_bytes(shapes..., workers); },
          arguments...);
    }
  };
  call.run = [&](const Argument* given, std::span<std::byte> workspace,
                 const AnyExecutor& executor) {
    return [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
      return op.run(pass(arguments, given + places[kIndex])..., workspace, executor);
    }(std::index_sequence_for<Arguments...>());
  };
  return problem.run(call);
}

// The whole trial of an operator with one output and no state. `expect` is called as the reference
// is: with the Op's parameters, the arguments and an Expected.
template <class V, size_t kInputs = 1, class Expect, class... Arguments>
Status exercise(Problem& problem, const typename V::Params& params, const Coding& coding,
                const Expect& expect, const Arguments&... arguments) {
  const Result<V> variant = create<V>(problem, params);
  QLANE_RETURN_IF_ERROR(variant.status());
  const Result<Shape> shape = with_shapes<kInputs>(
      [&](const auto&... shapes) { return unfixed(*variant).output_shape(shapes...); },
      arguments...);
  QLANE_RETURN_IF_ERROR(shape.status());
  if constexpr (requires { V::kOutputShape; }) {
    if (*shape != V::kOutputShape)
      return {Code::kWrongExtent, "kOutputShape", "is not the output's"};
  }
  problem.outcome().output = *shape;
  const Tensor output = problem.values(coding, *shape);
  QLANE_RETURN_IF_ERROR(run<kInputs>(problem, *variant, arguments..., output));
  problem.compare("output", output, [&](Expected& expected) {
    expect(V::op_params(params), arguments..., expected);
  });
  return {};
}

// The same for an operator from its input format to its output format.
template <class V, class Expect>
Status exercise_unary(Problem& problem, const typename V::Params& params, const Shape& shape,
                      const Expect& expect) {
  return exercise<V>(problem, params, kCoding<Out<V>>, expect, input_for<V>(problem, shape));
}

}  // namespace qlane::trial
