// Compiles the code that all convolutions share, for precompiled mode. Include it in the file that
// instantiates the GemmFor kernels.
#pragma once

#include <cstdint>

#include "qlane/ops/conv/methods.h"

namespace qlane::detail {

template struct PieceMethod<>;
template struct WinogradMethod<int8_t>;
template struct WinogradMethod<uint8_t>;
template struct DepthwiseMethod<Layout::kChannelsFirst>;
template struct DepthwiseMethod<Layout::kChannelsLast>;

}  // namespace qlane::detail
