// A checked convolution without its types. It runs on the depthwise or Winograd kernels if they
// take it, and else on the GEMM core, piece by piece.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "qlane/core/executor.h"
#include "qlane/ops/conv/piece_product.h"
#include "qlane/ops/conv/simple_products.h"
#include "qlane/ops/conv/winograd_product.h"
#include "qlane/ops/depthwise/engine.h"
#include "qlane/ops/gemm/vector.h"
#include "qlane/ops/parallel.h"

namespace qlane::detail {

enum class ConvStrategy : uint8_t {
  kPieces,
  kDepthwise,
  // Only for weights that are packed once: transforming them takes longer than it saves one call.
  kWinograd,
};

class ConvEngine {
 public:
  // With weights that are packed once.

  size_t packed_bytes() const noexcept {
    if (strategy == ConvStrategy::kDepthwise) return depthwise.packed_bytes();
    if (strategy == ConvStrategy::kWinograd) return WinogradWeights(layer, winograd).bytes;
    size_t bytes = 0;
    for_each_piece(false, [&](const ConvPiece& /*piece*/, const PieceLayout& layout) {
      bytes = min_of(bytes + layout.bytes(), kMaxBytes + 1);
    });
    return bytes;
  }

  template <class W>
  void pack(const ConvWeights& weights, const ColumnParams& params, std::byte* packed) noexcept {
    if (strategy == ConvStrategy::kDepthwise) return depthwise.pack(weights, params, packed);
    if constexpr (kValueBits<W> == 8) {
      if (strategy == ConvStrategy::kWinograd) {
        for_each_winograd_piece(layer.geometry, [&](const ConvPiece& /*piece*/) { ++pieces_; });
        return WinogradWeights(layer, winograd).pack<W>(layer, weights, params, packed);
      }
    }
    for_each_piece(false, [&](const ConvPiece& piece, const PieceLayout& layout) {
      PiecePacker(layer.kernel, layer.geometry, piece, layout, weights, params).pack(packed);
      if (is_pointwise() && !layer.dynamic()) {
        const size_t fed_bytes =
            layer.geometry.inputs() * layer.kernel.fed_bytes + layer.kernel.fed_slack();
        pointwise_ = {
            {layer.kernel, layout.part, layer.range}, packed, round_up(fed_bytes, kCacheLine)};
      }
      packed += layout.bytes();
      ++pieces_;
    });
  }

  // For each worker.
  size_t scratch_bytes(const ConvExtents& extents, size_t workers) const noexcept {
    size_t bytes = 0;
    for_each_product(extents, workers, [&](const auto& product, size_t /*packed_offset*/) {
      bytes = max_of(bytes, product.scratch_bytes());
    });
    return bytes;
  }

  // Before it writes anything, it calls prepare(scratch_bytes(), operands), which fills in the
  // operands or refuses the call. So a layer of one piece is planned only once.
  template <class E, class Prepare>
  Status run(const std::byte* packed, const ConvExtents& extents, E& executor,
             const Prepare& prepare) const noexcept {
    const size_t most = pieces_ > 1 ? scratch_bytes(extents, executor.workers()) : 0;
    ConvOperands operands;
    Status status;
    bool first = true;
    for_each_product(extents, executor.workers(), [&](const auto& product, size_t packed_offset) {
      if (std::exchange(first, false))
        status = prepare(max_of(most, product.scratch_bytes()), operands);
      if (!status) return;
      run_tasks(executor, product.tasks(), operands.workspace, product.scratch_bytes(),
                [&](size_t task, size_t /*tasks*/, std::byte* scratch) {
                  product.run(packed + packed_offset, operands, task, scratch);
                });
    });
    return status;
  }

  // With plain weights, which are packed into the workspace a slice at a time.

  size_t plain_scratch_bytes(const ConvExtents& extents) const noexcept {
    if (strategy == ConvStrategy::kDepthwise) {
      return packed_bytes() + DepthwiseProduct(layer, depthwise, extents, 1).scratch_bytes();
    }
    size_t bytes = 0;
    for_each_piece(true, [&](const ConvPiece& piece, const PieceLayout& layout) {
      bytes = max_of(
          bytes, layout.bytes() + PieceProduct(layer, piece, layout, extents, 1).scratch_bytes());
    });
    return bytes;
  }

