// ONNX's QuantizeLinear and DequantizeLinear. All tensors are dense, and neither needs a workspace.
#pragma once

#include <cstdint>
#include <type_traits>

#include "qlane/compat/onnx/parameters.h"
#include "qlane/ops/granular/call.h"
#include "qlane/shape/quantize_linear.h"

namespace qlane::onnx {

// The code of an element type.
template <class T>
inline constexpr DataType kDataType = DataType{-1};
template <>
inline constexpr DataType kDataType<float> = DataType::kFloat;
template <>
inline constexpr DataType kDataType<uint8_t> = DataType::kUint8;
template <>
inline constexpr DataType kDataType<int8_t> = DataType::kInt8;
template <>
inline constexpr DataType kDataType<uint16_t> = DataType::kUint16;
template <>
inline constexpr DataType kDataType<int16_t> = DataType::kInt16;
template <>
inline constexpr DataType kDataType<int32_t> = DataType::kInt32;
template <>
inline constexpr DataType kDataType<Float16> = DataType::kFloat16;
template <>
inline constexpr DataType kDataType<double> = DataType::kDouble;
template <>
inline constexpr DataType kDataType<BFloat16> = DataType::kBFloat16;
template <>
inline constexpr DataType kDataType<Uint4x2> = DataType::kUint4;
template <>
inline constexpr DataType kDataType<Int4x2> = DataType::kInt4;
template <>
inline constexpr DataType kDataType<Uint2x4> = DataType::kUint2;
template <>
inline constexpr DataType kDataType<Int2x4> = DataType::kInt2;

}  // namespace qlane::onnx

namespace qlane::detail {

template <class T>
constexpr onnx::DataType data_type_of(const View<const T>& view) noexcept {
  return view.absent() ? onnx::DataType::kAbsent : onnx::kDataType<T>;
}

// `y_type` is what the inputs and the attributes call for.
template <bool kQuantizes, class X, class S, class Integer, class Y>
Status convert_linear(const Result<onnx::DataType>& y_type, GranularParams params, ScaleUse use,
                      const View<const X>& x, const View<const S>& scale,
                      const View<const Integer>& zero_point, const View<Y>& y) noexcept {
  QLANE_RETURN_IF_ERROR(y_type.status());
  if (*y_type != onnx::kDataType<Y>) {
    return {Code::kWrongType, "y", "wrong type code", static_cast<int64_t>(*y_type),
            static_cast<int64_t>(onnx::kDataType<Y>)};
  }
  QLANE_RETURN_IF_ERROR(resolve_target(params.target));
  const auto plan =
      GranularPlan::find<kQuantizes, std::conditional_t<kQuantizes, X, Y>, Integer, S>(
          params.target, use);
  const SerialExecutor executor;
  return respelled(run_granular(plan, params, x, scale, zero_point, 0, y, executor),
                   {{"input", "x"},
                    {"scales", kQuantizes ? "y_scale" : "x_scale"},
                    {"zero_points", kQuantizes ? "y_zero_point" : "x_zero_point"},
                    {"output", "y"}});
}

}  // namespace qlane::detail

namespace qlane::onnx {

template <class X, class Y>
struct QuantizeLinearInputs {
  View<const X> x = {};
  View<const X> y_scale = {};
  View<const Y> y_zero_point = {};  // optional
};

// y = saturate(round_half_even(x / y_scale) + y_zero_point), with the quotient rounded to X. Y is
// the type that quantize_linear_output_type gives.
template <class X, class Y>
Status quantize_linear(const QuantizeLinearInputs<X, Y>& in,
                       const QuantizeLinearAttributes& attributes, const View<Y>& y,
                       const Context& context = {}) noexcept {
  using namespace detail;
  return convert_linear<true>(
      quantize_linear_output_type(data_type_of(in.x), data_type_of(in.y_scale),
                                  data_type_of(in.y_zero_point), attributes),
      {attributes.axis, attributes.block_size, context.target},
      std::is_same_v<X, Float16> ? ScaleUse::kDivideAsHalf : ScaleUse::kDivide, in.x, in.y_scale,
      in.y_zero_point, y);
}

template <class X, class S>
struct DequantizeLinearInputs {
  View<const X> x = {};
  View<const S> x_scale = {};
  View<const X> x_zero_point = {};  // optional
};

// y = f32(x - x_zero_point) * f32(x_scale), rounded to Y. That is the type that
// dequantize_linear_output_type gives.
template <class X, class S, class Y>
Status dequantize_linear(const DequantizeLinearInputs<X, S>& in,
                         const DequantizeLinearAttributes& attributes, const View<Y>& y,
                         const Context& context = {}) noexcept {
  using namespace detail;
  return convert_linear<false>(
      dequantize_linear_output_type(data_type_of(in.x), data_type_of(in.x_scale),
                                    data_type_of(in.x_zero_point), attributes),
      {attributes.axis, attributes.block_size, context.target}, ScaleUse::kMultiply, in.x,
      in.x_scale, in.x_zero_point, y);
}

}  // namespace qlane::onnx
