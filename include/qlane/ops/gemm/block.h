// Multiplies one block of fed rows by packed weights: the part that every product shares.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "qlane/core/memory.h"
#include "qlane/kernels/gemm/kernel.h"
#include "qlane/kernels/output_range.h"
#include "qlane/ops/gemm/weights.h"
#include "qlane/ops/parallel.h"

namespace qlane::detail {

// For task_count. Reading a weight takes about as long as using it for eight rows.
constexpr size_t product_work(size_t rows, size_t columns, size_t terms) noexcept {
  return capped_product(capped_product(rows + 8, columns), terms + 16);
}

// Each block reads or widens the weights again, so long sums want tall blocks. Otherwise lower ones
// keep the sums in the first-level cache.
constexpr size_t most_block_rows(const GemmKernel& kernel, const Segments& segments) noexcept {
  const bool tall = (kernel.widened_bytes != 0 || kernel.splits) && segments.all_steps() >= 32;
  return kMaxBlockRows >> ((tall            ? 0
                            : kernel.splits ? 2
                                            : 1) +
                           std::countr_zero(kernel.input.count));
}

// Whether a fused kernel can take these sums. Longer ones are cut, for the cache's sake.
constexpr bool sums_fuse(const WeightLayout& layout) noexcept {
  constexpr size_t kMostTileBytes = size_t{320} << 10;
  const size_t tile_columns = min_of<size_t>(layout.padded_columns, 64);
  return !layout.features.wide &&
         layout.segments.all_steps() * kStepBytes * tile_columns <= kMostTileBytes;
}

// Whether the kernel's own can take the layer.
constexpr bool fuses(const GemmKernel& kernel, const WeightLayout& layout) noexcept {
  const WeightFeatures& features = layout.features;
  return kernel.multiply_fused != nullptr && sums_fuse(layout) && !features.row_zero_points &&
         (!features.offsets || features.offsets_first);
}

// Whether a fused kernel needs nothing of fed rows.
constexpr bool needs_no_feed(const WeightLayout& layout) noexcept {
  return layout.features.pattern_planes == 0 && layout.segments.terms != 0;
}

// A kernel, and the layout and output of its product.
struct Gemm {
  static constexpr size_t kMostColumns = 256;

  GemmKernel kernel = {};
  WeightLayout layout = {};
  OutputRange range = {};
  float late_factor = 1;
  size_t most_columns = kMostColumns;

  // Whether the tile's sums are already the totals.
  constexpr bool direct() const noexcept {
    return !layout.features.wide && kernel.input.count * kernel.weight.count == 1;
  }

  Scaling scaling(const std::byte* packed, size_t column) const noexcept {
    const float* offsets = part_at<float>(packed, layout.offsets);
    return {part_at<float>(packed, layout.factors) + column,
            layout.features.offsets ? offsets + column : nullptr, range, late_factor,
            layout.features.offsets_first};
  }

  // Columns to take at a time. 64 keep the sums of a full block in the first-level cache;
  // more spread the cost of each call when there are few rows, or of splitting them.
  constexpr size_t column_step(size_t fed_rows) const noexcept {
    const size_t group = kGroupPanels * kernel.lanes;
    const bool many = fed_rows < kernel.tile_rows || (kernel.splits && direct());
    const size_t all = align_to(layout.columns, group);
    return max_of(group, min_of(many ? most_columns : 64, all));
  }
};

// The kernel's finish, joining rows where both the sums and the output have no gaps.
inline void finish_block(const GemmKernel& kernel, const FinishArgs& sums) noexcept {
  const size_t group = kGroupPanels * kernel.lanes;
  if (sums.sums_stride >= group || sums.output_stride != sums.sums_stride * kernel.output_bytes ||
      sums.columns != sums.sums_stride || !std::has_single_bit(sums.columns)) {
    return kernel.finish(sums);
  }
  const size_t values = sums.rows * sums.columns;
  FinishArgs joined = sums;
  joined.sums_stride = joined.columns = group;
  joined.output_stride = group * kernel.output_bytes;
  joined.rows = values >> std::countr_zero(group);
  kernel.finish(joined);
  joined.sums += joined.rows * group;
  joined.output += joined.rows * joined.output_stride;
  joined.columns = values - joined.rows * group;
  joined.rows = 1;
  if (joined.columns != 0) kernel.finish(joined);
}

// Where the buffers for blocks of up to `rows` rows lie. It never shrinks as `rows` grows.
struct BlockScratch {
  constexpr BlockScratch(const Gemm& gemm, size_t rows, Carver& carver) noexcept {
    const GemmKernel& kernel = gemm.kernel;
    const size_t fed_rows = rows * kernel.input.count + kernel.tile_rows;
    const size_t cells =
        max_of(fed_rows * gemm.column_step(fed_rows), kernel.tile_rows * gemm.column_step(0));
    totals = carver.take(cells * (gemm.layout.features.wide ? 8 : 4));
    sums = carver.take(gemm.direct() ? 0 : cells * 4);
    row_pointers = carver.take(fed_rows * sizeof(std::byte*));
    row_terms = carver.take(gemm.layout.features.pattern_planes != 0 ? rows * 8 : 0);
    widened = carver.take(fed_rows >= 2 * kernel.tile_rows ? kernel.widened_bytes : 0);
  }

