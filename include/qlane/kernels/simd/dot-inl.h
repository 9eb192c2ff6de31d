// The dot-product policies. Each multiplies 32-bit words of fed input by words of int8 weights and
// adds the products, exactly, to int32 sums. A target is a Highway target plus one of these.
//
//   Fed           the operand type of the input
//   Sum           the type of a sum
//   ForBytes      the policy that matrix products of 8-bit input take instead
//   kWordTerms    terms in a word
//   kStepWords    words in a step of the tile
//   kWidens       whether LoadWeights does work that is worth keeping
//   LoadWeights   one word for each lane, from kWordTerms * lanes bytes
//   MulAdd        sums + the products of each lane

// Four bytes at once, with the instruction for it.
template <class Byte>
struct QuadDot {
  using Fed = Byte;
  using Sum = int32_t;
  using ForBytes = QuadDot;
  static constexpr size_t kWordTerms = 4;
  static constexpr size_t kStepWords = 1;
  static constexpr bool kWidens = false;

  static HWY_INLINE VI32 LoadWeights(const void* from) { return LoadBytes<int32_t>(from); }

  static HWY_INLINE VI32 MulAdd(VI32 input, VI32 weights, VI32 sums) {
    return DotQuads<Byte>(input, weights, sums);
  }
};

// Four bytes, by way of their 16-bit products.
template <class Byte>
struct LongQuadDot : QuadDot<Byte> {
  static HWY_INLINE VI32 MulAdd(VI32 input, VI32 weights, VI32 sums) {
    return MulAddQuads<Byte>(input, weights, sums);
  }
};

// x86 adds pairs of uint8 x int8 products in 16 bits, which saturates. It cannot if the unsigned
// factor is the magnitude of an int8, so the input's sign moves to the weight. That is done with a
// complement, as -128 has no negative: |x| * ~w = x * w + x for x < 0. The caller removes the
// excess.
template <class Byte>
struct SignDot : LongQuadDot<Byte> {
  static HWY_INLINE VI32 MulAddSplit(VI32 magnitudes, VI32 signs, VI32 other, VI32 sums) {
    const DOf<Lazy<int16_t, Byte>> d16;
    const auto pairs = hn::SatWidenMulPairwiseAdd(d16, hn::BitCast(DOf<uint8_t>(), magnitudes),
                                                  hn::BitCast(DOf<Byte>(), hn::Xor(signs, other)));
    return MulAddPairs(hn::BitCast(DI32(), pairs), hn::BitCast(DI32(), hn::Set(d16, 1)), sums);
  }
};

// The same with the roles swapped, and the weights split as they are loaded. The excess then
// belongs to the column: it is the product with an input of 0.
template <class Byte>
struct WeightSignDot : SignDot<Byte> {
  static HWY_INLINE VI32 MulAdd(VI32 input, VI32 weights, VI32 sums) {
    const auto bytes = hn::BitCast(DOf<Byte>(), weights);
    return SignDot<Byte>::MulAddSplit(hn::BitCast(DI32(), hn::Abs(bytes)),
                                      hn::BitCast(DI32(), hn::BroadcastSignBit(bytes)), input,
                                      sums);
  }
};

template <class Dot>
inline constexpr bool kTakesSigns = std::is_same_v<Dot, SignDot<int8_t>>;

// 16-bit pairs, for a CPU with no dot product of bytes.
struct PairDot {
  using Fed = int16_t;
  using Sum = int32_t;
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  using ForBytes = SignDot<int8_t>;
#elif HWY_TARGET_IS_NEON && HWY_ARCH_ARM_A64
  using ForBytes = LongQuadDot<int8_t>;
#else
  using ForBytes = PairDot;
#endif
  static constexpr size_t kWordTerms = 2;
  static constexpr size_t kStepWords = 2;
  static constexpr bool kWidens = true;

  static HWY_INLINE VI32 LoadWeights(const void* from) {
    return hn::BitCast(DI32(), LoadWidened(DOf<int16_t>(), static_cast<const int8_t*>(from)));
  }

  static HWY_INLINE VI32 MulAdd(VI32 input, VI32 weights, VI32 sums) {
    return MulAddPairs(input, weights, sums);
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

// The policy of a matrix product with these storage types, given the target's.
template <class Base, class Input, class Weight>
using DotFor =
    std::conditional_t<IsSubByte<Weight>, NibbleDot<Base>,
                       std::conditional_t<sizeof(Input) == 1, typename Base::ForBytes, Base>>;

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
