// Dot products whose terms run along the vector.

// The mask drops what was loaded past a segment's end.
template <class Dot>
HWY_INLINE int32_t DotAlongRow(const RowTerms& terms, size_t row, const int8_t* pattern) {
  const DI32 d;
  const size_t lanes = hn::Lanes(d);
  const size_t words = terms.steps * Dot::kStepWords;
  const size_t whole = words - words % lanes;
  const auto last = hn::FirstN(d, words - whole);
  VI32 sum = hn::Zero(d);
  for (size_t segment = 0; segment < terms.segment_count; ++segment) {
    const std::byte* input = terms.rows[row] + terms.skip + terms.segments[segment];
    const int8_t* weights = pattern + segment * words * Dot::kWordTerms;
    HWY_UNROLL(2)
    for (size_t word = 0; word < whole; word += lanes) {
      sum = Dot::MulAdd(LoadBytes<int32_t>(input), Dot::LoadWeights(weights), sum);
      input += 4 * lanes;
      weights += Dot::kWordTerms * lanes;
    }
    if (whole == words) continue;
    sum = Dot::MulAdd(hn::IfThenElseZero(last, LoadBytes<int32_t>(input)),
                      Dot::LoadWeights(weights), sum);
  }
  return hn::ReduceSum(d, sum);
}

template <class Dot>
void DotRows(const RowTerms& terms, const int8_t* pattern, int32_t* sums) {
  for (size_t row = 0; row < terms.row_count; ++row)
    sums[row] = DotAlongRow<Dot>(terms, row, pattern);
}