  size_t totals;
  size_t sums;
  size_t row_pointers;
  size_t row_terms;
  size_t widened;
};

// Fed rows, and the packed weights that they meet.
struct Block {
  size_t rows;
  size_t plane_stride;     // of the fed rows
  const size_t* segments;  // their offsets from a row's pointer, plus `skip`
  const std::byte* packed;
  size_t skip = 0;
  // If not 0, every so many panels read terms that lie bundle_bytes further on.
  size_t bundle_panels = 0;
  size_t bundle_bytes = 0;
  bool in_place = false;  // the rows have not been fed
};

// The order of the columns. A product that is repeated finds more of its weights in the cache if it
// starts where the last one ended.
enum class Sweep : uint32_t { kForward, kBackward };

class BlockProduct {
 public:
  // The caller has written block.rows pointers to scratch.row_pointers.
  BlockProduct(const Gemm& gemm, const Block& block, const BlockScratch& scratch,
               std::byte* workspace) noexcept
      : gemm_(gemm),
        kernel_(gemm.kernel),
        layout_(gemm.layout),
        block_(block),
        scratch_(scratch),
        workspace_(workspace),
        fed_rows_(block.rows * kernel_.input.count) {
    auto** rows = part_at<const std::byte*>(workspace, scratch.row_pointers);
    for (size_t i = block.rows; i < fed_rows_; ++i) {
      rows[i] = rows[i - block.rows] + block.plane_stride;
    }
    for (size_t i = 0; i < kernel_.tile_rows; ++i) rows[fed_rows_ + i] = rows[0];
    if (layout_.features.pattern_planes != 0) find_row_terms();
  }

  // With features.row_zero_points: the planes' offset less the zero point, for each row.
  void set_row_zero_terms(const int64_t* terms) noexcept { row_zero_terms_ = terms; }

  // Calls finish(first column, sums) for a few columns at a time; it sets the output and calls
  // finish_block. columns.begin is a multiple of a group.
  template <class F>
  void for_each_step(Interval columns, const F& finish,
                     Sweep sweep = Sweep::kForward) const noexcept {
    if (columns.size() == 0) return;
    // Where rows are narrower than a group, finish reads on into the next ones.
    const size_t stride = min_of(gemm_.column_step(fed_rows_), layout_.padded_columns);
    const size_t last = sweep == Sweep::kForward ? 0 : round_up(columns.size(), stride) - stride;
    for (size_t done = 0; done < columns.size(); done += stride) {
      const size_t column = columns.begin + (sweep == Sweep::kForward ? done : last - done);
      FinishArgs sums = sum_columns(column, min_of(stride, columns.end - column), stride);
      finish(column, sums);
    }
  }

