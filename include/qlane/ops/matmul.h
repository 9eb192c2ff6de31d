// Matmul: the product of two operands that both change on every call.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "qlane/core/executor.h"
#include "qlane/core/format_rules.h"
#include "qlane/core/matmul_params.h"
#include "qlane/core/strided.h"
#include "qlane/ops/gemm/formats.h"
#include "qlane/ops/matmul/batch.h"
#include "qlane/shape/matmul.h"

namespace qlane {

// A, B and Out are formats; MatmulParams has the formula. In a and b, one of the last two axes is
// contiguous and no stride is negative. The output's last axis is contiguous, and its elements are
// distinct. From its first byte to its last, it is separate from every input.
template <class A, class B, class Out>
class Matmul {
  using Formats = detail::ProductFormats<A, B, Out>;
  using Tensors = detail::MatmulTensors;

 public:
  using InputFormat = A;
  using WeightFormat = B;
  using OutputFormat = Out;
  using Params = MatmulParams<Out>;
  using Channels = MatmulChannels<A, B>;
  using Accumulator = typename Formats::Accumulator;
  static constexpr int64_t kInt32Terms = Formats::kInt32Terms;

  static Result<Matmul> create(const Params& /*params*/) noexcept
      QLANE_REFUSES_UNLESS((Formats::kPossible && !Formats::kMixed && !Formats::kNibbles),
                           "Matmul takes 8- or 16-bit quantized operands, or 32-bit with 8-bit, "
                           "and gives a quantized format, s32 or f32. Or all three are f32");

  // Allocates nothing.
  static Result<Matmul> create(const Params& params) noexcept {
    using namespace detail;
    QLANE_RETURN_IF_ERROR(check_finite("a.scale", params.a.scale));
    QLANE_RETURN_IF_ERROR(check_zero_point<A>("a.zero_point", params.a.zero_point));
    QLANE_RETURN_IF_ERROR(check_finite("b.scale", params.b.scale));
    QLANE_RETURN_IF_ERROR(check_zero_point<B>("b.zero_point", params.b.zero_point));
    QLANE_RETURN_IF_ERROR(check_output_quantization<Out>(params.output));
    QLANE_RETURN_IF_ERROR(check_clamp(params.clamp));
    QLANE_RETURN_IF_ERROR(
        check_multiplier("b.scale", params.a.scale, params.b.scale, params.output.scale));
    if (Formats::kReal && (params.a.scale != 1.0F || params.b.scale != 1.0F)) {
      return Status{Code::kInvalidValue, params.a.scale != 1.0F ? "a.scale" : "b.scale",
                    Formats::kOnlyQuantized};
    }
    Matmul op;
    op.params_ = params;
    QLANE_RETURN_IF_ERROR(resolve_target(op.params_.target));
    op.kernels_ = SlabKernels::find(typename Formats::Key{}, op.target());
    op.transpose_ = find_kernel<TransposeFor<sizeof(StorageOf<A>)>>(op.target());
    return op;
  }

  Result<Shape> output_shape(const Shape& a, const Shape& b) const noexcept {
    return detail::matmul_output_shape(a, b, params_.transpose_a, params_.transpose_b);
  }

  // For any strides and channels. 0 for shapes that run() refuses.
  size_t workspace_bytes(const Shape& a, const Shape& b, size_t workers = 1) const noexcept {
    const Result<Shape> output = output_shape(a, b);
    if (!output || output->elements() == 0 || size_of(a, *output).terms > detail::kMaxTerms)
      return 0;
    return detail::workspace_for(scratch_for(a, *output).bytes, workers);
  }

  template <Executor E = SerialExecutor>
  Status run(const View<const StorageOf<A>>& a, const View<const StorageOf<B>>& b,
             const View<StorageOf<Out>>& output, std::span<std::byte> workspace,
             E&& executor = {}) const noexcept {
    static constexpr Channels kNone = {};
    return run(a, b, kNone, output, workspace, executor);
  }

