// The product of a few rows and plain weights, which are read in place.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "qlane/core/memory.h"
#include "qlane/core/rows.h"
#include "qlane/kernels/gemm/plain.h"
#include "qlane/ops/gemm/block.h"
#include "qlane/ops/parallel.h"

namespace qlane::detail {

struct FewRowsScratch {
  // With more rows, packing repays itself.
  static constexpr size_t kRows = 5;
  static constexpr size_t kAcrossRows = 3;
  static constexpr size_t kColumns = 256;

  constexpr FewRowsScratch(const GemmKernel& kernel, size_t terms) noexcept
      : fed_stride(round_up(terms * kernel.fed_bytes + kernel.fed_slack(), kCacheLine)) {
    Carver carver;
    carver.take(kRows * fed_stride);
    ones = carver.take(terms);
    sums = carver.take(kRows * kColumns * 4);
    factors = carver.take(kColumns * 4);
    offsets = carver.take(kColumns * 4);
    zero_points = carver.take(kColumns * 4);
    bytes = carver.used();
  }

  size_t fed_stride;  // the fed rows come first
  size_t ones;
  size_t sums;
  size_t factors;
  size_t offsets;
  size_t zero_points;
  size_t bytes;
};

class FewRowsProduct {
 public:
  // The weights are [columns][terms], unless `across`.
  static bool takes(const Gemm& gemm, const PlainKernel& plain, const InputRows& input,
                    const ColumnParams& params, size_t columns, bool across) noexcept {
    const GemmKernel& kernel = gemm.kernel;
    if (plain.dot_columns == nullptr || !gemm.direct() || params.zero_points_along_terms ||
        (gemm.layout.features.offsets && !kernel.mixed())) {
      return false;
    }
    // Each short sum pays for adding up its lanes, and the fused kernel's bytes pack fast.
    const bool packs_sooner =
        kernel.multiply_fused != nullptr && !kernel.real && gemm.layout.segments.terms <= 128;
    if (!across) return input.count <= (packs_sooner ? 2 : FewRowsScratch::kRows);
    return input.count <= FewRowsScratch::kAcrossRows && plain.dot_across != nullptr &&
           columns >= 2 * kernel.lanes && !(kernel.mixed() && needs_zero_points(kernel, params));
  }

  FewRowsProduct(const Gemm& gemm, const PlainKernel& plain, const ColumnParams& params,
                 std::byte* scratch) noexcept
      : gemm_(gemm),
        plain_(plain),
        params_(params),
        parts_(gemm.kernel, terms()),
        scratch_(scratch),
        zero_points_(gemm.kernel.mixed() && needs_zero_points(gemm.kernel, params)
                         ? part_at<float>(scratch, parts_.zero_points)
                         : nullptr) {}

  void run(const InputRows& input, const std::byte* weights, size_t weight_stride,
           const OutputRows& output, Interval columns, bool across) const noexcept {
    const GemmKernel& kernel = gemm_.kernel;
    kernel.feed({input.data, input.stride, input.count, terms(), scratch_, parts_.fed_stride, 0});
    uint32_t row_sums[FewRowsScratch::kRows] = {};
    if (gemm_.layout.features.pattern_planes != 0) sum_rows(input.count, row_sums);

    auto* sums = part_at<int32_t>(scratch_, parts_.sums);
    auto* factors = part_at<float>(scratch_, parts_.factors);
    auto* offsets =
        gemm_.layout.features.offsets ? part_at<float>(scratch_, parts_.offsets) : nullptr;
    // Later rows should find the weights in the cache.
    const size_t group = kGroupPanels * kernel.lanes;
    const size_t step = input.count == 1 || across ? FewRowsScratch::kColumns : group;
    for (size_t next = columns.begin; next < columns.end; next += step) {
      // Across, the last step may go back, so as to fill two panels.
      const size_t column = across ? min_of(next, columns.end - 2 * kernel.lanes) : next;
      const size_t count = min_of(step, columns.end - column);
      if (column == columns.begin || params_.weight_scales.size() > 1) {
        std::memset(factors + count, 0, (align_to(count, group) - count) * sizeof(float));
        params_.write_factors(column, count, factors);
      }
      if (offsets != nullptr) {
        std::memset(offsets + count, 0, (align_to(count, group) - count) * sizeof(float));
        params_.write_offsets(column, count, offsets);
      }
      for (size_t i = 0; zero_points_ != nullptr && i < count; ++i)
        zero_points_[i] = negated_zero_point(kernel, params_, column + i);
      for (size_t row = 0; row < input.count; ++row) {
        int32_t* row_totals = sums + row * FewRowsScratch::kColumns;
        write_starts(column, count, row_sums[row], row_totals);
        dot(row, weights + column * (across ? 1 : weight_stride), weight_stride, count, row_totals,
            across);
      }
      kernel.finish({.sums = sums,
                     .sums_stride = FewRowsScratch::kColumns,
                     .narrowed = kernel.real,
                     .rows = input.count,
                     .columns = count,
                     .scaling = {factors, offsets, gemm_.range},
                     .output = output.data + column * kernel.output_bytes,
                     .output_stride = output.stride});
    }
  }

 private:
  size_t terms() const noexcept { return gemm_.layout.segments.terms; }

  const std::byte* fed(size_t row) const noexcept { return scratch_ + row * parts_.fed_stride; }

  void dot(size_t row, const std::byte* weights, size_t stride, size_t columns, int32_t* sums,
           bool across = false) const noexcept {
    const auto zero = static_cast<int32_t>(params_.input_zero_point - gemm_.kernel.input.offset);
    (across ? plain_.dot_across : plain_.dot_columns)(
        {fed(row), zero, terms(), weights, stride, columns, sums, zero_points_});
  }

  // Each row's values less their zero point, summed.
  void sum_rows(size_t rows, uint32_t* row_sums) const noexcept {
    std::memset(scratch_ + parts_.ones, static_cast<int>(gemm_.kernel.weight.offset + 1), terms());
    for (size_t row = 0; row < rows; ++row) {
      int32_t sums[4] = {};
      dot(row, scratch_ + parts_.ones, 0, 1, sums);
      row_sums[row] = static_cast<uint32_t>(sums[0]);
    }
  }

  void write_starts(size_t column, size_t count, uint32_t row_sum, int32_t* sums) const noexcept {
    std::memset(sums, 0, round_up(count, 4) * sizeof(int32_t));
    if (gemm_.kernel.mixed() || (params_.bias.size() == 0 && row_sum == 0)) return;
    for (size_t i = 0; i < count; ++i) {
      const auto zero = params_.weight_zero_points[column + i] - gemm_.kernel.weight.offset;
      sums[i] = static_cast<int32_t>(bias_bits(gemm_.kernel, params_, column + i) -
                                     static_cast<uint32_t>(zero) * row_sum);
    }
  }

  const Gemm& gemm_;
  const PlainKernel& plain_;
  const ColumnParams& params_;
  FewRowsScratch parts_;
  std::byte* scratch_;
  float* zero_points_;  // negated; null unless a mixed product needs them
};

}  // namespace qlane::detail
