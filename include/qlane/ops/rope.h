// Rotary position embedding.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "qlane/core/normalization_params.h"
#include "qlane/ops/elementwise/unary.h"
#include "qlane/ops/rows/call.h"

namespace qlane {

// RopeParams has the formula.
class Rope : public detail::RowOperator<f32, f32> {
 public:
  using Params = RopeParams;

  static Result<Rope> create(Params params) noexcept {
    Rope op;
    QLANE_RETURN_IF_ERROR(op.choose_target(params.target));
    op.kernel_ = detail::find_kernel<detail::RopeFor<float>>(op.target());
    op.stacked_halves_ = params.stacked_halves;
    return op;
  }

  // The input is [B, S, heads, D] with an even D, or has two last axes that are read as one D.
  static constexpr Result<Shape> output_shape(const Shape& input) noexcept {
    if (input.rank() != 4 && input.rank() != 5) return detail::wrong_rank("input", 4, input.rank());
    QLANE_RETURN_IF_ERROR(detail::check_shape("input", input));
    if (head_size(input) % 2 == 0) return input;
    return Status{Code::kInvalidValue, "input", "a head must have an even size"};
  }

  // The tensors have one shape. In each, the last axis is contiguous and the rows are evenly
  // spaced; with rank 5 they are dense. They are the same tensor, or do not overlap.
  template <Executor E = SerialExecutor>
  Status run(const Input& input, const RopeTables& tables, const Output& output,
             std::span<std::byte> /*workspace*/ = {}, E&& executor = {}) const noexcept {
    detail::RowTensors tensors;
    QLANE_RETURN_IF_ERROR(check(input, tables, output, tensors));
    if (tensors.output.empty()) return {};
    const auto tokens = static_cast<size_t>(input.shape()[1]);
    const auto heads = static_cast<size_t>(input.shape()[2]);
    const size_t all_tokens = static_cast<size_t>(input.shape()[0]) * tokens;
    tensors.share_out(all_tokens, executor, [&](detail::Interval part) {
      for (size_t i = part.begin; i < part.end; ++i) {
        const int64_t at = tables.positions[i % tokens] * tables.sin.shape()[1];
        kernel_({tables.sin.data() + at, tables.cos.data() + at, stacked_halves_},
                tensors.block(i * heads, heads));
      }
    });
    return {};
  }

 private:
  Rope() noexcept = default;

  static constexpr int64_t head_size(const Shape& input) noexcept {
    return input.rank() == 4 ? input[3] : input[3] * input[4];
  }

  template <class T>
  static Status check_table(const char* name, const View<const T>& table, const Shape& shape,
                            std::span<const std::byte>& memory) noexcept {
    if (table.absent()) return {Code::kMissing, name, "is required"};
    QLANE_RETURN_IF_ERROR(detail::check_same_shape(name, table.shape(), shape));
    return detail::dense_bytes(name, table, memory);
  }

  static Status check(const Input& input, const RopeTables& tables, const Output& output,
                      detail::RowTensors& tensors) noexcept {
    using namespace detail;
    const Shape& shape = input.shape();
    QLANE_RETURN_IF_ERROR(output_shape(shape).status());
    const int64_t rows = tables.sin.shape()[0];
    const Shape table = {rows, head_size(shape) / 2};
    const auto& [narrow, wide] = tables.positions;
    const bool placed = !narrow.absent() || !wide.absent();
    std::span<const std::byte> read[3];
    QLANE_RETURN_IF_ERROR(check_table("sin", tables.sin, table, read[0]));
    if (!placed) QLANE_RETURN_IF_ERROR(check_within("sin", rows, {shape[1], INT64_MAX}));
    QLANE_RETURN_IF_ERROR(check_table("cos", tables.cos, table, read[1]));
    if (placed) {
      QLANE_RETURN_IF_ERROR(narrow.absent()
                                ? check_table("positions", wide, {shape[1]}, read[2])
                                : check_table("positions", narrow, {shape[1]}, read[2]));
      for (size_t token = 0; token < static_cast<size_t>(shape[1]); ++token) {
        QLANE_RETURN_IF_ERROR(check_within("positions", tables.positions[token], {0, rows - 1}));
      }
    }
    QLANE_RETURN_IF_ERROR(tensors.check(input, output));
    for (const std::span<const std::byte> memory : read)
      QLANE_RETURN_IF_ERROR(tensors.check_unwritten(memory));
    if (shape.rank() == 4 || tensors.output.empty()) return {};
    return tensors.join_axes(static_cast<size_t>(shape[3]));
  }

  detail::RopeKernel kernel_ = nullptr;
  bool stacked_halves_ = false;
};

// create() and run() in one call.
inline Status rope(const View<const float>& input, const RopeTables& tables,
                   const View<float>& output, const RopeParams& params = {}) noexcept {
  return detail::run_once<Rope>(params, input, tables, output);
}

}  // namespace qlane