  // For a fused kernel instead. `output` is that of the first row's columns.begin.
  FusedArgs fused_args(Interval columns, std::byte* output, size_t output_stride) const noexcept {
    const size_t column = columns.begin;
    const bool row_term = layout_.features.pattern_planes != 0;
    return {.terms = {part_at<const std::byte*>(workspace_, scratch_.row_pointers), block_.rows,
                      block_.segments, layout_.segments.count, block_.skip, layout_.segments.steps},
            .flip = block_.in_place && kernel_.input.offset != 0 ? 0x80808080 : 0,
            .panels =
                block_.packed + (column >> std::countr_zero(kernel_.lanes)) * layout_.panel_stride,
            .panel_stride = layout_.panel_stride,
            .columns = columns.size(),
            .starts = part_at<int32_t>(block_.packed, layout_.starts) + column,
            .row_values = row_term ? part_at<int64_t>(workspace_, scratch_.row_terms) : nullptr,
            .column_values = part_at<int32_t>(block_.packed, layout_.zero_factors) + column,
            .scaling = gemm_.scaling(block_.packed, column),
            .output = output,
            .output_stride = output_stride};
  }

  void run_fused(Interval columns, std::byte* output, size_t output_stride) const noexcept {
    const size_t step = block_.bundle_panels * kernel_.lanes;
    if (step == 0) return kernel_.multiply_fused(fused_args(columns, output, output_stride));
    size_t skip = columns.begin / step * block_.bundle_bytes;
    for (size_t column = columns.begin; column < columns.end;
         column += step, output += step * kernel_.output_bytes) {
      FusedArgs args = fused_args({column, column + step}, output, output_stride);
      args.terms.skip += std::exchange(skip, skip + block_.bundle_bytes);
      kernel_.multiply_fused(args);
    }
  }

 private:
  static constexpr int32_t kZeros[Gemm::kMostColumns] = {};

  void multiply(MultiplyArgs& args, size_t first_panel) const noexcept {
    const size_t bundle = block_.bundle_panels;
    if (bundle == 0) return kernel_.multiply(args);
    args.terms.skip += first_panel / bundle * block_.bundle_bytes;
    for (size_t left = std::exchange(args.panel_count, bundle); left != 0; left -= bundle) {
      kernel_.multiply(args);
      args.terms.skip += block_.bundle_bytes;
      args.panels += bundle * args.panel_stride;
      args.headers += bundle * args.panel_stride;
      args.start += bundle * kernel_.lanes;
      args.sums += bundle * kernel_.lanes;
    }
  }

  // Calls f(terms, index of their first step) for chunks of about equal size, of at most `limit`
  // steps. Short segments go several to a chunk, and long ones are cut.
  template <class F>
  void for_each_chunk(size_t limit, const F& f) const noexcept {
    const size_t count = layout_.segments.count;
    const size_t steps = layout_.segments.steps;
    RowTerms terms = {part_at<const std::byte*>(workspace_, scratch_.row_pointers),
                      fed_rows_,
                      block_.segments,
                      count,
                      0,
                      steps};
    size_t chunk_segments = count;
    size_t chunk_steps = steps;
    if (steps > limit) {
      chunk_segments = 1;
      chunk_steps = div_up(steps, div_up(steps, limit));
    } else if (count * steps > limit) {
      chunk_segments = div_up(count, div_up(count, limit / steps));
    }
    for (size_t segment = 0; segment < count; segment += chunk_segments) {
      terms.segments = block_.segments + segment;
      terms.segment_count = min_of(chunk_segments, count - segment);
      for (size_t step = 0; step < steps; step += chunk_steps) {
        terms.skip = block_.skip + step * kernel_.step_terms * kernel_.fed_bytes;
        terms.steps = min_of(chunk_steps, steps - step);
        f(terms, segment * steps + step);
      }
    }
  }

  void find_row_terms() const noexcept {
    auto* row_terms = part_at<int64_t>(workspace_, scratch_.row_terms);
    auto* partial = part_at<int32_t>(workspace_, scratch_.totals);
    for (size_t row = 0; row < block_.rows; ++row) row_terms[row] = 0;
    for (size_t plane = 0; plane < layout_.features.pattern_planes; ++plane) {
      const auto* pattern =
          part_at<int8_t>(block_.packed, layout_.pattern + plane * layout_.pattern_stride);
      for_each_chunk(kernel_.int32_steps, [&](const RowTerms& terms, size_t step) {
        kernel_.dot_rows(terms, pattern + step * kernel_.step_terms, partial);
        for (size_t part = 0; part < kernel_.input.count; ++part) {
          const size_t shift = 8 * plane + part * static_cast<size_t>(kernel_.input.bits);
          for (size_t row = 0; row < block_.rows; ++row) {
            row_terms[row] += int64_t{partial[part * block_.rows + row]} << shift;
          }
        }
      });
    }
  }

