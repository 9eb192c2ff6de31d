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
  DynamicMatrix(const DynamicKernel& dynamic, const GemmKernel& kernel, const MatrixSource& source,
                WeightFeatures features, const OutputRange& range) noexcept
      : PackedMatrix(kernel, source, with_column_sums(features), range), dynamic_(dynamic) {}

  using PackedMatrix::block_rows;
  using PackedMatrix::columns;
  using PackedMatrix::pack;
  using PackedMatrix::packed_bytes;
  using PackedMatrix::terms;

  size_t scratch_bytes(size_t rows) const noexcept { return Scratch(*this, rows).carver.used(); }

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
    const Scratch scratch(*this, input.count);
    const Call call = {input, output, scratch, sweep, shared};
    run_tasks(executor, tasks(input.count, executor.workers()), workspace, scratch.carver.used(),
              [&](size_t task, size_t count, std::byte* memory) {
                run_part(call, split_product(gemm_, blocking_, input.count, task, count), memory);
              });
  }

 private:
  struct Scratch {
    Scratch(const DynamicMatrix& matrix, size_t rows) noexcept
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

  struct Call {
    const InputRows& input;
    const OutputRows& output;
    const Scratch& scratch;
    Sweep sweep;
    const Quantization* shared;
  };

  static WeightFeatures with_column_sums(WeightFeatures features) noexcept {
    features.row_zero_points = true;
    return features;
  }

  void run_part(const Call& call, const ProductPart& part, std::byte* memory) const noexcept {
    const Scratch& scratch = call.scratch;
    auto* quantized = part_at<uint8_t>(memory, scratch.quantized);
    auto* quantizations = part_at<Quantization>(memory, scratch.quantizations);
    auto* zero_terms = part_at<int64_t>(memory, scratch.zero_terms);
    const auto* column_sums = part_at<int32_t>(packed_, gemm_.layout.column_sums);
    const size_t step =
        even_step(part.rows.size(), scratch.product.block_rows, gemm_.kernel.tile_rows);
    for (size_t first = part.rows.begin; first < part.rows.end; first += step) {
      const size_t count = min_of(step, part.rows.end - first);
      for (size_t i = 0; i < count; ++i) {
        const auto* row = part_at<float>(call.input.row(first + i), 0);
        quantizations[i] = call.shared != nullptr
                               ? *call.shared
                               : dynamic_quantization(dynamic_.widen_range({}, row, terms()));
        dynamic_.quantize(quantizations[i], call.shared != nullptr, row, terms(),
                          quantized + i * terms());
        zero_terms[i] = -quantizations[i].zero_point;
      }
      const InputRows rows = {memory + scratch.quantized, count, terms(), terms(), terms()};
      const MatrixProduct product = {gemm_, packed_, blocking_, scratch.product, rows, call.output};
      product.for_each_block({0, count}, memory, [&](size_t /*row*/, BlockProduct& block) {
        // int64 totals are rounded to floats, and so need the zero points first.
        if (gemm_.layout.features.wide) block.set_row_zero_terms(zero_terms);
        block.for_each_step(
            part.columns,
            [&](size_t column, FinishArgs& sums) {
              product.aim(first, column, sums);
              dynamic_.rescale({sums.sums, sums.sums_stride, sums.narrowed, count, sums.columns,
                                quantizations, 1, column_sums + column, sums.scaling, sums.output,
                                sums.output_stride});
            },
            call.sweep);
      });
    }
  }

  DynamicKernel dynamic_ = {};
};

}  // namespace qlane::detail
