// The depthwise and one-row engines, with the members of PieceProduct.
#pragma once

#include <cstddef>

#include "qlane/ops/conv/layer.h"
#include "qlane/ops/conv/tensors.h"
#include "qlane/ops/depthwise/engine.h"
#include "qlane/ops/gemm/vector.h"

namespace qlane::detail {

class DepthwiseProduct {
 public:
  DepthwiseProduct(const DepthwiseConv& depthwise, const ConvExtents& extents,
                   size_t workers) noexcept
      : depthwise_(depthwise),
        extents_(extents),
        tasks_(task_count(depthwise.work(extents), workers)),
        scratch_bytes_(depthwise.scratch_bytes(extents)) {}

  size_t tasks() const noexcept { return tasks_; }
  size_t scratch_bytes() const noexcept { return scratch_bytes_; }

  void run(const std::byte* /*packed*/, const ConvOperands& operands, size_t task,
           std::byte* scratch) const noexcept {
    depthwise_.run(extents_, operands.input, operands.output, task, tasks_, scratch);
  }

 private:
  const DepthwiseConv& depthwise_;
  const ConvExtents& extents_;
  size_t tasks_;
  size_t scratch_bytes_;
};

// A pointwise layer on images of one pixel, as in squeeze-and-excitation, is a linear layer.
struct OnePixelProduct {
  static size_t tasks() noexcept { return 1; }
  size_t scratch_bytes() const noexcept { return vector.scratch_bytes(); }

  void run(const std::byte* /*packed*/, const ConvOperands& operands, size_t /*task*/,
           std::byte* scratch) const noexcept {
    vector.run(
        {.data = operands.input,
         .count = batch,
         .stride = layer.geometry.inputs() * layer.kernel.input_bytes},
        {.data = operands.output, .stride = layer.geometry.outputs() * layer.kernel.output_bytes},
        scratch);
  }

  const ConvLayer& layer;
  const VectorProduct& vector;
  size_t batch;
};

}  // namespace qlane::detail
