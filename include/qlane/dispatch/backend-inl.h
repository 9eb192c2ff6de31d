// Compiled once for each Highway target by per_target.h: the kernels, and the qlane targets that
// they serve.

// Highway's include guards alternate between targets; this puts them back in step.
#ifdef QLANE_HWY_CAME_FIRST
#undef QLANE_HWY_CAME_FIRST
#define HWY_TARGET_TOGGLE
#endif

#include "hwy/highway.h"

#if HWY_TARGET == HWY_SCALAR
#if HWY_STATIC_TARGET == HWY_SCALAR
#error "qlane needs vectors: define HWY_BROKEN_EMU128=0, or include qlane before Highway"
#endif
#else

HWY_BEFORE_NAMESPACE();
namespace qlane::detail::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// Emulated vectors are arrays. Forced into one function, they take Clang minutes to optimize.
#pragma push_macro("HWY_INLINE")
#if HWY_TARGET == HWY_EMU128
#undef HWY_INLINE
#define HWY_INLINE inline
#endif
#include "qlane/kernels/all-inl.h"
#pragma pop_macro("HWY_INLINE")

// kBaseline: the compiler's flags already require a CPU that runs it.
template <class Dot, bool kBaseline = HWY_TARGET == HWY_STATIC_TARGET>
struct Provider {
  static constexpr bool kCompiled = true;
  static constexpr bool kAlwaysRuns = kBaseline;

  template <class Key>
  static typename Key::Kernel Make() {
    return MakeKernel<Dot>(Key{});
  }
};

}  // namespace qlane::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

// Several Highway targets can serve one of ours. The one that does is the compiler's baseline if
// that is in the family, and else the family's least demanding member.
#define QLANE_SERVES(family, least) \
  ((HWY_STATIC_TARGET & (family)) != 0 ? HWY_TARGET == HWY_STATIC_TARGET : HWY_TARGET == (least))
#define QLANE_BACKEND(target, ...) \
  template <>                      \
  struct Backend<Target::target> : HWY_NAMESPACE::Provider<HWY_NAMESPACE::__VA_ARGS__> {}

namespace qlane::detail {

#if HWY_TARGET == HWY_STATIC_TARGET
template <class Output>
WideKernel baseline_wide_kernel() noexcept {
  return HWY_NAMESPACE::MakeWideKernel<Output, 1, 8>();
}

template <class Weight>
[[gnu::noinline]] void baseline_stage(const StageArgs& args) noexcept {
  HWY_NAMESPACE::Stage<Weight>(args);
}
#endif

#if QLANE_SERVES(HWY_AVX3 | HWY_AVX3_DL | HWY_AVX3_ZEN4 | HWY_AVX3_SPR | HWY_AVX10_2, HWY_AVX3)
QLANE_BACKEND(kAvx512Vnni, QuadDot<uint8_t>, false);
// Few CPUs have AVX-512 without VNNI, and they run AVX2; header-only files skip its compile time.
#if defined(QLANE_PRECOMPILED) || HWY_TARGET == HWY_STATIC_TARGET
QLANE_BACKEND(kAvx512, PairDot);
#endif
#elif HWY_TARGET == HWY_AVX2
#if !defined(HWY_COMPILE_ONLY_STATIC) || defined(__AVXVNNI__) || defined(QLANE_EMULATE_AVX_VNNI)
QLANE_BACKEND(kAvxVnni, QuadDot<uint8_t>, false);
#endif
QLANE_BACKEND(kAvx2, PairDot);
#elif QLANE_SERVES(HWY_SSE2 | HWY_SSSE3 | HWY_SSE4, HWY_SSE2)
QLANE_BACKEND(kSse2, PairDot);
#elif QLANE_SERVES(HWY_SVE2 | HWY_SVE2_128, HWY_SVE2)
QLANE_BACKEND(kSve2, QuadDot<int8_t>);
#elif QLANE_SERVES(HWY_SVE | HWY_SVE_256, HWY_SVE)
QLANE_BACKEND(kSve, QuadDot<int8_t>);
#elif QLANE_SERVES(HWY_ALL_NEON, HWY_NEON_WITHOUT_AES)
QLANE_BACKEND(kNeonDot, QuadDot<int8_t>, false);
QLANE_BACKEND(kNeon, PairDot);
#elif HWY_TARGET == HWY_RVV
QLANE_BACKEND(kRvv, PairDot);
#elif HWY_TARGET == HWY_STATIC_TARGET
QLANE_BACKEND(kPortable, PairDot);
#endif

}  // namespace qlane::detail

#undef QLANE_BACKEND
#undef QLANE_SERVES
#endif  // HWY_TARGET == HWY_SCALAR
