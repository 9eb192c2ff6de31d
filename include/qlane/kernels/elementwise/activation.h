// The interface of the kernels that apply a function to floats.
#pragma once

#include "qlane/core/params.h"
#include "qlane/kernels/elementwise/convert.h"

namespace qlane::detail {

// The key for find_kernel. It leads to a function that gives null for an unknown Function.
template <class T>
struct ActivationFor {
  using Kernel = ConvertKernel (*)(Function);
};

}  // namespace qlane::detail
