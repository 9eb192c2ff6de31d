// Checks and runs one call of GranularQuantize or GranularDequantize, or of their ONNX forms.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include "qlane/ops/elementwise/call.h"
#include "qlane/ops/granular/walk.h"
#include "qlane/ops/layout/dense.h"

namespace qlane::detail {

// Blocks have so many scales that the search for a bad one must be vector code: compilers make that
// of a loop with a fixed length and no exit.
template <bool kDivisors>
Status check_scale_values(const float* scales, size_t count) noexcept {
  constexpr size_t kBatch = 64;
  size_t i = 0;
  for (; i + kBatch <= count; i += kBatch) {
    uint32_t bad = 0;
    for (size_t j = 0; j < kBatch; ++j) {
      bad |= (kDivisors ? is_positive_normal(scales[i + j]) : is_finite(scales[i + j])) ? 0U : ~0U;
    }
    if (bad != 0) break;
  }
  for (; i < count; ++i) {
    QLANE_RETURN_IF_ERROR(kDivisors ? check_divisor("scales", scales[i])
                                    : check_finite("scales", scales[i]));
  }
  return {};
}

inline Status check_scale_values(const GranularPlan& plan, const std::byte* scales,
                                 size_t count) noexcept {
  alignas(kCacheLine) float widened[ScaleWindow::kSize];
  for (size_t first = 0; first < count; first += ScaleWindow::kSize) {
    const size_t some = min_of(ScaleWindow::kSize, count - first);
    const float* values = part_at<float>(plan.scale.decoded(scales, first, some, widened), 0);
    QLANE_RETURN_IF_ERROR(plan.quantizes ? check_scale_values<true>(values, some)
                                         : check_scale_values<false>(values, some));
  }
  return {};
}

template <class E>
void run_granular_tasks(const GranularPlan& plan, const GranularTensors& tensors,
                        E& executor) noexcept {
  constexpr size_t kUnit = kCacheLine * kByteOfValues;
  const size_t values = tensors.layout.values;
  const size_t tasks = task_count(values * kElementWork, executor.workers());
  if (tasks == 1 && tensors.scale_count == 1 && !plan.recodes()) {
    const float scale = plan.prepared(tensors.first.scale);
    return plan.kernels.uniform({plan.use, &scale, &tensors.first.zero_point}, tensors.input,
                                values, tensors.output);
  }
  if (tasks == 1) return GranularWalk(plan, tensors).run({0, values});
  executor.parallel_for(tasks, [&](size_t task, size_t /*worker*/) {
    GranularWalk(plan, tensors).run(share(values, kUnit, task, tasks));
  });
}

template <class T>
constexpr int32_t first_integer(const T* values) noexcept {
  if constexpr (IsSubByte<T>) {
    return T::get(values, 0);
  } else {
    return *values;
  }
}

// Absent zero points are all `default_zero_point`.
template <class In, class Scale, class Integer, class Out, class E>
Status run_granular(const GranularPlan& plan, const GranularParams& params,
                    const View<const In>& input, const View<const Scale>& scales,
                    const View<const Integer>& zero_points, int32_t default_zero_point,
                    const View<Out>& output, E& executor) noexcept {
  Bytes from;
  Bytes scale_bytes;
  Bytes zero_point_bytes;
  Bytes to;

  QLANE_RETURN_IF_ERROR(dense_bytes("input", input, from));
  GranularTensors tensors;
  QLANE_RETURN_IF_ERROR(find_scale_layout(input.shape(), scales.shape(), params, tensors.layout));
  QLANE_RETURN_IF_ERROR(dense_bytes("scales", scales, scale_bytes));
  tensors.scale_count = scale_bytes.size() / sizeof(Scale);
  QLANE_RETURN_IF_ERROR(check_scale_values(plan, scale_bytes.data(), tensors.scale_count));
  if (!zero_points.absent()) {
    if (!is_one_value(scales.shape()) || !is_one_value(zero_points.shape())) {
      QLANE_RETURN_IF_ERROR(check_same_shape("zero_points", zero_points.shape(), scales.shape()));
    }
    QLANE_RETURN_IF_ERROR(dense_bytes("zero_points", zero_points, zero_point_bytes));
  }

  QLANE_RETURN_IF_ERROR(check_same_shape("output", output.shape(), input.shape()));
  QLANE_RETURN_IF_ERROR(dense_bytes("output", output, to));
  for (const auto read : {from, scale_bytes, zero_point_bytes}) {
    QLANE_RETURN_IF_ERROR(check_separate(read, to, {}));
  }
  if (from.empty()) return {};
  tensors.input = from.data();
  tensors.scales = scale_bytes.data();
  tensors.zero_points = zero_point_bytes.data();
  tensors.output = reinterpret_cast<std::byte*>(output.data());
  tensors.first = {static_cast<float>(*scales.data()),
                   zero_points.absent() ? default_zero_point : first_integer(zero_points.data())};
  run_granular_tasks(plan, tensors, executor);
  return {};
}

}  // namespace qlane::detail
