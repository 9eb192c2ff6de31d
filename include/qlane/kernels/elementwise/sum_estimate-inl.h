// Adds 8-bit tensors in fixed point, at half the cost of floats. The rare group that comes too
// near a tie is done again in floats, so the bits are always those of the float formula.

struct EstimateArgs {
  BinaryArgs sum;
  const BinaryArgs* original;  // for calls, so that the copy can live in registers
  size_t* redone;
};

template <class In, class Out>
struct SumEstimator : WithArgs<EstimateArgs> {
  using Exact = ElementLoop<Combiner<Arithmetic::kAdd, In, Out>, Out, In, In>;

  HWY_INLINE void Group(const In* a, const In* b, Out* to) const {
    if (HWY_UNLIKELY(!Estimate(a, b, to))) {
      ++*args.redone;
      Redo(*args.original, a, b, to);
    }
  }

  // Some scales put many sums on a tie, and then estimating only wastes time. So the pieces start
  // small.
  static void Run(const BinaryArgs& sum, const std::byte* a, const std::byte* b, size_t count,
                  std::byte* output) {
    size_t redone = 0;
    size_t done = 0;
    for (size_t piece = 1024; sum.estimate.doubt != 0 && redone * 8 * GroupSize() <= done;
         piece *= 8) {
      if (count - done < 2 * piece) piece = count - done;
      ElementLoop<SumEstimator, Out, In, In>::Run({sum, &sum, &redone}, a + done, b + done, piece,
                                                  output + done);
      done += piece;
      if (done == count) return;
    }
    Exact::Run(sum, a + done, b + done, count - done, output + done);
  }

 private:
  using D16 = DOf<Lazy<int16_t, In>>;
  using V16 = hn::Vec<D16>;

  static HWY_NOINLINE void Redo(const BinaryArgs& sum, const In* a, const In* b, Out* to) {
    Combiner<Arithmetic::kAdd, In, Out>{{sum}}.Group(a, b, to);
  }

  // The even or the odd bytes of an operand, times its coarse factor. Nothing saturates, as the
  // other byte of each pair is multiplied by 0.
  HWY_INLINE V16 Words(const In* from, size_t operand, int odd) const {
    auto bytes = LoadBytes<Lazy<int8_t, In>>(from);
    if constexpr (std::is_unsigned_v<In>) bytes = hn::Xor(bytes, hn::Set(DOf<int8_t>(), INT8_MIN));
    const auto factor =
        hn::Set(D16(), static_cast<int16_t>(args.sum.estimate.coarse[operand] << (8 * odd)));
    return hn::SatWidenMulPairwiseAdd(D16(), hn::BitCast(DOf<uint8_t>(), factor), bytes);
  }

  HWY_INLINE V16 FixedPoint(V16 pairs) const {
    const hn::Repartition<int32_t, D16> d;
    const SumEstimate& estimate = args.sum.estimate;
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
    const auto doubt = hn::OddEven(hn::Zero(du), hn::Set(du, args.sum.estimate.doubt));
    if (HWY_UNLIKELY(!hn::AllTrue(du, hn::Eq(hn::Max(least, doubt), least)))) return false;

    // Packing within blocks undoes the interleaving within blocks.
    const DOf<Out> d_out;
    const auto bytes = Demote2<Out>(WholeParts(low_even, low_odd), WholeParts(high_even, high_odd));
    hn::StoreU(hn::Clamp(bytes, hn::Set(d_out, static_cast<Out>(args.sum.output.range.min)),
                         hn::Set(d_out, static_cast<Out>(args.sum.output.range.max))),
               d_out, to);
    return true;
  }
};

template <class Dot, Arithmetic kOperation, class In, class Out>
BinaryKernel MakeKernel(BinaryFor<kOperation, In, Out> /*key*/) {
  // Only x86 multiplies bytes into words in one step, which is what makes the estimate cheap.
  if constexpr (HWY_ARCH_X86 && kTunedTarget && kOperation == Arithmetic::kAdd && sizeof(In) == 1 &&
                sizeof(Out) == 1) {
    return &SumEstimator<In, Out>::Run;
  } else {
    return &ElementLoop<Combiner<kOperation, In, Out>, Out, In, In>::Run;
  }
}
