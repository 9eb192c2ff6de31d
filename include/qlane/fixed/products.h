// The memory of linear, matmul and recurrent layers on one machine, from their own planners.
#pragma once

#include <cstddef>
#include <cstdint>

#include "qlane/fixed/machines.h"
#include "qlane/ops/gemm/blockwise.h"
#include "qlane/ops/gemm/layer.h"
#include "qlane/ops/matmul/batch.h"
#include "qlane/ops/recurrent/recurrence.h"

namespace qlane::detail {

struct MemoryBound {
  size_t packed = 0;
  size_t scratch = 0;

  constexpr void cover(const MemoryBound& other) noexcept {
    packed = max_of(packed, other.packed);
    scratch = max_of(scratch, other.scratch);
  }
};

// What a product's formats leave open.
template <class In, class W, class Out>
struct ProductBounds {
  using Plan = LayerPlan<In, W, Out>;
  using Formats = typename Plan::Formats;
  static constexpr bool kInteger = !Formats::kReal && !Formats::kMixed;

  static constexpr GemmKernel kernel(const Machine& machine) noexcept {
    return kernel_sizes(typename Formats::Key{}, machine);
  }

  static constexpr Status check_terms(size_t terms) noexcept {
    return Plan::kDynamic ? check_dynamic_terms(terms) : check_term_count("weights", terms);
  }

  static constexpr Status check_block_size(int64_t size) noexcept {
    if (Formats::kNibbles && sizeof(typename Formats::Input) <= 2 && !Formats::kRaw && size > 0 &&
        size <= kMaxBlockSize && size % 8 == 0) {
      return {};
    }
    return {Code::kInvalidValue, "block_size",
            "must be a multiple of 8 up to 2048, for 4-bit weights with 8- or 16-bit input and "
            "scaled output"};
  }

  // Whether sums may pass int32. Wide sums go fewer columns at a time, so either kind can need
  // more.
  static constexpr bool may_be_wide(size_t terms, int64_t max_bias) noexcept {
    constexpr int64_t kProduct = reach_of<typename Plan::Multiplied>() * reach_of<W>();
    return kInteger &&
           (terms > static_cast<size_t>(Formats::kInt32Terms) ||
            (!Plan::kDynamic && max_bias > INT32_MAX - kProduct * static_cast<int64_t>(terms)));
  }

  // Every other feature only adds memory.
  static constexpr WeightFeatures features(bool wide) noexcept {
    constexpr bool kCentered =
        W::kEncoding == Encoding::kSymmetric && kValueBits<StorageOf<W>> == 8;
    return {.wide = wide,
            .pattern_planes = kInteger && !kCentered ? 1U : 0U,
            .offsets = !Formats::kReal && !Formats::kRaw,
            .row_zero_points = Plan::kDynamic};
  }

  static constexpr typename Plan::Matrix matrix(const Machine& machine, size_t columns,
                                                size_t terms, bool wide) noexcept {
    const MatrixSource source = {.columns = columns, .terms = terms};
    if constexpr (Plan::kDynamic) {
      return {{}, kernel(machine), source, features(wide), {}};
    } else {
      return {kernel(machine), source, features(wide), {}};
    }
  }

  static constexpr MemoryBound linear(const Machine& machine, const MatmulSize& size,
                                      bool wide) noexcept {
    const auto planned = matrix(machine, size.columns, size.terms, wide);
    return {planned.packed_bytes(), planned.scratch_bytes(size.rows)};
  }

  static constexpr MemoryBound blockwise(const Machine& machine, const MatmulSize& size,
                                         size_t block_size) noexcept {
    const BlockwiseMatrix planned({.gemm = kernel(machine)},
                                  {.columns = size.columns, .terms = size.terms}, block_size, {});
    const size_t quantized_row = Plan::kDynamic ? round_up(size.terms, kCacheLine) : 0;
    return {planned.packed_bytes(), planned.scratch_bytes(size.rows) + quantized_row};
  }

  static constexpr MemoryBound matmul(const Machine& machine, const MatmulSize& size,
                                      size_t batch) noexcept {
    const size_t staged_rows = min_of(size.rows, MatmulScratch::kStagedRows);
    Carver carver;
    carver.take(SlabProduct::scratch_bytes({kernel(machine), {}}, size.rows * batch, size.columns,
                                           size.terms));
    carver.take(staged_rows * size.terms * sizeof(StorageOf<In>));
    carver.take(staged_rows * sizeof(int64_t));
    carver.take(size.columns * sizeof(int32_t));
    return {0, carver.used()};
  }

  // `size` is that of one step's input product.
  static constexpr MemoryBound recurrent(const Machine& machine, CellKind kind,
                                         const MatmulSize& size, size_t steps, bool wide) noexcept {
    using Layer = Recurrence<typename Plan::Matrix>;
    const auto product = [&](size_t columns, size_t terms) {
      return matrix(machine, columns, terms, wide && may_be_wide(terms, 0));
    };
    Cell cell = {.kind = kind};
    cell.kernels.lanes = machine.lanes;
    cell.size = size.columns / cell.gates();
    const size_t candidates = kind == CellKind::kGruResetBefore ? cell.size : 0;
    const Layer layer = {
        cell,
        {.element_bytes = sizeof(StorageOf<In>)},
        product(size.columns, size.terms),
        product(size.columns - candidates, cell.size),
        candidates == 0 ? typename Plan::Matrix() : product(candidates, cell.size)};
    return {typename Layer::Packing(layer, kind == CellKind::kLstm).carver.used(),
            typename Layer::Scratch(layer, steps, size.rows, false, 1).bytes - kCacheLine};
  }
};

}  // namespace qlane::detail
