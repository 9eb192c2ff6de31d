// The instruction sets that kernels are compiled for.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace qlane {

// Within one architecture, better targets come first. Like every enum here it is as wide as an int:
// g++ and Clang disagree on how a narrower one is passed, and precompiled mode may mix them.
enum class Target : uint32_t {
  kBest,  // whichever supported target comes first
  kAvx512Vnni,
  kAvxVnni,
  kAvx512,
  kAvx2,
  kSse2,
  kSve2,
  kSve,
  kNeonDot,
  kNeon,
  kRvv,
  kPortable,
};

inline constexpr std::string_view kTargetNames[] = {
    "best", "avx512_vnni", "avx_vnni", "avx512", "avx2", "sse2",
    "sve2", "sve",         "neon_dot", "neon",   "rvv",  "portable"};
inline constexpr size_t kTargetCount = sizeof(kTargetNames) / sizeof(kTargetNames[0]);

constexpr std::string_view target_name(Target target) noexcept {
  const auto index = static_cast<size_t>(target);
  return index < kTargetCount ? kTargetNames[index] : "unknown";
}

// The target with this name, in any letter case.
constexpr std::optional<Target> parse_target(std::string_view name) noexcept {
  const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
  for (size_t index = 0; index < kTargetCount; ++index) {
    const std::string_view known = kTargetNames[index];
    bool same = known.size() == name.size();
    for (size_t i = 0; same && i < name.size(); ++i) same = lower(name[i]) == known[i];
    if (same) return static_cast<Target>(index);
  }
  return std::nullopt;
}

// Distinct targets, best first.
class TargetList {
 public:
  constexpr void push_back(Target target) noexcept { targets_[size_++] = target; }
  constexpr size_t size() const noexcept { return size_; }
  constexpr Target front() const noexcept { return targets_[0]; }
  constexpr const Target* begin() const noexcept { return targets_; }
  constexpr const Target* end() const noexcept { return targets_ + size_; }

  constexpr bool contains(Target target) const noexcept {
    for (const Target listed : *this) {
      if (listed == target) return true;
    }
    return false;
  }

 private:
  Target targets_[kTargetCount] = {};
  uint8_t size_ = 0;
};

}  // namespace qlane
