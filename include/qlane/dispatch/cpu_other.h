// The targets of an Arm or RISC-V CPU, which only the operating system knows. Those that the
// compiler's flags guarantee need not be listed.
#pragma once

#include <cstddef>

#include "qlane/core/target.h"

#if defined(__linux__) && (defined(__aarch64__) || defined(__riscv))
#include <sys/auxv.h>
#elif defined(__APPLE__) && defined(__aarch64__)
#include <sys/sysctl.h>
#elif defined(_WIN32) && defined(__aarch64__)
// As windows.h declares it; that header would define min, max and more for the user.
extern "C" __declspec(dllimport) int __stdcall IsProcessorFeaturePresent(unsigned long feature);
#endif

namespace qlane::detail {

inline bool has_arm_dot_product() noexcept {
#if defined(__ARM_FEATURE_DOTPROD)
  return true;
#elif defined(__linux__) && defined(__aarch64__)
  return (getauxval(AT_HWCAP) >> 20 & 1) != 0;
#elif defined(__APPLE__) && defined(__aarch64__)
  int present = 0;
  size_t size = sizeof(present);
  return sysctlbyname("hw.optional.arm.FEAT_DotProd", &present, &size, nullptr, 0) == 0 &&
         present != 0;
#elif defined(_WIN32) && defined(__aarch64__)
  constexpr unsigned long kArmV82DpInstructions = 43;
  return IsProcessorFeaturePresent(kArmV82DpInstructions) != 0;
#else
  return false;
#endif
}

inline TargetList cpu_targets() noexcept {
  TargetList targets;
#if defined(__linux__) && defined(__aarch64__)
  // The kernel's HWCAP bits, which older headers lack.
  constexpr unsigned long kSve2AndAes = 0x6;  // Highway's SVE2 needs both
  if ((getauxval(AT_HWCAP2) & kSve2AndAes) == kSve2AndAes) targets.push_back(Target::kSve2);
  if ((getauxval(AT_HWCAP) >> 22 & 1) != 0) targets.push_back(Target::kSve);
#elif defined(__linux__) && defined(__riscv)
  if ((getauxval(AT_HWCAP) >> ('V' - 'A') & 1) != 0) targets.push_back(Target::kRvv);
#endif
  if (has_arm_dot_product()) targets.push_back(Target::kNeonDot);
  return targets;
}

}  // namespace qlane::detail
