// Add and mul, with broadcasting.
#pragma once

#include <cstddef>
#include <span>
#include <type_traits>

#include "qlane/core/checks.h"
#include "qlane/core/elementwise_params.h"
#include "qlane/core/format_rules.h"
#include "qlane/dispatch/find.h"
#include "qlane/kernels/elementwise/binary.h"
#include "qlane/ops/elementwise/call.h"
#include "qlane/ops/elementwise/sum_estimate.h"

namespace qlane {

// Use it as Add or Mul. Both inputs have the format In. BinaryParams has the formula.
template <Arithmetic kOperation, class In, class Out>
class Binary {
  using Input = StorageOf<In>;
  using Output = StorageOf<Out>;

 public:
  using InputFormat = In;
  using OutputFormat = Out;
  using Params = BinaryParams<Out>;

  static Result<Binary> create(const Params& params) noexcept { return make(params, true); }

  // create() and run() in one call.
  static Status once(const View<const Input>& a, const View<const Input>& b,
                     const View<Output>& output, const Params& params) noexcept {
    constexpr size_t kWorthPlanning = 6144;
    const Result<Binary> op = make(params, output.shape().elements() >= kWorthPlanning);
    return op ? op->run(a, b, output) : op.status();
  }

  static constexpr Result<Shape> output_shape(const Shape& a, const Shape& b) noexcept {
    return detail::broadcast_shapes({{"a", a}, {"b", b}});
  }

  static constexpr size_t workspace_bytes(const Shape& /*a*/, const Shape& /*b*/,
                                          size_t /*workers*/ = 1) noexcept {
    return 0;
  }

  // In each tensor the last axis is contiguous and the rows are evenly spaced. The output is one of
  // the inputs, or overlaps neither.
  template <Executor E = SerialExecutor>
  Status run(const View<const Input>& a, const View<const Input>& b, const View<Output>& output,
             std::span<std::byte> /*workspace*/ = {}, E&& executor = {}) const noexcept {
    return detail::run_elementwise(kernel_, executor, output, detail::Named<Input>{"a", a},
                                   detail::Named<Input>{"b", b});
  }

  Target target() const noexcept { return target_; }

 private:
  Binary() = default;

  static Result<Binary> make(const Params& /*params*/, bool /*estimates*/) noexcept
      QLANE_REFUSES_UNLESS((detail::kQuantizedOrF32<In> && detail::kQuantizedOrF32<Out>),
                           "Add and Mul take 8-, 16- or 32-bit quantized formats, or f32");

  static Result<Binary> make(const Params& params, [[maybe_unused]] bool estimates) noexcept {
    using namespace detail;
    QLANE_RETURN_IF_ERROR(check_operand_quantization<In>("a.scale", "a.zero_point", params.a));
    QLANE_RETURN_IF_ERROR(check_operand_quantization<In>("b.scale", "b.zero_point", params.b));
    QLANE_RETURN_IF_ERROR(check_output_quantization<Out>(params.output));
    QLANE_RETURN_IF_ERROR(check_clamp(params.clamp));
    Binary op;
    op.target_ = params.target;
    QLANE_RETURN_IF_ERROR(resolve_target(op.target_));
    BinaryArgs args = {{flush_subnormal(params.a.scale), params.a.zero_point},
                       {flush_subnormal(params.b.scale), params.b.zero_point},
                       quantize_args(params.output, params.clamp)};
    if constexpr (kOperation == Arithmetic::kAdd && sizeof(Input) == 1 && sizeof(Output) == 1) {
      if (estimates) args.estimate = estimate_sum(args, std::is_signed_v<Input> ? 0 : 128);
    }
    op.kernel_ = {find_kernel<BinaryFor<kOperation, Input, Output>>(op.target_), args};
    return op;
  }

  detail::BoundKernel<detail::BinaryKernel, detail::BinaryArgs> kernel_ = {};
  Target target_ = Target::kBest;
};

template <class In, class Out = In>
using Add = Binary<Arithmetic::kAdd, In, Out>;

template <class In, class Out = In>
using Mul = Binary<Arithmetic::kMul, In, Out>;

template <class In, class Out = In>
Status add(const View<const StorageOf<In>>& a, const View<const StorageOf<In>>& b,
           const View<StorageOf<Out>>& output,
           const typename Add<In, Out>::Params& params = {}) noexcept {
  return Add<In, Out>::once(a, b, output, params);
}

template <class In, class Out = In>
Status mul(const View<const StorageOf<In>>& a, const View<const StorageOf<In>>& b,
           const View<StorageOf<Out>>& output,
           const typename Mul<In, Out>::Params& params = {}) noexcept {
  return Mul<In, Out>::once(a, b, output, params);
}

}  // namespace qlane
