// Where an operator keeps what it packed: memory of its own, or the caller's.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "qlane/core/checks.h"
#include "qlane/core/memory.h"
#include "qlane/core/status.h"

namespace qlane::detail {

class PackedMemory {
 public:
  // Finds room for `bytes`, a size that includes kCacheLine for alignment. `sources` are what
  // will be packed into it.
  Status acquire(size_t bytes, std::optional<std::span<std::byte>> given,
                 std::span<const std::span<const std::byte>> sources) noexcept {
    if (given) {
      QLANE_RETURN_IF_ERROR(check_buffer("packed", *given, bytes));
      bytes_ = given->first(bytes);
      for (const std::span<const std::byte> source : sources) {
        if (overlap(bytes_, source)) return {Code::kOverlap, "packed", "overlaps the weights"};
      }
      return {};
    }
    owned_ = Allocation(bytes);
    bytes_ = owned_.bytes();
    return bytes_.empty() ? Status{Code::kOutOfMemory, "weights", "no memory to pack them into"}
                          : Status{};
  }

  Status acquire(size_t bytes, std::optional<std::span<std::byte>> given,
                 std::span<const std::byte> source) noexcept {
    return acquire(bytes, given, std::span(&source, 1));
  }

  std::span<const std::byte> bytes() const noexcept { return bytes_; }
  std::byte* aligned() const noexcept { return align_up(bytes_.data()); }

  // A call must not write to it.
  Status check_untouched(std::span<const std::byte> output,
                         std::span<const std::byte> workspace) const noexcept {
    if (overlap(bytes_, output)) return {Code::kOverlap, "output", "overlaps the packed weights"};
    if (overlap(bytes_, workspace)) {
      return {Code::kOverlap, "workspace", "overlaps the packed weights"};
    }
    return {};
  }

 private:
  Allocation owned_;
  std::span<std::byte> bytes_;
};

}  // namespace qlane::detail
