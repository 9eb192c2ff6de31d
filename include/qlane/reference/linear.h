// The linear operator as plain loops. It assumes arguments that Linear accepts.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "qlane/core/formats.h"
#include "qlane/core/params.h"
#include "qlane/core/view.h"
#include "qlane/reference/dynamic.h"
#include "qlane/reference/output_stage.h"
#include "qlane/reference/rows.h"

namespace qlane::reference {

template <class In, class W, class Out>
  requires(!std::same_as<In, dyn8>)
void linear(const LinearParams<W, Out>& params, const View<const StorageOf<In>>& input,
            const View<StorageOf<Out>>& output) {
  const int64_t channels = params.weights.shape()[0];
  const int64_t depth = params.weights.shape()[1];
  for (int64_t row = 0; row < row_count(input.shape()); ++row) {
    const Row values(input, row);
    const Row results(output, row);
    for (int64_t n = 0; n < channels; ++n) {
      const auto channel = static_cast<size_t>(n);
      const Row weights(params.weights, n);
      const int32_t weight_zero = params.weight_zero_points[channel];
      SumOf<In> sum = 0;
      for (int64_t k = 0; k < depth; ++k) {
        sum +=
            centered<In>(values[k], params.input.zero_point) * centered<W>(weights[k], weight_zero);
      }
      results[n] = output_stage<Out>(params, channel, sum);
    }
  }
}

template <std::same_as<dyn8> In, class W, std::same_as<f32> Out>
void linear(const LinearParams<W, Out>& params, const View<const float>& input,
            const View<float>& output) {
  const int64_t channels = params.weights.shape()[0];
  const int64_t depth = params.weights.shape()[1];
  for (int64_t row = 0; row < row_count(input.shape()); ++row) {
    const DynamicValues quantized(Row(input, row), depth);
    std::vector<float> products(static_cast<size_t>(channels));
    linear<asym8u>(product_params(params, quantized.quantization.zero_point),
                   {quantized.values.data(), {depth}}, {products.data(), {channels}});
    for (int64_t n = 0; n < channels; ++n) {
      const auto channel = static_cast<size_t>(n);
      Row(output, row)[n] =
          dynamic_output_stage(params, channel, products[channel], quantized.quantization.scale);
    }
  }
}

}  // namespace qlane::reference
