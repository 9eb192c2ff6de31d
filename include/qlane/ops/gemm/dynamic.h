// Packed weights whose input is floats, quantized block by block on their way to the product.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "qlane/kernels/dynamic/kernel.h"
#include "qlane/ops/gemm/packed.h"

namespace qlane::detail {

// The weights are packed for asym8u input with scale 1 and zero point 0. Each row's own are
// applied to its sums.
class DynamicMatrix : private PackedMatrix {
 public:
  DynamicMatrix() = default;
  constexpr DynamicMatrix(const DynamicKernel& dynamic, const GemmKernel& kernel,
                          const MatrixSource& source, WeightFeatures features,
                          const OutputRange& range) noexcept
      : PackedMatrix(kernel, source, with_column_sums(features), range), dynamic_(dynamic) {}

  using PackedMatrix::block_rows;
  using PackedMatrix::columns;
  using PackedMatrix::pack;
  using PackedMatrix::packed_bytes;
  using PackedMatrix::terms;

  constexpr size_t scratch_bytes(size_t rows) const noexcept {
    return max_of(Scratch(*this, rows).carver.used(), RowScratch(*this).carver.used());
  }

  // One quantization for all these rows.
  Quantization quantization_of(const InputRows& input) const noexcept {
    FloatRange range;
    const bool joined = input.dense();
    for (size_t row = 0; row < (joined ? 1 : input.count); ++row) {
      range = dynamic_.widen_range(range, part_at<float>(input.row(row), 0),
                                   joined ? input.count * input.length : input.length);
    }
    return dynamic_quantization(range);
  }

  // Each row has a range of its own. With `shared`, they all have that one and are divided by its
  // scale, as ONNX specifies.
  template <class E>
  void run(const InputRows& input, const OutputRows& output, std::span<std::byte> workspace,
           E& executor, Sweep sweep = Sweep::kForward,
           const Quantization* shared = nullptr) const noexcept {
    if (input.count == 1 && dynamic_.multiply_vector != nullptr &&
        vector_.takes(1, executor.workers())) {
      return run_row(input, output.data, align_up(workspace.data()), sweep, shared);
    }
    const Scratch scratch(*this, input.count);
    const Call call = {input, output, scratch, sweep, shared};
    run_tasks(executor, tasks(input.count, executor.workers()), workspace, scratch.carver.used(),
              [&](size_t task, size_t count, std::byte* memory) {
                run_part(
                    call,
                    split_product(gemm_.kernel, columns(), blocking_, input.count, task, count),
                    memory);
              });
  }

 private:
  struct Scratch {
    constexpr Scratch(const DynamicMatrix& matrix, size_t rows) noexcept
        : product(matrix.gemm_, matrix.blocking_, rows),
          carver(product.carver),
          quantized(carver.take(product.block_rows * matrix.terms())),
          quantizations(carver.take(product.block_rows * sizeof(Quantization))),
          zero_terms(carver.take(product.block_rows * sizeof(int64_t))) {}

    MatrixScratch product;
    Carver carver;
    size_t quantized;
    size_t quantizations;
    size_t zero_terms;
  };

  // The fed row comes first.
  struct RowScratch {
    constexpr explicit RowScratch(const DynamicMatrix& matrix) noexcept {
      const GemmKernel& kernel = matrix.gemm_.kernel;
      carver.take(matrix.terms() * kernel.fed_bytes + kernel.fed_slack());
      quantized = carver.take(matrix.terms());
      starts = carver.take((matrix.columns() + kGroupPanels * kernel.lanes) * sizeof(int32_t));
    }

    Carver carver;
    size_t quantized;
    size_t starts;
  };

  struct Call {
    const InputRows& input;
    const OutputRows& output;
    const Scratch& scratch;
    Sweep sweep;
    const Quantization* shared;
  };

  static constexpr WeightFeatures with_column_sums(WeightFeatures features) noexcept {
    features.row_zero_points = true;
    return features;
  }

