// What ONNX's QuantizeLinear and DequantizeLinear decide from types and attributes alone. Their
// output has the shape of x.
#pragma once

#include <cstdint>

#include "qlane/core/checks.h"
#include "qlane/core/status.h"

namespace qlane::onnx {

// ONNX's codes. Any other code may be cast to this type.
enum class DataType : int64_t {  // NOLINT(performance-enum-size): as wide as the attribute
  kAbsent = 0,
  kFloat = 1,
  kUint8 = 2,
  kInt8 = 3,
  kUint16 = 4,
  kInt16 = 5,
  kInt32 = 6,
  kInt64 = 7,
  kBool = 9,
  kFloat16 = 10,
  kDouble = 11,
  kBFloat16 = 16,
  kUint4 = 21,
  kInt4 = 22,
  kUint2 = 25,
  kInt2 = 26,
};

struct QuantizeLinearAttributes {
  int64_t axis = 1;
  int64_t block_size = 0;
  DataType output_dtype = DataType::kAbsent;
};

struct DequantizeLinearAttributes {
  int64_t axis = 1;
  int64_t block_size = 0;
  DataType output_dtype = DataType::kAbsent;
  int64_t opset = INT64_MAX;  // no attribute of ONNX: the version to validate against
};

}  // namespace qlane::onnx

namespace qlane::detail {

constexpr bool is_narrow_integer(onnx::DataType type) noexcept {
  using enum onnx::DataType;
  return type == kUint2 || type == kInt2 || type == kUint4 || type == kInt4 || type == kUint8 ||
         type == kInt8 || type == kUint16 || type == kInt16;
}

constexpr bool is_scale_type(onnx::DataType type) noexcept {
  using enum onnx::DataType;
  return type == kFloat || type == kFloat16 || type == kBFloat16;
}

constexpr Status check_data_type(const char* name, onnx::DataType type, bool accepted,
                                 const char* rule) noexcept {
  if (accepted) return {};
  if (type == onnx::DataType::kAbsent) return {Code::kMissing, name, "is required"};
  return {Code::kWrongType, name, rule};
}

constexpr Status check_block_size(int64_t block_size) noexcept {
  return check_within("block_size", block_size, {0, INT64_MAX});
}

}  // namespace qlane::detail

namespace qlane::onnx {

// The type of y.
constexpr Result<DataType> quantize_linear_output_type(
    DataType x, DataType y_scale, DataType y_zero_point,
    const QuantizeLinearAttributes& attributes = {}) noexcept {
  using namespace detail;
  using enum DataType;
  constexpr const char* kNarrow = "must be an integer of 2, 4, 8 or 16 bits";
  const DataType asked = attributes.output_dtype;
  QLANE_RETURN_IF_ERROR(check_block_size(attributes.block_size));
  QLANE_RETURN_IF_ERROR(check_data_type("output_dtype", asked,
                                        asked == kAbsent || is_narrow_integer(asked), kNarrow));
  QLANE_RETURN_IF_ERROR(
      check_data_type("x", x, x == kFloat || x == kFloat16, "must be f32 or f16"));
  QLANE_RETURN_IF_ERROR(
      check_data_type("y_scale", y_scale, y_scale == x, "must have the type of x"));
  if (y_zero_point == kAbsent) return asked == kAbsent ? kUint8 : asked;
  QLANE_RETURN_IF_ERROR(
      check_data_type("y_zero_point", y_zero_point, is_narrow_integer(y_zero_point), kNarrow));
  QLANE_RETURN_IF_ERROR(check_data_type("y_zero_point", y_zero_point,
                                        asked == kAbsent || asked == y_zero_point,
                                        "must agree with output_dtype"));
  return y_zero_point;
}

// The type of y.
constexpr Result<DataType> dequantize_linear_output_type(
    DataType x, DataType x_scale, DataType x_zero_point,
    const DequantizeLinearAttributes& attributes = {}) noexcept {
  using namespace detail;
  using enum DataType;
  constexpr int64_t kFirstOpset = 10;
  constexpr int64_t kOutputDtypeOpset = 23;
  const DataType asked = attributes.output_dtype;
  QLANE_RETURN_IF_ERROR(check_block_size(attributes.block_size));
  QLANE_RETURN_IF_ERROR(check_within("opset", attributes.opset, {kFirstOpset, INT64_MAX}));
  if (asked != kAbsent && attributes.opset < kOutputDtypeOpset) {
    return Status{Code::kInvalidValue, "output_dtype", "needs a later opset", kOutputDtypeOpset,
                  attributes.opset};
  }
  QLANE_RETURN_IF_ERROR(check_data_type(
      "output_dtype", asked, asked == kAbsent || asked == kDouble || is_scale_type(asked),
      "must be a float type"));
  QLANE_RETURN_IF_ERROR(check_data_type("x", x, x == kInt32 || is_narrow_integer(x),
                                        "must be i32 or a narrower integer"));
  QLANE_RETURN_IF_ERROR(
      check_data_type("x_scale", x_scale, is_scale_type(x_scale), "must be f32, f16 or bf16"));
  QLANE_RETURN_IF_ERROR(check_data_type("x_zero_point", x_zero_point,
                                        x_zero_point == kAbsent || x_zero_point == x,
                                        "must have the type of x"));
  return asked == kAbsent ? x_scale : asked;
}

}  // namespace qlane::onnx
