// The interface of the kernels that apply a function to floats.
#pragma once

#include "qlane/core/elementwise_params.h"
#include "qlane/kernels/elementwise/convert.h"

namespace qlane::detail {

// The key for find_kernel. It leads to the kernel of each Function.
template <class T>
struct ActivationFor {
  using Kernel = ConvertKernel (*)(Function);
};

}  // namespace qlane::detail
