// The linear operator as plain loops. It assumes arguments that Linear accepts.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "qlane/core/formats.h"
#include "qlane/core/params.h"
#include "qlane/core/view.h"
#include "qlane/reference/dynamic.h"
#include "qlane/reference/output_stage.h"
#include "qlane/reference/positions.h"
#include "qlane/reference/rows.h"

namespace qlane::reference {

template <class In, class W, class Out>
  requires(!std::same_as<In, dyn8>)
void linear(const LinearParams<W, Out>& params, const View<const StorageOf<In>>& input,
            const View<StorageOf<Out>>& output) {
  const int64_t channels = params.weights.shape()[0];
  const int64_t depth = params.weights.shape()[1];
  const Shape strides = strides_of(params.weights);
  for (int64_t row = 0; row < row_count(input.shape()); ++row) {
    const Row values(input, row);
    const Row results(output, row);
    for (int64_t n = 0; n < channels; ++n) {
      const auto channel = static_cast<size_t>(n);
      const auto sum = [&](int64_t begin, int64_t end, int32_t weight_zero) {
        SumOf<In> products = 0;
        for (int64_t k = begin; k < end; ++k) {
          products += centered<In>(values[k], params.input.zero_point) *
                      centered_weight<W>(params.weights.data(), (n * strides[0]) + (k * strides[1]),
                                         weight_zero);
        }
        return products;
      };
      if constexpr (IsSubByte<StorageOf<W>> && !std::same_as<Out, s32>) {
        if (const int64_t size = params.block_size; size != 0) {
          auto index = static_cast<size_t>(n * ((depth + size - 1) / size));
          float total = 0;
          for (int64_t k = 0; k < depth; k += size, ++index) {
            const float block =
                to_float(sum(k, std::min(k + size, depth), params.weight_zero_points[index]));
            total = add(total, multiply(block, flush_subnormal(params.weight_scales[index])));
          }
          results[n] = scaled_output<Out>(params, channel, total, 1);
          continue;
        }
      }
      results[n] =
          output_stage<Out>(params, channel, sum(0, depth, params.weight_zero_points[channel]));
    }
  }
}

template <std::same_as<dyn8> In, class W, std::same_as<f32> Out>
void linear(const LinearParams<W, Out>& params, const View<const float>& input,
            const View<float>& output) {
  const int64_t channels = params.weights.shape()[0];
  const int64_t depth = params.weights.shape()[1];
  DynamicRange whole;
  for (int64_t i = 0; i < row_count(input.shape()) * depth; ++i)
    whole.include(Row(input, i / depth)[i % depth]);
  for (int64_t row = 0; row < row_count(input.shape()); ++row) {
    const DynamicValues quantized =
        params.input_granularity == Granularity::kPerRow
            ? DynamicValues(Row(input, row), depth)
            : DynamicValues(Row(input, row), depth, whole.quantization());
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