  template <Executor E = SerialExecutor>
  Status run(const View<const StorageOf<A>>& a, const View<const StorageOf<B>>& b,
             const Channels& channels, const View<StorageOf<Out>>& output,
             std::span<std::byte> workspace, E&& executor = {}) const noexcept {
    using namespace detail;
    Tensors tensors;
    QLANE_RETURN_IF_ERROR(check_operands(a, b, output, tensors));
    QLANE_RETURN_IF_ERROR(check_channels(channels, output.shape(), tensors));
    const MatmulSize size = size_of(a.shape(), output.shape());
    const Result<WeightFeatures> features = features_for(tensors, size.terms);
    if (!features || !tensors.has(Tensors::kOutput)) return features.status();

    const MatmulScratch scratch = scratch_for(a.shape(), output.shape());
    const size_t needed = workspace_for(scratch.bytes, executor.workers());
    QLANE_RETURN_IF_ERROR(check_buffer("workspace", workspace, needed));
    for (size_t index = 0; index < Tensors::kCount; ++index) {
      if (index == Tensors::kOutput) continue;
      QLANE_RETURN_IF_ERROR(check_separate(
          tensors.at[index].memory, tensors.at[Tensors::kOutput].memory, workspace.first(needed)));
    }

    const ColumnParams params = {
        .input_zero_point = features->row_zero_points
                                ? static_cast<int32_t>(kernels_.gemm.input.offset)
                                : params_.a.zero_point,
        .weight_zero_points = params_.b.zero_point,
        .input_scale = params_.a.scale,
        .weight_scales = params_.b.scale,
        .output_scale = params_.output.scale};
    const OutputRange range = output_range(params_.clamp, params_.output.zero_point);
    const MatmulBatch batch(kernels_, transpose_, tensors, size, scratch);
    run_tasks(executor, task_count(batch.work(), executor.workers()), workspace, scratch.bytes,
              [&](size_t task, size_t tasks, std::byte* memory) {
                batch.run(params, *features, range, task, tasks, memory);
              });
    return {};
  }

  Target target() const noexcept { return params_.target; }

 private:
  Matmul() = default;

  detail::MatmulSize size_of(const Shape& a, const Shape& output) const noexcept {
    return {static_cast<size_t>(detail::extent_from_back(output, 1)),
            static_cast<size_t>(output.back()),
            static_cast<size_t>(detail::extent_from_back(a, params_.transpose_a ? 1 : 0))};
  }

  detail::MatmulScratch scratch_for(const Shape& a, const Shape& output) const noexcept {
    const detail::MatmulSize size = size_of(a, output);
    return {kernels_, size, detail::leading_elements(output) / size.rows};
  }

  Status check_operands(const View<const StorageOf<A>>& a, const View<const StorageOf<B>>& b,
                        const View<StorageOf<Out>>& output, Tensors& tensors) const noexcept {
    using namespace detail;
    const Result<Shape> shape = output_shape(a.shape(), b.shape());
    QLANE_RETURN_IF_ERROR(shape.status());
    QLANE_RETURN_IF_ERROR(checked_strided("a", a, tensors.at[Tensors::kA]));
    QLANE_RETURN_IF_ERROR(
        matrix_lines("a", tensors.at[Tensors::kA], !params_.transpose_a, tensors.a_lines));
    QLANE_RETURN_IF_ERROR(checked_strided("b", b, tensors.at[Tensors::kB]));
    QLANE_RETURN_IF_ERROR(
        matrix_lines("b", tensors.at[Tensors::kB], params_.transpose_b, tensors.b_lines));
    Strided& result = tensors.at[Tensors::kOutput];
    QLANE_RETURN_IF_ERROR(check_same_shape("output", output.shape(), *shape));
    QLANE_RETURN_IF_ERROR(checked_strided("output", output, result));
    if (!result.steps_by(result.rank - 1, result.element_bytes)) {
      return {Code::kWrongStride, "output", "the last axis must be contiguous"};
    }
    if (result.forward() && result.distinct()) return {};
    return {Code::kWrongStride, "output", "strides must be positive, and keep elements apart"};
  }

  // `back` is the output's axis, from the last, that the parameter's last axis follows.
  template <class T>
  static Status check_channel(const char* name, const View<const T>& view, const Shape& output,
                              size_t back, detail::Strided& tensor) noexcept {
    using namespace detail;
    if (view.absent()) return {};
    const Shape& shape = view.shape();
    if (shape.rank() == 0 || shape.rank() >= output.rank()) {
      return wrong_rank(name, shape.rank() == 0 ? 1 : output.rank() - 1, shape.rank());
    }
    for (size_t axis = 0; axis < shape.rank(); ++axis) {
      const int64_t extent = extent_from_back(shape, axis);
      if (extent == 1) continue;
      QLANE_RETURN_IF_ERROR(
          check_extent(name, extent, extent_from_back(output, axis == 0 ? back : axis + 1)));
    }
    return checked_dense(name, view, tensor);
  }

  // Raises `largest` to the largest magnitude among the scales.
  static Status check_scales(const char* name, const View<const float>& scales,
                             float& largest) noexcept {
    if (scales.absent()) return {};
    largest = 0;
    for (const float scale : std::span(scales.data(), scales.shape().elements())) {
      QLANE_RETURN_IF_ERROR(detail::check_finite(name, scale));
      largest = detail::max_of(largest, scale < 0 ? -scale : scale);
    }
    return {};
  }

