// The three ways to compute a convolution, each with the functions of a ConvMethod. They are
// templates, defined outside their classes, so that precompiled mode compiles them in one file.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "qlane/ops/conv/engine.h"
#include "qlane/ops/conv/piece_product.h"
#include "qlane/ops/conv/simple_products.h"
#include "qlane/ops/conv/winograd_product.h"

namespace qlane::detail {

template <class Product>
void visit_product(const Product& product, const std::byte* packed, size_t offset,
                   ProductVisitor visit) noexcept {
  visit({product.tasks(), product.scratch_bytes(),
         [&](const ConvOperands& operands, size_t task, std::byte* scratch) {
           product.run(packed + offset, operands, task, scratch);
         }});
}

// Any layer, piece by piece on the GEMM core.
template <class = void>
struct PieceMethod {
  static size_t packed_bytes(const ConvEngine& engine) noexcept;
  static void pack(ConvEngine& engine, const ConvWeights& weights, const ColumnParams& params,
                   std::byte* packed) noexcept;
  static void for_each_product(const ConvEngine& engine, const std::byte* packed,
                               const ConvExtents& extents, size_t workers,
                               ProductVisitor visit) noexcept;
  static size_t plain_scratch_bytes(const ConvEngine& engine, const ConvExtents& extents) noexcept;
  static void run_plain(ConvEngine& engine, const ConvWeights& weights, const ColumnParams& params,
                        const ConvExtents& extents, const ConvOperands& operands) noexcept;

 private:
  static bool is_pointwise(const ConvGeometry& geometry) noexcept {
    return !geometry.transposed && geometry.groups == 1 && geometry.taps() == 1 &&
           geometry.axes[0].pad_begin + geometry.axes[1].pad_begin + geometry.axes[2].pad_begin ==
               0;
  }

