// fixed_sizes() for Lstm and Gru, from their own planners.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "qlane/fixed/layer.h"
#include "qlane/fixed/products.h"
#include "qlane/ops/gru.h"
#include "qlane/ops/lstm.h"

namespace qlane::detail {

template <class In, class W>
constexpr MemoryBound recurrent_bound(const Machine& machine, CellKind kind,
                                      const FixedLayer& layer, bool wide) noexcept {
  using Bounds = ProductBounds<In, W, f32>;
  using Matrix = typename Bounds::Plan::Matrix;
  using Layer = Recurrence<Matrix>;
  const auto product = [&](size_t columns, size_t terms) {
    return Bounds::matrix(machine, columns, terms, wide && Bounds::may_be_wide(terms, 0));
  };
  const auto gate_rows = static_cast<size_t>(layer.weights[0]);
  Cell cell = {.kind = kind};
  cell.kernels.lanes = machine.lanes;
  cell.size = gate_rows / cell.gates();
  const size_t candidates = kind == CellKind::kGruResetBefore ? cell.size : 0;
  const Layer planned = {cell,
                         {.element_bytes = sizeof(StorageOf<In>)},
                         product(gate_rows, static_cast<size_t>(layer.weights[1])),
                         product(gate_rows - candidates, cell.size),
                         candidates == 0 ? Matrix() : product(candidates, cell.size)};
  const typename Layer::Scratch scratch(planned, static_cast<size_t>(recurrent_steps(layer.input)),
                                        static_cast<size_t>(recurrent_batch(layer.input)), false,
                                        1);
  return {typename Layer::Packing(planned, kind == CellKind::kLstm).carver.used(),
          scratch.bytes - kCacheLine};
}

template <class In, class W>
constexpr Result<FixedSizes> recurrent_sizes(CellKind kind, const FixedLayer& layer,
                                             std::span<const Machine> machines) noexcept {
  using Bounds = ProductBounds<In, W, f32>;
  const auto gates = static_cast<int64_t>(Cell{.kind = kind}.gates());
  QLANE_RETURN_IF_ERROR(check_rank("weights", layer.weights, 2));
  if (layer.weights[0] % gates != 0)
    return Status{Code::kWrongExtent, "weights", "needs as many rows for each gate"};
  const int64_t hidden = layer.weights[0] / gates;
  const Result<Shape> output = recurrent_output_shape(layer.input, layer.weights[1], hidden);
  QLANE_RETURN_IF_ERROR(output.status());
  const auto terms = static_cast<size_t>(max_of(layer.weights[1], hidden));
  QLANE_RETURN_IF_ERROR(Bounds::check_terms(terms));
  return largest_sizes(
      *output, machines, Bounds::may_be_wide(terms, 0), [&](const Machine& machine, bool wide) {
        MemoryBound most = recurrent_bound<In, W>(machine, kind, layer, wide);
        if (kind != CellKind::kLstm)
          most.cover(recurrent_bound<In, W>(machine, CellKind::kGruResetBefore, layer, wide));
        return most;
      });
}

template <class In, class W, class Out>
constexpr Result<FixedSizes> sizes_of(const Lstm<In, W, Out>* /*op*/, const FixedLayer& layer,
                                      std::span<const Machine> machines) noexcept {
  return recurrent_sizes<In, W>(CellKind::kLstm, layer, machines);
}

template <class In, class W, class Out>
constexpr Result<FixedSizes> sizes_of(const Gru<In, W, Out>* /*op*/, const FixedLayer& layer,
                                      std::span<const Machine> machines) noexcept {
  return recurrent_sizes<In, W>(CellKind::kGruResetAfter, layer, machines);
}

}  // namespace qlane::detail
