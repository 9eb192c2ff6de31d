// Splits fed rows into the magnitudes and signs that SignDot multiplies.

// A few rows, each with its segments joined.
template <class Dot>
class SplitRows {
  using D = DOf<Lazy<int32_t, Dot>>;
  using D8 = hn::Repartition<int8_t, D>;

 public:
  // Splits `steps` steps at `from`, which may be Row(offset) itself. Returns what MulAddSplit
  // leaves out of each sum of the row.
  HWY_INLINE int32_t Split(const std::byte* from, size_t steps, size_t offset) {
    const size_t lanes = hn::Lanes(D());
    std::byte* to = planes_ + offset;
    auto excess = hn::Zero(D());
    for (; steps > lanes; steps -= lanes, from += 4 * lanes, to += 4 * lanes) {
      SplitVector(LoadBytes<int32_t>(from), to, excess);
    }
    SplitVector(hn::IfThenElseZero(hn::FirstN(D(), steps), LoadBytes<int32_t>(from)), to, excess);
    return -hn::ReduceSum(D(), excess);
  }

  HWY_INLINE void Join(const RowTerms& terms, size_t row, size_t offset) {
    const size_t bytes = terms.steps * kStepBytes;
    const std::byte* const first = terms.rows[row] + terms.skip;
    const size_t* const end = terms.segments + terms.segment_count;
    std::byte* to = planes_ + offset;
    for (const size_t* segment = terms.segments; segment != end; ++segment, to += bytes) {
      const std::byte* const from = first + *segment;
      size_t at = 0;
      do {
        StoreBytes(LoadBytes<int8_t>(from + at), to + at);
      } while ((at += hn::Lanes(D8())) < bytes);
    }
  }

  const std::byte* Row(size_t offset) const { return planes_ + offset; }

 private:
  static HWY_INLINE void SplitVector(hn::Vec<D> words, std::byte* to, hn::Vec<D>& excess) {
    const auto values = hn::BitCast(D8(), words);
    const auto magnitudes = hn::BitCast(D(), hn::Abs(values));
    const auto signs = hn::BitCast(D(), hn::BroadcastSignBit(values));
    StoreBytes(magnitudes, to);
    StoreBytes(signs, to + kSplitPlaneBytes);
    excess = Dot::MulAddSplit(magnitudes, signs, hn::Zero(D()), excess);
  }

  HWY_ALIGN std::byte planes_[2 * kSplitPlaneBytes];
};
