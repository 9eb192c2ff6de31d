// The dot-product policies. Each multiplies 32-bit words of fed input by words of int8 weights and
// adds the products, exactly, to int32 sums. A target is a Highway target plus one of these.
//
//   Fed           the operand type of the input
//   Sum           the type of a sum
//   kWordTerms    terms in a word
//   kStepWords    words in a step of the tile
//   kWidens       whether LoadWeights does work that is worth keeping
//   LoadWeights   one word for each lane, from kWordTerms * lanes bytes
//   MulAdd        sums + the products of each lane

// 16-bit pairs. Byte instructions without a 32-bit accumulator (pmaddubsw) saturate.
struct PairDot {
  using Fed = int16_t;
  using Sum = int32_t;
  static constexpr size_t kWordTerms = 2;
  static constexpr size_t kStepWords = 2;
  static constexpr bool kWidens = true;

  static HWY_INLINE VI32 LoadWeights(const void* from) {
    const DOf<int16_t> d16;
    const hn::Rebind<int8_t, DOf<int16_t>> d8;
    return hn::BitCast(DI32(), hn::PromoteTo(d16, hn::LoadU(d8, static_cast<const int8_t*>(from))));
  }

  static HWY_INLINE VI32 MulAdd(VI32 input, VI32 weights, VI32 sums) {
    const DOf<int16_t> d16;
    const VI32 products =
        hn::WidenMulPairwiseAdd(DI32(), hn::BitCast(d16, input), hn::BitCast(d16, weights));
    // Unfenced, compilers add the products of several words first, and spill.
    return Fence(hn::Add(sums, products));
  }

  // Winograd's inner product: two words for one multiply and two more additions, which have more
  // execution units. It also adds input0 * input1 and weights0 * weights1, which the caller
  // removes. The input must be 8-bit, or the 16-bit additions would wrap.
  static HWY_INLINE VI32 MulAddFolded(VI32 input0, VI32 input1, VI32 weights0, VI32 weights1,
                                      VI32 sums) {
    const DOf<int16_t> d16;
    const auto left = hn::Add(hn::BitCast(d16, input0), hn::BitCast(d16, weights1));
    const auto right = hn::Add(hn::BitCast(d16, input1), hn::BitCast(d16, weights0));
    return MulAdd(hn::BitCast(DI32(), left), hn::BitCast(DI32(), right), sums);
  }
};

// Four bytes at once: vpdpbusd for uint8_t input, sdot for int8_t. Highway emits these only on
// targets that demand much more of the CPU (VBMI, BF16), hence the asm.
template <class Byte>
struct QuadDot {
  using Fed = Byte;
  using Sum = int32_t;
  static constexpr size_t kWordTerms = 4;
  static constexpr size_t kStepWords = 1;
  static constexpr bool kWidens = false;

  static HWY_INLINE VI32 LoadWeights(const void* from) { return LoadBytes<int32_t>(from); }

  static HWY_INLINE VI32 MulAdd(VI32 input, VI32 weights, VI32 sums) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
    static_assert(std::is_unsigned_v<Byte>);
    asm("vpdpbusd {%2, %1, %0|%0, %1, %2}" : "+v"(sums.raw) : "v"(input.raw), "v"(weights.raw));
    return sums;
#elif HWY_TARGET_IS_NEON && HWY_ARCH_ARM_A64 && !defined(__ARM_FEATURE_DOTPROD)
    static_assert(std::is_signed_v<Byte>);
    // GNU as 2.40 takes the extension only on top of Armv8.2. Armv8.4 has it, and covers every
    // baseline that does not.
#if HWY_COMPILER_CLANG
#define QLANE_ENABLE_SDOT ".arch_extension dotprod\n\t"
#else
#define QLANE_ENABLE_SDOT ".arch armv8.4-a+crypto+fp16\n\t"
#endif
    asm(QLANE_ENABLE_SDOT "sdot %0.4s, %1.16b, %2.16b"
        : "+w"(sums.raw)
        : "w"(input.raw), "w"(weights.raw));
#undef QLANE_ENABLE_SDOT
    return sums;
#else
    return hn::SumOfMulQuadAccumulate(DI32(), hn::BitCast(DOf<Byte>(), input),
                                      hn::BitCast(DOf<int8_t>(), weights), sums);
#endif
  }
};

