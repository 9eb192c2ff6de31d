// The loops behind the peaks. Included once for each Highway target, so it has no include guard.
// They stand beside qlane's kernels, to use the very instructions that those use.
#include "qlane/dispatch/backend-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qlane::detail::HWY_NAMESPACE {

struct FloatStep {
  static HWY_INLINE VF32 MulAdd(VF32 left, VF32 right, VF32 sums) {
    return hn::MulAdd(left, right, sums);
  }
};

constexpr size_t kRounds = 16384;

// Each sum is its own factor: the compiler would multiply two fixed ones outside the loop.
template <class Dot, class V, class... Sums>
HWY_INLINE void RepeatMulAdd(V factor, Sums... sums) {
  for (size_t round = 0; round < kRounds; ++round) ((sums = Dot::MulAdd(sums, factor, sums)), ...);
  (benchmark::DoNotOptimize(hn::ReduceSum(hn::DFromV<V>(), sums)), ...);
}

// x86 has no 16-bit multiply that also accumulates.
template <class Dot>
constexpr bool kSeparatePairs = HWY_ARCH_X86 && std::is_same_v<Dot, PairDot>;

template <class V>
HWY_INLINE VI32 PairProducts(V a, V b) {
  return Fence(hn::WidenMulPairwiseAdd(DI32(), a, b));
}

template <class... Sums>
HWY_INLINE void AddEach(Sums&... sums, Sums... products) {
  ((sums = Fence(hn::Add(sums, products))), ...);
}

// Six multiplies, then their additions: the fastest of the orders tried on Zen 3.
template <class... Sums>
HWY_INLINE void RepeatPairs(VI32 factor, Sums... sums) {
  auto a = hn::BitCast(DOf<int16_t>(), factor);
  auto b = Fence(hn::Not(a));
  auto c = Fence(hn::Neg(a));
  HWY_UNROLL(4)
  for (size_t round = 0; round < kRounds; ++round) {
    a = Fence(a);  // the factors seem to change
    b = Fence(b);
    c = Fence(c);
    AddEach<Sums...>(sums..., PairProducts(a, a), PairProducts(a, b), PairProducts(a, c),
                     PairProducts(b, b), PairProducts(b, c), PairProducts(c, c));
  }
  (benchmark::DoNotOptimize(hn::ReduceSum(DI32(), sums)), ...);
}

template <class Dot, class... Sums>
HWY_INLINE void RepeatSigns(VI32 factor, Sums... sums) {
  VI32 weights = Fence(hn::Not(factor));
  for (size_t round = 0; round < kRounds; ++round) {
    ((weights = Fence(weights), sums = Dot::MulAddSplit(factor, factor, weights, sums)), ...);
  }
  (benchmark::DoNotOptimize(hn::ReduceSum(DI32(), sums)), ...);
}

// Returns how many lanes went through MulAdd.
template <class Dot, class T, size_t... kSum>
HWY_NOINLINE size_t RunSums(std::index_sequence<kSum...> /*sums*/) {
  const DOf<T> d;
  // A factor of zero keeps floats normal, but the compiler must not know it.
  const volatile T zero = 0;
  if constexpr (kTakesSigns<Dot>) {
    RepeatSigns<Dot>(hn::Set(d, zero), hn::Iota(d, zero + static_cast<T>(kSum))...);
  } else if constexpr (kSeparatePairs<Dot>) {
    RepeatPairs(hn::Set(d, zero), hn::Iota(d, zero + static_cast<T>(kSum))...);
  } else {
    RepeatMulAdd<Dot>(hn::Set(d, zero), hn::Iota(d, zero + static_cast<T>(kSum))...);
  }
  return kRounds * sizeof...(kSum) * hn::Lanes(d);
}

// Enough sums to hide the latency, while leaving registers for the products.
template <class Dot, class T, size_t kTermsPerLane>
size_t RunPeak() {
  constexpr size_t kSums = kSeparatePairs<Dot> ? 6 : HWY_REGISTERS < 32 ? 12 : 16;
  return kTermsPerLane * RunSums<Dot, T>(std::make_index_sequence<kSums>());
}

// A lane holds two 16-bit terms: a quad dot product takes their high and low bytes in two steps.
template <class Dot, bool kBaseline>
bench::PeakLoops PeakLoopsOf(Provider<Dot, kBaseline> /*backend*/) {
  using Bytes = typename Dot::ForBytes;
  return {.int8 = RunPeak<Bytes, int32_t, Bytes::kWordTerms>,
          .int16 = RunPeak<Dot, int32_t, 2>,
          .f32 = RunPeak<FloatStep, float, 1>};
}

}  // namespace qlane::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
