// The product of a matrix and weights that arrive plain on every call. They are packed into the
// workspace a slab of columns at a time, so that each slab is used while it is in the cache.
#pragma once

#include <cstddef>

#include "qlane/core/memory.h"
#include "qlane/core/rows.h"
#include "qlane/dispatch/find.h"
#include "qlane/kernels/gemm/plain.h"
#include "qlane/ops/gemm/few_rows.h"
#include "qlane/ops/gemm/matrix.h"
#include "qlane/ops/gemm/weights.h"

namespace qlane::detail {

struct SlabKernels {
  GemmKernel gemm;
  PlainKernel plain;

  template <class Input, class Weight, class Output>
  static SlabKernels find(GemmFor<Input, Weight, Output> /*key*/, Target target) noexcept {
    return {find_kernel<GemmFor<Input, Weight, Output>>(target),
            find_kernel<PlainFor<Input, Weight>>(target)};
  }
};

struct PlainWeights {
  const std::byte* data;
  size_t stride;
  bool across = false;  // [terms][columns] rather than [columns][terms]
};

// Input parameters that differ between rows.
struct RowParams {
  PerChannel<float> scales = {};        // replaces the input scale
  const int64_t* zero_terms = nullptr;  // as for BlockProduct

  bool any() const noexcept { return scales.size() != 0 || zero_terms != nullptr; }
};

class SlabProduct {
 public:
  constexpr SlabProduct(const SlabKernels& kernels, size_t rows, size_t columns, size_t terms,
                        WeightFeatures features, const OutputRange& range) noexcept
      : plain_(kernels.plain),
        gemm_{.kernel = kernels.gemm,
              .layout = {kernels.gemm,
                         slab_columns(kernels.gemm, rows, columns, terms),
                         {kernels.gemm, 1, terms},
                         features},
              .range = range},
        blocking_(kernels.gemm, gemm_.layout.segments),
        scratch_(gemm_, blocking_, rows) {}

  // For any values of the parameters, and any smaller number of rows. A multiple of kCacheLine.
  static constexpr size_t scratch_bytes(const SlabKernels& kernels, size_t rows, size_t columns,
                                        size_t terms) noexcept {
    const SlabProduct wide(kernels, rows, columns, terms, most_features(kernels.gemm), {});
    const SlabProduct narrow(kernels, rows, columns, terms, {.pattern_planes = 1}, {});
    return max_of(wide.gemm_.layout.bytes + max_of(wide.scratch_.bytes(), narrow.scratch_.bytes()),
                  FewRowsScratch(kernels.gemm, terms).bytes);
  }

  // Computes `columns` of the output. `scratch` is aligned.
  void run(const InputRows& input, const PlainWeights& weights, const ColumnParams& params,
           const RowParams& per_row, const OutputRows& output, Interval columns,
           std::byte* scratch) noexcept {
    // Floats are added in another order there, so it must not depend on how the rows were cut.
    const bool part = gemm_.kernel.real && scratch_.block_rows > FewRowsScratch::kRows;
    if (!part && !per_row.any() &&
        FewRowsProduct::takes(gemm_, plain_, input, params, columns.size(), weights.across)) {
      return FewRowsProduct(gemm_, plain_, params, scratch)
          .run(input, weights.data, weights.stride, output, columns, weights.across);
    }
    const GemmKernel& kernel = gemm_.kernel;
    const WeightLayout full = gemm_.layout;

    for (size_t column = columns.begin; column < columns.end; column += full.columns) {
      const size_t count = min_of(full.columns, columns.end - column);
      if (count < full.columns) gemm_.layout = {kernel, count, full.segments, full.features};
      const std::byte* source =
          weights.data + column * (weights.across ? kernel.weight_bytes : weights.stride);
      pack_matrix(kernel, weights.across ? plain_.pack_across : kernel.pack, gemm_.layout, source,
                  weights.stride, params, column, scratch);
      OutputRows slab = output;
      slab.data += column * kernel.output_bytes;
      const MatrixProduct product = {gemm_, scratch, blocking_, scratch_, input, slab};
      if (!per_row.any()) {
        product.compute({0, input.count}, {0, count}, scratch + full.bytes);
        continue;
      }
      product.for_each_block({0, input.count}, scratch + full.bytes,
                             [&](size_t row, BlockProduct& block) {
                               if (per_row.zero_terms != nullptr)
                                 block.set_row_zero_terms(per_row.zero_terms + row);
                               block.for_each_step({0, count}, [&](size_t first, FinishArgs& sums) {
                                 product.aim(row, first, sums);
                                 if (per_row.scales.size() == 0) return finish_block(kernel, sums);
                                 finish_rows(sums, params, per_row.scales, row, column + first,
                                             part_at<float>(scratch, gemm_.layout.factors) + first);
                               });
                             });
    }
    gemm_.layout = full;
  }

 private:
  // Each slab feeds the rows again, so many rows get larger slabs.
  static constexpr size_t slab_columns(const GemmKernel& kernel, size_t rows, size_t columns,
                                       size_t terms) noexcept {
    const size_t bytes = rows <= kernel.tile_rows ? size_t{16} << 10 : size_t{128} << 10;
    const size_t column_bytes = terms * kernel.weight_bytes + 16;
    if (columns <= bytes && columns * column_bytes <= bytes)
      return columns;  // spares a small call the division
    return min_of(columns, align_to(bytes / column_bytes + 1, kGroupPanels * kernel.lanes));
  }

  // With a scale for each row, each has its own factors. `sums` reads them from `factors`.
  void finish_rows(FinishArgs sums, ColumnParams params, const PerChannel<float>& scales,
                   size_t first_row, size_t first_column, float* factors) const noexcept {
    const size_t rows = std::exchange(sums.rows, 1);
    for (size_t row = 0; row < rows; ++row) {
      params.input_scale = scales[first_row + row];
      params.write_factors(first_column, sums.columns, factors);
      gemm_.kernel.finish(sums);
      sums.sums += sums.sums_stride;
      sums.output += sums.output_stride;
    }
  }

  PlainKernel plain_;
  Gemm gemm_;
  RowBlocking blocking_;
  MatrixScratch scratch_;
};

}  // namespace qlane::detail