  static void for_each_piece(const ConvLayer& layer, bool sliced,
                             Callback<const ConvPiece&, const PieceLayout&> f) noexcept;
};

template <class T>
size_t PieceMethod<T>::packed_bytes(const ConvEngine& engine) noexcept {
  size_t bytes = 0;
  for_each_piece(engine.layer, false, [&](const ConvPiece& /*piece*/, const PieceLayout& layout) {
    bytes = min_of(bytes + layout.bytes(), kMaxBytes + 1);
  });
  return bytes;
}

template <class T>
void PieceMethod<T>::pack(ConvEngine& engine, const ConvWeights& weights,
                          const ColumnParams& params, std::byte* packed) noexcept {
  const ConvLayer& layer = engine.layer;
  for_each_piece(layer, false, [&](const ConvPiece& piece, const PieceLayout& layout) {
    PiecePacker(layer.kernel, layer.geometry, piece, layout, weights, params).pack(packed);
    if (is_pointwise(layer.geometry) && !layer.dynamic()) {
      const size_t fed_bytes =
          layer.geometry.inputs() * layer.kernel.fed_bytes + layer.kernel.fed_slack();
      engine.pointwise = {
          {layer.kernel, layout.part, layer.range}, packed, round_up(fed_bytes, kCacheLine)};
    }
    packed += layout.bytes();
    ++engine.pieces;
  });
}

template <class T>
void PieceMethod<T>::for_each_product(const ConvEngine& engine, const std::byte* packed,
                                      const ConvExtents& extents, size_t workers,
                                      ProductVisitor visit) noexcept {
  const ConvLayer& layer = engine.layer;
  if (extents.input_pixels() == 1 && extents.output_pixels() == 1 &&
      engine.pointwise.takes(extents.batch, workers)) {
    return visit_product(OnePixelProduct{layer, engine.pointwise, extents.batch}, packed, 0, visit);
  }
  size_t offset = 0;
  for_each_piece(layer, false, [&](const ConvPiece& piece, const PieceLayout& layout) {
    visit_product(PieceProduct(layer, piece, layout, extents, workers), packed, offset, visit);
    offset += layout.bytes();
  });
}

template <class T>
size_t PieceMethod<T>::plain_scratch_bytes(const ConvEngine& engine,
                                           const ConvExtents& extents) noexcept {
  size_t bytes = 0;
  for_each_piece(engine.layer, true, [&](const ConvPiece& piece, const PieceLayout& layout) {
    const PieceProduct product(engine.layer, piece, layout, extents, 1);
    bytes = max_of(bytes, layout.bytes() + product.scratch_bytes());
  });
  return bytes;
}

template <class T>
void PieceMethod<T>::run_plain(ConvEngine& engine, const ConvWeights& weights,
                               const ColumnParams& params, const ConvExtents& extents,
                               const ConvOperands& operands) noexcept {
  const ConvLayer& layer = engine.layer;
  std::byte* packed = align_up(operands.workspace.data());
  for_each_piece(layer, true, [&](const ConvPiece& piece, const PieceLayout& layout) {
    PiecePacker(layer.kernel, layer.geometry, piece, layout, weights, params).pack(packed);
    PieceProduct(layer, piece, layout, extents, 1)
        .run(packed, operands, 0, packed + layout.bytes());
  });
}

template <class T>
void PieceMethod<T>::for_each_piece(const ConvLayer& layer, bool sliced,
                                    Callback<const ConvPiece&, const PieceLayout&> f) noexcept {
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

// Only for weights that are packed once: transforming them takes longer than it saves one call.
template <class Weight>
struct WinogradMethod : PieceMethod<> {
  static size_t packed_bytes(const ConvEngine& engine) noexcept;
  static void pack(ConvEngine& engine, const ConvWeights& weights, const ColumnParams& params,
                   std::byte* packed) noexcept;
  static void for_each_product(const ConvEngine& engine, const std::byte* packed,
                               const ConvExtents& extents, size_t workers,
                               ProductVisitor visit) noexcept;
};

template <class Weight>
size_t WinogradMethod<Weight>::packed_bytes(const ConvEngine& engine) noexcept {
  return WinogradWeights(engine.layer, engine.winograd).bytes;
}

template <class Weight>
void WinogradMethod<Weight>::pack(ConvEngine& engine, const ConvWeights& weights,
                                  const ColumnParams& params, std::byte* packed) noexcept {
  const ConvLayer& layer = engine.layer;
  for_each_winograd_piece(layer.geometry, [&](const ConvPiece& /*piece*/) { ++engine.pieces; });
  WinogradWeights(layer, engine.winograd).pack<Weight>(layer, weights, params, packed);
}

template <class Weight>
void WinogradMethod<Weight>::for_each_product(const ConvEngine& engine, const std::byte* packed,
                                              const ConvExtents& extents, size_t workers,
                                              ProductVisitor visit) noexcept {
  for_each_winograd_piece(engine.layer.geometry, [&](const ConvPiece& piece) {
    visit_product(WinogradProduct(engine.layer, engine.winograd, piece, extents, workers), packed,
                  0, visit);
  });
}

template <Layout kLayout>
struct DepthwiseMethod {
  static size_t packed_bytes(const ConvEngine& engine) noexcept {
    return engine.depthwise.packed_bytes();
  }
  static void pack(ConvEngine& engine, const ConvWeights& weights, const ColumnParams& params,
                   std::byte* packed) noexcept;
  static void for_each_product(const ConvEngine& engine, const std::byte* packed,
                               const ConvExtents& extents, size_t workers,
                               ProductVisitor visit) noexcept;
  static size_t plain_scratch_bytes(const ConvEngine& engine, const ConvExtents& extents) noexcept;
  static void run_plain(ConvEngine& engine, const ConvWeights& weights, const ColumnParams& params,
                        const ConvExtents& extents, const ConvOperands& operands) noexcept;

 private:
  using Product = DepthwiseProduct<kLayout>;
};

template <Layout kLayout>
void DepthwiseMethod<kLayout>::pack(ConvEngine& engine, const ConvWeights& weights,
                                    const ColumnParams& params, std::byte* packed) noexcept {
  engine.depthwise.pack(weights, params, packed);
}

template <Layout kLayout>
void DepthwiseMethod<kLayout>::for_each_product(const ConvEngine& engine, const std::byte* packed,
                                                const ConvExtents& extents, size_t workers,
                                                ProductVisitor visit) noexcept {
  visit_product(Product(engine.layer, engine.depthwise, extents, workers), packed, 0, visit);
}

template <Layout kLayout>
size_t DepthwiseMethod<kLayout>::plain_scratch_bytes(const ConvEngine& engine,
                                                     const ConvExtents& extents) noexcept {
  return packed_bytes(engine) + Product(engine.layer, engine.depthwise, extents, 1).scratch_bytes();
}

template <Layout kLayout>
void DepthwiseMethod<kLayout>::run_plain(ConvEngine& engine, const ConvWeights& weights,
                                         const ColumnParams& params, const ConvExtents& extents,
                                         const ConvOperands& operands) noexcept {
  std::byte* packed = align_up(operands.workspace.data());
  pack(engine, weights, params, packed);
  Product(engine.layer, engine.depthwise, extents, 1)
      .run(packed, operands, 0, packed + packed_bytes(engine));
}

#ifdef QLANE_PRECOMPILED
extern template struct PieceMethod<>;
extern template struct WinogradMethod<int8_t>;
extern template struct WinogradMethod<uint8_t>;
extern template struct DepthwiseMethod<Layout::kChannelsFirst>;
extern template struct DepthwiseMethod<Layout::kChannelsLast>;
#endif

}  // namespace qlane::detail
