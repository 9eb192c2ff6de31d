// Picks each element from one of two tensors, with broadcasting.
#pragma once

#include <cstddef>
#include <span>
#include <type_traits>

#include "qlane/core/elementwise_params.h"
#include "qlane/core/format_rules.h"
#include "qlane/dispatch/find.h"
#include "qlane/kernels/elementwise/select.h"
#include "qlane/ops/elementwise/unary.h"

namespace qlane {

// F is any format; its bits are copied. The tensors are as for Add.
template <class F>
class Where {
  using T = StorageOf<F>;

 public:
  using InputFormat = F;
  using OutputFormat = F;
  using Params = WhereParams;

  static Result<Where> create(Params /*params*/ = {}) noexcept
      QLANE_REFUSES_UNLESS((kValueBits<T> >= 8 && sizeof(T) <= 4),
                           "Where takes formats of 1, 2 or 4 bytes");

  static Result<Where> create(Params params = {}) noexcept {
    QLANE_RETURN_IF_ERROR(detail::resolve_target(params.target));
    return Where(params.target);
  }

  static constexpr Result<Shape> output_shape(const Shape& condition, const Shape& if_true,
                                              const Shape& if_false) noexcept {
    return detail::broadcast_shapes(
        {{"condition", condition}, {"if_true", if_true}, {"if_false", if_false}});
  }

  static constexpr size_t workspace_bytes(const Shape& /*condition*/, const Shape& /*if_true*/,
                                          const Shape& /*if_false*/,
                                          size_t /*workers*/ = 1) noexcept {
    return 0;
  }

  template <Executor E = SerialExecutor>
  Status run(const View<const bool>& condition, const View<const T>& if_true,
             const View<const T>& if_false, const View<T>& output,
             std::span<std::byte> /*workspace*/ = {}, E&& executor = {}) const noexcept {
    using detail::Named;
    return detail::run_elementwise(kernel_, executor, output, Named<bool>{"condition", condition},
                                   Named<T>{"if_true", if_true}, Named<T>{"if_false", if_false});
  }

  Target target() const noexcept { return target_; }

 private:
  explicit Where(Target target) noexcept
      : kernel_{detail::find_kernel<detail::WhereFor<sizeof(T)>>(target), {}}, target_(target) {}

  detail::BoundKernel<detail::WhereKernel, detail::WhereArgs> kernel_;
  Target target_;
};

template <class F>
Status where(const View<const bool>& condition, const View<const StorageOf<F>>& if_true,
             const View<const StorageOf<F>>& if_false, const View<StorageOf<F>>& output,
             const WhereParams& params = {}) noexcept {
  return detail::run_once<Where<F>>(params, condition, if_true, if_false, output);
}

}  // namespace qlane
