// Alignment, carving of buffers, and the one allocation that create() may make.
#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
#include <span>
#include <utility>

namespace qlane::detail {

inline constexpr size_t kCacheLine = 64;

// No tensor or buffer is larger, so sums and small multiples of sizes cannot overflow.
inline constexpr size_t kMaxBytes = size_t{1} << (sizeof(size_t) == 8 ? 48 : 28);

constexpr size_t div_up(size_t value, size_t unit) noexcept { return (value + unit - 1) / unit; }
constexpr size_t round_up(size_t value, size_t unit) noexcept { return div_up(value, unit) * unit; }

// The same for a power of two, without a division.
constexpr size_t align_to(size_t count, size_t unit) noexcept {
  return (count + unit - 1) & ~(unit - 1);
}

// <algorithm> would add a third to the compile time of precompiled mode.
template <class T>
constexpr T min_of(T a, T b) noexcept {
  return b < a ? b : a;
}
template <class T>
constexpr T max_of(T a, T b) noexcept {
  return a < b ? b : a;
}

// a * b, or kMaxBytes + 1 if that is less: a size that no buffer has.
constexpr size_t capped_product(size_t a, size_t b) noexcept {
  size_t product = 0;
  return __builtin_mul_overflow(a, b, &product) || product > kMaxBytes ? kMaxBytes + 1 : product;
}

// The caller's buffers may have any alignment; their reported sizes include kCacheLine for this.
inline std::byte* align_up(std::byte* memory) noexcept {
  return memory + (kCacheLine - reinterpret_cast<uintptr_t>(memory) % kCacheLine) % kCacheLine;
}

// Lays parts out in a buffer, each on a cache line of its own.
class Carver {
 public:
  // The offset of a new part.
  constexpr size_t take(size_t bytes) noexcept {
    return std::exchange(used_, used_ + round_up(bytes, kCacheLine));
  }
  constexpr size_t used() const noexcept { return used_; }

 private:
  size_t used_ = 0;
};

template <class T>
T* part_at(std::byte* buffer, size_t offset) noexcept {
  return reinterpret_cast<T*>(buffer + offset);
}
template <class T>
const T* part_at(const std::byte* buffer, size_t offset) noexcept {
  return reinterpret_cast<const T*>(buffer + offset);
}

// Like overlap(), but an empty span counts when it lies inside the other.
inline bool touch(std::span<const std::byte> a, std::span<const std::byte> b) noexcept {
  const auto a_begin = reinterpret_cast<uintptr_t>(a.data());
  const auto b_begin = reinterpret_cast<uintptr_t>(b.data());
  return a_begin < b_begin + b.size() && b_begin < a_begin + a.size();
}

inline bool overlap(std::span<const std::byte> a, std::span<const std::byte> b) noexcept {
  return touch(a, b) && !a.empty() && !b.empty();
}

// Heap memory that is empty if the allocation failed.
class Allocation {
 public:
  Allocation() noexcept = default;
  explicit Allocation(size_t bytes) noexcept {
    if (void* memory = ::operator new(bytes, std::nothrow)) {
      bytes_ = {static_cast<std::byte*>(memory), bytes};
    }
  }
  Allocation(Allocation&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}
  Allocation& operator=(Allocation&& other) noexcept {
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~Allocation() { ::operator delete(bytes_.data()); }

  std::span<std::byte> bytes() const noexcept { return bytes_; }

 private:
  std::span<std::byte> bytes_;
};

}  // namespace qlane::detail
