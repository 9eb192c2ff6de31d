// ONNX's DynamicQuantizeLinear and ONNX Runtime's DynamicQuantizeMatMul. Both take one range for
// the whole tensor, as in DynamicQuantizeParams, and divide by the scale. All tensors are dense.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include "qlane/compat/onnx/parameters.h"
#include "qlane/kernels/dynamic/kernel.h"
#include "qlane/ops/gemm/formats.h"
#include "qlane/ops/gemm/slabs.h"
#include "qlane/shape/linear.h"

namespace qlane::detail {

inline Quantization quantize_by_division(const DynamicKernel& kernel, std::span<const float> x,
                                         uint8_t* y) noexcept {
  if (x.empty()) return dynamic_quantization({});
  const Quantization found = dynamic_quantization(kernel.widen_range({}, x.data(), x.size()));
  kernel.quantize(found, true, x.data(), x.size(), y);
  return found;
}

// The sizes and kernels of one DynamicQuantizeMatMul.
template <class W>
struct DynamicMatmulPlan {
  static_assert(std::is_same_v<W, int8_t> || std::is_same_v<W, uint8_t>);

  // For shapes that have been checked, and a resolved target.
  DynamicMatmulPlan(const Shape& a, const Shape& b, Target target) noexcept
      : kernels(SlabKernels::find(GemmFor<uint8_t, W, float>{}, target)),
        rows(leading_elements(a)),
        terms(static_cast<size_t>(b[0])),
        columns(static_cast<size_t>(b[1])) {}

  // The widened zero points, the quantized A, and the product's scratch.
  size_t workspace_bytes() const noexcept {
    if (rows == 0 || columns == 0) return 0;
    return widened_bytes<int32_t, W>(columns) + kCacheLine + quantized_bytes() +
           SlabProduct::scratch_bytes(kernels, rows, columns, terms);
  }
  size_t quantized_bytes() const noexcept { return round_up(rows * terms, kCacheLine); }

  SlabKernels kernels;
  size_t rows;
  size_t terms;
  size_t columns;
};

}  // namespace qlane::detail

