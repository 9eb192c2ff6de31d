// Runs a recurrent layer. The input's product is taken for a chunk of steps at once, which uses
// its weights far better; then each step takes the state's product and the cell.
#pragma once

#include <cstddef>
#include <cstring>
#include <span>
#include <type_traits>

#include "qlane/ops/recurrent/recurrence.h"
#include "qlane/ops/recurrent/sequence.h"

namespace qlane::detail {

// One call, with at least one step and one row.
template <class Matrix, class E>
class RecurrentRun {
  using Layer = Recurrence<Matrix>;

 public:
  RecurrentRun(const Layer& layer, const Sequence& sequence, const typename Layer::Scratch& scratch,
               std::span<std::byte> workspace, E& executor) noexcept
      : layer_(layer),
        cell_(layer.cell),
        sequence_(sequence),
        scratch_(scratch),
        memory_(align_up(workspace.data())),
        executor_(executor),
        stored_bytes_(cell_.size * layer.format.element_bytes) {}

  void run() const noexcept {
    load_state();
    const size_t batch = sequence_.batch;
    const size_t chunk = even_step(sequence_.steps, scratch_.chunk_rows / batch, 1);
    const bool descends = sequence_.reverse && !sequence_.staggered();
    for (size_t first = 0; first < sequence_.steps; first += chunk) {
      const size_t count = min_of(chunk, sequence_.steps - first);
      const InputRows input =
          sequence_.staggered()
              ? gather_input(first, count)
              : input_at(descends ? sequence_.steps - first - count : first, count);
      multiply(layer_.input, input, scratch_.input_gates, Sweep::kForward, sequence_.shared_input);
      for (size_t i = 0; i < count; ++i) {
        const size_t position = descends ? count - 1 - i : i;
        step(first + i, scratch_.input_gates + position * batch * scratch_.gate_stride);
      }
    }
  }

 private:
  std::byte* state(size_t part, size_t row) const noexcept {
    return memory_ + part + row * scratch_.state_stride;
  }
  float* floats(size_t part, size_t row) const noexcept {
    return part_at<float>(state(part, row), 0);
  }

  InputRows input_at(size_t time, size_t steps) const noexcept {
    InputRows rows = sequence_.input;
    rows.data = rows.row(time * sequence_.batch);
    rows.count = steps * sequence_.batch;
    return rows;
  }

  InputRows gather_input(size_t first, size_t steps) const noexcept {
    InputRows rows = input_at(0, steps);
    std::byte* to = memory_ + scratch_.gathered;
    for (size_t step = first; step < first + steps; ++step) {
      for (size_t row = 0; row < sequence_.batch; ++row, to += rows.row_bytes) {
        // A row that has ended may read anything.
        const size_t time = step < sequence_.length(row) ? sequence_.time(step, row) : 0;
        if (rows.length != 0) std::memcpy(to, input_at(time, 1).row(row), rows.row_bytes);
      }
    }
    rows.data = memory_ + scratch_.gathered;
    rows.stride = rows.row_bytes;
    return rows;
  }

  void multiply(const Matrix& matrix, const InputRows& rows, size_t gates, Sweep sweep,
                [[maybe_unused]] const Quantization* shared) const noexcept {
    const OutputRows output = {memory_ + gates, rows.count, matrix.columns(),
                               matrix.columns() * sizeof(float), scratch_.gate_stride};
    const std::span workspace(memory_ + scratch_.products,
                              scratch_.bytes - scratch_.products - kCacheLine);
    if constexpr (std::is_same_v<Matrix, DynamicMatrix>) {
      matrix.run(rows, output, workspace, executor_, sweep, shared);
    } else {
      matrix.run(rows, output, workspace, executor_, sweep);
    }
  }

