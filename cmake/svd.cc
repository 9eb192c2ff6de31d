// What code built with QLANE_PRECOMPILED_SVD links to.
#include "qlane/ops/svd/eigen.h"

namespace qlane::detail {

template Code decompose(const SvdArgs<float>&) noexcept;
template Code decompose(const SvdArgs<double>&) noexcept;

}  // namespace qlane::detail
