// Layer norm and RMS norm.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "qlane/core/format_rules.h"
#include "qlane/core/normalization_params.h"
#include "qlane/ops/rows/norm_weights.h"

namespace qlane {

// In and Out are f32, or formats of 8 or 16 bits. NormParams has the formula.
template <NormKind kKind, class In, class Out = In>
class Norm : public detail::RowOperator<In, Out> {
  using typename Norm::RowOperator::Input;
  using typename Norm::RowOperator::Output;

 public:
  using Params = NormParams;

  // Copies the weight and the bias.
  static Result<Norm> create(const Params& params) noexcept { return make(params, std::nullopt); }

  // The same without allocating. `packed` has packed_bytes(params), at any alignment, and must
  // outlive the operator.
  static Result<Norm> create(const Params& params, std::span<std::byte> packed) noexcept {
    return make(params, packed);
  }

  static Result<size_t> packed_bytes(const Params& params) noexcept {
    Norm op;
    QLANE_RETURN_IF_ERROR(op.plan(params));
    return op.weights_.packed_bytes();
  }

  Result<Shape> output_shape(const Shape& input) const noexcept {
    QLANE_RETURN_IF_ERROR(detail::check_shape("input", input));
    QLANE_RETURN_IF_ERROR(weights_.check_input(input));
    return input;
  }

  // The tensors have one shape, which ends with the weight's. In each, the last axis is contiguous
  // and the rows are evenly spaced; with several normalized axes they are dense. They are the same
  // tensor, or do not overlap.
  template <Executor E = SerialExecutor>
  Status run(const Input& input, const Output& output, std::span<std::byte> /*workspace*/ = {},
             E&& executor = {}) const noexcept {
    detail::RowTensors tensors;
    QLANE_RETURN_IF_ERROR(weights_.check_input(input.shape()));
    QLANE_RETURN_IF_ERROR(tensors.check(input, output));
    if (tensors.output.empty()) return {};
    QLANE_RETURN_IF_ERROR(weights_.fit(tensors));
    tensors.share_out(tensors.input.count, executor, [&](detail::Interval rows) {
      kernel_(args_, tensors.block(rows.begin, rows.size()));
    });
    return {};
  }

  // One call on the caller's weights, which it does not copy.
  static Status once(const Input& input, const Output& output, const Params& params) noexcept {
    Norm op;
    QLANE_RETURN_IF_ERROR(op.plan(params));
    return op.run(input, output);
  }

 private:
  Norm() noexcept = default;

  Status plan(const Params& /*params*/) noexcept
      QLANE_REFUSES_UNLESS((detail::kQuantizedOrF32<In, 16> && detail::kQuantizedOrF32<Out, 16>),
                           "a norm takes 8- or 16-bit quantized formats, or f32");

  Status plan(const Params& params) noexcept {
    QLANE_RETURN_IF_ERROR(this->take_quantizations(params, args_));
    QLANE_RETURN_IF_ERROR(weights_.borrow(params, args_));
    QLANE_RETURN_IF_ERROR(this->choose_target(params.target));
    args_.subtracts_mean = kKind == NormKind::kLayer;
    kernel_ = detail::find_kernel<detail::NormFor<StorageOf<In>, StorageOf<Out>>>(this->target());
    return {};
  }

  static Result<Norm> make(const Params& params,
                           std::optional<std::span<std::byte>> packed) noexcept {
    Norm op;
    QLANE_RETURN_IF_ERROR(op.plan(params));
    QLANE_RETURN_IF_ERROR(op.weights_.pack(packed, Out::kQuantized, op.args_));
    return op;
  }

  detail::NormKernel kernel_ = nullptr;
  detail::NormArgs args_ = {};
  detail::NormWeights weights_;
};

template <class In, class Out = In>
using LayerNorm = Norm<NormKind::kLayer, In, Out>;
template <class In, class Out = In>
using RmsNorm = Norm<NormKind::kRms, In, Out>;

// These two allocate nothing.
template <class In, class Out = In>
Status layer_norm(const View<const StorageOf<In>>& input, const View<StorageOf<Out>>& output,
                  const NormParams& params) noexcept {
  return LayerNorm<In, Out>::once(input, output, params);
}

template <class In, class Out = In>
Status rms_norm(const View<const StorageOf<In>>& input, const View<StorageOf<Out>>& output,
                const NormParams& params) noexcept {
  return RmsNorm<In, Out>::once(input, output, params);
}

}  // namespace qlane
