// Softmax along any axis.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include "qlane/core/format_rules.h"
#include "qlane/core/normalization_params.h"
#include "qlane/ops/elementwise/unary.h"
#include "qlane/ops/rows/exp_tables.h"
#include "qlane/ops/rows/softmax_walk.h"

namespace qlane {

// In and Out are f32, or formats of 8 or 16 bits. SoftmaxParams has the formula.
template <class In, class Out = In>
class Softmax : public detail::RowOperator<In, Out> {
  using typename Softmax::RowOperator::Input;
  using typename Softmax::RowOperator::Output;

 public:
  using Params = SoftmaxParams;

  static Result<Softmax> create(const Params& /*params*/) noexcept
      QLANE_REFUSES_UNLESS((detail::kQuantizedOrF32<In, 16> && detail::kQuantizedOrF32<Out, 16>),
                           "Softmax takes 8- or 16-bit quantized formats, or f32");

  static Result<Softmax> create(const Params& params) noexcept {
    using namespace detail;
    Softmax op;
    op.axis_ = params.axis;
    op.causal_ = params.causal;
    QLANE_RETURN_IF_ERROR(check_axis(params.axis, kMaxRank));
    QLANE_RETURN_IF_ERROR(op.take_quantizations(params, op.args_));
    QLANE_RETURN_IF_ERROR(op.choose_target(params.target));
    op.kernels_ = find_kernel<SoftmaxFor<StorageOf<In>, StorageOf<Out>>>(op.target());
    if (op.args_.output.factor > kMostByteSoftmaxFactor || op.args_.input.scale < 0) {
      op.kernels_.bytes = nullptr;
    }
    if (op.kernels_.bytes != nullptr) {
      fill_exp_tables(op.args_.input.scale, std::is_signed_v<StorageOf<In>>, op.args_.tables);
    }
    return op;
  }

  Result<Shape> output_shape(const Shape& input) const noexcept {
    QLANE_RETURN_IF_ERROR(detail::check_shape("input", input));
    QLANE_RETURN_IF_ERROR(check_rank(input.rank()));
    return input;
  }

  // The tensors have one shape. In each, the last axis is contiguous and the rows are evenly
  // spaced. They are the same tensor, or do not overlap.
  template <Executor E = SerialExecutor>
  Status run(const Input& input, const Output& output, std::span<std::byte> /*workspace*/ = {},
             E&& executor = {}) const noexcept {
    return run_masked(input, {}, output, executor);
  }

  // `mask` is absent, or broadcasts to the input and is added to its real values.
  template <Executor E = SerialExecutor>
  Status run(const Input& input, const View<const float>& mask, const Output& output,
             std::span<std::byte> /*workspace*/ = {}, E&& executor = {}) const noexcept {
    detail::SoftmaxMask added;
    QLANE_RETURN_IF_ERROR(detail::check_shape("input", input.shape()));
    QLANE_RETURN_IF_ERROR(added.check(mask, input.shape()));
    return run_masked(input, added, output, executor);
  }

 private:
  Softmax() noexcept = default;

  static Status check_axis(int64_t axis, size_t rank) noexcept {
    const auto count = static_cast<int64_t>(rank);
    return detail::check_within("axis", axis, {-count, count - 1});
  }

  size_t axis_in(size_t rank) const noexcept {
    return static_cast<size_t>(axis_ < 0 ? axis_ + static_cast<int64_t>(rank) : axis_);
  }

  Status check_rank(size_t rank) const noexcept {
    QLANE_RETURN_IF_ERROR(check_axis(axis_, rank));
    if (!causal_ || axis_in(rank) + 1 == rank) return {};
    return {Code::kInvalidValue, "causal", "applies only to the last axis"};
  }

  template <class E>
  Status run_masked(const Input& input, const detail::SoftmaxMask& mask, const Output& output,
                    E& executor) const noexcept {
    using namespace detail;
    const Shape& shape = input.shape();
    RowTensors tensors;
    QLANE_RETURN_IF_ERROR(tensors.check(input, output));
    QLANE_RETURN_IF_ERROR(check_rank(shape.rank()));
    if (!mask.absent()) QLANE_RETURN_IF_ERROR(tensors.check_unwritten(mask.memory()));
    if (tensors.output.empty()) return {};
    const SoftmaxWalk walk(tensors, shape, axis_in(shape.rank()), mask, causal_);
    tensors.share_out(walk.units(), executor,
                      [&](Interval units) { walk.run(units, kernels_, args_); });
    return {};
  }

  detail::SoftmaxKernels kernels_ = {};
  detail::SoftmaxArgs args_ = {};
  int64_t axis_ = -1;
  bool causal_ = false;
};

// create() and run() in one call.
template <class In, class Out = In>
Status softmax(const View<const StorageOf<In>>& input, const View<StorageOf<Out>>& output,
               const SoftmaxParams& params) noexcept {
  return detail::run_once<Softmax<In, Out>>(params, input, output);
}

template <class In, class Out = In>
Status softmax(const View<const StorageOf<In>>& input, const View<const float>& mask,
               const View<StorageOf<Out>>& output, const SoftmaxParams& params) noexcept {
  return detail::run_once<Softmax<In, Out>>(params, input, mask, output);
}

}  // namespace qlane
