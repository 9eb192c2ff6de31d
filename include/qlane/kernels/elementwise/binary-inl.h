// Add and mul.

template <Arithmetic kOperation, class In, class Out>
struct Combiner : WithArgs<BinaryArgs> {
  ptrdiff_t patience = args.estimate.doubt != 0 ? 32 : 0;

  HWY_INLINE void Group(const In* a, const In* b, Out* to) {
    if constexpr (kEstimates) {
      // Some scales put many sums on a tie, and then estimating only wastes time.
      if (HWY_LIKELY(patience > 0)) {
        ++patience;
        if (HWY_LIKELY(Estimate(a, b, to))) return;
        patience -= 8;
      }
    }
    StoreScaled(Scaled(a, b, 0), Scaled(a, b, 1), Scaled(a, b, 2), Scaled(a, b, 3),
                args.output.range, to);
  }

 private:
  // Only x86 multiplies bytes into words in one step, which is what makes the estimate cheap.
  static constexpr bool kEstimates = HWY_ARCH_X86 && kTunedTarget &&
                                     kOperation == Arithmetic::kAdd && sizeof(In) == 1 &&
                                     sizeof(Out) == 1;
  using D16 = DOf<Lazy<int16_t, In>>;
  using V16 = hn::Vec<D16>;

  HWY_INLINE VF32 Scaled(const In* a, const In* b, size_t part) const {
    const hn::Vec<DOf<Lazy<float, In>>> x = Fence(LoadReal(a, part, args.a));
    const hn::Vec<DOf<Lazy<float, In>>> y = Fence(LoadReal(b, part, args.b));
    const auto real = kOperation == Arithmetic::kAdd ? hn::Add(x, y) : hn::Mul(x, y);
    if constexpr (std::is_same_v<Out, float>) return real;
    return hn::Mul(Fence(real), hn::Set(DOf<float>(), args.output.factor));
  }

  // The even or the odd bytes of an operand, times its coarse factor. Nothing saturates, as the
  // other byte of each pair is multiplied by 0.
  HWY_INLINE V16 Words(const In* from, size_t operand, int odd) const {
    auto bytes = LoadBytes<Lazy<int8_t, In>>(from);
    if constexpr (std::is_unsigned_v<In>) bytes = hn::Xor(bytes, hn::Set(DOf<int8_t>(), INT8_MIN));
    const auto factor =
        hn::Set(D16(), static_cast<int16_t>(args.estimate.coarse[operand] << (8 * odd)));
    return hn::SatWidenMulPairwiseAdd(D16(), hn::BitCast(DOf<uint8_t>(), factor), bytes);
  }

  HWY_INLINE V16 FixedPoint(V16 pairs) const {
    const hn::Repartition<int32_t, D16> d;
    const SumEstimate& estimate = args.estimate;
    const V16 factors =
        hn::OddEven(hn::Set(D16(), estimate.fine[1]), hn::Set(D16(), estimate.fine[0]));
    const auto sums =
        hn::Add(hn::WidenMulPairwiseAdd(d, pairs, factors), hn::Set(d, estimate.bias));
    return hn::BitCast(D16(), hn::Shr(sums, hn::Set(d, estimate.shift)));
  }

  static HWY_INLINE V16 WholeParts(V16 even, V16 odd) {
    const hn::Repartition<uint32_t, D16> d;
    return hn::OddEven(odd, hn::BitCast(D16(), hn::ShiftRight<16>(hn::BitCast(d, even))));
  }

  // Stores nothing, and returns false, if an output is in doubt.
  HWY_INLINE bool Estimate(const In* a, const In* b, Out* to) const {
    const D16 d;
    const hn::RebindToUnsigned<D16> du;
    const V16 a_even = Words(a, 0, 0);
    const V16 a_odd = Words(a, 0, 1);
    const V16 b_even = Words(b, 1, 0);
    const V16 b_odd = Words(b, 1, 1);
    const V16 low_even = FixedPoint(hn::InterleaveLower(d, a_even, b_even));
    const V16 low_odd = FixedPoint(hn::InterleaveLower(d, a_odd, b_odd));
    const V16 high_even = FixedPoint(hn::InterleaveUpper(d, a_even, b_even));
    const V16 high_odd = FixedPoint(hn::InterleaveUpper(d, a_odd, b_odd));

    const auto least = hn::Min(hn::Min(hn::BitCast(du, low_even), hn::BitCast(du, low_odd)),
                               hn::Min(hn::BitCast(du, high_even), hn::BitCast(du, high_odd)));
    const auto doubt = hn::OddEven(hn::Zero(du), hn::Set(du, args.estimate.doubt));
    if (HWY_UNLIKELY(!hn::AllTrue(du, hn::Eq(hn::Max(least, doubt), least)))) return false;

    // Packing within blocks undoes the interleaving within blocks.
    const DOf<Out> d_out;
    const auto bytes = Demote2<Out>(WholeParts(low_even, low_odd), WholeParts(high_even, high_odd));
    hn::StoreU(hn::Clamp(bytes, hn::Set(d_out, static_cast<Out>(args.output.range.min)),
                         hn::Set(d_out, static_cast<Out>(args.output.range.max))),
               d_out, to);
    return true;
  }
};

template <class Dot, Arithmetic kOperation, class In, class Out>
BinaryKernel MakeKernel(BinaryFor<kOperation, In, Out> /*key*/) {
  return &ElementLoop<Combiner<kOperation, In, Out>, Out, In, In>::Run;
}
