// Packed 4-bit weights with a scale and a zero point for each block of a sum. The members are those
// of PackedMatrix.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "qlane/kernels/dynamic/kernel.h"
#include "qlane/kernels/gemm/blocks.h"
#include "qlane/ops/gemm/packed.h"

namespace qlane::detail {

inline constexpr int64_t kMaxBlockSize = 2048;  // a block's sum then fits int32 for 16-bit input

// Each has one value, or [columns][blocks].
struct BlockParams {
  size_t size = 0;
  PerChannel<float> scales = {};
  PerChannel<int32_t> zero_points = {};
};

struct BlockwiseKernels {
  GemmKernel gemm = {};
  BlocksFor<1>::Kernel multiply = nullptr;
  DynamicKernel dynamic = {};  // only for dyn8 input
};

class BlockwiseMatrix {
 public:
  BlockwiseMatrix() = default;
  // source.params has weight scales of 1.
  constexpr BlockwiseMatrix(const BlockwiseKernels& kernels, const MatrixSource& source,
                            size_t block_size, const OutputRange& range) noexcept
      : kernels_(kernels),
        columns_(source.columns),
        segments_(kernels.gemm, 1, source.terms),
        block_steps_(block_size / kernels.gemm.step_terms),
        blocks_(div_up(segments_.steps, block_steps_)),
        blocking_(kernels.gemm, segments_),
        zero_point_(source.params.input_zero_point),
        scaling_{.factors = nullptr, .offsets = nullptr, .range = range} {
    const size_t lanes = kernels.gemm.lanes;
    panel_stride_ = (blocks_ * kBlockHeaderBytes + segments_.steps * kStepBytes) * lanes;
    if (panel_stride_ % 4096 == 0) panel_stride_ += max_of(kCacheLine, lanes);
    Carver carver;
    carver.take(capped_product(padded_columns() / lanes, panel_stride_));
    factors_ = carver.take(padded_columns() * sizeof(float));
    offsets_ = carver.take(padded_columns() * sizeof(float));
    ones_ = carver.take(segments_.steps * kernels.gemm.step_terms + kernels.gemm.fed_slack());
    packed_bytes_ = carver.used();
  }

  bool empty() const noexcept { return blocks_ == 0; }
  size_t columns() const noexcept { return columns_; }
  constexpr size_t terms() const noexcept { return segments_.terms; }
  constexpr size_t packed_bytes() const noexcept { return packed_bytes_; }

  void pack(const MatrixSource& source, const BlockParams& blocks, std::byte* packed) noexcept {
    std::memset(packed, 0, packed_bytes_);
    const size_t lanes = kernels_.gemm.lanes;
    for (size_t column = 0; column < columns_; column += lanes) {
      std::byte* header = packed + column / lanes * panel_stride_;
      for (size_t block = 0; block * blocks.size < terms(); ++block) {
        pack_block(source, blocks, column, block, header);
        header += (kBlockHeaderBytes + block_steps_ * kStepBytes) * lanes;
      }
    }
    std::memset(packed + ones_, 1, terms());
    source.params.write_factors(0, columns_, part_at<float>(packed, factors_));
    scaling_.factors = part_at<float>(packed, factors_);
    if (source.params.has_offsets()) {
      source.params.write_offsets(0, columns_, part_at<float>(packed, offsets_));
      scaling_.offsets = part_at<float>(packed, offsets_);
    }
    packed_ = packed;
  }

  constexpr size_t scratch_bytes(size_t rows) const noexcept {
    return Scratch(*this, rows).carver.used();
  }

  template <class E>
  void run(const InputRows& input, const OutputRows& output, std::span<std::byte> workspace,
           E& executor) const noexcept {
    const Scratch scratch(*this, input.count);
    const size_t work = product_work(input.count, columns_, terms());
    run_tasks(executor, task_count(work, executor.workers()), workspace, scratch.carver.used(),
              [&](size_t task, size_t tasks, std::byte* memory) {
                const ProductPart part =
                    split_product(kernels_.gemm, columns_, blocking_, input.count, task, tasks);
                for (size_t row = part.rows.begin; row < part.rows.end; row += scratch.rows) {
                  const Interval rows = {row, min_of(row + scratch.rows, part.rows.end)};
                  feed(input, rows, scratch, memory);
                  multiply(rows, part.columns, output, scratch, memory);
                }
              });
  }

 private:
  static constexpr size_t kMostRows = 32;
  static constexpr size_t kStepColumns = Gemm::kMostColumns;

  // The fed rows come first.
  struct Scratch {
    constexpr Scratch(const BlockwiseMatrix& matrix, size_t count) noexcept
        : rows(min_of(count, kMostRows)),
          plane_stride(round_up(
              rows * matrix.blocking_.fed_stride + matrix.kernels_.gemm.fed_slack(), kCacheLine)) {
      carver.take(matrix.kernels_.gemm.input.count * plane_stride);
      quantized = carver.take(matrix.dynamic() ? matrix.terms() : 0);
      quantizations = carver.take(rows * sizeof(Quantization));
      zero_terms = carver.take(rows * sizeof(int32_t));
      row_sums = carver.take(rows * matrix.blocks_ * sizeof(int32_t));
      totals = carver.take(rows * kStepColumns * sizeof(float));
    }

    Carver carver;
    size_t rows;
    size_t plane_stride;
    size_t quantized;
    size_t quantizations;
    size_t zero_terms;
    size_t row_sums;
    size_t totals;
  };

  constexpr bool dynamic() const noexcept { return kernels_.dynamic.rescale != nullptr; }
  constexpr size_t padded_columns() const noexcept {
    return round_up(columns_, kGroupPanels * kernels_.gemm.lanes);
  }
  Interval terms_of(size_t block) const noexcept {
    const size_t size = block_steps_ * kernels_.gemm.step_terms;
    return {block * size, min_of((block + 1) * size, terms())};
  }

