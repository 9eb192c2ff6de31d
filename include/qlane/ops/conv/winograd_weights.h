// Decides which layers take the Winograd kernel, and transforms their weights.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "qlane/core/memory.h"
#include "qlane/kernels/winograd/kernel.h"
#include "qlane/ops/conv/layer.h"
#include "qlane/ops/conv/tensors.h"
#include "qlane/ops/gemm/columns.h"

namespace qlane::detail {

// With few channels the transforms cost more than they save. A dilation cuts the image into phases,
// each of which reads all the weights.
inline bool suits_winograd(const ConvGeometry& geometry, const WinogradKernel& kernel) noexcept {
  const auto suits = [](const WindowAxis& axis) {
    return axis.taps == 3 && axis.stride == 1 && axis.dilation <= 2;
  };
  const size_t outputs = geometry.group_outputs;
  return kernel.set_columns != 0 && geometry.groups == 1 && geometry.axes[0].taps == 1 &&
         suits(geometry.axes[1]) && suits(geometry.axes[2]) && geometry.group_inputs >= 16 &&
         geometry.group_inputs <= 1024 && outputs >= 16 &&
         2 * round_up(outputs, kernel.set_columns) <= 3 * outputs;
}

// Four times a sum must fit int32.
inline constexpr int64_t kWinogradSumBound = INT32_MAX / 4;

struct WinogradWeights {
  WinogradWeights(const ConvLayer& layer, const WinogradKernel& kernel) noexcept
      : set_columns(kernel.set_columns),
        pairs(round_up(layer.geometry.group_inputs, kStepTerms) / 2),
        set_bytes(kWinogradPositions * pairs * set_columns * 2 * sizeof(int16_t)) {
    const size_t columns =
        round_up(layer.geometry.group_outputs, kGroupPanels * layer.kernel.lanes);
    Carver carver;
    carver.take(capped_product(div_up(layer.geometry.group_outputs, set_columns), set_bytes));
    starts = carver.take(columns * 4);
    factors = carver.take(columns * 4);
    offsets = carver.take(layer.features.offsets ? columns * 4 : 0);
    column_sums = carver.take(layer.dynamic() ? columns * 4 : 0);
    bytes = carver.used();
  }

  // W is the weights' storage type.
  template <class W>
  void pack(const ConvLayer& layer, const ConvWeights& weights, const ColumnParams& params,
            std::byte* packed) const noexcept {
    const size_t outputs = layer.geometry.group_outputs;
    std::memset(packed + starts, 0, bytes - starts);
    for (size_t first = 0; first < round_up(outputs, set_columns); first += kColumns) {
      int32_t sums[kColumns] = {};
      for (size_t pair = 0; pair < pairs; ++pair) {
        Lanes taps[3][3] = {};
        const size_t inputs = min_of<size_t>(
            layer.geometry.group_inputs - min_of(2 * pair, layer.geometry.group_inputs), 2);
        for (size_t i = 0; i < kColumns && first + i < outputs; ++i) {
          for (size_t half = 0; half < inputs; ++half) {
            sums[i] += gather<W>(weights, first + i, 2 * pair + half,
                                 params.weight_zero_points[first + i], 2 * i + half, taps);
          }
        }
        transform(taps, packed + first / set_columns * set_bytes +
                            (pair * set_columns + first % set_columns) * 4);
      }
      for (size_t i = 0; i < kColumns && first + i < outputs; ++i) {
        part_at<int32_t>(packed, starts)[first + i] =
            static_cast<int32_t>(params.integer_bias(first + i) -
                                 (params.input_zero_point - layer.kernel.input.offset) * sums[i]);
        if (layer.dynamic()) part_at<int32_t>(packed, column_sums)[first + i] = sums[i];
        if (layer.features.offsets)
          part_at<float>(packed, offsets)[first + i] = params.offset(first + i);
      }
    }
    params.write_factors(0, outputs, part_at<float>(packed, factors));
  }

  size_t set_columns;
  size_t pairs;
  size_t set_bytes;  // the sets come first
  size_t starts;
  size_t factors;
  size_t offsets;
  size_t column_sums;
  size_t bytes;

 private:
  // Loops of this fixed length are vectorized by the compiler. Every set is a multiple of it.
  static constexpr size_t kColumns = 8;
  static constexpr size_t kLanes = 2 * kColumns;
  using Lanes = int16_t[kLanes];

  // Puts one kernel, less its zero point, into `lane`. Returns its sum.
  template <class W>
  static int32_t gather(const ConvWeights& weights, size_t output, size_t input, int32_t zero_point,
                        size_t lane, Lanes (&taps)[3][3]) noexcept {
    const std::byte* from = weights.source.data +
                            static_cast<ptrdiff_t>(output) * weights.output_stride +
                            static_cast<ptrdiff_t>(input) * weights.input_stride;
    int32_t sum = 0;
    for (ptrdiff_t y = 0; y < 3; ++y) {
      for (ptrdiff_t x = 0; x < 3; ++x) {
        const int32_t value =
            *part_at<W>(from + y * weights.tap_strides[1] + x * weights.tap_strides[2], 0) -
            zero_point;
        taps[y][x][lane] = static_cast<int16_t>(value);
        sum += value;
      }
    }
    return sum;
  }

  static void mix(const Lanes& g0, const Lanes& g1, const Lanes& g2, Lanes (&mixed)[4]) noexcept {
    for (size_t i = 0; i < kLanes; ++i) {
      mixed[0][i] = static_cast<int16_t>(2 * g0[i]);
      mixed[1][i] = static_cast<int16_t>(g0[i] + g1[i] + g2[i]);
      mixed[2][i] = static_cast<int16_t>(g0[i] - g1[i] + g2[i]);
      mixed[3][i] = static_cast<int16_t>(2 * g2[i]);
    }
  }

  void transform(const Lanes (&taps)[3][3], std::byte* to) const noexcept {
    Lanes rows[3][4];
    for (size_t y = 0; y < 3; ++y) mix(taps[y][0], taps[y][1], taps[y][2], rows[y]);
    for (size_t x = 0; x < 4; ++x) {
      Lanes column[4];
      mix(rows[0][x], rows[1][x], rows[2][x], column);
      for (size_t y = 0; y < 4; ++y) {
        std::memcpy(to + (4 * y + x) * set_bytes / kWinogradPositions, column[y], sizeof(Lanes));
      }
    }
  }
};

}  // namespace qlane::detail