  void run_plain(const ConvWeights& weights, const ColumnParams& params, const ConvExtents& extents,
                 const ConvOperands& operands) noexcept {
    std::byte* packed = align_up(operands.workspace.data());
    if (strategy == ConvStrategy::kDepthwise) {
      depthwise.pack(weights, params, packed);
      return DepthwiseProduct(layer, depthwise, extents, 1)
          .run(packed, operands, 0, packed + packed_bytes());
    }
    for_each_piece(true, [&](const ConvPiece& piece, const PieceLayout& layout) {
      PiecePacker(layer.kernel, layer.geometry, piece, layout, weights, params).pack(packed);
      PieceProduct(layer, piece, layout, extents, 1)
          .run(packed, operands, 0, packed + layout.bytes());
    });
  }

  ConvLayer layer;
  ConvStrategy strategy = ConvStrategy::kPieces;
  DepthwiseConv depthwise;  // each of these two is for its own strategy
  WinogradKernel winograd = {};

 private:
  bool is_pointwise() const noexcept {
    const ConvGeometry& geometry = layer.geometry;
    return !geometry.transposed && geometry.groups == 1 && geometry.taps() == 1 &&
           geometry.axes[0].pad_begin + geometry.axes[1].pad_begin + geometry.axes[2].pad_begin ==
               0;
  }

  // Calls f(product, the offset of its packed weights). Every product has tasks(), scratch_bytes()
  // and run().
  template <class F>
  void for_each_product(const ConvExtents& extents, size_t workers, const F& f) const noexcept {
    if (strategy == ConvStrategy::kDepthwise)
      return f(DepthwiseProduct(layer, depthwise, extents, workers), 0);
    if (strategy == ConvStrategy::kWinograd) {
      return for_each_winograd_piece(layer.geometry, [&](const ConvPiece& piece) {
        f(WinogradProduct(layer, winograd, piece, extents, workers), 0);
      });
    }
    if (extents.input_pixels() == 1 && extents.output_pixels() == 1 &&
        pointwise_.takes(extents.batch, workers)) {
      return f(OnePixelProduct{layer, pointwise_, extents.batch}, 0);
    }
    size_t offset = 0;
    for_each_piece(false, [&](const ConvPiece& piece, const PieceLayout& layout) {
      f(PieceProduct(layer, piece, layout, extents, workers), offset);
      offset += layout.bytes();
    });
  }

  template <class F>
  void for_each_piece(bool sliced, const F& f) const noexcept {
    const ConvGeometry& geometry = layer.geometry;
    if (geometry.outputs() == 0) return;
    for_each_phase(geometry, [&](ConvPiece piece) {
      const PieceLayout whole(layer.kernel, geometry, piece, layer.features);
      constexpr size_t kSliceBytes = size_t{128} << 10;
      // One pixel's patch is the least that the band can hold.
      const size_t bundle_patch = capped_product(geometry.taps() * whole.bundle_inputs(),
                                                 layer.kernel.fed_bytes * layer.kernel.input.count);
      size_t bundles = kSliceBytes / max_of<size_t>(bundle_patch, 1);
      size_t outputs = geometry.group_outputs;
      if (sliced && whole.bytes() > kSliceBytes) {
        // Whole bundles if one fits, and else some panels of one.
        const size_t lanes = layer.kernel.lanes;
        const size_t fitting = kSliceBytes / (whole.part.bytes / whole.part.padded_columns);
        const size_t bundle_columns = round_up(whole.bundle_groups * outputs, lanes);
        bundles = min_of(bundles, fitting / bundle_columns);
        if (fitting < bundle_columns) outputs = max_of(std::bit_floor(fitting), lanes);
      }
      const size_t groups = max_of<size_t>(bundles * whole.bundle_groups, 1);
      if (groups >= geometry.groups && outputs >= geometry.group_outputs) return f(piece, whole);
      for (size_t group = 0; group < geometry.groups; group += groups) {
        piece.groups = {group, min_of(group + groups, geometry.groups)};
        for (size_t output = 0; output < geometry.group_outputs; output += outputs) {
          piece.outputs = {output, min_of(output + outputs, geometry.group_outputs)};
          f(piece, PieceLayout(layer.kernel, geometry, piece, layer.features));
        }
      }
    });
  }
  VectorProduct pointwise_;
  size_t pieces_ = 0;
};

}  // namespace qlane::detail
