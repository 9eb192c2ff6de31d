// Splits one operand into the magnitudes and signs that SignDot multiplies, and covers a block.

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

// Splits as many rows at a time as its buffer holds. The panels form whole groups.
template <class Dot>
HWY_INLINE void MultiplySplitRows(const MultiplyArgs& args, size_t panels) {
  constexpr size_t kRows = kTileRows<Dot>;
  constexpr size_t kMostRows = 48;
  const RowTerms terms = args.terms;
  const size_t steps = terms.segment_count * terms.steps;
  const size_t stride = round_up(steps, hn::Lanes(DI32())) * kStepBytes;
  const size_t batch = min_of(kSplitTerms / stride / kRows * kRows, kMostRows);
  const size_t most = min_of(batch, round_up(terms.row_count, kRows));
  SplitRows<Dot> split;
  const std::byte* rows[kMostRows];
  int32_t corrections[kMostRows];
  for (size_t i = 0; i < most; ++i) rows[i] = split.Row(i * stride);
  MultiplyArgs part = args;
  part.panel_count = panels;
  part.corrections = corrections;
  for (size_t first = 0; first < terms.row_count; first += batch) {
    const size_t count = min_of(batch, terms.row_count - first);
    const bool joins = terms.segment_count > 1;
    // All are joined first, as a load would wait for the several stores that it spans.
    for (size_t i = 0; joins && i < count; ++i) split.Join(terms, first + i, i * stride);
    for (size_t i = 0; i < count; ++i) {
      const std::byte* from =
          joins ? rows[i] : terms.rows[first + i] + terms.skip + *terms.segments;
      corrections[i] = split.Split(from, steps, i * stride);
    }
    for (size_t i = count; i % kRows != 0; ++i) {
      rows[i] = rows[0];
      corrections[i] = 0;
    }
    part.terms = {rows, count, &kOneSegment, 1, 0, steps};
    Multiply<Dot>(part);
    part.start += batch * part.start_stride;
    part.sums += batch * part.sums_stride;
  }
}

// A spare panel cannot repay splitting the rows.
template <class Dot>
HWY_INLINE void MultiplySplitPanel(const MultiplyArgs& args, size_t panel) {
  using Swapped = WeightSignDot<typename Dot::Fed>;
  const DI32 d;
  const std::byte* weights = args.panels + panel * args.panel_stride;
  VI32 excess = hn::Zero(d);
  for (size_t step = 0; step < args.terms.segment_count * args.terms.steps; ++step) {
    excess = Swapped::MulAdd(hn::Zero(d),
                             Dot::LoadWeights(weights + step * kStepBytes * hn::Lanes(d)), excess);
  }
  HWY_ALIGN int32_t corrections[hn::MaxLanes(d)];
  hn::Store(hn::Neg(excess), d, corrections);
  MultiplyArgs part = args;
  part.corrections = corrections;
  constexpr size_t kTall =
      9 / kTileRows<Dot> * kTileRows<Dot>;  // as many as have a pointer register
  const size_t rows = args.terms.row_count;
  Tile<Swapped, kTall, 1>::Run(part, 0, rows - rows % kTall, panel);
  Tile<Swapped, kTileRows<Dot>, 1>::Run(part, rows - rows % kTall, rows, panel);
}

template <class Dot>
void MultiplySplit(const MultiplyArgs& args) {
  // Nor can one group repay joining short segments, as those of a stem are.
  const bool stem =
      args.panel_count < 2 * kGroupPanels && args.terms.segment_count > 1 && args.terms.steps <= 3;
  size_t panel = stem ? 0 : args.panel_count - args.panel_count % kGroupPanels;
  if (panel != 0) MultiplySplitRows<Dot>(args, panel);
  for (; panel < args.panel_count; ++panel) MultiplySplitPanel<Dot>(args, panel);
}
