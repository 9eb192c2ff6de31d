// The targets of an x86 CPU, on any operating system.
#pragma once

#include <cpuid.h>

#include <cstddef>
#include <cstdint>

#include "qlane/core/target.h"

#ifdef __APPLE__
#include <sys/sysctl.h>
#endif

namespace qlane::detail {

// The registers that describe a CPU, named by their CPUID leaf.
struct X86Features {
  uint32_t leaf1_ecx = 0;
  uint32_t leaf1_edx = 0;
  uint32_t leaf7_ebx = 0;
  uint32_t leaf7_ecx = 0;
  uint32_t leaf7_1_eax = 0;
  uint32_t saved_state = 0;  // XCR0: the registers that the operating system keeps
};

inline constexpr uint32_t kAvxState = 0x06;
inline constexpr uint32_t kAvx512State = 0xE0;

template <class... Bits>
constexpr bool has_bits(uint32_t word, Bits... bits) noexcept {
  return (((word >> bits & 1) != 0) && ...);
}

constexpr TargetList x86_targets(const X86Features& cpu) noexcept {
  // Highway's AVX2 target may also use FMA, F16C, BMI1 and BMI2.
  const bool avx2 = has_bits(cpu.leaf1_ecx, 12, 28, 29) && has_bits(cpu.leaf7_ebx, 3, 5, 8) &&
                    (cpu.saved_state & kAvxState) == kAvxState;
  // F, DQ, CD, BW and VL.
  const bool avx512 = avx2 && has_bits(cpu.leaf7_ebx, 16, 17, 28, 30, 31) &&
                      (cpu.saved_state & kAvx512State) == kAvx512State;
  TargetList targets;
  if (avx512 && has_bits(cpu.leaf7_ecx, 11)) targets.push_back(Target::kAvx512Vnni);
  if (avx2 && has_bits(cpu.leaf7_1_eax, 4)) targets.push_back(Target::kAvxVnni);
  if (avx512) targets.push_back(Target::kAvx512);
  if (avx2) targets.push_back(Target::kAvx2);
  if (has_bits(cpu.leaf1_edx, 26)) targets.push_back(Target::kSse2);
  return targets;
}

inline TargetList cpu_targets() noexcept {
  X86Features cpu;
  uint32_t unused = 0;
  uint32_t last_subleaf = 0;
  __get_cpuid(1, &unused, &unused, &cpu.leaf1_ecx, &cpu.leaf1_edx);
  __get_cpuid_count(7, 0, &last_subleaf, &cpu.leaf7_ebx, &cpu.leaf7_ecx, &unused);
  if (last_subleaf >= 1) __get_cpuid_count(7, 1, &cpu.leaf7_1_eax, &unused, &unused, &unused);
  constexpr int kHasXgetbv = 27;
  if (has_bits(cpu.leaf1_ecx, kHasXgetbv)) {
    asm volatile("xgetbv" : "=a"(cpu.saved_state), "=d"(unused) : "c"(0));
  }
#ifdef __APPLE__
  // macOS keeps a thread's AVX-512 registers only once it has used them.
  int enabled = 0;
  size_t size = sizeof(enabled);
  if (sysctlbyname("hw.optional.avx512f", &enabled, &size, nullptr, 0) == 0 && enabled != 0) {
    cpu.saved_state |= kAvx512State;
  }
#endif
#ifdef QLANE_EMULATE_AVX_VNNI
  cpu.leaf7_1_eax |= 1U << 4;
#endif
  return x86_targets(cpu);
}

}  // namespace qlane::detail
