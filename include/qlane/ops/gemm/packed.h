// A matrix of weights that is packed once, and its product with any number of rows.
#pragma once

#include <bit>
#include <cstddef>
#include <span>

#include "qlane/core/rows.h"
#include "qlane/core/weight_source.h"
#include "qlane/ops/gemm/matrix.h"
#include "qlane/ops/gemm/vector.h"
#include "qlane/ops/parallel.h"

namespace qlane::detail {

// Checked weights in the caller's memory.
struct MatrixSource {
  WeightSource values = {};
  size_t stride = 0;
  size_t columns = 0;
  size_t terms = 0;
  ColumnParams params = {};
  size_t first_column = 0;                         // of `values` and `params`
  void (*pack_across)(const PackArgs&) = nullptr;  // for values that are [terms][columns]

  // Packs the 4-bit values from this column and term on.
  void pack_panel(const GemmKernel& kernel, size_t column, size_t first_term,
                  const PackArgs& to) const noexcept {
    pack_gathered(kernel, to, [&](size_t i, size_t term, size_t count, std::byte* row) {
      const size_t offset = (first_column + column + i) * stride + first_term + term;
      values.gather(static_cast<ptrdiff_t>(offset), 1, count, 1, row);
    });
  }
};

class PackedMatrix {
 public:
  PackedMatrix() = default;
  constexpr PackedMatrix(const GemmKernel& kernel, const MatrixSource& source,
                         WeightFeatures features, const OutputRange& range) noexcept
      : gemm_{.kernel = kernel,
              .layout = {kernel, source.columns, {kernel, 1, source.terms}, features},
              .range = range},
        blocking_(kernel, gemm_.layout.segments) {}

  constexpr size_t columns() const noexcept { return gemm_.layout.columns; }
  constexpr size_t terms() const noexcept { return gemm_.layout.segments.terms; }
  // Rows that are multiplied at a time.
  constexpr size_t block_rows() const noexcept { return blocking_.rows; }
  constexpr size_t packed_bytes() const noexcept { return gemm_.layout.bytes; }

  // `packed` is aligned.
  template <class = void>
  void pack(const MatrixSource& source, std::byte* packed) noexcept;

  // For each worker; enough for fewer rows too.
  constexpr size_t scratch_bytes(size_t rows) const noexcept {
    return MatrixScratch(gemm_, blocking_, rows).bytes();
  }

  const VectorProduct& vector() const noexcept { return vector_; }

  // For a call that has been checked, with an output that is not empty.
  template <class E>
  void run(const InputRows& input, const OutputRows& output, std::span<std::byte> workspace,
           E& executor, Sweep sweep = Sweep::kForward) const noexcept {
    if (vector_.takes(input.count, executor.workers())) {
      std::byte* fed = align_up(workspace.data());
      if (input.count > 1) return vector_.run(input, output, fed);
      return sweep_row(gemm_.kernel.multiply_vector, vector_.args(), sweep, input.data, fed,
                       output.data);
    }
    const MatrixScratch scratch(gemm_, blocking_, input.count);
    const MatrixProduct product = {gemm_, packed_, blocking_, scratch, input, output, sweep};
    run_tasks(
        executor, tasks(input.count, executor.workers()), workspace, scratch.bytes(),
        [&](size_t task, size_t count, std::byte* memory) { product.run(task, count, memory); });
  }

 protected:
  size_t tasks(size_t rows, size_t workers) const noexcept {
    return task_count(product_work(rows, columns(), terms()), workers);
  }

  void sweep_row(VectorKernel multiply, const VectorArgs& whole, Sweep sweep,
                 const std::byte* input, std::byte* fed, std::byte* output) const noexcept {
    if (sweep == Sweep::kForward) return multiply(whole, input, fed, output);
    // Backwards in slabs, each of which is worth feeding the row again.
    constexpr size_t kSlabColumns = 128;
    const size_t slab = max_of(kSlabColumns, kGroupPanels * gemm_.kernel.lanes);
    const int lane_bits = std::countr_zero(gemm_.kernel.lanes);
    VectorArgs args = whole;
    for (size_t end = whole.columns; end != 0; end -= args.columns) {
      const size_t first = (end - 1) & ~(slab - 1);
      args.columns = end - first;
      args.panels = whole.panels + (first >> lane_bits) * whole.panel_stride;
      args.starts = whole.starts + first;
      if (args.pattern != nullptr) args.zero_factors = whole.zero_factors + first;
      args.scaling.factors = whole.scaling.factors + first;
      if (args.scaling.offsets != nullptr) args.scaling.offsets = whole.scaling.offsets + first;
      multiply(args, input, fed, output + first * gemm_.kernel.output_bytes);
    }
  }

  Gemm gemm_;
  RowBlocking blocking_;
  const std::byte* packed_ = nullptr;
  VectorProduct vector_;
};

template <class>
void PackedMatrix::pack(const MatrixSource& source, std::byte* packed) noexcept {
  const GemmKernel& kernel = gemm_.kernel;
  const WeightLayout& layout = gemm_.layout;
  clear_columns(layout, packed);
  if (kernel.nibbles()) {
    for (size_t column = 0; column < columns(); column += kernel.lanes) {
      source.pack_panel(kernel, column, 0,
                        layout.pack_args(kernel, packed, column, 0, nullptr, 0,
                                         min_of(kernel.lanes, columns() - column), terms()));
    }
  } else {
    (source.pack_across != nullptr ? source.pack_across : kernel.pack)(layout.pack_args(
        kernel, packed, 0, 0, source.values.data + source.first_column * source.stride,
        source.stride, columns(), terms()));
  }
  write_columns(kernel, layout, source.params, source.first_column, packed);
  packed_ = packed;
  vector_ = {gemm_, packed, scratch_bytes(1)};
}

#ifdef QLANE_PRECOMPILED
extern template void PackedMatrix::pack(const MatrixSource&, std::byte*) noexcept;
#endif

}  // namespace qlane::detail
