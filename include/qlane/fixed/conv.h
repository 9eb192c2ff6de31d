// fixed_sizes() for Conv and TransposedConv.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "qlane/fixed/conv_bound.h"
#include "qlane/fixed/layer.h"
#include "qlane/ops/conv.h"

namespace qlane::detail {

template <Layout kLayout, bool kTransposed, class In, class W, class Out, ConvKernels kKernels>
constexpr Result<FixedSizes> sizes_of(
    const BasicConv<kLayout, kTransposed, In, W, Out, kKernels>* /*op*/, const FixedLayer& layer,
    std::span<const Machine> machines) noexcept {
  using Bounds = ProductBounds<In, W, Out>;
  const Result<ConvGeometry> geometry =
      conv_geometry(kLayout, kTransposed, layer.weights, layer.window, layer.groups);
  QLANE_RETURN_IF_ERROR(geometry.status());
  const Result<Shape> output = conv_output_shape(*geometry, layer.input);
  QLANE_RETURN_IF_ERROR(output.status());
  const size_t terms = geometry->taps() * geometry->group_inputs;
  QLANE_RETURN_IF_ERROR(Bounds::check_terms(terms));
  return largest_sizes(
      *output, machines, Bounds::may_be_wide(terms, layer.max_bias),
      [&](const Machine& machine, bool wide) {
        return ConvBound(machine, Bounds::kernel(machine), Bounds::features(wide), *geometry,
                         layer.input, *output)
            .find(kKernels == ConvKernels::kAll || kKernels == ConvKernels::kDepthwise,
                  kKernels == ConvKernels::kAll || kKernels == ConvKernels::kDense);
      });
}

}  // namespace qlane::detail
