// How the groups and taps of a piece become the columns and segments of matrix products.
//
// Groups too small to fill a vector are joined into bundles, with zero weights between them. A
// bundle is normally a product of its own, a part. Bundles of one or two whole panels share one
// part, so that their sums are finished together.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "qlane/core/elements.h"
#include "qlane/core/memory.h"
#include "qlane/ops/conv/piece.h"
#include "qlane/ops/conv/tensors.h"
#include "qlane/ops/gemm/weights.h"

namespace qlane::detail {

struct PieceLayout {
  PieceLayout(const GemmKernel& kernel, const ConvGeometry& geometry, const ConvPiece& piece,
              WeightFeatures features) noexcept
      : group_inputs(piece.bias_only ? 0 : geometry.group_inputs),
        first_input(piece.groups.begin * geometry.group_inputs),
        first_output(piece.groups.begin * geometry.group_outputs + piece.outputs.begin),
        inputs(piece.groups.size() * group_inputs) {
    const auto taps =
        static_cast<size_t>(piece.axes[0].taps * piece.axes[1].taps * piece.axes[2].taps);
    const size_t groups = piece.groups.size();
    // A zero weight would not hide another group's infinite float.
    if (!kernel.real && taps * group_inputs <= kMaxTerms / kernel.lanes) {
      bundle_groups = max_of<size_t>(kernel.lanes / max_of<size_t>(piece.outputs.size(), 1), 1);
      while (groups % bundle_groups != 0) --bundle_groups;
    }
    if (piece.bias_only) bundle_groups = groups;
    const size_t bundles = groups / bundle_groups;
    const size_t columns = bundle_groups * piece.outputs.size();
    const bool shared = bundles > 1 && features.pattern_planes == 0 &&
                        (columns == kernel.lanes || columns == 2 * kernel.lanes);
    parts = shared ? 1 : bundles;
    bundle_panels = shared ? columns / kernel.lanes : 0;
    if (bundles == 1 && piece.axes[2].dilation == 1)
      segment_taps = static_cast<size_t>(piece.axes[2].taps);
    part = {kernel,
            shared ? bundles * columns : columns,
            {kernel, taps / segment_taps, segment_taps * bundle_inputs()},
            features};
  }

  size_t bundle_inputs() const noexcept { return bundle_groups * group_inputs; }
  size_t bytes() const noexcept { return capped_product(parts, part.bytes); }

  size_t group_inputs;
  size_t first_input;  // channels of the layer
  size_t first_output;
  size_t inputs;
  size_t bundle_groups = 1;
  size_t bundle_panels = 0;  // 0 unless the bundles share a part
  size_t segment_taps = 1;   // a whole row of taps, where their inputs are contiguous
  size_t parts = 1;
  WeightLayout part;
};

// Gathers weights with any strides into rows of terms, and packs them.
class PiecePacker {
 public:
  PiecePacker(const GemmKernel& kernel, const ConvGeometry& geometry, const ConvPiece& piece,
              const PieceLayout& layout, const ConvWeights& weights,
              const ColumnParams& params) noexcept
      : kernel_(kernel),
        geometry_(geometry),
        piece_(piece),
        layout_(layout),
        weights_(weights),
        params_(params) {}

  void pack(std::byte* packed) const noexcept {
    const WeightLayout& part = layout_.part;
    for (size_t index = 0; index < layout_.parts; ++index, packed += part.bytes) {
      const size_t first = layout_.first_output + index * part.columns;
      clear_columns(part, packed);
      for (size_t column = 0; column < part.columns; column += kernel_.lanes) {
        for (size_t segment = 0; segment < part.segments.count; ++segment) {
          pack_segment(first, column, segment, packed);
        }
      }
      write_columns(kernel_, part, params_, first, packed);
    }
  }

 private:
  // Of one panel.
  void pack_segment(size_t first_output, size_t column, size_t segment,
                    std::byte* packed) const noexcept {
    const WeightLayout& part = layout_.part;
    const ptrdiff_t first_tap = tap_offset(segment * layout_.segment_taps);
    pack_gathered(kernel_,
                  part.pack_args(kernel_, packed, column, segment * part.segments.steps, nullptr, 0,
                                 min_of(kernel_.lanes, part.columns - column), part.segments.terms),
                  [&](size_t i, size_t term, size_t count, std::byte* to) {
                    gather(first_output + column + i, first_tap, term, count, to);
                  });
  }

  ptrdiff_t tap_offset(size_t tap) const noexcept {
    ptrdiff_t offset = 0;
    auto rest = static_cast<int64_t>(tap);
    for (size_t i = kMaxSpatialAxes; i-- > 0; rest /= piece_.axes[i].taps) {
      const PieceAxis& axis = piece_.axes[i];
      offset += (axis.first_tap + rest % axis.taps * axis.tap_step) * weights_.tap_strides[i];
    }
    return offset;
  }

  // Terms [term, term + count) of one segment of one output channel.
  void gather(size_t output, ptrdiff_t first_tap, size_t term, size_t count,
              std::byte* to) const noexcept {
    const size_t size = kernel_.weight_bytes;
    const size_t group = output / geometry_.group_outputs;
    const ptrdiff_t from =
        first_tap + static_cast<ptrdiff_t>(group) * weights_.group_stride +
        static_cast<ptrdiff_t>(output % geometry_.group_outputs) * weights_.output_stride;
    const size_t tap_terms = layout_.bundle_inputs();
    const size_t own = (group - piece_.groups.begin) % layout_.bundle_groups * layout_.group_inputs;
    if (layout_.bundle_groups > 1)
      fill_elements(
          to, count, size,
          params_.weight_zero_points[output] + (kernel_.nibbles() ? weights_.source.flip : 0));
    const ptrdiff_t tap_stride = piece_.axes[2].tap_step * weights_.tap_strides[2];
    for (size_t tap = term / tap_terms; tap * tap_terms < term + count; ++tap) {
      const size_t start = tap * tap_terms + own;
      const size_t begin = max_of(start, term);
      const size_t end = min_of(start + layout_.group_inputs, term + count);
      if (begin >= end) continue;
      weights_.source.gather(from + static_cast<ptrdiff_t>(tap) * tap_stride +
                                 static_cast<ptrdiff_t>(begin - start) * weights_.input_stride,
                             weights_.input_stride, end - begin, size, to + (begin - term) * size);
    }
  }

  const GemmKernel& kernel_;
  const ConvGeometry& geometry_;
  const ConvPiece& piece_;
  const PieceLayout& layout_;
  const ConvWeights& weights_;
  const ColumnParams& params_;
};

}  // namespace qlane::detail
