// The weight and bias of a norm: the caller's, or a packed copy.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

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
    QLANE_RETURN_IF_ERROR(dense_memory("weight", params.weight, memory_[0]));
    if (!params.bias.absent()) {
      QLANE_RETURN_IF_ERROR(check_same_shape("bias", params.bias.shape(), shape_));
      QLANE_RETURN_IF_ERROR(dense_memory("bias", params.bias, memory_[1]));
    }
    args.weight = params.weight.data();
    args.bias = params.bias.data();
    args.epsilon = params.epsilon;
    return {};
  }

  size_t packed_bytes() const noexcept { return kCacheLine + bias_offset() + memory_[1].size(); }

  // Points `args` at a copy, which takes in the output's factor unless that would overflow.
  Status pack(std::optional<std::span<std::byte>> given, NormArgs& args) noexcept {
    QLANE_RETURN_IF_ERROR(packed_.acquire(packed_bytes(), given, memory_));
    if (copy_scaled(args.output.factor)) {
      args.output.factor = 1;
    } else {
      copy_scaled(1);
    }
    args.weight = copy_of(0);
    if (args.bias != nullptr) args.bias = copy_of(1);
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
  float* copy_of(size_t part) const noexcept {
    return part_at<float>(packed_.aligned(), part * bias_offset());
  }

  // Whether every product is finite.
  bool copy_scaled(float factor) const noexcept {
    bool finite = true;
    for (size_t part = 0; part < 2; ++part) {
      const float* from = part_at<float>(memory_[part].data(), 0);
      float* to = copy_of(part);
      for (size_t i = 0; i < memory_[part].size() / sizeof(float); ++i) {
        to[i] = from[i] * factor;
        finite &= is_finite(to[i]);
      }
    }
    return finite;
  }

  Shape shape_;
  std::span<const std::byte> memory_[2];  // what a call reads: at first the weight and the bias
  PackedMemory packed_;
};

}  // namespace qlane::detail