  void pack_block(const MatrixSource& source, const BlockParams& blocks, size_t column,
                  size_t block, std::byte* header) const noexcept {
    const size_t lanes = kernels_.gemm.lanes;
    const size_t count = min_of(lanes, columns_ - column);
    auto* words = part_at<int32_t>(header, lanes * sizeof(float));
    source.pack_panel(kernels_.gemm, column, terms_of(block).begin,
                      {nullptr, 0, count, terms_of(block).size(),
                       header + kBlockHeaderBytes * lanes, 0, 0, words, 0});
    for (size_t i = 0; i < count; ++i) {
      const size_t index = (column + i) * blocks_ + block;
      part_at<float>(header, 0)[i] = flush_subnormal(blocks.scales[index]);
      words[i] = words[i] * 256 + blocks.zero_points[index] + source.values.flip;
    }
  }

  void feed(const InputRows& input, Interval rows, const Scratch& scratch,
            std::byte* memory) const noexcept {
    const GemmKernel& kernel = kernels_.gemm;
    auto* zero_terms = part_at<int32_t>(memory, scratch.zero_terms);
    for (size_t i = 0; i < rows.size(); ++i) {
      const std::byte* row = input.row(rows.begin + i);
      Quantization& quantization = part_at<Quantization>(memory, scratch.quantizations)[i];
      quantization = {.zero_point = zero_point_};
      if (dynamic()) {
        const auto* reals = part_at<float>(row, 0);
        quantization = dynamic_quantization(kernels_.dynamic.widen_range({}, reals, terms()));
        kernels_.dynamic.quantize(quantization, false, reals, terms(),
                                  part_at<uint8_t>(memory, scratch.quantized));
        row = memory + scratch.quantized;
      }
      kernel.feed({row, 0, 1, terms(), memory + i * blocking_.fed_stride, 0, scratch.plane_stride});
      zero_terms[i] = static_cast<int32_t>(kernel.input.offset - quantization.zero_point);
    }
    sum_blocks(rows.size(), scratch, memory);
  }

  void sum_blocks(size_t rows, const Scratch& scratch, std::byte* memory) const noexcept {
    const GemmKernel& kernel = kernels_.gemm;
    const auto* zero_terms = part_at<int32_t>(memory, scratch.zero_terms);
    auto* row_sums = part_at<int32_t>(memory, scratch.row_sums);
    const std::byte* fed[kMostRows];
    for (size_t i = 0; i < rows; ++i) fed[i] = memory + i * blocking_.fed_stride;
    for (size_t block = 0; block < blocks_; ++block, row_sums += rows) {
      const Interval terms = terms_of(block);
      const size_t steps = min_of(block_steps_, segments_.steps - block * block_steps_);
      for (size_t i = 0; i < rows; ++i)
        row_sums[i] = zero_terms[i] * static_cast<int32_t>(terms.size());
      for (size_t plane = 0; plane < kernel.input.count; ++plane) {
        int32_t sums[kMostRows];
        kernel.dot_rows(
            {fed, rows, &kOneSegment, 1, plane * scratch.plane_stride + terms.begin, steps},
            part_at<int8_t>(packed_, ones_ + terms.begin), sums);
        for (size_t i = 0; i < rows; ++i) row_sums[i] += sums[i] * (1 << (8 * plane));
      }
    }
  }

  void multiply(Interval rows, Interval columns, const OutputRows& output, const Scratch& scratch,
                std::byte* memory) const noexcept {
    const GemmKernel& kernel = kernels_.gemm;
    const auto* totals = part_at<int32_t>(memory, scratch.totals);
    for (size_t column = columns.begin; column < columns.end; column += kStepColumns) {
      const size_t count = min_of(kStepColumns, columns.end - column);
      kernels_.multiply({.fed = memory,
                         .fed_stride = blocking_.fed_stride,
                         .plane_stride = scratch.plane_stride,
                         .rows = rows.size(),
                         .zero_terms = part_at<int32_t>(memory, scratch.zero_terms),
                         .row_sums = part_at<int32_t>(memory, scratch.row_sums),
                         .panels = packed_ + column / kernel.lanes * panel_stride_,
                         .panel_stride = panel_stride_,
                         .panel_count = round_up(div_up(count, kernel.lanes), kGroupPanels),
                         .steps = segments_.steps,
                         .block_steps = block_steps_,
                         .totals = part_at<float>(memory, scratch.totals),
                         .totals_stride = kStepColumns});
      Scaling scaling = scaling_;
      scaling.factors += column;
      if (scaling.offsets != nullptr) scaling.offsets += column;
      std::byte* to = output.row(rows.begin) + column * kernel.output_bytes;
      if (dynamic()) {
        // Float sums need no column sums, so any readable array will do.
        kernels_.dynamic.rescale({totals, kStepColumns, true, rows.size(), count,
                                  part_at<Quantization>(memory, scratch.quantizations), 1, totals,
                                  scaling, to, output.stride});
      } else {
        kernel.finish({totals, kStepColumns, true, rows.size(), count, scaling, to, output.stride});
      }
    }
  }

  BlockwiseKernels kernels_;
  size_t columns_ = 0;
  Segments segments_;
  size_t block_steps_ = 0;
  size_t blocks_ = 0;
  RowBlocking blocking_;
  int32_t zero_point_ = 0;
  Scaling scaling_ = {};
  size_t panel_stride_ = 0;
  size_t factors_ = 0;
  size_t offsets_ = 0;
  size_t ones_ = 0;
  size_t packed_bytes_ = 0;
  const std::byte* packed_ = nullptr;
};

}  // namespace qlane::detail
