// fixed_sizes() for Linear, from its own planners.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "qlane/fixed/layer.h"
#include "qlane/fixed/products.h"
#include "qlane/ops/linear.h"
#include "qlane/shape/infer.h"

namespace qlane::detail {

template <class Formats>
constexpr Status check_fixed_block_size(int64_t size) noexcept {
  constexpr bool kTakesBlocks =
      Formats::kNibbles && sizeof(typename Formats::Input) <= 2 && !Formats::kRaw;
  if (size == 0 || (kTakesBlocks && size > 0 && size <= kMaxBlockSize && size % 8 == 0)) return {};
  return {Code::kInvalidValue, "block_size",
          "must be a multiple of 8 up to 2048, for 4-bit weights with 8- or 16-bit input and "
          "scaled output"};
}

template <class In, class W, class Out>
constexpr Result<FixedSizes> sizes_of(const Linear<In, W, Out>* /*op*/, const FixedLayer& layer,
                                      std::span<const Machine> machines) noexcept {
  using Bounds = ProductBounds<In, W, Out>;
  const Result<Shape> output = infer::linear(layer.input, layer.weights);
  QLANE_RETURN_IF_ERROR(output.status());
  const size_t rows = leading_elements(layer.input);
  const auto columns = static_cast<size_t>(layer.weights[0]);
  const auto terms = static_cast<size_t>(layer.weights[1]);
  QLANE_RETURN_IF_ERROR(Bounds::check_terms(terms));
  QLANE_RETURN_IF_ERROR(check_fixed_block_size<typename Bounds::Formats>(layer.block_size));
  const auto bound = [&](const Machine& machine, bool wide) -> MemoryBound {
    if (layer.block_size == 0) {
      const auto matrix = Bounds::matrix(machine, columns, terms, wide);
      return {matrix.packed_bytes(), matrix.scratch_bytes(rows)};
    }
    const BlockwiseMatrix matrix({.gemm = Bounds::kernel(machine)},
                                 {.columns = columns, .terms = terms},
                                 static_cast<size_t>(layer.block_size), {});
    const size_t quantized_row = Bounds::Plan::kDynamic ? round_up(terms, kCacheLine) : 0;
    return {matrix.packed_bytes(), matrix.scratch_bytes(rows) + quantized_row};
  };
  return largest_sizes(*output, machines, Bounds::may_be_wide(terms, layer.max_bias), bound);
}

}  // namespace qlane::detail
