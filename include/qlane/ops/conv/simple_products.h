// The depthwise and one-row engines, with the members of PieceProduct.
#pragma once

#include <cstddef>

#include "qlane/ops/conv/layer.h"
#include "qlane/ops/conv/tensors.h"
#include "qlane/ops/depthwise/engine.h"
#include "qlane/ops/gemm/vector.h"

namespace qlane::detail {

template <Layout kLayout>
class DepthwiseProduct {
 public:
  DepthwiseProduct(const ConvLayer& layer, const DepthwiseConv& depthwise,
                   const ConvExtents& extents, size_t workers) noexcept
      : layer_(layer),
        depthwise_(depthwise),
        extents_(extents),
        tasks_(task_count(depthwise.work(extents), workers)),
        scratch_bytes_(depthwise.scratch_bytes<kLayout>(extents)) {}

  size_t tasks() const noexcept { return tasks_; }
  size_t scratch_bytes() const noexcept {
    return scratch_bytes_ + (layer_.dynamic() ? depthwise_.packed_bytes() : 0);
  }

  void run(const std::byte* /*packed*/, const ConvOperands& operands, size_t task,
           std::byte* scratch) const noexcept {
    if (layer_.dynamic()) return run_images(operands, task, scratch);
    depthwise_.run<kLayout>(extents_, operands.input, operands.output, task, tasks_, scratch);
  }

 private:
  // Tasks take whole images if there are enough, and else a part of each.
  void run_images(const ConvOperands& operands, size_t task, std::byte* scratch) const noexcept {
    ConvExtents one = extents_;
    one.batch = 1;
    const size_t input_bytes = one.input_pixels() * layer_.geometry.inputs();
    const size_t output_bytes = one.output_pixels() * layer_.geometry.outputs() * sizeof(float);
    const size_t parts = extents_.batch >= 4 * tasks_ ? 1 : tasks_;
    const Interval images = share(extents_.batch, 1, task / parts, tasks_ / parts);
    for (size_t i = images.begin; i < images.end; ++i) {
      depthwise_.for_image(operands.images[i], scratch + scratch_bytes_)
          .template run<kLayout>(one, operands.input + i * input_bytes,
                                 operands.output + i * output_bytes, task % parts, parts, scratch);
    }
  }

  const ConvLayer& layer_;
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
