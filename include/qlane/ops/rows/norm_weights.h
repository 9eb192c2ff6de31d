// The weight and bias of a norm: the caller's, or a packed copy.
#pragma once

#include <cmath>
#include <cstddef>
#include <optional>
#include <span>
#include <utility>

#include "qlane/core/normalization_params.h"
#include "qlane/ops/packed_memory.h"
#include "qlane/ops/rows/call.h"

namespace qlane::detail {

constexpr Status check_trailing_axes(const char* name, const Shape& shape,
                                     const Shape& trailing) noexcept {
  if (shape.rank() > kMaxRank) return wrong_rank(name, kMaxRank, shape.rank());
  if (shape.rank() < trailing.rank()) return wrong_rank(name, trailing.rank(), shape.rank());
  for (size_t back = 0; back < trailing.rank(); ++back) {
    QLANE_RETURN_IF_ERROR(
        check_extent(name, extent_from_back(shape, back), extent_from_back(trailing, back)));
  }
  return {};
}

class NormWeights {
 public:
  // Points `args` at the caller's values.
  Status borrow(const NormParams& params, NormArgs& args) noexcept {
    QLANE_RETURN_IF_ERROR(check_finite("epsilon", params.epsilon));
    if (params.epsilon < 0) return {Code::kInvalidValue, "epsilon", "must not be negative"};
    if (params.weight.absent()) return {Code::kMissing, "weight", "is required"};
    shape_ = params.weight.shape();
    if (shape_.rank() == 0) return wrong_rank("weight", 1, 0);
    QLANE_RETURN_IF_ERROR(dense_bytes("weight", params.weight, memory_[0]));
    if (!params.bias.absent()) {
      QLANE_RETURN_IF_ERROR(check_same_shape("bias", params.bias.shape(), shape_));
      QLANE_RETURN_IF_ERROR(dense_bytes("bias", params.bias, memory_[1]));
    }
    args.weight = params.weight.data();
    args.bias = params.bias.data();
    args.epsilon = params.epsilon;
    return {};
  }

  size_t packed_bytes() const noexcept { return kCacheLine + 2 * bias_offset(); }

  // Points `args` at a copy. With `scales`, that takes in the output's factor if it safely can.
  Status pack(std::optional<std::span<std::byte>> given, bool scales, NormArgs& args) noexcept {
    QLANE_RETURN_IF_ERROR(packed_.acquire(packed_bytes(), given, memory_));
    args.fits_int32 = scales && fits_int32(args);
    const float factor = args.fits_int32 ? std::exchange(args.output.factor, 1.0F) : 1.0F;
    float* weight = part_at<float>(packed_.aligned(), 0);
    float* bias = part_at<float>(packed_.aligned(), bias_offset());
    for (size_t i = 0; i < shape_.elements(); ++i) {
      weight[i] = args.weight[i] * factor;
      bias[i] = args.bias != nullptr ? args.bias[i] * factor : 0;
    }
    args.weight = weight;
    if (args.bias != nullptr || args.fits_int32) args.bias = bias;
    memory_[0] = packed_.bytes();
    memory_[1] = {};
    return {};
  }

  Status check_input(const Shape& input) const noexcept {
    return check_trailing_axes("input", input, shape_);
  }

  // Makes the normalized axes of tensors that are not empty one row.
  Status fit(RowTensors& tensors) const noexcept {
    for (const std::span<const std::byte> memory : memory_)
      QLANE_RETURN_IF_ERROR(tensors.check_unwritten(memory));
    return tensors.join_axes(leading_elements(shape_));
  }

 private:
  size_t bias_offset() const noexcept { return round_up(memory_[0].size(), kCacheLine); }

  // None of n normalized values is larger than sqrt(n).
  bool fits_int32(const NormArgs& args) const noexcept {
    const double reach = std::sqrt(static_cast<double>(shape_.elements()));
    for (size_t i = 0; i < shape_.elements(); ++i) {
      const float bias = args.bias != nullptr ? args.bias[i] : 0;
      if (!is_finite(args.weight[i]) || !is_finite(bias)) return false;
      if ((std::abs(args.weight[i]) * reach + std::abs(bias)) * args.output.factor > 0x1p30)
        return false;
    }
    return true;
  }

  Shape shape_;
  std::span<const std::byte> memory_[2];  // what a call reads: at first the weight and the bias
  PackedMemory packed_;
};

}  // namespace qlane::detail