  void quantize(const InputRows& input, Interval rows, const Quantization* shared,
                Quantization* quantizations, uint8_t* quantized) const noexcept {
    const size_t step = dynamic_row_batch(terms());
    for (size_t first = 0; first < rows.size(); first += step) {
      const size_t end = min_of(first + step, rows.size());
      const auto row = [&](size_t i) { return part_at<float>(input.row(rows.begin + i), 0); };
      for (size_t i = first; i < end; ++i) {
        quantizations[i] = shared != nullptr
                               ? *shared
                               : dynamic_quantization(dynamic_.widen_range({}, row(i), terms()));
      }
      for (size_t i = first; i < end; ++i) {
        dynamic_.quantize(quantizations[i], shared != nullptr, row(i), terms(),
                          quantized + i * terms());
      }
    }
  }

  void run_row(const InputRows& input, std::byte* output, std::byte* memory, Sweep sweep,
               const Quantization* shared) const noexcept {
    const RowScratch scratch(*this);
    Quantization quantization;
    quantize(input, {0, 1}, shared, &quantization, part_at<uint8_t>(memory, scratch.quantized));
    const int64_t zero_term = -quantization.zero_point;
    VectorArgs args = vector_.args();
    gemm_.kernel.totals.add_outer(
        {1, gemm_.layout.padded_columns, args.starts, 0, memory + scratch.starts, 0}, &zero_term,
        part_at<int32_t>(packed_, gemm_.layout.column_sums));
    args.starts = part_at<int32_t>(memory, scratch.starts);
    args.scaling.late_factor = quantization.scale;
    sweep_row(dynamic_.multiply_vector, args, sweep, memory + scratch.quantized, memory, output);
  }

  void run_part(const Call& call, const ProductPart& part, std::byte* memory) const noexcept {
    const Scratch& scratch = call.scratch;
    auto* quantized = part_at<uint8_t>(memory, scratch.quantized);
    auto* quantizations = part_at<Quantization>(memory, scratch.quantizations);
    auto* zero_terms = part_at<int64_t>(memory, scratch.zero_terms);
    const auto* column_sums = part_at<int32_t>(packed_, gemm_.layout.column_sums);
    // A fused kernel has room for one term for each row.
    const bool fused = dynamic_.multiply_fused != nullptr && sums_fuse(gemm_.layout) &&
                       needs_no_feed(gemm_.layout);
    const size_t step =
        even_step(part.rows.size(), scratch.product.block_rows, gemm_.kernel.tile_rows);
    for (size_t first = part.rows.begin; first < part.rows.end; first += step) {
      const size_t count = min_of(step, part.rows.end - first);
      quantize(call.input, {first, first + count}, call.shared, quantizations, quantized);
      for (size_t i = 0; i < count; ++i) zero_terms[i] = -quantizations[i].zero_point;
      const InputRows rows = {memory + scratch.quantized, count, terms(), terms(), terms()};
      const MatrixProduct product = {gemm_, packed_, blocking_, scratch.product, rows, call.output};
      product.for_each_block(
          {0, count}, memory,
          [&](size_t /*row*/, BlockProduct& block) {
            if (fused) {
              const size_t column = part.columns.begin;
              FusedArgs args =
                  block.fused_args(part.columns, call.output.row(first) + column * sizeof(float),
                                   call.output.stride);
              args.row_values = zero_terms;
              args.column_values = column_sums + column;
              args.row_quantizations = quantizations;
              return dynamic_.multiply_fused(args);
            }
            // int64 totals are rounded to floats, and so need the zero points first.
            if (gemm_.layout.features.wide) block.set_row_zero_terms(zero_terms);
            block.for_each_step(
                part.columns,
                [&](size_t column, FinishArgs& sums) {
                  product.aim(first, column, sums);
                  dynamic_.rescale({sums.sums, sums.sums_stride, sums.narrowed, count, sums.columns,
                                    quantizations, 1, column_sums + column, sums.scaling,
                                    sums.output, sums.output_stride});
                },
                call.sweep);
          },
          fused);
    }
  }

  DynamicKernel dynamic_ = {};
};

}  // namespace qlane::detail