  template <class F>
  static Status check_zero_points(const char* name,
                                  const View<const StorageOf<F>>& zeros) noexcept {
    if (F::kEncoding == Encoding::kAsymmetric || zeros.absent()) return {};
    for (size_t i = 0, count = zeros.shape().elements(); i < count; ++i) {
      const int32_t zero = read_zero<F>(reinterpret_cast<const std::byte*>(zeros.data()), i);
      QLANE_RETURN_IF_ERROR(detail::check_zero_point<F>(name, zero));
    }
    return {};
  }

  template <class F>
  static int32_t read_zero(const std::byte* values, size_t index) noexcept {
    if constexpr (detail::kQuantizedIn<F>) return detail::part_at<StorageOf<F>>(values, 0)[index];
    return 0;  // the format has none
  }

  Status check_channels(const Channels& given, const Shape& output,
                        Tensors& tensors) const noexcept {
    if (Formats::kReal && !(given.a_scales.absent() && given.a_zero_points.absent() &&
                            given.b_scales.absent() && given.b_zero_points.absent())) {
      return {Code::kInvalidValue, "channels", Formats::kOnlyQuantized};
    }
    float a_scale = params_.a.scale;
    float b_scale = params_.b.scale;
    QLANE_RETURN_IF_ERROR(
        check_channel("a_scales", given.a_scales, output, 1, tensors.at[Tensors::kAScales]));
    QLANE_RETURN_IF_ERROR(check_scales("a_scales", given.a_scales, a_scale));
    QLANE_RETURN_IF_ERROR(check_channel("a_zero_points", given.a_zero_points, output, 1,
                                        tensors.at[Tensors::kAZeros]));
    QLANE_RETURN_IF_ERROR(check_zero_points<A>("a_zero_points", given.a_zero_points));
    QLANE_RETURN_IF_ERROR(
        check_channel("b_scales", given.b_scales, output, 0, tensors.at[Tensors::kBScales]));
    QLANE_RETURN_IF_ERROR(check_scales("b_scales", given.b_scales, b_scale));
    QLANE_RETURN_IF_ERROR(check_channel("b_zero_points", given.b_zero_points, output, 0,
                                        tensors.at[Tensors::kBZeros]));
    QLANE_RETURN_IF_ERROR(check_zero_points<B>("b_zero_points", given.b_zero_points));
    tensors.read_a_zero = &read_zero<A>;
    tensors.read_b_zero = &read_zero<B>;
    return detail::check_multiplier(given.b_scales.absent() ? "a_scales" : "b_scales", a_scale,
                                    b_scale, params_.output.scale);
  }

  Result<detail::WeightFeatures> features_for(const Tensors& /*tensors*/,
                                              size_t terms) const noexcept
    requires(Formats::kReal)
  {
    return detail::check_sums<float, float>("b", kernels_.gemm, {}, terms);
  }

  // Zero points that come with the operands are taken to be the worst possible.
  Result<detail::WeightFeatures> features_for(const Tensors& tensors, size_t terms) const noexcept
    requires(!Formats::kReal)
  {
    using namespace detail;
    constexpr auto kWorstA = static_cast<int32_t>(kRangeOf<StorageOf<A>>.min);
    constexpr auto kWorstB = static_cast<int32_t>(kRangeOf<StorageOf<B>>.min);
    const bool by_row = tensors.has(Tensors::kAZeros);
    const ColumnParams worst = {
        .input_zero_point = by_row ? kWorstA : params_.a.zero_point,
        .weight_zero_points = tensors.has(Tensors::kBZeros) ? kWorstB : params_.b.zero_point};
    Result<WeightFeatures> features =
        check_sums<StorageOf<A>, StorageOf<B>>("b", kernels_.gemm, worst, terms);
    if (!features || !by_row) return features;
    // A row's zero point multiplies the sum of a column, which is kept in int32.
    const int64_t most_terms =
        INT32_MAX / kRangeOf<StorageOf<B>>.reach(worst.weight_zero_points[0]);
    if (static_cast<int64_t>(terms) > most_terms) {
      return Status{Code::kOutOfRange, "a_zero_points", "sums are too long for them", most_terms,
                    static_cast<int64_t>(terms)};
    }
    features->row_zero_points = true;
    return features;
  }

  Params params_;
  detail::SlabKernels kernels_ = {};
  detail::TransposeKernel transpose_ = nullptr;
};

// create() and run() in one call.
template <class A, class B, class Out>
Status matmul(const MatmulParams<Out>& params, const View<const StorageOf<A>>& a,
              const View<const StorageOf<B>>& b, const View<StorageOf<Out>>& output,
              std::span<std::byte> workspace) noexcept {
  const Result<Matmul<A, B, Out>> op = Matmul<A, B, Out>::create(params);
  return op ? op->run(a, b, output, workspace) : op.status();
}

}  // namespace qlane
