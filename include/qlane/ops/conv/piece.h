// The GEMM core computes a convolution in pieces. Each is an ordinary convolution that writes some
// of the output's pixels and channels.
//
// A transposed convolution has one piece for each phase: the outputs whose positions are equal
// modulo the stride share a subset of the taps, so no inserted zero is ever multiplied. Plain
// weights are further cut into slices of channels that fit the workspace.
#pragma once

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <utility>

#include "qlane/ops/parallel.h"
#include "qlane/shape/conv.h"

namespace qlane::detail {

// Output q of the piece is the layer's output first_output + q * output_step. Its tap j reads input
// q * stride + j * dilation - pad, and is the layer's tap first_tap + j * tap_step.
struct PieceAxis {
  int64_t taps = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad = 0;
  int64_t first_tap = 0;
  int64_t tap_step = 1;
  size_t first_output = 0;
  size_t output_step = 1;
};

struct ConvPiece {
  PieceAxis axes[kMaxSpatialAxes] = {{}, {}, {}};  // spelled out, as in ConvGeometry
  bool bias_only = false;                          // no tap reaches its outputs
  Interval groups = {};
  Interval outputs = {};  // within each group; all of them unless there is one group
};

// The phases of an axis that have taps.
constexpr int64_t phase_count(const WindowAxis& axis) noexcept {
  return min_of(axis.taps, axis.stride / std::gcd(axis.stride, axis.dilation));
}

// The phase whose lowest tap is `tap`. Its taps are reversed, as later ones read earlier inputs.
constexpr PieceAxis phase_axis(const WindowAxis& axis, int64_t tap) noexcept {
  const int64_t common = std::gcd(axis.stride, axis.dilation);
  const int64_t period = axis.stride / common;
  const int64_t taps = (axis.taps - tap + period - 1) / period;
  const int64_t shift = tap * axis.dilation - axis.pad_begin;
  const int64_t first_output = (shift % axis.stride + axis.stride) % axis.stride;
  return {.taps = taps,
          .stride = 1,
          .dilation = axis.dilation / common,
          .pad = (taps - 1) * (axis.dilation / common) - (first_output - shift) / axis.stride,
          .first_tap = tap + (taps - 1) * period,
          .tap_step = -period,
          .first_output = static_cast<size_t>(first_output),
          .output_step = static_cast<size_t>(axis.stride)};
}

// Calls f(piece) for pieces that cover the output, in the order in which they must be written.
template <class F>
void for_each_phase(const ConvGeometry& geometry, const F& f) {
  ConvPiece piece = {.groups = {0, geometry.groups}, .outputs = {0, geometry.group_outputs}};
  int64_t counts[kMaxSpatialAxes] = {1, 1, 1};
  for (size_t i = 0; geometry.transposed && i < kMaxSpatialAxes; ++i) {
    counts[i] = phase_count(geometry.axes[i]);
    piece.bias_only |= counts[i] < geometry.axes[i].stride;
  }
  // Filling the whole output with the bias first is simpler than finding the gaps.
  if (piece.bias_only || geometry.group_inputs == 0) {
    piece.bias_only = true;
    f(piece);
    if (geometry.group_inputs == 0) return;
    piece.bias_only = false;
  }
  for (int64_t phase = 0; phase < counts[0] * counts[1] * counts[2]; ++phase) {
    int64_t rest = phase;
    for (size_t i = kMaxSpatialAxes; i-- > 0;) {
      const WindowAxis& axis = geometry.axes[i];
      piece.axes[i] = geometry.transposed
                          ? phase_axis(axis, std::exchange(rest, rest / counts[i]) % counts[i])
                          : PieceAxis{axis.taps, axis.stride, axis.dilation, axis.pad_begin};
    }
    f(piece);
  }
}

}  // namespace qlane::detail
