// Compiles the kernels for every target, and defines what find.h declares. Header-only programs
// get this through find.h; in precompiled mode only the file that instantiates kernels includes it.
#pragma once

#ifdef HIGHWAY_HWY_FOREACH_TARGET_H_
#error "A file with its own Highway dispatch must use qlane's precompiled mode (QLANE_PRECOMPILED)"
#endif

#include <cstddef>
#include <utility>

#include "qlane/dispatch/cpu.h"
#include "qlane/dispatch/declarations.h"
#include "qlane/kernels/all.h"

namespace qlane::detail {

// Specialized by backend-inl.h for each target that is compiled.
template <Target>
struct Backend {
  static constexpr bool kCompiled = false;
  static constexpr bool kAlwaysRuns = false;
};

}  // namespace qlane::detail

#ifdef HWY_HIGHWAY_INCLUDED
#define QLANE_HWY_CAME_FIRST
#else
#ifndef HWY_HEADER_ONLY
#define HWY_HEADER_ONLY  // nothing to link
#endif
#ifndef HWY_BROKEN_EMU128
#define HWY_BROKEN_EMU128 0  // the other fallback has one lane, and so no dot products
#endif
#endif

// Only the target that the compiler's flags select.
#if defined(QLANE_SINGLE_TARGET) && !defined(HWY_COMPILE_ONLY_STATIC)
#define HWY_COMPILE_ONLY_STATIC
#if defined(__AVX2__) && !defined(__AES__) && !defined(HWY_DISABLE_PCLMUL_AES)
#define HWY_DISABLE_PCLMUL_AES  // else -march=haswell or x86-64-v3 would get SSSE3
#endif
#endif

#include "hwy/base.h"
#if !defined(HWY_MAJOR) || HWY_MAJOR * 100 + HWY_MINOR < 104
#error "qlane needs Highway 1.4 or later"
#endif

// Each Highway target costs a second of compile time, so only those that serve one of ours stay.
#if defined(QLANE_HWY_CAME_FIRST) && HWY_DISABLED_TARGETS == 0
#undef HWY_DISABLED_TARGETS  // Highway's default, not the user's choice
#endif
#ifndef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS \
  (~(HWY_AVX3 | HWY_AVX2 | HWY_SVE2 | HWY_SVE | HWY_RVV | HWY_BASELINE_TARGETS))
#endif

#pragma push_macro("HWY_TARGET_INCLUDE")
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "qlane/dispatch/backend-inl.h"
#include "hwy/foreach_target.h"  // every target but the baseline
#pragma pop_macro("HWY_TARGET_INCLUDE")

// The baseline. Highway 1.4 expects to be included once more here, for the first time; the toggles
// make that hold when the user's own static Highway code comes before or after ours.
#undef QLANE_HWY_CAME_FIRST
#include "hwy/ops/set_macros-inl.h"
#ifdef HWY_ALREADY_INCLUDED
#undef HWY_TARGET_TOGGLE
#define HWY_HIGHWAY_PER_TARGET
#endif
#include "qlane/dispatch/backend-inl.h"
#undef HWY_TARGET_TOGGLE
#define HWY_HIGHWAY_PER_TARGET

// foreach_target.h has an include guard, so dispatch code after this header gets only one target.
#if HWY_TARGETS != HWY_STATIC_TARGET && !defined(QLANE_PRECOMPILED)
#undef HWY_EXPORT
#undef HWY_EXPORT_T
#define HWY_EXPORT(...)                                                                   \
  static_assert(false,                                                                    \
                "A file with its own Highway dispatch must use qlane's precompiled mode " \
                "(QLANE_PRECOMPILED)")
#define HWY_EXPORT_T HWY_EXPORT
#endif

namespace qlane::detail {

template <Target kTarget, class Key>
void make_if_chosen(Target target, typename Key::Kernel& kernel) noexcept {
  if constexpr (Backend<kTarget>::kCompiled) {
    if (target == kTarget) kernel = Backend<kTarget>::template Make<Key>();
  }
}

template <class Key>
typename Key::Kernel find_kernel(Target target) noexcept {
  typename Key::Kernel kernel = {};
  [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
    (make_if_chosen<static_cast<Target>(kIndex), Key>(target, kernel), ...);
  }(std::make_index_sequence<kTargetCount>());
  return kernel;
}

template <size_t... kIndex>
[[gnu::cold]] TargetList detect_targets(std::index_sequence<kIndex...> /*targets*/) noexcept {
  constexpr bool kCompiled[] = {Backend<static_cast<Target>(kIndex)>::kCompiled...};
  constexpr bool kAlwaysRuns[] = {Backend<static_cast<Target>(kIndex)>::kAlwaysRuns...};
  const TargetList runs = cpu_targets();
  TargetList targets;
  for (size_t index = 0; index < kTargetCount; ++index) {
    const auto target = static_cast<Target>(index);
    if (kCompiled[index] && (kAlwaysRuns[index] || runs.contains(target)))
      targets.push_back(target);
  }
  return targets;
}

template <class>
const TargetList& find_targets() noexcept {
  static const TargetList kTargets = detect_targets(std::make_index_sequence<kTargetCount>());
  return kTargets;
}

#ifdef QLANE_PRECOMPILED
template const TargetList& find_targets<void>() noexcept;
#endif

}  // namespace qlane::detail

// Compiles one kernel into this file, for precompiled mode. Use it in namespace qlane::detail.
#define QLANE_INSTANTIATE_KERNEL(...) \
  template __VA_ARGS__::Kernel find_kernel<__VA_ARGS__>(Target) noexcept;
