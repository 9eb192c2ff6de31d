// Finishes a block of sums whose pixels each have their own image's scale and zero point.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "qlane/core/memory.h"
#include "qlane/ops/conv/layer.h"
#include "qlane/ops/conv/tensors.h"

namespace qlane::detail {

struct RescalerScratch {
  RescalerScratch(const ConvLayer& layer, const ConvExtents& extents, size_t rows,
                  Carver& carver) noexcept
      : image_bytes(extents.output_pixels() * layer.geometry.outputs() * sizeof(float)),
        quantizations(carver.take(layer.dynamic() ? rows * sizeof(Quantization) : 0)),
        zero_terms(carver.take(layer.dynamic() && layer.features.wide ? rows * 8 : 0)) {}

  size_t image_bytes;  // of the output
  size_t quantizations;
  size_t zero_terms;
};

class ImageRescaler {
 public:
  ImageRescaler(const ConvLayer& layer, const ConvOperands& operands, const RescalerScratch& parts,
                std::byte* scratch) noexcept
      : layer_(layer),
        operands_(operands),
        image_bytes_(parts.image_bytes),
        rows_(part_at<Quantization>(scratch, parts.quantizations)),
        zero_terms_(layer.dynamic() && layer.features.wide
                        ? part_at<int64_t>(scratch, parts.zero_terms)
                        : nullptr) {}

  // A pixel's place in the output tells its image, even where the tiling has merged the batch.
  void add_pixels(const std::byte* output, size_t pixels, size_t pixel_stride) noexcept {
    auto offset = static_cast<size_t>(output - operands_.output);
    size_t image = offset / image_bytes_;
    offset -= image * image_bytes_;
    for (const size_t end = count_ + pixels; count_ < end; ++count_, offset += pixel_stride) {
      if (offset >= image_bytes_) {
        offset -= image_bytes_;
        ++image;
      }
      rows_[count_] = operands_.images[image];
      if (zero_terms_ != nullptr) zero_terms_[count_] = -std::exchange(rows_[count_].zero_point, 0);
    }
  }

  // Sums past int32 must lose the zero point before they are narrowed: BlockProduct takes these.
  const int64_t* zero_terms() const noexcept { return zero_terms_; }

  void finish(const FinishArgs& sums, size_t first_row, const int32_t* column_sums) const noexcept {
    layer_.rescale({.sums = sums.sums,
                    .sums_stride = sums.sums_stride,
                    .narrowed = sums.narrowed,
                    .rows = sums.rows,
                    .columns = sums.columns,
                    .row_quantizations = rows_ + first_row,
                    .quantization_stride = 1,
                    .column_sums = column_sums,
                    .scaling = sums.scaling,
                    .output = sums.output,
                    .output_stride = sums.output_stride});
  }

  void end_block() noexcept { count_ = 0; }

 private:
  const ConvLayer& layer_;
  const ConvOperands& operands_;
  size_t image_bytes_;
  Quantization* rows_;
  int64_t* zero_terms_;
  size_t count_ = 0;
};

}  // namespace qlane::detail
