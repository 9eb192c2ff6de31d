// The product of a plain matrix and packed weights: cache blocking, and the split across workers.
#pragma once

#include <cstddef>
#include <cstring>

#include "qlane/core/memory.h"
#include "qlane/core/rows.h"
#include "qlane/ops/gemm/block.h"
#include "qlane/ops/parallel.h"

namespace qlane::detail {

// How rows are fed. A block stays in the second-level cache while the weights stream past it.
struct RowBlocking {
  RowBlocking() = default;
  constexpr RowBlocking(const GemmKernel& kernel, const Segments& segments) noexcept
      : fed_stride(segments.steps * kernel.step_terms * kernel.fed_bytes) {
    constexpr size_t kFedBytes = size_t{384} << 10;
    constexpr size_t kFewestRows = 48;
    if (fed_stride > 256) fed_stride = round_up(fed_stride, kCacheLine);
    if (fed_stride % 1024 == 0) fed_stride += kCacheLine;  // spreads rows over the cache's sets
    rows = most_block_rows(kernel, segments);
    if (fed_stride * kMaxBlockRows <= kFedBytes) return;
    const size_t fitting = max_of(kFedBytes / fed_stride, kFewestRows);
    rows = min_of((fitting - fitting % kernel.tile_rows) / kernel.input.count, rows);
  }

  size_t fed_stride = 0;
  size_t rows = 0;
};

// One worker's part of the workspace.
struct MatrixScratch {
  constexpr MatrixScratch(const Gemm& gemm, const RowBlocking& blocking, size_t rows) noexcept
      : block_rows(min_of(rows, blocking.rows)),
        plane_stride(
            round_up(block_rows * blocking.fed_stride + gemm.kernel.fed_slack(), kCacheLine)),
        fed(carver.take(gemm.kernel.input.count * plane_stride)),
        block(gemm, block_rows, carver) {}

  constexpr size_t bytes() const noexcept { return carver.used(); }

  Carver carver;
  size_t block_rows;
  size_t plane_stride;
  size_t fed;
  BlockScratch block;
};

struct ProductPart {
  Interval rows;
  Interval columns;
};

// Splitting columns feeds every row again; splitting rows reads every weight again.
inline ProductPart split_product(const GemmKernel& kernel, size_t columns,
                                 const RowBlocking& blocking, size_t rows, size_t task,
                                 size_t tasks) noexcept {
  const size_t group = kGroupPanels * kernel.lanes;
  if (tasks == 1) return {{0, rows}, {0, columns}};
  if (rows >= tasks * blocking.rows || columns < tasks * group * 2) {
    return {share(rows, kernel.tile_rows, task, tasks), {0, columns}};
  }
  return {{0, rows}, share(columns, group, task, tasks)};
}

struct MatrixProduct {
  const Gemm& gemm;
  const std::byte* packed;
  const RowBlocking& blocking;
  const MatrixScratch& scratch;
  const InputRows& input;
  const OutputRows& output;
  Sweep sweep = Sweep::kForward;

  // Feeds blocks of `rows`, and calls f(first row, product) for each. With `fused`, f promises to
  // use a fused kernel, and so the rows may stay where they are.
  template <class F>
  void for_each_block(Interval rows, std::byte* workspace, const F& f,
                      bool fused = false) const noexcept {
    const bool in_place =
        fused && needs_no_feed(gemm.layout) &&
        (input.row_bytes % kStepBytes == 0 || (input.dense() && input.length > 2));
    const size_t step = even_step(rows.size(), scratch.block_rows, gemm.kernel.tile_rows);
    for (size_t row = rows.begin; row < rows.end; row += step) {
      const size_t count = min_of(step, rows.end - row);
      in_place ? point_at(row, count, workspace) : feed(row, count, workspace);
      const Block block = {.rows = count,
                           .plane_stride = scratch.plane_stride,
                           .segments = &kOneSegment,
                           .packed = packed,
                           .in_place = in_place};
      BlockProduct product(gemm, block, scratch.block, workspace);
      f(row, product);
    }
  }

  void feed(size_t row, size_t count, std::byte* workspace) const noexcept {
    const GemmKernel& kernel = gemm.kernel;
    std::byte* fed = workspace + scratch.fed;
    // Short dense rows are fed as one long row.
    const bool joined = input.dense() && blocking.fed_stride == input.length * kernel.fed_bytes;
    kernel.feed({.source = input.row(row),
                 .source_stride = input.stride,
                 .rows = joined ? 1 : count,
                 .terms = joined ? count * input.length : input.length,
                 .fed = fed,
                 .fed_stride = blocking.fed_stride,
                 .plane_stride = scratch.plane_stride});
    auto** pointers = part_at<const std::byte*>(workspace, scratch.block.row_pointers);
    for (size_t i = 0; i < count; ++i) pointers[i] = fed + i * blocking.fed_stride;
  }

  // A partial step reads into the next row, so the last row is copied.
  void point_at(size_t row, size_t count, std::byte* workspace) const noexcept {
    auto** pointers = part_at<const std::byte*>(workspace, scratch.block.row_pointers);
    const std::byte* first = input.row(row);
    const size_t stride = input.stride;
    for (size_t i = 0; i < count; ++i) pointers[i] = first + i * stride;
    if (input.row_bytes % kStepBytes == 0 || row + count < input.count) return;
    std::memcpy(workspace + scratch.fed, pointers[count - 1], input.length);
    pointers[count - 1] = workspace + scratch.fed;
  }

  void aim(size_t row, size_t column, FinishArgs& sums) const noexcept {
    sums.output = output.row(row) + column * gemm.kernel.output_bytes;
    sums.output_stride = output.stride;
  }

  // Computes `columns` of `rows`.
  void compute(Interval rows, Interval columns, std::byte* workspace) const noexcept {
    const bool fused = fuses(gemm.kernel, gemm.layout);
    for_each_block(
        rows, workspace,
        [&](size_t row, const BlockProduct& block) {
          if (fused)
            return block.run_fused(
                columns, output.row(row) + columns.begin * gemm.kernel.output_bytes, output.stride);
          block.for_each_step(
              columns,
              [&](size_t column, FinishArgs& sums) {
                aim(row, column, sums);
                finish_block(gemm.kernel, sums);
              },
              sweep);
        },
        fused);
  }

  // A template, so that precompiled mode compiles it in one file.
  template <class = void>
  void run(size_t task, size_t tasks, std::byte* workspace) const noexcept;
};

template <class>
void MatrixProduct::run(size_t task, size_t tasks, std::byte* workspace) const noexcept {
  const ProductPart part =
      split_product(gemm.kernel, gemm.layout.columns, blocking, input.count, task, tasks);
  compute(part.rows, part.columns, workspace);
}

#ifdef QLANE_PRECOMPILED
extern template void MatrixProduct::run(size_t, size_t, std::byte*) const noexcept;
#endif

}  // namespace qlane::detail
