// What happens to a convolution's input before the engine reads it. Each stage takes its part of
// the workspace off the front.
#pragma once

#include <cstddef>
#include <cstdint>

#include "qlane/ops/conv/tensors.h"
#include "qlane/ops/dynamic_quantizer.h"

namespace qlane::detail {

struct InputAsGiven {
  static size_t workspace_bytes(const ConvGeometry& /*geometry*/,
                                const ConvExtents& /*extents*/) noexcept {
    return 0;
  }

  template <class E>
  static void run(const ConvGeometry& /*geometry*/, const ConvExtents& /*extents*/,
                  ConvOperands& /*operands*/, E& /*executor*/) noexcept {}
};

// Quantizes the whole batch, so that small images still share their pass over the weights.
struct QuantizedImages {
  static size_t workspace_bytes(const ConvGeometry& geometry, const ConvExtents& extents) noexcept {
    return kCacheLine + values_offset(extents) +
           extents.batch * extents.input_pixels() * geometry.inputs();
  }

  template <class E>
  void run(const ConvGeometry& geometry, const ConvExtents& extents, ConvOperands& operands,
           E& executor) const noexcept {
    const size_t length = extents.input_pixels() * geometry.inputs();
    const size_t float_bytes = length * sizeof(float);
    std::byte* memory = align_up(operands.workspace.data());
    auto* images = part_at<Quantization>(memory, 0);
    std::byte* values = memory + values_offset(extents);
    quantizer.quantize_rows({operands.input, extents.batch, length, float_bytes, float_bytes},
                            {values, extents.batch, length, length, length}, executor,
                            [images](size_t image, Quantization found) { images[image] = found; });
    operands.input = values;
    operands.images = images;
    operands.workspace = operands.workspace.subspan(workspace_bytes(geometry, extents));
  }

  DynamicQuantizer quantizer;

 private:
  static size_t values_offset(const ConvExtents& extents) noexcept {
    return round_up(extents.batch * sizeof(Quantization), kCacheLine);
  }
};

}  // namespace qlane::detail
