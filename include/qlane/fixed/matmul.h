// fixed_sizes() for Matmul.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "qlane/fixed/layer.h"
#include "qlane/fixed/products.h"
#include "qlane/ops/matmul.h"
#include "qlane/shape/infer.h"

namespace qlane::detail {

template <class A, class B, class Out>
constexpr Result<FixedSizes> sizes_of(const Matmul<A, B, Out>* /*op*/, const FixedLayer& layer,
                                      std::span<const Machine> machines) noexcept {
  const Result<Shape> output =
      infer::matmul(layer.input, layer.weights, {layer.transpose_a, layer.transpose_b});
  QLANE_RETURN_IF_ERROR(output.status());
  const MatmulSize size = {
      static_cast<size_t>(extent_from_back(*output, 1)), static_cast<size_t>(output->back()),
      static_cast<size_t>(extent_from_back(layer.input, layer.transpose_a ? 1 : 0))};
  QLANE_RETURN_IF_ERROR(check_term_count("b", size.terms));
  return largest_sizes(*output, machines, false, [&](const Machine& machine, bool /*wide*/) {
    const size_t batch = size.rows == 0 ? 0 : leading_elements(*output) / size.rows;
    return MemoryBound{
        0, MatmulScratch({ProductBounds<A, B, Out>::kernel(machine), {}}, size, batch).bytes};
  });
}

}  // namespace qlane::detail
