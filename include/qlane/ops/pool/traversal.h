// Walks over an image in blocks of windows of one size, for average and max pooling alike.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "qlane/kernels/output_range.h"
#include "qlane/kernels/simd/copy.h"
#include "qlane/ops/parallel.h"
#include "qlane/ops/pool/plan.h"

namespace qlane::detail {

// How the sum of a window becomes its average.
struct Averaging {
  bool counts_padding = false;
  int64_t divisor_override = 0;
  // An overridden divisor then divides the stored values, not their distances from the zero point.
  bool divides_stored_values = false;
  bool rescales = false;
  int32_t zero_point = 0;
  float input_scale = 1.0F;
  float output_scale = 1.0F;
  OutputRange range = {};

  void describe(const PoolSegment& rows, const PoolSegment& columns,
                AverageArgs& args) const noexcept {
    args.inputs = static_cast<int64_t>(rows.taps * columns.taps);
    const int64_t counted =
        counts_padding ? static_cast<int64_t>(rows.cells * columns.cells) : args.inputs;
    args.divisor = divisor_override != 0 ? divisor_override : counted;
    args.cells = divides_stored_values ? counted : args.divisor;
    args.rescales = rescales;
    args.range = &range;
    if (rescales) {
      args.cells = 0;
      args.multiplier = static_cast<float>(
          double{input_scale} / (double{output_scale} * static_cast<double>(args.divisor)));
    }
    args.offset = (args.cells - args.inputs) * zero_point;
  }
};

// One channels-last image.
struct PoolTraversal {
  const PoolPlan& plan;
  const Averaging& averaging;
  size_t channels;
  const std::byte* input;
  const std::byte* input_limit;  // may be read up to here
  std::byte* output;
  std::byte* scratch;

  void run(Interval rows, Interval columns) const noexcept {
    for (size_t y = rows.begin; y < rows.end;) {
      const PoolSegment band = plan.rows.segment(y, min_of(rows.end - y, plan.block_rows));
      if (plan.folds) {
        run_folded(band, output + y * pixel_bytes());
        y += band.outputs;
        continue;
      }
      const Source source = plan.separates ? reduce_to_lines(input_rows(band)) : input_rows(band);
      for (size_t x = columns.begin; x < columns.end;) {
        const PoolSegment part =
            plan.columns.segment(x, min_of(columns.end - x, plan.block_columns));
        std::byte* to = output + (y * plan.columns.outputs + x) * pixel_bytes();
        finish(band, part, reduce_columns(source, part, to), to);
        x += part.outputs;
      }
      y += band.outputs;
    }
  }

 private:
  // Whole rows, with the taps that run down them.
  struct Source {
    const std::byte* from;
    const std::byte* limit;
    PoolSteps rows;
    PoolSteps taps;
    size_t pixel_bytes;
    ReduceKernel reduce;
  };

  size_t pixel_bytes() const noexcept { return channels * plan.element_bytes; }
  size_t line_pixel_bytes() const noexcept { return channels * plan.line_kernel->total_bytes; }
  size_t total_pixel_bytes() const noexcept { return channels * plan.kernel->total_bytes; }

  Source input_rows(const PoolSegment& band) const noexcept {
    const size_t row_bytes = plan.columns.inputs * pixel_bytes();
    return {input + band.first_input * row_bytes,
            input_limit,
            {band.outputs, plan.rows.stride() * row_bytes},
            {band.taps, plan.rows.dilation() * row_bytes},
            pixel_bytes(),
            plan.kernel->reduce_inputs};
  }

  Source lines(PoolSteps rows) const noexcept {
    const std::byte* from = scratch + plan.lines;
    return {from,
            from + rows.count * rows.step + kPoolSlackBytes,
            rows,
            {},
            line_pixel_bytes(),
            plan.line_kernel->to_totals};
  }

  Source reduce_to_lines(const Source& source) const noexcept {
    const size_t line_bytes = plan.columns.inputs * line_pixel_bytes();
    const WindowBlock block = {.from = source.from,
                               .limit = source.limit,
                               .rows = source.rows,
                               .length = plan.columns.inputs * channels,
                               .column_taps = source.taps};
    plan.line_kernel->from_inputs(block, scratch + plan.lines, line_bytes);
    return lines({source.rows.count, line_bytes});
  }

