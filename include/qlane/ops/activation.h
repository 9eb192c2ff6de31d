// A function of each float.
#pragma once

#include "qlane/core/elementwise_params.h"
#include "qlane/dispatch/find.h"
#include "qlane/kernels/elementwise/activation.h"
#include "qlane/ops/elementwise/unary.h"

namespace qlane {

// docs/operators/elementwise.md has the error bounds.
class Activation : public detail::UnaryOperator<f32, f32> {
  using UnaryOperator::UnaryOperator;

 public:
  using Params = ActivationParams;

  static Result<Activation> create(Params params) noexcept {
    using namespace detail;
    QLANE_RETURN_IF_ERROR(check_function(params.function));
    QLANE_RETURN_IF_ERROR(resolve_target(params.target));
    return Activation({find_kernel<ActivationFor<float>>(params.target)(params.function), {}},
                      params.target);
  }
};

// create() and run() in one call.
inline Status activation(const View<const float>& input, const View<float>& output,
                         const ActivationParams& params) noexcept {
  return detail::run_once<Activation>(params, input, output);
}

}  // namespace qlane
