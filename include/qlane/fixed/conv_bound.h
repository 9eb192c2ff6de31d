// Upper bounds on the memory of a convolution on one machine, whichever way its engine takes.
#pragma once

#include <cstddef>
#include <cstdint>

#include "qlane/fixed/depthwise_bound.h"
#include "qlane/fixed/products.h"
#include "qlane/ops/conv/winograd_product.h"

namespace qlane::detail {

class ConvBound {
 public:
  constexpr ConvBound(const Machine& machine, const GemmKernel& kernel, WeightFeatures features,
                      const ConvGeometry& geometry, const Shape& input,
                      const Shape& output) noexcept
      : machine_(machine),
        kernel_(kernel),
        features_(features),
        geometry_(geometry),
        batch_(static_cast<size_t>(input[0])),
        input_elements_(input.elements()) {
    for (size_t axis = 0; axis < geometry.spatial_axes; ++axis) {
      const size_t from = first_spatial_axis(geometry.layout) + axis;
      input_[geometry.slot(axis)] = static_cast<size_t>(input[from]);
      output_[geometry.slot(axis)] = static_cast<size_t>(output[from]);
    }
  }

  // The arguments say which kernels the operator has.
  constexpr MemoryBound find(bool has_depthwise, bool has_winograd) const noexcept {
    const bool dynamic = features_.row_zero_points;
    const DepthwiseBound depthwise(kernel_, geometry_);
    const bool may_be_depthwise = has_depthwise && !features_.wide && depthwise.may_take_layer();
    MemoryBound most;
    if (may_be_depthwise) {
      most = {depthwise.packed(),
              depthwise.scratch(input_, output_) + (dynamic ? depthwise.packed() : 0)};
    }
    if (!may_be_depthwise || !depthwise.must_take_layer()) most.cover(pieces());
    if (has_winograd && may_be_winograd()) most.cover(winograd());
    // The quantized images come first.
    if (dynamic) most.scratch += 2 * kCacheLine + batch_ * sizeof(Quantization) + input_elements_;
    return most;
  }

 private:
  // A piece's axes. Only their taps, strides, dilations and output steps matter.
  using Axes = PieceAxis[kMaxSpatialAxes];

  static constexpr size_t taps_of(const Axes& axes) noexcept {
    return static_cast<size_t>(axes[0].taps * axes[1].taps * axes[2].taps);
  }

  constexpr size_t pixels(const Axes& axes) const noexcept {
    size_t count = batch_;
    for (size_t i = 0; i < kMaxSpatialAxes; ++i) count *= div_up(output_[i], axes[i].output_step);
    return count;
  }

  constexpr MemoryBound pieces() const noexcept {
    if (!geometry_.transposed) {
      Axes axes = {};
      for (size_t i = 0; i < kMaxSpatialAxes; ++i)
        axes[i] = {geometry_.axes[i].taps, geometry_.axes[i].stride, geometry_.axes[i].dilation};
      return piece(axes);
    }
    // Along each axis, the first phases have one tap more than the rest.
    MemoryBound all;
    bool has_gaps = false;
    for (size_t kind = 0; kind < size_t{1} << kMaxSpatialAxes; ++kind) {
      Axes axes = {};
      size_t phases = 1;
      for (size_t i = 0; i < kMaxSpatialAxes && phases != 0; ++i) {
        const WindowAxis& axis = geometry_.axes[i];
        const int64_t count = phase_count(axis);
        const int64_t longer = axis.taps % count;
        const bool is_longer = (kind >> i & 1) != 0;
        has_gaps |= count < axis.stride;
        axes[i] = phase_axis(axis, is_longer ? 0 : longer);
        phases *= static_cast<size_t>(is_longer ? longer : count - longer);
      }
      if (phases == 0) continue;
      const MemoryBound one = piece(axes);
      all.cover({all.packed + capped_product(phases, one.packed), one.scratch});
    }
    if (has_gaps) {
      const Axes whole = {};
      const WeightLayout bias(kernel_, geometry_.outputs(), {kernel_, 1, 0}, features_);
      all.cover({all.packed + bias.bytes, product_scratch(whole, bias)});
    }
    return all;
  }

  constexpr MemoryBound piece(const Axes& axes) const noexcept {
    const size_t groups = geometry_.groups;
    const size_t outputs = geometry_.group_outputs;
    const auto layout = [&](size_t bundle, size_t columns) {
      const size_t joined =
          groups == 1 && axes[2].dilation == 1 ? static_cast<size_t>(axes[2].taps) : 1;
      const Segments sum(kernel_, taps_of(axes) / joined, joined * bundle * geometry_.group_inputs);
      return WeightLayout(kernel_, columns, sum, features_);
    };
    // Small groups are bundled, which never adds weights. A huge patch is cut into slices of
    // groups, whose bundles may have any size.
    const size_t most_bundled =
        kernel_.real ? 1 : min_of(max_of<size_t>(kernel_.lanes / outputs, 1), groups);
    const bool sliced = capped_product(geometry_.taps(), pixel_bytes()) > size_t{128} << 10;
    size_t bundle = sliced ? 1 : most_bundled;
    while (groups % bundle != 0) --bundle;
    const WeightLayout part = layout(bundle, bundle * outputs);
    // A shorter panel than this one may be padded for the cache's sake.
    const size_t padding =
        groups == 1 ? 0 : kernel_.weight.count * part.padded_columns / kernel_.lanes * kCacheLine;
    const bool may_share =
        sliced || part.columns == kernel_.lanes || part.columns == 2 * kernel_.lanes;
    return {capped_product(groups / bundle, part.bytes + padding),
            product_scratch(axes, layout(sliced ? most_bundled : bundle,
                                         may_share ? geometry_.outputs() : part.columns))};
  }