namespace qlane::onnx {

struct DynamicQuantizeLinearOutputs {
  View<uint8_t> y = {};             // the shape of x
  View<float> y_scale = {};         // shape []
  View<uint8_t> y_zero_point = {};  // shape []
};

// y = saturate(round_half_even(x / y_scale) + y_zero_point). It needs no workspace.
inline Status dynamic_quantize_linear(const View<const float>& x,
                                      const DynamicQuantizeLinearOutputs& out,
                                      const Context& context = {}) noexcept {
  using namespace detail;
  CallTensors tensors;
  QLANE_RETURN_IF_ERROR(tensors.add("x", x));
  Target target = context.target;
  QLANE_RETURN_IF_ERROR(resolve_target(target));
  // Each output joins the tensors that later ones must not overlap.
  const auto add_output = [&]<class T>(const char* name, const View<T>& view, const Shape& shape) {
    QLANE_RETURN_IF_ERROR(tensors.check_output(name, view, shape, {}, 0));
    return tensors.add(name, View<const T>(view));
  };
  QLANE_RETURN_IF_ERROR(add_output("y", out.y, x.shape()));
  QLANE_RETURN_IF_ERROR(add_output("y_scale", out.y_scale, {}));
  QLANE_RETURN_IF_ERROR(add_output("y_zero_point", out.y_zero_point, {}));

  const Quantization found =
      quantize_by_division(find_kernel<DynamicFor<uint8_t>>(target), elements_of(x), out.y.data());
  *out.y_scale.data() = found.scale;
  *out.y_zero_point.data() = static_cast<uint8_t>(found.zero_point);
  return {};
}

// W is int8_t or uint8_t.
template <class W>
struct DynamicQuantizeMatMulInputs {
  View<const float> A = {};         // [..., K]
  View<const W> B = {};             // [K, N]
  View<const float> b_scale = {};   // a scalar, or [N]
  View<const W> b_zero_point = {};  // optional; a scalar, or [N]
  View<const float> bias = {};      // optional; [N]
};

inline Result<Shape> dynamic_quantize_matmul_output_shape(const Shape& a, const Shape& b) noexcept {
  using namespace detail;
  QLANE_RETURN_IF_ERROR(check_rank_within("A", a, 1, kMaxRank));
  QLANE_RETURN_IF_ERROR(check_rank_within("B", b, 2, 2));
  QLANE_RETURN_IF_ERROR(check_extent("B", b[0], a.back()));
  QLANE_RETURN_IF_ERROR(check_within("B", b[0], {0, kMaxTerms}));
  const Shape y = linear_output_shape(a, b[1]);
  QLANE_RETURN_IF_ERROR(check_shape("Y", y));
  return y;
}

// 0 for arguments that the call refuses.
template <class W>
size_t dynamic_quantize_matmul_workspace_bytes(const Shape& a, const Shape& b,
                                               Target target = Target::kBest) noexcept {
  if (!dynamic_quantize_matmul_output_shape(a, b) || !detail::resolve_target(target)) return 0;
  return detail::DynamicMatmulPlan<W>(a, b, target).workspace_bytes();
}

// With (q, scale, zero point) from dynamic_quantize_linear(A),
// Y = f32((q - zero point) * (B - b_zero_point)) * (scale * b_scale) + bias.
template <class W>
Status dynamic_quantize_matmul(const DynamicQuantizeMatMulInputs<W>& in, const View<float>& y,
                               const Context& context) noexcept {
  using namespace detail;
  CallTensors tensors;
  QLANE_RETURN_IF_ERROR(tensors.add("A", in.A));
  const Result<Shape> shape = dynamic_quantize_matmul_output_shape(in.A.shape(), in.B.shape());
  QLANE_RETURN_IF_ERROR(shape.status());
  QLANE_RETURN_IF_ERROR(tensors.add("B", in.B));
  QLANE_RETURN_IF_ERROR(tensors.add_per_channel("b_scale", in.b_scale, shape->back()));
  QLANE_RETURN_IF_ERROR(check_finite_scales("b_scale", in.b_scale));
  if (!in.b_zero_point.absent()) {
    QLANE_RETURN_IF_ERROR(tensors.add_per_channel("b_zero_point", in.b_zero_point, shape->back()));
  }
  if (!in.bias.absent()) QLANE_RETURN_IF_ERROR(tensors.add("bias", in.bias, {shape->back()}));
  Target target = context.target;
  QLANE_RETURN_IF_ERROR(resolve_target(target));
  const DynamicMatmulPlan<W> plan(in.A.shape(), in.B.shape(), target);
  std::span<std::byte> workspace = context.workspace;
  QLANE_RETURN_IF_ERROR(tensors.check_output("Y", y, *shape, workspace, plan.workspace_bytes()));
  if (shape->elements() == 0) return {};

  ColumnParams params = {
      .weight_zero_points = widened<int32_t>(elements_of(in.b_zero_point), workspace),
      .bias = elements_of(in.bias),
      .weight_scales = elements_of(in.b_scale)};
  std::byte* quantized = align_up(workspace.data());
  const Quantization found = quantize_by_division(
      find_kernel<DynamicFor<uint8_t>>(target), elements_of(in.A), part_at<uint8_t>(quantized, 0));
  params.input_scale = found.scale;
  params.input_zero_point = found.zero_point;
  // This cannot fail: kMaxTerms products of bytes fit int64.
  const WeightFeatures features =
      *check_sums<uint8_t, W>("B", plan.kernels.gemm, params, plan.terms);
  const size_t row_bytes = plan.columns * sizeof(float);
  SlabProduct(plan.kernels, plan.rows, plan.columns, plan.terms, features,
              output_range(Clamp<float>{}, 0))
      .run({quantized, plan.rows, plan.terms, plan.terms, plan.terms},
           {reinterpret_cast<const std::byte*>(in.B.data()), plan.columns, true}, params, {},
           {reinterpret_cast<std::byte*>(y.data()), plan.rows, plan.columns, row_bytes, row_bytes},
           {0, plan.columns}, quantized + plan.quantized_bytes());
  return {};
}

}  // namespace qlane::onnx