  void multiply_state(const Matrix& matrix, size_t part, size_t gates, size_t step) const noexcept {
    const InputRows rows = {state(part, 0), sequence_.batch, cell_.size, stored_bytes_,
                            scratch_.state_stride};
    const Sweep sweep = step % 2 == 0 ? Sweep::kForward : Sweep::kBackward;
    if constexpr (std::is_same_v<Matrix, DynamicMatrix>) {
      if (sequence_.shared_input != nullptr) {
        const Quantization shared = matrix.quantization_of(rows);
        return multiply(matrix, rows, gates, sweep, &shared);
      }
    }
    multiply(matrix, rows, gates, sweep, nullptr);
  }

  void quantize(size_t from, size_t to, size_t row) const noexcept {
    const StateFormat& format = layer_.format;
    if (format.quantize == nullptr) return;
    format.quantize(format.quantize_args, state(from, row), cell_.size, state(to, row));
  }

  // A GRU also reads its state outside the product, and must see what was stored.
  void dequantize_hidden(size_t row) const noexcept {
    const StateFormat& format = layer_.format;
    if (format.dequantize == nullptr) return;
    format.dequantize(format.dequantize_args, state(scratch_.stored_hidden, row), cell_.size,
                      state(scratch_.hidden, row));
  }

  void load_state() const noexcept {
    const size_t cell_bytes = cell_.size * sizeof(float);
    for (size_t row = 0; row < sequence_.batch; ++row) {
      sequence_.initial_hidden.read(row, stored_bytes_, state(scratch_.stored_hidden, row));
      dequantize_hidden(row);
      if (cell_.kind == CellKind::kLstm) {
        sequence_.initial_cell.read(row, cell_bytes, state(scratch_.other, row));
      }
      if (sequence_.length(row) != 0) continue;
      sequence_.final_hidden.write(row, stored_bytes_, nullptr);
      sequence_.final_cell.write(row, cell_bytes, nullptr);
    }
  }

  void step(size_t step, size_t input_gates) const noexcept {
    const auto gates_of = [&](size_t row) -> GateRow {
      const size_t offset = row * scratch_.gate_stride;
      return {part_at<float>(memory_, input_gates + offset),
              part_at<float>(memory_, scratch_.state_gates + offset)};
    };
    multiply_state(layer_.recurrent, scratch_.stored_hidden, scratch_.state_gates, step);
    if (layer_.resets_before()) {
      for (size_t row = 0; row < sequence_.batch; ++row) {
        cell_.gru_reset(gates_of(row), floats(scratch_.hidden, row), floats(scratch_.other, row));
        quantize(scratch_.other, scratch_.stored_other, row);
      }
      multiply_state(layer_.candidate, scratch_.stored_other,
                     scratch_.state_gates + 2 * cell_.size * sizeof(float), step);
    }
    for (size_t row = 0; row < sequence_.batch; ++row) {
      if (step >= sequence_.length(row)) {
        std::memset(state(scratch_.stored_hidden, row), 0, stored_bytes_);
        continue;
      }
      if (cell_.kind == CellKind::kLstm) {
        cell_.lstm(gates_of(row), floats(scratch_.other, row), floats(scratch_.hidden, row));
      } else {
        cell_.gru(gates_of(row), floats(scratch_.other, row), floats(scratch_.hidden, row));
      }
      store(step, row);
    }
  }

  void store(size_t step, size_t row) const noexcept {
    quantize(scratch_.hidden, scratch_.stored_hidden, row);
    dequantize_hidden(row);
    const std::byte* hidden = state(scratch_.stored_hidden, row);
    sequence_.output.write(sequence_.time(step, row) * sequence_.output_rows_per_step + row,
                           stored_bytes_, hidden);
    if (step + 1 < sequence_.length(row)) return;
    sequence_.final_hidden.write(row, stored_bytes_, hidden);
    sequence_.final_cell.write(row, cell_.size * sizeof(float), state(scratch_.other, row));
  }

  const Layer& layer_;
  const Cell& cell_;
  const Sequence& sequence_;
  const typename Layer::Scratch& scratch_;
  std::byte* memory_;
  E& executor_;
  size_t stored_bytes_;
};

}  // namespace qlane::detail