  constexpr size_t product_scratch(const Axes& axes, const WeightLayout& layout) const noexcept {
    const Gemm gemm = {.kernel = kernel_,
                       .layout = layout,
                       .most_columns = Gemm::kMostColumns / (last() ? 1 : kernel_.output_bytes)};
    const size_t rows = min_of(pixels(axes), most_block_rows(kernel_, layout.segments));
    Carver carver;
    carve_band(axes, carver);
    [[maybe_unused]] const BlockScratch block(gemm, rows, carver);
    carve_output(rows, gemm.column_step(0), carver);
    carver.take(layout.segments.count * sizeof(size_t));
    return carver.used();
  }

  // The band holds the whole padded input, or what its budget allows, but at least one patch.
  constexpr void carve_band(const Axes& axes, Carver& carver) const noexcept {
    size_t whole = batch_;
    for (size_t i = 0; i < kMaxSpatialAxes; ++i) {
      const size_t span = capped_product(div_up(output_[i], axes[i].output_step) - 1,
                                         static_cast<size_t>(axes[i].stride)) +
                          static_cast<size_t>((axes[i].taps - 1) * axes[i].dilation + 1);
      whole = capped_product(whole, span);
    }
    const size_t budget =
        (size_t{64} << 10) + min_of(input_elements_ * kernel_.input_bytes, size_t{288} << 10);
    carver.take(min_of(capped_product(whole, pixel_bytes()),
                       max_of(budget, capped_product(taps_of(axes), pixel_bytes()))) +
                kernel_.input.count * (kernel_.fed_slack() + kCacheLine));
    carver.take(BandScratch::kPaddingTerms * kernel_.input_bytes);
    if (last()) return;
    carver.take(min_of(input_elements_ / batch_ * kernel_.input_bytes,
                       max_of(size_t{32} << 10, geometry_.inputs() * kernel_.input_bytes)));
  }

  constexpr void carve_output(size_t rows, size_t columns, Carver& carver) const noexcept {
    const size_t staged = min_of(geometry_.outputs() * kernel_.output_bytes,
                                 max_of(columns * kernel_.output_bytes, kCacheLine));
    carver.take(rows * sizeof(OutputRun));
    if (!last()) carver.take(rows * staged);
    if (!features_.row_zero_points) return;
    carver.take(rows * sizeof(Quantization));
    carver.take(rows * sizeof(int64_t));
  }

  constexpr size_t set_columns() const noexcept { return machine_.tile_panels * machine_.lanes; }

  constexpr bool may_be_winograd() const noexcept {
    const auto suits = [](const WindowAxis& axis) {
      return axis.taps == 3 && axis.stride == 1 && axis.dilation <= 2;
    };
    const size_t outputs = geometry_.outputs();
    return machine_.byte_dots != ByteDots::kQuads && kernel_.input_bytes == 1 &&
           kernel_.weight_bytes == 1 && !features_.wide && !geometry_.transposed &&
           geometry_.groups == 1 && geometry_.taps() == 9 && suits(geometry_.axes[1]) &&
           suits(geometry_.axes[2]) && min_of(geometry_.inputs(), outputs) >= 16 &&
           geometry_.inputs() <= 1024 && 2 * round_up(outputs, set_columns()) <= 3 * outputs;
  }

  constexpr MemoryBound winograd() const noexcept {
    Axes axes = {};
    for (size_t i = 0; i < kMaxSpatialAxes; ++i) {
      const int64_t dilation = geometry_.axes[i].dilation;
      axes[i] = {4, 2 * dilation, dilation};
      axes[i].output_step = static_cast<size_t>(2 * dilation);
    }
    axes[0] = {.stride = geometry_.axes[0].stride};
    const size_t group = kGroupPanels * kernel_.lanes;
    const size_t row = round_up(geometry_.inputs() * sizeof(int16_t), group);
    // For each square: its transformed patch, its products, its four sums and their indexes.
    const size_t square = kWinogradPositions * (row + group * sizeof(int32_t));
    const size_t squares = min_of(round_up(pixels(axes), kWinogradTileRows),
                                  min_of<size_t>((size_t{320} << 10) / square, 32));
    Carver scratch;
    carve_band(axes, scratch);
    carve_output(4 * squares, group, scratch);
    scratch.take(squares * (square + 4 * group * sizeof(int32_t) + 3 * sizeof(int64_t)));
    scratch.take(kWinogradPositions * (4 * kCacheLine + 2 * group));  // gaps between positions

    const size_t channel =
        kWinogradPositions * round_up(geometry_.inputs(), kStepTerms) * sizeof(int16_t);
    constexpr size_t kColumnArrays = 4;
    return {capped_product(round_up(geometry_.outputs(), set_columns()), channel) +
                kColumnArrays * round_up(geometry_.outputs(), group) * sizeof(int32_t),
            scratch.used()};
  }

  constexpr bool last() const noexcept { return geometry_.layout == Layout::kChannelsLast; }
  // Once it is fed.
  constexpr size_t pixel_bytes() const noexcept {
    return geometry_.inputs() * kernel_.fed_bytes * kernel_.input.count;
  }

  Machine machine_;
  GemmKernel kernel_;
  WeightFeatures features_;
  const ConvGeometry& geometry_;
  size_t batch_;
  size_t input_elements_;
  size_t input_[kMaxSpatialAxes] = {1, 1, 1};
  size_t output_[kMaxSpatialAxes] = {1, 1, 1};
};

}  // namespace qlane::detail
