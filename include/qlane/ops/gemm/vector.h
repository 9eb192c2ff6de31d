// The short way for one row, or a few small ones, whose product costs less than blocking it.
#pragma once

#include <cstddef>
#include <span>

#include "qlane/core/memory.h"
#include "qlane/core/view.h"
#include "qlane/kernels/gemm/kernel.h"
#include "qlane/ops/gemm/matrix.h"
#include "qlane/ops/parallel.h"

namespace qlane::detail {

class VectorProduct {
 public:
  VectorProduct() = default;
  // `scratch_bytes` is the workspace that try_run() demands for each worker.
  VectorProduct(const Gemm& gemm, const std::byte* packed, size_t scratch_bytes) noexcept
      : args_{.terms = gemm.layout.segments.terms,
              .steps = gemm.layout.segments.steps,
              .columns = gemm.layout.columns,
              .panels = packed,
              .panel_stride = gemm.layout.panel_stride,
              .starts = part_at<int32_t>(packed, gemm.layout.starts),
              .scaling = gemm.scaling(packed, 0),
              .pattern = nullptr,
              .zero_factors = nullptr},
        packed_(packed, gemm.layout.bytes),
        scratch_bytes_(scratch_bytes),
        work_(product_work(1, args_.columns, args_.terms)) {
    if (gemm.direct() && (!gemm.kernel.splits || args_.terms <= kSplitTerms))
      multiply_ = gemm.kernel.multiply_vector;
    if (gemm.layout.features.pattern_planes != 0) {
      args_.pattern = part_at<int8_t>(packed, gemm.layout.pattern);
      args_.zero_factors = part_at<int32_t>(packed, gemm.layout.zero_factors);
    }
  }

  bool takes(size_t rows, size_t workers) const noexcept {
    constexpr size_t kSmallWeights = 8192;
    return multiply_ != nullptr && task_count(work_, workers) == 1 &&
           (rows == 1 || (rows <= 4 && args_.columns * args_.terms <= kSmallWeights));
  }

  const VectorArgs& args() const noexcept { return args_; }
  size_t scratch_bytes() const noexcept { return scratch_bytes_; }

  // For a call that has been checked. `scratch` is aligned.
  void run(const InputRows& input, const OutputRows& output, std::byte* scratch) const noexcept {
    for (size_t row = 0; row < input.count; ++row)
      multiply_(args_, input.row(row), scratch, output.row(row));
  }

  // Checks and runs one dense row, faster than the general checks alone.
  // False, with nothing written, for any other call, valid or not.
  template <class In, class Out>
  bool try_run(const View<In>& input, const View<Out>& output, std::span<std::byte> workspace,
               size_t workers) const noexcept {
    const size_t last = input.shape().rank() - 1;
    if (!takes(1, workers) || last >= kMaxRank || !is_row(input, last, args_.terms) ||
        !is_row(output, last, args_.columns) ||
        workspace.size() < workspace_for(scratch_bytes_, workers)) {
      return false;
    }
    const auto from = std::as_bytes(std::span(input.data(), args_.terms));
    const auto to = std::as_writable_bytes(std::span(output.data(), args_.columns));
    if (touch(from, to) || touch(from, workspace) || touch(to, workspace) || touch(packed_, to) ||
        touch(packed_, workspace)) {
      return false;
    }
    multiply_(args_, from.data(), align_up(workspace.data()), to.data());
    return true;
  }

 private:
  template <class T>
  static bool is_row(const View<T>& view, size_t last, size_t length) noexcept {
    const Shape& shape = view.shape();
    if (shape.rank() != last + 1 || view.strides().rank() != 0 || view.data() == nullptr) {
      return false;
    }
    for (size_t axis = 0; axis < last; ++axis) {
      if (shape[axis] != 1) return false;
    }
    return shape[last] == static_cast<int64_t>(length);
  }

  VectorKernel multiply_ = nullptr;
  VectorArgs args_ = {};
  std::span<const std::byte> packed_;
  size_t scratch_bytes_ = 0;
  size_t work_ = 0;
};

}  // namespace qlane::detail