  FinishArgs sum_columns(size_t column, size_t columns, size_t stride) const noexcept {
    const bool wide = layout_.features.wide;
    const bool direct = gemm_.direct();
    const TotalsKernel& totals_kernel = wide ? kernel_.wide.totals : kernel_.totals;
    const int lane_bits = std::countr_zero(kernel_.lanes);
    const size_t panel_count = (columns + kernel_.lanes - 1) >> lane_bits;
    auto* sums = part_at<int32_t>(workspace_, direct ? scratch_.totals : scratch_.sums);
    TotalsArgs totals = {.rows = block_.rows,
                         .columns = panel_count << lane_bits,
                         .start = block_.packed + layout_.starts + column * (wide ? 8 : 4),
                         .start_stride = 0,
                         .totals = workspace_ + scratch_.totals,
                         .stride = stride};
    const auto continue_from_totals = [&totals] {
      totals.start = totals.totals;
      totals.start_stride = totals.stride;
    };
    if (layout_.features.pattern_planes != 0) {
      totals_kernel.add_outer(totals, part_at<int64_t>(workspace_, scratch_.row_terms),
                              part_at<int32_t>(block_.packed, layout_.zero_factors) + column);
      continue_from_totals();
    }

    if (row_zero_terms_ != nullptr) {
      totals_kernel.add_outer(totals, row_zero_terms_,
                              part_at<int32_t>(block_.packed, layout_.column_sums) + column);
      continue_from_totals();
    }

    size_t limit =
        fed_rows_ >= kernel_.tile_rows || kernel_.splits ? kernel_.chunk_steps : kMaxTerms;
    if (kernel_.widened_bytes != 0 && !kernel_.real && fed_rows_ < 48)
      limit /= 2;  // few rows need a quick start
    if (wide) limit = min_of(limit, kernel_.int32_steps);
    const std::byte* panels = block_.packed + (column >> lane_bits) * layout_.panel_stride;
    for (size_t plane = 0; plane < kernel_.weight.count; ++plane, panels += layout_.plane_stride) {
      for_each_chunk(limit, [&](const RowTerms& terms, size_t step) {
        MultiplyArgs args = {
            .terms = terms,
            .panels =
                panels + (kernel_.header_bytes() + step * kernel_.step_bytes()) * kernel_.lanes,
            .panel_stride = layout_.panel_stride,
            .panel_count = panel_count,
            .start = direct ? static_cast<const int32_t*>(totals.start) : kZeros,
            .start_stride = direct ? totals.start_stride : 0,
            .sums = sums,
            .sums_stride = stride,
            .widened = workspace_ + scratch_.widened,
            .headers = panels};
        multiply(args, column >> lane_bits);
        if (!direct) totals_kernel.accumulate(totals, sums, static_cast<int>(8 * plane));
        continue_from_totals();
      });
    }

    if (wide) {
      kernel_.wide.narrow(static_cast<int64_t*>(totals.totals), block_.rows * stride,
                          !layout_.features.huge, sums);
    }
    return {.sums = wide ? sums : static_cast<int32_t*>(totals.totals),
            .sums_stride = stride,
            .narrowed = wide || kernel_.real,
            .rows = block_.rows,
            .columns = columns,
            .scaling = gemm_.scaling(block_.packed, column),
            .output = nullptr,
            .output_stride = 0};
  }

  const Gemm& gemm_;
  const GemmKernel& kernel_;
  const WeightLayout& layout_;
  const Block& block_;
  const BlockScratch& scratch_;
  std::byte* workspace_;
  size_t fed_rows_;
  const int64_t* row_zero_terms_ = nullptr;
};

}  // namespace qlane::detail
