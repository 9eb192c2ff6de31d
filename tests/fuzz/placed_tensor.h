// A copy of a dense tensor, with other strides and in guarded memory.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "qlane/trial/call.h"
#include "support/guarded_memory.h"

namespace qlane::test {

class PlacedTensor {
 public:
  // Rank 0 `strides` are the dense ones. Elements may coincide; the tensor then gets their value.
  PlacedTensor(const trial::Tensor& tensor, const Shape& strides, Placement placement);

  // The bytes that a tensor with these strides reaches, gaps included.
  static size_t reach(const trial::Tensor& tensor, const Shape& strides);

  // Moves it to `offset` in `memory`, which another tensor may share.
  void move_to(std::shared_ptr<GuardedMemory> memory, size_t offset);

  const View<void>& view() const { return view_; }
  std::span<std::byte> bytes() const { return bytes_; }
  const GuardedMemory& memory() const { return *memory_; }

  // From the tensor to the copy, and back.
  void store() const { copy(true, bytes_); }
  void load() const { copy(false, bytes_); }

  // After load(): whether only the elements differ from `earlier`, a copy of bytes().
  bool gaps_equal(std::vector<std::byte> earlier) const {
    copy(true, earlier);
    return std::ranges::equal(earlier, bytes_);
  }

 private:
  void copy(bool to_copy, std::span<std::byte> bytes) const;

  trial::Tensor tensor_;
  std::shared_ptr<GuardedMemory> memory_;
  std::span<std::byte> bytes_;
  View<void> view_;
};

}  // namespace qlane::test
