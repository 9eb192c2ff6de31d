// Quantize and dequantize, with one scale and zero point for the whole tensor.
#pragma once

#include <cstddef>
#include <span>

#include "qlane/core/checks.h"
#include "qlane/core/executor.h"
#include "qlane/core/params.h"
#include "qlane/core/rows.h"
#include "qlane/dispatch/find.h"
#include "qlane/kernels/elementwise/convert.h"
#include "qlane/ops/parallel.h"

namespace qlane {
namespace detail {

// What Quantize and Dequantize share. In and Out are formats.
template <class In, class Out>
class Conversion {
 public:
  using InputFormat = In;
  using OutputFormat = Out;

  Result<Shape> output_shape(const Shape& input) const noexcept {
    QLANE_RETURN_IF_ERROR(check_shape("input", input));
    return input;
  }

  size_t workspace_bytes(const Shape& /*input*/, size_t /*workers*/ = 1) const noexcept {
    return 0;
  }

  // The tensors have one shape and do not overlap. In each, the last axis is contiguous and the
  // rows are evenly spaced.
  template <Executor E = SerialExecutor>
  Status run(const View<const StorageOf<In>>& input, const View<StorageOf<Out>>& output,
             std::span<std::byte> /*workspace*/ = {}, E&& executor = {}) const noexcept {
    InputRows from;
    OutputRows to;
    QLANE_RETURN_IF_ERROR(checked_rows("input", input, from));
    QLANE_RETURN_IF_ERROR(check_same_shape("output", output.shape(), input.shape()));
    QLANE_RETURN_IF_ERROR(view_rows("output", output, to));
    QLANE_RETURN_IF_ERROR(check_separate(from, to));
    if (to.empty()) return {};

    const size_t elements = from.count * from.length;
    const auto convert = [&](size_t task, size_t tasks) {
      if (from.dense() && to.dense()) {
        const Interval part = share(elements, kCacheLine, task, tasks);
        return kernel_(args_, from.data + part.begin * sizeof(StorageOf<In>), part.size(),
                       to.data + part.begin * sizeof(StorageOf<Out>));
      }
      const Interval rows = share(from.count, 1, task, tasks);
      for (size_t row = rows.begin; row < rows.end; ++row) {
        kernel_(args_, from.row(row), from.length, to.row(row));
      }
    };
    constexpr size_t kElementWork = 16;
    if (const size_t tasks = task_count(elements * kElementWork, executor.workers()); tasks > 1) {
      executor.parallel_for(tasks, [&](size_t task, size_t /*worker*/) { convert(task, tasks); });
    } else {
      convert(0, 1);
    }
    return {};
  }

  Target target() const noexcept { return target_; }

 protected:
  Conversion(ConvertKernel kernel, Target target, const ConvertArgs& args) noexcept
      : kernel_(kernel), args_(args), target_(target) {}

 private:
  ConvertKernel kernel_;
  ConvertArgs args_;
  Target target_;
};

}  // namespace detail

// f32 to the quantized format Out. QuantizeParams has the formula.
template <class Out>
class Quantize : public detail::Conversion<f32, Out> {
  static_assert(Out::kQuantized, "Quantize takes a quantized format");
  using detail::Conversion<f32, Out>::Conversion;

 public:
  using Params = QuantizeParams<Out>;

  static Result<Quantize> create(const Params& params) noexcept {
    QLANE_RETURN_IF_ERROR(detail::check_output_quantization<Out>(params.output));
    QLANE_RETURN_IF_ERROR(detail::check_clamp(params.clamp));
    Target target = params.target;
    QLANE_RETURN_IF_ERROR(detail::resolve_target(target));
    return Quantize(detail::find_kernel<detail::QuantizeFor<StorageOf<Out>>>(target), target,
                    detail::quantize_args(params.output, params.clamp));
  }
};

// The quantized format In to f32. DequantizeParams has the formula.
template <class In>
class Dequantize : public detail::Conversion<In, f32> {
  static_assert(In::kQuantized, "Dequantize takes a quantized format");
  using detail::Conversion<In, f32>::Conversion;

 public:
  using Params = DequantizeParams;

  static Result<Dequantize> create(const Params& params) noexcept {
    QLANE_RETURN_IF_ERROR(detail::check_input_quantization<In>(params.input));
    Target target = params.target;
    QLANE_RETURN_IF_ERROR(detail::resolve_target(target));
    return Dequantize(detail::find_kernel<detail::DequantizeFor<StorageOf<In>>>(target), target,
                      detail::dequantize_args(params.input));
  }
};

// create() and run() in one call.
template <class Out>
Status quantize(const View<const float>& input, const View<StorageOf<Out>>& output,
                const QuantizeParams<Out>& params) noexcept {
  const Result<Quantize<Out>> op = Quantize<Out>::create(params);
  return op ? op->run(input, output) : op.status();
}

template <class In>
Status dequantize(const View<const StorageOf<In>>& input, const View<float>& output,
                  const DequantizeParams& params) noexcept {
  const Result<Dequantize<In>> op = Dequantize<In>::create(params);
  return op ? op->run(input, output) : op.status();
}

}  // namespace qlane