  // Gives the totals, or null if they went straight to the output.
  const std::byte* reduce_columns(const Source& source, const PoolSegment& part,
                                  std::byte* to) const noexcept {
    WindowBlock block = {.from = source.from + part.first_input * source.pixel_bytes,
                         .limit = source.limit,
                         .rows = source.rows,
                         .row_taps = source.taps};
    block.column_taps = {part.taps, plan.columns.dilation() * source.pixel_bytes};
    // With an even number of adjacent taps, each half of a pair can take every other one.
    const bool joins = plan.halves && part.taps % 2 == 0 && plan.columns.dilation() == 1;
    if (plan.halves) {
      block.length = 2 * part.outputs - (joins ? 0 : 1);
      if (joins) block.column_taps = {part.taps / 2, 2 * source.pixel_bytes};
    } else if (plan.columns.stride() == 1) {
      block.length = part.outputs * channels;
    } else {
      block.length = channels;
      block.pixels = {part.outputs, plan.columns.stride() * source.pixel_bytes};
    }
    lengthen_inner_taps(block);
    if (plan.writes_totals_to_output()) {
      source.reduce(block, to, plan.columns.outputs * pixel_bytes());
      return nullptr;
    }
    std::byte* totals = scratch + plan.totals;
    source.reduce(block, totals, part.outputs * total_pixel_bytes() * plan.totals_per_output());
    if (plan.halves) plan.kernel->halve(totals, block.rows.count * part.outputs, joins);
    return totals;
  }

  void finish(const PoolSegment& band, const PoolSegment& part, const std::byte* totals,
              std::byte* to) const noexcept {
    if (totals == nullptr) return;
    const bool dense = part.outputs == plan.columns.outputs;
    const PoolSteps rows = {dense ? 1 : band.outputs, plan.columns.outputs * pixel_bytes()};
    const size_t length = part.outputs * channels * (dense ? band.outputs : 1);
    if (plan.kernel->average != nullptr) {
      AverageArgs args = {.sums = totals, .rows = rows, .length = length, .to = to};
      averaging.describe(band, part, args);
      return plan.kernel->average(args);
    }
    const size_t bytes = length * plan.element_bytes;
    for (size_t row = 0; row < rows.count; ++row) {
      if (bytes <= kCacheLine) {
        copy_few(totals + row * bytes, bytes, to + row * rows.step);
      } else {
        std::memcpy(to + row * rows.step, totals + row * bytes, bytes);
      }
    }
  }

  // The last kFoldedPixels are incomplete, so the columns under them have one tap more.
  Source fold_to_lines(const Source& source) const noexcept {
    constexpr size_t kWidth = PoolPlan::kFoldedPixels;
    const size_t extra = plan.columns.inputs % kWidth;
    const auto fold = [&](size_t first, size_t count, size_t taps) {
      const WindowBlock block = {.from = source.from + first * pixel_bytes(),
                                 .limit = source.limit,
                                 .rows = source.rows,
                                 .length = count * channels,
                                 .column_taps = {taps, kWidth * pixel_bytes()}};
      plan.line_kernel->from_inputs(block, scratch + plan.lines + first * line_pixel_bytes(),
                                    kWidth * line_pixel_bytes());
    };
    if (extra != 0) fold(0, extra, plan.columns.inputs / kWidth + 1);
    fold(extra, kWidth - extra, plan.columns.inputs / kWidth);
    return lines({source.rows.count, kWidth * line_pixel_bytes()});
  }

  void run_folded(const PoolSegment& band, std::byte* to) const noexcept {
    const Source source = fold_to_lines(input_rows(band));
    const size_t width = plan.totals_per_output();
    const WindowBlock block = {
        .from = source.from,
        .limit = source.limit,
        .rows = source.rows,
        .length = width * channels,
        .column_taps = {PoolPlan::kFoldedPixels / width, width * source.pixel_bytes}};
    std::byte* totals = plan.writes_totals_to_output() ? to : scratch + plan.totals;
    source.reduce(block, totals, width * total_pixel_bytes());
    for (size_t pairs = width / 2; pairs != 0; pairs /= 2) {
      plan.kernel->halve(totals, band.outputs * pairs, true);
    }
    if (totals != to) finish(band, plan.columns.segment(0, 1), totals, to);
  }
};

}  // namespace qlane::detail
