// One GRU step on floats, with 8-bit weights that arrive plain on every call.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "qlane/kernels/elementwise/convert.h"
#include "qlane/ops/gemm/slabs.h"
#include "qlane/ops/recurrent/cell.h"

namespace qlane::detail {

// PyTorch's order and reset gate. Every tensor is dense, and there is at least one output.
class PlainGru {
 public:
  // One of the two products.
  struct Operands {
    const float* values;
    const int8_t* weights;
    float weight_scale;
    const int8_t* bias;
    float bias_scale;
  };

  PlainGru(Target target, size_t batch, size_t inputs, size_t size) noexcept
      : kernels_(SlabKernels::find(GemmFor<float, int8_t, float>{}, target)),
        dequantize_(find_kernel<DequantizeFor<int8_t>>(target)),
        cell_{.kernels = find_kernel<CellsFor<float>>(target),
              .kind = CellKind::kGruResetAfter,
              .order = GateOrder::kPyTorch,
              .size = size},
        batch_(batch),
        inputs_(inputs) {
    const size_t state_bytes = cell_.padded_size() * sizeof(float);
    const size_t gate_bytes = capped_product(batch, columns() * sizeof(float)) + state_bytes;
    input_gates_ = carver_.take(gate_bytes);
    state_gates_ = carver_.take(gate_bytes);
    bias_ = carver_.take(columns() * sizeof(float));
    gated_ = carver_.take(state_bytes);
    hidden_ = carver_.take(state_bytes);
    product_ = carver_.take(max_of(SlabProduct::scratch_bytes(kernels_, batch, columns(), inputs),
                                   SlabProduct::scratch_bytes(kernels_, batch, columns(), size)));
  }

  size_t workspace_bytes() const noexcept { return workspace_for(carver_.used(), 1); }

  void run(const Operands& input, const Operands& state, float* output,
           std::span<std::byte> workspace) const noexcept {
    std::byte* memory = align_up(workspace.data());
    multiply(input, inputs_, input_gates_, memory);
    multiply(state, cell_.size, state_gates_, memory);
    auto* hidden = part_at<float>(memory, hidden_);
    const size_t row_bytes = cell_.size * sizeof(float);
    for (size_t row = 0; row < batch_; ++row) {
      std::memcpy(hidden, state.values + row * cell_.size, row_bytes);
      cell_.gru({part_at<float>(memory, input_gates_) + row * columns(),
                 part_at<float>(memory, state_gates_) + row * columns()},
                part_at<float>(memory, gated_), hidden);
      std::memcpy(output + row * cell_.size, hidden, row_bytes);
    }
  }

 private:
  size_t columns() const noexcept { return 3 * cell_.size; }

  void multiply(const Operands& operands, size_t terms, size_t gates,
                std::byte* memory) const noexcept {
    dequantize_(dequantize_args({operands.bias_scale}),
                reinterpret_cast<const std::byte*>(operands.bias), columns(), memory + bias_);
    const ColumnParams params = {.bias = std::span(part_at<float>(memory, bias_), columns()),
                                 .weight_scales = operands.weight_scale};
    const size_t input_bytes = terms * sizeof(float);
    const size_t gate_bytes = columns() * sizeof(float);
    SlabProduct(kernels_, batch_, columns(), terms, {.offsets = true},
                output_range(Clamp<float>{}, 0))
        .run({reinterpret_cast<const std::byte*>(operands.values), batch_, terms, input_bytes,
              input_bytes},
             {reinterpret_cast<const std::byte*>(operands.weights), terms}, params, {},
             {memory + gates, batch_, columns(), gate_bytes, gate_bytes}, {0, columns()},
             memory + product_);
  }

  SlabKernels kernels_;
  ConvertKernel dequantize_;
  Cell cell_;
  size_t batch_;
  size_t inputs_;
  Carver carver_;
  size_t input_gates_;
  size_t state_gates_;
  size_t bias_;
  size_t gated_;
  size_t hidden_;
  size_t product_;
};

}  // namespace qlane::detail
