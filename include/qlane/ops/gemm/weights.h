// Packed weights, with everything else that is fixed for each output channel.
//
// Let x and w be the values that the planes hold, x0 the input zero point in the same terms, and
// z[n] * pattern[k] the weight zero point. Then a sum is
//   sum(x * w)  -  z[n] * sum(x * pattern)  +  bias[n] - x0 * sum(w - z[n] * pattern).
// The last part is folded into `starts` here. The middle one costs a dot product for each row, and
// is skipped when every z is 0. The pattern is all ones unless the zero point varies along k.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "qlane/core/memory.h"
#include "qlane/kernels/gemm/kernel.h"
#include "qlane/ops/gemm/columns.h"

namespace qlane::detail {

// The terms of a sum: `count` runs of `terms` each.
struct Segments {
  Segments() = default;
  // A sum of no terms has one step of zero weights, which spares the tile a special case.
  constexpr Segments(const GemmKernel& kernel, size_t run_count, size_t run_terms) noexcept
      : count(run_count),
        terms(run_terms),
        steps(max_of<size_t>(
            align_to(terms, kernel.step_terms) >> std::countr_zero(kernel.step_terms), 1)) {}

  constexpr size_t all_steps() const noexcept { return count * steps; }

  size_t count = 1;
  size_t terms = 0;
  size_t steps = 1;
};

// Where each part lies in a buffer of `bytes`.
struct WeightLayout {
  WeightLayout() = default;
  constexpr WeightLayout(const GemmKernel& kernel, size_t column_count, Segments sum,
                         WeightFeatures needs) noexcept
      : columns(column_count),
        padded_columns(align_to(columns, kernel.lanes)),
        segments(sum),
        features(needs),
        panel_stride(round_up(kernel.header_bytes() + segments.all_steps() * kernel.step_bytes() +
                                  (kernel.mixed() ? kStepTerms - 1 : 0),
                              kStepBytes) *
                     kernel.lanes) {
    // A tile reads several panels at once; they must not all map to the same cache sets.
    if (panel_stride % 4096 == 0) panel_stride += max_of(kCacheLine, kernel.lanes);
    plane_stride = capped_product(padded_columns >> std::countr_zero(kernel.lanes), panel_stride);
    const size_t group_columns = align_to(columns, kGroupPanels * kernel.lanes);
    pattern_stride = segments.all_steps() * kernel.step_terms + kStepTerms * kernel.lanes;
    Carver carver;
    carver.take(kernel.weight.count * plane_stride);
    // Reading a whole group of these runs on into the factors, harmlessly.
    starts = carver.take(padded_columns * (features.wide ? 8 : 4));
    // Packing borrows this part for the column sums.
    factors = carver.take(max_of(group_columns, padded_columns * kernel.weight.count) * 4);
    offsets = carver.take(features.offsets ? group_columns * 4 : 0);
    zero_factors = carver.take(features.pattern_planes != 0 ? group_columns * 4 : 0);
    column_sums = carver.take(features.row_zero_points ? padded_columns * 4 : 0);
    pattern = carver.take(features.pattern_planes * pattern_stride);
    bytes = carver.used();
  }

  // A layer of one or two whole panels finishes several rows in each group of vectors. Its factors
  // and offsets repeat to fill the group.
  bool joins_rows(const GemmKernel& kernel) const noexcept {
    return columns == kernel.lanes || columns == 2 * kernel.lanes;
  }

  // Packs `count` columns from `column`, a multiple of the lanes, starting at `step`.
  PackArgs pack_args(const GemmKernel& kernel, std::byte* packed, size_t column, size_t step,
                     const std::byte* source, size_t source_stride, size_t count,
                     size_t terms) const noexcept {
    return {.source = source,
            .source_stride = source_stride,
            .columns = count,
            .terms = terms,
            .panels = packed + (column >> std::countr_zero(kernel.lanes)) * panel_stride +
                      (kernel.header_bytes() + step * kernel.step_bytes()) * kernel.lanes,
            .panel_stride = panel_stride,
            .plane_stride = plane_stride,
            .column_sums = part_at<int32_t>(packed, factors) + column,
            .padded_columns = padded_columns};
  }

