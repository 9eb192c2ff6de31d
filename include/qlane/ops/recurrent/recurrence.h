// A recurrent layer without its types: its parts, and where they lie in memory.
#pragma once

#include <cstddef>
#include <cstring>
#include <span>

#include "qlane/kernels/elementwise/convert.h"
#include "qlane/ops/gemm/dynamic.h"
#include "qlane/ops/recurrent/cell.h"

namespace qlane::detail {

// How the input and the hidden state are stored. The kernels are null for floats.
struct StateFormat {
  size_t element_bytes = sizeof(float);
  ConvertKernel quantize = nullptr;
  ConvertKernel dequantize = nullptr;
  ConvertArgs quantize_args = {};
  ConvertArgs dequantize_args = {};
};

// Matrix is PackedMatrix or DynamicMatrix, with f32 output.
template <class Matrix>
struct Recurrence {
  Cell cell;
  StateFormat format;
  Matrix input;
  Matrix recurrent;
  Matrix candidate;  // the last gate of a kGruResetBefore cell, which `recurrent` then lacks

  // Where each part lies in the packed memory.
  struct Packing {
    constexpr Packing(const Recurrence& layer, bool has_peepholes) noexcept
        : input(carver.take(layer.input.packed_bytes())),
          recurrent(carver.take(layer.recurrent.packed_bytes())),
          candidate(carver.take(layer.candidate.packed_bytes())),
          peepholes(carver.take(has_peepholes ? 3 * layer.cell.padded_size() * sizeof(float) : 0)) {
    }

    Carver carver;
    size_t input;
    size_t recurrent;
    size_t candidate;
    size_t peepholes;
  };

  // The weights in the caller's memory.
  struct Sources {
    MatrixSource input;
    MatrixSource recurrent;
    MatrixSource candidate;
    std::span<const float> peepholes;
  };

  size_t packed_bytes(const Sources& sources) const noexcept {
    return Packing(*this, !sources.peepholes.empty()).carver.used();
  }

  // `packed` is aligned.
  void pack(const Sources& sources, std::byte* packed) noexcept {
    const Packing parts(*this, !sources.peepholes.empty());
    input.pack(sources.input, packed + parts.input);
    recurrent.pack(sources.recurrent, packed + parts.recurrent);
    if (resets_before()) candidate.pack(sources.candidate, packed + parts.candidate);
    if (sources.peepholes.empty()) return;
    std::memset(packed + parts.peepholes, 0, parts.carver.used() - parts.peepholes);
    std::memcpy(packed + parts.peepholes, sources.peepholes.data(), sources.peepholes.size_bytes());
    cell.peepholes = part_at<float>(packed, parts.peepholes);
  }

  // Where each part lies in the workspace. No part shrinks as the steps or the batch grow.
  struct Scratch {
    constexpr Scratch(const Recurrence& layer, size_t steps, size_t batch, bool staggered,
                      size_t workers) noexcept
        : gate_stride(layer.cell.gates() * layer.cell.size * sizeof(float)),
          state_stride(layer.cell.padded_size() * sizeof(float)),
          chunk_rows(min_of(steps * batch, max_of(layer.input.block_rows(), batch))) {
      const size_t state_bytes = capped_product(batch, state_stride);
      const bool quantized = layer.format.element_bytes != sizeof(float);
      Carver carver;
      // The cell reads up to a vector past the last gate.
      input_gates = carver.take(capped_product(chunk_rows, gate_stride) + state_stride);
      state_gates = carver.take(capped_product(batch, gate_stride) + state_stride);
      hidden = carver.take(state_bytes);
      other = carver.take(state_bytes);
      stored_hidden = quantized ? carver.take(state_bytes) : hidden;
      stored_other = quantized ? carver.take(state_bytes) : other;
      gathered = carver.take(
          staggered ? capped_product(chunk_rows, layer.input.terms() * sizeof(float)) : 0);
      products = carver.used();
      const size_t each = max_of(
          max_of(layer.input.scratch_bytes(chunk_rows), layer.recurrent.scratch_bytes(batch)),
          layer.resets_before() ? layer.candidate.scratch_bytes(batch) : 0);
      bytes = products + workspace_for(each, workers);
    }

    size_t gate_stride;
    size_t state_stride;
    size_t chunk_rows;
    size_t input_gates;
    size_t state_gates;
    size_t hidden;
    size_t other;  // an LSTM's cell state, or what a GRU's reset gate lets through
    size_t stored_hidden;
    size_t stored_other;
    size_t gathered;
    size_t products;
    size_t bytes;
  };

  constexpr bool resets_before() const noexcept { return cell.kind == CellKind::kGruResetBefore; }
};

}  // namespace qlane::detail
