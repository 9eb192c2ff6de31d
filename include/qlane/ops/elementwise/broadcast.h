// Walks an elementwise call whose inputs broadcast or whose rows have gaps, in blocks that are
// dense in the output. An input that is not dense over a block is first spread into a buffer.
#pragma once

#include <cstddef>
#include <cstring>
#include <span>

#include "qlane/core/elements.h"
#include "qlane/core/rows.h"
#include "qlane/ops/parallel.h"

namespace qlane::detail {

inline constexpr size_t kMostElementInputs = 3;

// A kernel with its arguments, on dense runs.
struct ElementKernel {
  const void* context;
  void (*run)(const void* context, const std::byte* const* inputs, size_t count, std::byte* output);
};

// A checked tensor.
struct ElementOperand {
  const Shape* shape;
  const std::byte* data;
  size_t element_bytes;
  size_t row_stride;
};

class BroadcastWalk {
 public:
  // `operands` holds the output, which is not empty, and then the inputs.
  explicit BroadcastWalk(std::span<const ElementOperand> operands) noexcept : operands_(operands) {
    merge_axes();
    choose_block();
  }

  size_t blocks() const noexcept {
    size_t count = div_up(axes_[cut_].extent, step_);
    for (size_t axis = cut_ + 1; axis < rank_; ++axis) count *= axes_[axis].extent;
    return count;
  }

  void run(Interval blocks, ElementKernel kernel, std::byte* output) const noexcept {
    const size_t pieces = div_up(axes_[cut_].extent, step_);
    size_t position[kMaxRank] = {};
    size_t rest = blocks.begin / pieces;
    position[cut_] = blocks.begin % pieces * step_;
    for (size_t axis = cut_ + 1; axis < rank_; rest /= axes_[axis++].extent) {
      position[axis] = rest % axes_[axis].extent;
    }
    Buffer buffers[kMostElementInputs];
    for (size_t block = blocks.begin; block < blocks.end; ++block) {
      const size_t count = min_of(step_, axes_[cut_].extent - position[cut_]);
      const std::byte* inputs[kMostElementInputs] = {};
      for (size_t i = 1; i < operands_.size(); ++i) {
        const std::byte* from = operands_[i].data + offset(i, position);
        inputs[i - 1] = dense_[i] ? from : spread_once(i, from, count, buffers[i - 1]);
      }
      kernel.run(kernel.context, inputs, count * axes_[cut_].inner, output + offset(0, position));
      position[cut_] += step_;
      for (size_t axis = cut_; axis + 1 < rank_ && position[axis] >= axes_[axis].extent; ++axis) {
        position[axis] = 0;
        ++position[axis + 1];
      }
    }
  }

 private:
  static constexpr size_t kBufferBytes = 4096;

  struct Axis {
    size_t extent = 1;
    size_t inner = 1;                             // elements in one step along it
    size_t strides[kMostElementInputs + 1] = {};  // in bytes
  };

  // A repeated operand, such as a bias, is spread only once.
  struct Buffer {
    alignas(kCacheLine) std::byte bytes[kBufferBytes];
    const std::byte* source = nullptr;
    size_t count = 0;
  };

  // Axes run from the innermost outwards.
  void merge_axes() noexcept {
    const Shape& output = *operands_[0].shape;
    size_t strides[kMostElementInputs + 1] = {};
    for (size_t i = 0; i < operands_.size(); ++i) strides[i] = operands_[i].element_bytes;
    size_t inner = 1;
    for (size_t back = 0; back < output.rank(); ++back) {
      Axis axis = {static_cast<size_t>(extent_from_back(output, back)), inner};
      bool continues = rank_ != 0;
      for (size_t i = 0; i < operands_.size(); ++i) {
        const auto extent = static_cast<size_t>(extent_from_back(*operands_[i].shape, back));
        axis.strides[i] = extent == 1 ? 0 : strides[i];
        strides[i] = back == 0 ? operands_[i].row_stride : strides[i] * extent;
        continues =
            continues && axis.strides[i] == axes_[rank_ - 1].strides[i] * axes_[rank_ - 1].extent;
      }
      inner *= axis.extent;
      if (axis.extent == 1) continue;
      if (continues) {
        axes_[rank_ - 1].extent *= axis.extent;
      } else {
        axes_[rank_++] = axis;
      }
    }
    rank_ = max_of<size_t>(rank_, 1);
  }

  bool dense_along(size_t operand, size_t axis) const noexcept {
    return axes_[axis].strides[operand] == axes_[axis].inner * operands_[operand].element_bytes;
  }

  // A block is `step_` steps along the axis `cut_`, and the whole of those inside it.
  void choose_block() noexcept {
    constexpr size_t kLongRun = 256;
    constexpr size_t kDenseBlock = size_t{1} << 14;
    size_t widest = 1;
    for (const ElementOperand& operand : operands_) widest = max_of(widest, operand.element_bytes);
    const size_t capacity = kBufferBytes / widest;
    while (cut_ + 1 < rank_ && axes_[cut_ + 1].inner < kLongRun && dense_along(0, cut_) &&
           dense_along(0, cut_ + 1)) {
      ++cut_;
    }
    bool all_dense = true;
    for (size_t i = 0; i < operands_.size(); ++i) {
      dense_[i] = true;
      for (size_t axis = 0; axis <= cut_; ++axis) dense_[i] &= dense_along(i, axis);
      all_dense &= dense_[i];
    }
    step_ = dense_[0] ? (all_dense ? kDenseBlock : capacity) / axes_[cut_].inner : 1;
  }

  size_t offset(size_t operand, const size_t* position) const noexcept {
    size_t bytes = 0;
    for (size_t axis = cut_; axis < rank_; ++axis)
      bytes += position[axis] * axes_[axis].strides[operand];
    return bytes;
  }

  const std::byte* spread_once(size_t operand, const std::byte* from, size_t count,
                               Buffer& buffer) const noexcept {
    if (buffer.source != from || buffer.count < count) {
      spread(operand, cut_, from, count, buffer.bytes);
      buffer.source = from;
      buffer.count = count;
    }
    return buffer.bytes;
  }

  void spread(size_t operand, size_t axis, const std::byte* from, size_t count,
              std::byte* to) const noexcept {
    const size_t size = operands_[operand].element_bytes;
    const size_t stride = axes_[axis].strides[operand];
    if (axis == 0) {
      if (stride != 0)
        return gather_elements(from, static_cast<ptrdiff_t>(stride), count, size, to);
      return fill_elements(to, count, size, load_element(from, size));
    }
    const size_t bytes = axes_[axis].inner * size;
    for (size_t i = 0; i < (stride == 0 ? 1 : count); ++i) {
      spread(operand, axis - 1, from + i * stride, axes_[axis - 1].extent, to + i * bytes);
    }
    for (size_t done = 1; stride == 0 && done < count; done *= 2) {
      std::memcpy(to + done * bytes, to, min_of(done, count - done) * bytes);
    }
  }

  std::span<const ElementOperand> operands_;
  Axis axes_[kMaxRank];
  size_t rank_ = 0;
  size_t cut_ = 0;
  size_t step_ = 1;
  bool dense_[kMostElementInputs + 1] = {};
};

}  // namespace qlane::detail
