// Compiles the code that all linear layers and convolutions share, for precompiled mode. Include it
// in the file that instantiates the GemmFor kernels.
#pragma once

#include <cstdint>

#include "qlane/ops/conv/methods.h"
#include "qlane/ops/gemm/packed.h"

namespace qlane::detail {

template void PackedMatrix::pack(const MatrixSource&, std::byte*) noexcept;
template void MatrixProduct::run(size_t, size_t, std::byte*) const noexcept;
template struct PieceMethod<>;
template struct WinogradMethod<int8_t>;
template struct WinogradMethod<uint8_t>;
template struct DepthwiseMethod<Layout::kChannelsFirst>;
template struct DepthwiseMethod<Layout::kChannelsLast>;

}  // namespace qlane::detail
