// A function of each float.
#pragma once

#include "qlane/core/params.h"
#include "qlane/kernels/elementwise/activation.h"
#include "qlane/ops/quantize.h"

namespace qlane {

// docs/numerics.md has the error bounds.
class Activation : public detail::Conversion<f32, f32> {
  using Conversion::Conversion;

 public:
  using Params = ActivationParams;

  static Result<Activation> create(const Params& params) noexcept {
    Target target = params.target;
    QLANE_RETURN_IF_ERROR(detail::resolve_target(target));
    const detail::ConvertKernel kernel =
        detail::find_kernel<detail::ActivationFor<float>>(target)(params.function);
    if (kernel == nullptr) return Status{Code::kInvalidValue, "function", "is unknown"};
    return Activation(kernel, target, {});
  }
};

// create() and run() in one call.
inline Status activation(const View<const float>& input, const View<float>& output,
                         const ActivationParams& params) noexcept {
  const Result<Activation> op = Activation::create(params);
  return op ? op->run(input, output) : op.status();
}

}  // namespace qlane
