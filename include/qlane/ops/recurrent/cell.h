// What a recurrent layer does between its products, for one row of the batch.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>

#include "qlane/core/checks.h"
#include "qlane/core/recurrent_params.h"
#include "qlane/kernels/recurrent/cells.h"

namespace qlane::detail {

enum class CellKind : uint32_t { kLstm, kGruResetAfter, kGruResetBefore };

constexpr Status check_clip(std::optional<float> clip) noexcept {
  if (!clip || (!is_nan(*clip) && *clip > 0)) return {};
  return {Code::kInvalidValue, "clip", "must be above 0"};
}

constexpr float clip_or_none(std::optional<float> clip) noexcept {
  return clip.value_or(std::numeric_limits<float>::max());
}

// The two products of one row.
struct GateRow {
  const float* from_input;
  const float* from_state;
};

struct Cell {
  CellKernels kernels = {};
  CellKind kind = CellKind::kLstm;
  GateOrder order = GateOrder::kUnset;
  size_t size = 0;  // H
  float clip = clip_or_none({});
  bool coupled = false;
  const float* peepholes = nullptr;

  constexpr size_t gates() const noexcept { return kind == CellKind::kLstm ? 4 : 3; }
  // Of the rows that the kernels write.
  constexpr size_t padded_size() const noexcept { return round_up(size, kernels.lanes); }

  // `position` counts gates.
  Gate gate(GateRow row, size_t onnx_position, size_t pytorch_position) const noexcept {
    const size_t first = size * (order == GateOrder::kOnnx ? onnx_position : pytorch_position);
    return {row.from_input + first, row.from_state + first};
  }

  void lstm(GateRow row, float* cell, float* hidden) const noexcept {
    kernels.lstm({.size = size,
                  .clip = clip,
                  .coupled = coupled,
                  .input = gate(row, 0, 0),
                  .forget = gate(row, 2, 1),
                  .candidate = gate(row, 3, 2),
                  .output = gate(row, 1, 3),
                  .peepholes = peepholes,
                  .cell = cell,
                  .hidden = hidden});
  }

  void gru_reset(GateRow row, const float* values, float* gated) const noexcept {
    kernels.gru_reset(size, clip, gate(row, 1, 0), values, gated);
  }

  // With kGruResetBefore, the row already holds the product of the gated state.
  void gru(GateRow row, float* gated, float* hidden) const noexcept {
    Gate candidate = gate(row, 2, 2);
    if (kind == CellKind::kGruResetAfter) {
      gru_reset(row, candidate.from_state, gated);
      candidate.from_state = gated;
    }
    kernels.gru_update(size, clip, gate(row, 0, 1), candidate, hidden);
  }
};

}  // namespace qlane::detail
