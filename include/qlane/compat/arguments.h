// Checks that the compatible entry points share. Upstream's order decides which argument is blamed:
// the attributes, then each input against those before it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "qlane/core/checks.h"
#include "qlane/core/formats.h"
#include "qlane/core/rows.h"
#include "qlane/core/strided.h"
#include "qlane/shape/window.h"

namespace qlane::detail {

// The format that takes any zero point of a storage type.
template <class T>
struct AnyZeroPoint {
  using Type = Format<T, Encoding::kAsymmetric>;
};
template <>
struct AnyZeroPoint<float> {
  using Type = f32;
};
template <class T>
using FormatOf = typename AnyZeroPoint<T>::Type;

constexpr Status check_rank_within(const char* name, const Shape& shape, size_t least,
                                   size_t most) noexcept {
  if (shape.rank() < least) return wrong_rank(name, least, shape.rank());
  return shape.rank() > most ? wrong_rank(name, most, shape.rank()) : check_shape(name, shape);
}

// The values of an attribute such as a stride or a padding.
constexpr Status check_window_values(const char* name, const Shape& values,
                                     int64_t least) noexcept {
  for (const int64_t value : values) {
    QLANE_RETURN_IF_ERROR(check_within(name, value, {least, kMaxWindowValue}));
  }
  return {};
}

constexpr Shape slice(const Shape& shape, size_t begin, size_t end) noexcept {
  return Shape(std::span(shape.begin() + begin, end - begin));
}

// The dense tensors of one call, which are added as they are checked.
class CallTensors {
 public:
  template <class T>
  Status add(const char* name, const View<const T>& input) noexcept {
    Bytes memory;
    QLANE_RETURN_IF_ERROR(dense_bytes(name, input, memory));
    add(memory);
    return {};
  }

  void add(std::span<const std::byte> memory) noexcept { inputs_[count_++] = memory; }
  std::span<const std::span<const std::byte>> inputs() const noexcept { return {inputs_, count_}; }

  template <class T>
  Status add(const char* name, const View<const T>& input, const Shape& shape) noexcept {
    if (input.absent()) return {Code::kMissing, name, "is required"};
    QLANE_RETURN_IF_ERROR(check_same_shape(name, input.shape(), shape));
    return add(name, input);
  }

  // Shape [], [1] or [channels].
  template <class T>
  Status add_per_channel(const char* name, const View<const T>& input, int64_t channels) noexcept {
    QLANE_RETURN_IF_ERROR(check_rank_within(name, input.shape(), 0, 1));
    QLANE_RETURN_IF_ERROR(
        check_per_channel(name, input.shape().elements(), static_cast<size_t>(channels)));
    return add(name, input);
  }

  template <class T>
  Status add_scalar(const char* name, const View<const T>& input) noexcept {
    return add_per_channel(name, input, 1);
  }

  // The last check. After it, the output and `needed` bytes of the workspace may be written.
  template <class T>
  Status check_output(const char* name, const View<T>& output, const Shape& shape,
                      std::span<std::byte> workspace, size_t needed) const noexcept {
    Bytes memory;
    QLANE_RETURN_IF_ERROR(dense_bytes(name, output, shape, memory));
    QLANE_RETURN_IF_ERROR(check_workspace(workspace, needed));
    return check_written(name, memory, workspace.first(needed), nullptr);
  }

  // With several outputs: this, and then add_output for each.
  Status check_workspace(std::span<std::byte> workspace, size_t needed) const noexcept {
    QLANE_RETURN_IF_ERROR(check_buffer("workspace", workspace, needed));
    for (const std::span<const std::byte> input : inputs()) {
      QLANE_RETURN_IF_ERROR(check_separate(input, {}, workspace.first(needed)));
    }
    return {};
  }

  // The output may take the place of one input of its size, whose data is `replaces`.
  template <class T>
  Status add_output(const char* name, const View<T>& output, const Shape& shape,
                    std::span<std::byte> workspace, const void* replaces = nullptr) noexcept {
    Bytes memory;
    QLANE_RETURN_IF_ERROR(dense_bytes(name, output, shape, memory));
    QLANE_RETURN_IF_ERROR(check_written(name, memory, workspace, replaces));
    add(memory);
    return {};
  }

 private:
  Status check_written(const char* name, std::span<const std::byte> output,
                       std::span<std::byte> workspace, const void* replaces) const noexcept {
    bool may_replace = replaces == output.data();
    for (const std::span<const std::byte> input : inputs()) {
      if (!overlap(input, output)) continue;
      if (!may_replace || input.data() != output.data() || input.size() != output.size()) {
        return {Code::kOverlap, name, "overlaps another tensor"};
      }
      may_replace = false;
    }
    return check_separate({}, output, workspace);
  }

  static constexpr size_t kMostInputs = 16;

  std::span<const std::byte> inputs_[kMostInputs];
  size_t count_ = 0;
};

// Every element of a dense view; none of an absent one.
template <class T>
std::span<T> elements_of(const View<T>& view) noexcept {
  return {view.data(), view.absent() ? 0 : view.shape().elements()};
}

}  // namespace qlane::detail
