// Dot products whose terms run along the vector.

// The lanes of row `row` times what other(those lanes, index of their first term) returns. The mask
// drops what was loaded past a segment's end.
template <class Dot, class Other>
HWY_INLINE VI32 DotAlongRow(const RowTerms& terms, size_t row, Other other) {
  const DI32 d;
  const size_t lanes = hn::Lanes(d);
  const size_t words = terms.steps * Dot::kStepWords;
  const size_t whole = words - words % lanes;
  const auto last = hn::FirstN(d, words - whole);
  VI32 sum = hn::Zero(d);
  for (size_t segment = 0; segment < terms.segment_count; ++segment) {
    const std::byte* input = terms.rows[row] + terms.skip + terms.segments[segment];
    size_t term = segment * words * Dot::kWordTerms;
    HWY_UNROLL(2)
    for (size_t word = 0; word < whole; word += lanes) {
      const VI32 values = LoadBytes<int32_t>(input);
      sum = Dot::MulAdd(values, other(values, term), sum);
      input += 4 * lanes;
      term += Dot::kWordTerms * lanes;
    }
    if (whole == words) continue;
    const VI32 values = hn::IfThenElseZero(last, LoadBytes<int32_t>(input));
    sum = Dot::MulAdd(values, other(values, term), sum);
  }
  return sum;
}

template <class Dot>
struct LoadPattern {
  HWY_INLINE VI32 operator()(VI32 /*values*/, size_t term) const {
    return Dot::LoadWeights(pattern + term);
  }
  const int8_t* pattern;
};

template <class Dot>
void DotRows(const RowTerms& terms, const int8_t* pattern, int32_t* sums) {
  for (size_t row = 0; row < terms.row_count; ++row) {
    sums[row] = hn::ReduceSum(DI32(), DotAlongRow<Dot>(terms, row, LoadPattern<Dot>{pattern}));
  }
}

// What MulAddFolded adds beyond the wanted products: for each row and each column, the product of
// the two words of every step.
struct Folds {
  HWY_ALIGN int32_t columns[kGroupPanels * hn::MaxLanes(DI32())];
  int32_t rows[kMaxBlockRows];
};

struct SwapWords {
  template <class V>
  HWY_INLINE V operator()(V values, size_t /*term*/) const {
    return hn::Reverse2(hn::DFromV<V>(), values);
  }
};

template <class Dot>
HWY_INLINE void FoldRows(const RowTerms& terms, size_t begin, size_t end, Folds& folds) {
  const DI32 d;
  for (size_t row = begin; row < end; ++row) {
    const VI32 products = DotAlongRow<Dot>(terms, row, SwapWords());
    folds.rows[row] = hn::ReduceSum(d, hn::OddEven(hn::Zero(d), products));
  }
}

// `kept` holds `steps` steps of kPanels widened panels.
template <class Dot, size_t kPanels>
HWY_INLINE void FoldColumns(const std::byte* kept, size_t steps, Folds& folds) {
  const DI32 d;
  const size_t word_stride = kPanels * 4 * hn::Lanes(d);
  for (size_t panel = 0; panel < kPanels; ++panel) {
    const std::byte* words = kept + panel * 4 * hn::Lanes(d);
    VI32 sum = hn::Zero(d);
    for (size_t step = 0; step < steps; ++step, words += 2 * word_stride) {
      sum = Dot::MulAdd(LoadBytes<int32_t>(words), LoadBytes<int32_t>(words + word_stride), sum);
    }
    hn::Store(sum, d, folds.columns + panel * hn::Lanes(d));
  }
}
