// What computes a linear layer: its matrix, or for 4-bit weights either that or a blockwise one.
#pragma once

#include <cstddef>
#include <span>
#include <type_traits>

#include "qlane/ops/gemm/blockwise.h"
#include "qlane/ops/gemm/layer.h"

namespace qlane::detail {

template <class In, class W, class Out>
class LinearEngine {
  using Plan = LayerPlan<In, W, Out>;
  using Input = typename Plan::Formats::Input;
  using Params = LinearParams<W, Out>;
  static constexpr bool kTakesBlocks =
      Plan::Formats::kNibbles && sizeof(Input) <= 2 && !Plan::Formats::kRaw;
  struct NoBlocks {};

 public:
  struct Source {
    MatrixSource matrix;
    std::span<const std::byte> memory;
    Target target;
  };

  Status plan(const Params& /*params*/, Source& /*source*/) noexcept
    requires(!Plan::kPossible)
  {
    return Plan::refuse();
  }

  // Checks the parameters, and does everything but the packing.
  [[gnu::cold]] Status plan(const Params& params, Source& source) noexcept {
    const bool blockwise = kTakesBlocks && params.block_size != 0;
    QLANE_RETURN_IF_ERROR(
        Plan::check(blockwise ? without_blocks(params) : params, source.matrix, source.memory));
    QLANE_RETURN_IF_ERROR(check_granularity("input_granularity", params.input_granularity));
    one_range_ = params.input_granularity == Granularity::kPerTensor;
    if (one_range_ && (!Plan::kDynamic || blockwise)) {
      return {Code::kInvalidValue, "input_granularity",
              "kPerTensor needs dyn8 input and no blocks"};
    }
    source.target = params.target;
    QLANE_RETURN_IF_ERROR(resolve_target(source.target));
    const OutputRange range = output_range(params.clamp, params.output.zero_point);
    if constexpr (kTakesBlocks) {
      if (blockwise) return plan_blocks(params, source, range);
    }
    return Plan::plan(source.matrix, source.target, range, matrix_);
  }

  void pack([[maybe_unused]] const Params& params, const Source& source,
            std::byte* packed) noexcept {
    if constexpr (kTakesBlocks) {
      if (!blocks_.empty()) return blocks_.pack(source.matrix, block_params(params), packed);
    }
    matrix_.pack(source.matrix, packed);
  }

  // Returns f(the matrix in use).
  template <class F>
  auto visit(const F& f) const noexcept {
    if constexpr (kTakesBlocks) {
      if (!blocks_.empty()) return f(blocks_);
    }
    return f(matrix_);
  }

  // For a call that has been checked, with an output that is not empty.
  template <class E>
  void run(const InputRows& input, const OutputRows& output, std::span<std::byte> workspace,
           E& executor) const noexcept {
    if constexpr (Plan::kDynamic) {
      if (one_range_) {
        const Quantization shared = matrix_.quantization_of(input);
        return matrix_.run(input, output, workspace, executor, Sweep::kForward, &shared);
      }
    }
    visit([&](const auto& matrix) { matrix.run(input, output, workspace, executor); });
  }

  // As VectorProduct::try_run.
  template <class... Arguments>
  bool try_run([[maybe_unused]] const Arguments&... arguments) const noexcept {
    if constexpr (Plan::kDynamic) {
      return false;
    } else {
      return matrix_.vector().try_run(arguments...);
    }
  }

 private:
  static Params without_blocks(Params params) noexcept {
    params.weight_scales = 1.0F;
    params.weight_zero_points = {};
    params.block_size = 0;
    return params;
  }

  static BlockParams block_params(const Params& params) noexcept {
    const bool given = params.weight_zero_points.size() != 0;
    return {static_cast<size_t>(params.block_size), params.weight_scales,
            given ? params.weight_zero_points : W::kFixedZeroPoint};
  }

  Status plan_blocks(const Params& params, const Source& source,
                     const OutputRange& range) noexcept {
    QLANE_RETURN_IF_ERROR(check_within("block_size", params.block_size, {8, kMaxBlockSize}));
    if (params.block_size % 8 != 0)
      return {Code::kInvalidValue, "block_size", "must be a multiple of 8"};
    QLANE_RETURN_IF_ERROR(check_term_count("weights", source.matrix.terms));
    const BlockParams blocks = block_params(params);
    QLANE_RETURN_IF_ERROR(Plan::Formats::check_weight_quantization(
        {.weight_zero_points = blocks.zero_points, .weight_scales = blocks.scales},
        source.matrix.columns * div_up(source.matrix.terms, blocks.size)));
    for (size_t i = 0; i < blocks.scales.size(); ++i) {
      // Below this, no total overflows.
      if (blocks.scales[i] > -0x1p70F && blocks.scales[i] < 0x1p70F) continue;
      return {Code::kInvalidValue, "weight_scales", "a block's scale must be below 2^70"};
    }
    if (params.bias.size() != 0 && !params.bias.is_real()) {
      return {Code::kWrongType, "bias", "scales for each block take a float bias"};
    }
    BlockwiseKernels kernels = {find_kernel<typename Plan::Formats::Key>(source.target),
                                find_kernel<BlocksFor<sizeof(Input)>>(source.target)};
    if constexpr (Plan::kDynamic)
      kernels.dynamic = find_kernel<DynamicFor<Input, true>>(source.target);
    blocks_ = {kernels, source.matrix, blocks.size, range};
    return blocks_.packed_bytes() < kMaxBytes ? Status{}
                                              : Status{Code::kTooLarge, "weights", "too large"};
  }

  typename Plan::Matrix matrix_;
  [[no_unique_address]] std::conditional_t<kTakesBlocks, BlockwiseMatrix, NoBlocks> blocks_;
  bool one_range_ = false;
};

}  // namespace qlane::detail