  size_t columns = 0;
  size_t padded_columns = 0;
  Segments segments;
  WeightFeatures features;
  size_t panel_stride = 0;  // the panels come first
  size_t plane_stride = 0;
  size_t starts = 0;        // int32, or int64 if wide
  size_t factors = 0;       // float
  size_t offsets = 0;       // float
  size_t zero_factors = 0;  // int32: -z
  size_t column_sums = 0;   // int32: sum(w - z * pattern)
  size_t pattern = 0;       // int8 planes
  size_t pattern_stride = 0;
  size_t bytes = 0;
};

// Writes the pattern, and returns the sum of its values.
inline int64_t write_pattern(const GemmKernel& kernel, const WeightLayout& layout,
                             const ColumnParams& params, std::byte* packed) noexcept {
  const Segments& segments = layout.segments;
  auto* pattern = part_at<int8_t>(packed, layout.pattern);
  int64_t sum = 0;
  for (size_t segment = 0; segment < segments.count; ++segment) {
    int8_t* to = pattern + segment * segments.steps * kernel.step_terms;
    if (!params.zero_points_along_terms) {
      std::memset(to, 1, segments.terms);
      sum += static_cast<int64_t>(segments.terms);
      continue;
    }
    for (size_t i = 0; i < segments.terms; ++i) {
      int64_t value =
          params.weight_zero_points[segment * segments.terms + i] - kernel.weight.offset;
      sum += value;
      for (size_t plane = 0; plane < kernel.weight.count; ++plane) {
        const auto digit = static_cast<int8_t>(value);
        to[plane * layout.pattern_stride + i] = digit;
        value = (value - digit) >> 8;
      }
    }
  }
  return sum;
}

// The bias as sums hold it. Unsigned, because what is added to it may wrap on the way.
inline uint64_t bias_bits(const GemmKernel& kernel, const ColumnParams& params,
                          size_t column) noexcept {
  return kernel.real ? std::bit_cast<uint32_t>(params.bias.real(column))
                     : static_cast<uint64_t>(params.integer_bias(column));
}

inline void write_starts(const GemmKernel& kernel, const WeightLayout& layout,
                         const ColumnParams& params, size_t first_column,
                         std::byte* packed) noexcept {
  const WeightFeatures& features = layout.features;
  const bool row_term = features.pattern_planes != 0;
  const int64_t input_term = kernel.input.offset - params.input_zero_point;
  const auto* column_sums = part_at<int32_t>(packed, layout.factors);
  // A small matmul would notice the loop below.
  if (!kernel.real && params.bias.size() == 0 && !row_term && !features.wide &&
      !features.row_zero_points && kernel.weight.count == 1) {
    std::byte* starts = packed + layout.starts;
    return kernel.totals.add_outer({1, layout.padded_columns, starts, 0, starts, 0}, &input_term,
                                   column_sums);
  }
  const int64_t pattern_sum = row_term ? write_pattern(kernel, layout, params, packed) : 0;
  for (size_t i = 0; i < layout.columns; ++i) {
    const size_t column = first_column + i;
    int64_t sum = column_sums[i];
    if (kernel.weight.count == 2) sum += int64_t{column_sums[layout.padded_columns + i]} * 256;
    if (row_term) {
      const int64_t zero = params.zero_points_along_terms
                               ? 1
                               : params.weight_zero_points[column] - kernel.weight.offset;
      part_at<int32_t>(packed, layout.zero_factors)[i] = static_cast<int32_t>(-zero);
      sum -= zero * pattern_sum;
    }
    if (features.row_zero_points)
      part_at<int32_t>(packed, layout.column_sums)[i] = static_cast<int32_t>(sum);
    const uint64_t start = bias_bits(kernel, params, column) +
                           static_cast<uint64_t>(input_term) * static_cast<uint64_t>(sum);
    if (features.wide) {
      part_at<int64_t>(packed, layout.starts)[i] = static_cast<int64_t>(start);
    } else {
      part_at<int32_t>(packed, layout.starts)[i] = static_cast<int32_t>(start);
    }
  }
}

inline void write_headers(const GemmKernel& kernel, const WeightLayout& layout,
                          const ColumnParams& params, size_t first_column,
                          std::byte* packed) noexcept {
  bool needed = false;
  for (size_t i = 0; i < layout.columns; ++i)
    needed |= params.weight_zero_points[first_column + i] != kernel.weight.offset;
  for (size_t column = 0; column < layout.columns;
       column += kernel.lanes, packed += layout.panel_stride) {
    std::memset(packed, 0, kernel.lanes * sizeof(float));
    for (size_t i = 0; needed && i < min_of(kernel.lanes, layout.columns - column); ++i) {
      part_at<float>(packed, 0)[i] = negated_zero_point(kernel, params, first_column + column + i);
    }
  }
}

// Comes before packing the panels into aligned memory.
inline void clear_columns(const WeightLayout& layout, std::byte* packed) noexcept {
  const size_t filled = layout.segments.terms == 0 ? 0 : layout.starts;
  std::memset(packed + filled, 0, layout.bytes - filled);
}

// Comes after it. Column 0 is `first_column` of `params`.
inline void write_columns(const GemmKernel& kernel, const WeightLayout& layout,
                          const ColumnParams& params, size_t first_column,
                          std::byte* packed) noexcept {
  (kernel.mixed() ? write_headers : write_starts)(kernel, layout, params, first_column, packed);
  std::memset(packed + layout.factors, 0, layout.offsets - layout.factors);  // the sums are spent
  params.write_factors(first_column, layout.columns, part_at<float>(packed, layout.factors));
  if (layout.features.offsets)
    params.write_offsets(first_column, layout.columns, part_at<float>(packed, layout.offsets));
  if (!layout.joins_rows(kernel)) return;
  const size_t bytes = layout.columns * sizeof(float);
  for (size_t at = bytes; at < kGroupPanels * kernel.lanes * sizeof(float); at += bytes) {
    std::memcpy(packed + layout.factors + at, packed + layout.factors, bytes);
    if (layout.features.offsets)
      std::memcpy(packed + layout.offsets + at, packed + layout.offsets, bytes);
  }
}

// Packs `terms` terms of one panel, from where `to` points. gather(i, term, count, row) writes
// `count` weights of its column i, from `term` on.
template <class Gather>
void pack_gathered(const GemmKernel& kernel, PackArgs to, const Gather& gather) noexcept {
  constexpr size_t kGatheredBytes = 8192;
  alignas(kCacheLine) std::byte gathered[kGatheredBytes];
  to.source = gathered;
  to.source_stride = kGatheredBytes / kernel.lanes;
  const size_t most_terms = to.source_stride / kernel.weight_bytes;
  const size_t terms = to.terms;
  for (size_t term = 0; term < terms; term += most_terms) {
    to.terms = min_of(most_terms, terms - term);
    for (size_t i = 0; i < to.columns; ++i)
      gather(i, term, to.terms, gathered + i * to.source_stride);
    kernel.pack(to);
    to.panels += most_terms / kernel.step_terms * kernel.step_bytes() * kernel.lanes;
  }
}

// All three, for a matrix of one segment.
inline void pack_matrix(const GemmKernel& kernel, void (*pack)(const PackArgs&),
                        const WeightLayout& layout, const std::byte* source, size_t source_stride,
                        const ColumnParams& params, size_t first_column,
                        std::byte* packed) noexcept {
  clear_columns(layout, packed);
  pack(layout.pack_args(kernel, packed, 0, 0, source, source_stride, layout.columns,
                        layout.segments.terms));
  write_columns(kernel, layout, params, first_column, packed);
}

}  // namespace qlane::detail
