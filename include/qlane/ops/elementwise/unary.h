// The members that the elementwise operators of one input share.
#pragma once

#include <cstddef>
#include <span>

#include "qlane/core/formats.h"
#include "qlane/core/target.h"
#include "qlane/kernels/elementwise/convert.h"
#include "qlane/ops/elementwise/call.h"

namespace qlane::detail {

// In and Out are formats. Kernel is called as by run_elementwise.
template <class In, class Out, class Kernel = BoundKernel<ConvertKernel, ConvertArgs>>
class UnaryOperator {
 public:
  using InputFormat = In;
  using OutputFormat = Out;

  static constexpr Result<Shape> output_shape(const Shape& input) noexcept {
    QLANE_RETURN_IF_ERROR(check_shape("input", input));
    return input;
  }

  static constexpr size_t workspace_bytes(const Shape& /*input*/, size_t /*workers*/ = 1) noexcept {
    return 0;
  }

  // The tensors have one shape. In each, the last axis is contiguous and the rows are evenly
  // spaced. They are the same tensor, or do not overlap.
  template <Executor E = SerialExecutor>
  Status run(const View<const StorageOf<In>>& input, const View<StorageOf<Out>>& output,
             std::span<std::byte> /*workspace*/ = {}, E&& executor = {}) const noexcept {
    return run_elementwise(kernel_, executor, output, Named<StorageOf<In>>{"input", input});
  }

  Target target() const noexcept { return target_; }

 protected:
  UnaryOperator(const Kernel& kernel, Target target) noexcept : kernel_(kernel), target_(target) {}

 private:
  Kernel kernel_;
  Target target_;
};

// create() and run() in one call.
template <class Op, class... Tensors>
Status run_once(const typename Op::Params& params, const Tensors&... tensors) noexcept {
  const Result<Op> op = Op::create(params);
  return op ? op->run(tensors...) : op.status();
}

}  // namespace qlane::detail
