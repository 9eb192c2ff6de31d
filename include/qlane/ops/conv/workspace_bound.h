// A workspace for conv() and transposed_conv() that is known before the zero points and the bias
// are.
#pragma once

#include <cstddef>
#include <cstdint>

#include "qlane/ops/conv/plan.h"

namespace qlane::detail {

// More features can mean smaller slices and so less memory, so every combination is tried. A bias
// may make the sums too wide for the depthwise kernels.
inline size_t most_scratch_bytes(ConvEngine& engine, const ConvExtents& extents) noexcept {
  size_t most = engine.plain_scratch_bytes(extents);
  engine.method = &kConvMethod<PieceMethod<>>;
  WeightFeatures& features = engine.layer.features;
  for (int width = 0; width < (engine.layer.kernel.real ? 1 : 3); ++width) {
    features.wide = width > 0;
    features.huge = width > 1;
    for (const bool offsets : {false, true}) {
      features.offsets = offsets;
      most = max_of(most, engine.plain_scratch_bytes(extents));
    }
  }
  return most;
}

// Enough for the geometry and target of `params`, whose other fields are valid. 0 if it is refused.
template <Layout kLayout, bool kTransposed, class In, class W, class Out>
[[gnu::cold]] size_t conv_workspace_bound(ConvParams<W, Out> params, const Shape& input) noexcept {
  // The two middle values of a range give the narrowest sums, and only the upper one is free.
  constexpr int32_t kWeightMiddle = Format<StorageOf<W>, Encoding::kSymmetric>::kFixedZeroPoint;
  params.input.zero_point = Format<StorageOf<In>, Encoding::kSymmetric>::kFixedZeroPoint;
  size_t most = 0;
  for (int32_t below = 0; below < (W::kEncoding == Encoding::kAsymmetric ? 2 : 1); ++below) {
    if constexpr (W::kQuantized) params.weight_zero_points = kWeightMiddle - below;
    ConvPlan<kLayout, kTransposed, In, W, Out> plan;
    if (!plan.make(params)) return 0;
    const ConvGeometry& geometry = plan.engine.layer.geometry;
    const Result<Shape> output = conv_output_shape(geometry, input);
    if (!output || output->elements() == 0) return 0;
    most = max_of(most, most_scratch_bytes(plan.engine, {geometry, input, *output}));
  }
  return workspace_for(most, 1);
}

}  // namespace qlane::detail