// 4-bit weights, as values from 0 to 15. A byte holds a term of a step's first word in its low
// half, and one of its second in its high half. Base is the target's policy for bytes.
template <class Base>
struct NibbleDot {
  using Fed = std::conditional_t<Base::kWidens, uint8_t, typename Base::Fed>;
  using Sum = int32_t;
  static constexpr size_t kWordTerms = 4;
  static constexpr size_t kStepWords = 2;
  static constexpr bool kWidens = true;
  using D = DOf<Lazy<int32_t, Base>>;

  // Of a pattern, which has a byte for each term.
  static HWY_INLINE VI32 LoadWeights(const void* from) { return LoadBytes<hn::TFromD<D>>(from); }

  template <size_t kWord>
  static HWY_INLINE VI32 Unpack(const void* from) {
    return hn::And(hn::ShiftRight<4 * kWord>(LoadWeights(from)), hn::Set(D(), 0x0F0F0F0F));
  }

  static HWY_INLINE VI32 MulAdd(VI32 input, VI32 weights, VI32 sums) {
    return MulAddStep(input, hn::Zero(D()), weights, hn::Zero(D()), sums);
  }

  static HWY_INLINE VI32 MulAddStep(VI32 input0, VI32 input1, VI32 weights0, VI32 weights1,
                                    VI32 sums) {
    if constexpr (Base::kWidens) {
      const auto quads = hn::Add(Pairs(input0, weights0), Pairs(input1, weights1));
      return Fence(hn::Add(
          sums, hn::WidenMulPairwiseAdd(D(), quads, hn::Set(hn::DFromV<decltype(quads)>(), 1))));
    } else {
      return Base::MulAdd(input1, weights1, Base::MulAdd(input0, weights0, sums));
    }
  }

 private:
  // With weights this small, even four products fit 16 bits: nothing saturates.
  static HWY_INLINE auto Pairs(VI32 input, VI32 weights) {
    return hn::SatWidenMulPairwiseAdd(hn::Repartition<int16_t, D>(),
                                      hn::BitCast(hn::Repartition<uint8_t, D>(), input),
                                      hn::BitCast(hn::Repartition<int8_t, D>(), weights));
  }
};

template <class Dot>
inline constexpr bool kTakesNibbles = Dot::kWordTerms * Dot::kStepWords == 8;

// The policy for weights of this storage type, given the target's.
template <class Base, class Weight>
using DotFor = std::conditional_t<IsSubByte<Weight>, NibbleDot<Base>, Base>;

// Floats, as one term in a word. To the stages that only move them they are four bytes.
struct FloatDot {
  using Fed = uint8_t;
  using Sum = float;
  static constexpr size_t kWordTerms = 4;
  static constexpr size_t kStepWords = 1;
  static constexpr bool kWidens = false;

  static HWY_INLINE VI32 LoadWeights(const void* from) { return LoadBytes<int32_t>(from); }

  // V may hold the bits of floats, but g++ 12 then copies it on every step of a loop.
  template <class V>
  static HWY_INLINE V MulAdd(VI32 input, VI32 weights, V sums) {
    const DOf<float> df;
    return hn::BitCast(hn::DFromV<V>(),
                       hn::MulAdd(AsFloats(input), AsFloats(weights), hn::BitCast(df, sums)));
  }
};

// Floats times int8 weights, which become floats exactly. A step is one term, so that no padding
// ever meets a neighbour's infinity.
template <bool kZeroPoints>
struct MixedDot : FloatDot {
  static constexpr size_t kWordTerms = 1;
  static constexpr bool kWidens = true;
  using Bytes = hn::Rebind<int8_t, DI32>;

  static HWY_INLINE VF32 Widen(hn::Vec<Bytes> weights) {
    return hn::ConvertTo(DOf<float>(), hn::PromoteTo(DI32(), weights));
  }

  static HWY_INLINE VI32 LoadWeights(const void* from, const void* negated_zero_points) {
    const VF32 weights = Widen(hn::LoadU(Bytes(), static_cast<const int8_t*>(from)));
    return AsBits(kZeroPoints ? hn::Add(weights, LoadBytes<float>(negated_zero_points)) : weights);
  }
};

template <class Dot>
inline constexpr bool kIsMixed = std::is_same_v<typename Dot::Sum, float> && Dot::kWidens;
