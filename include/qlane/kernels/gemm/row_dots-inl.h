// Dot products whose terms run along the vector.

// Adds the lanes of each of four vectors to sums[0] ... sums[3].
template <class D>
HWY_INLINE void AddLaneSums(D d, hn::Vec<D> v0, hn::Vec<D> v1, hn::Vec<D> v2, hn::Vec<D> v3,
                            int32_t* sums) {
  using T = hn::TFromD<D>;
  const hn::FixedTag<T, 4> d4;
  const hn::FixedTag<int32_t, 4> d_bits;
#if HWY_HAVE_SCALABLE || HWY_TARGET_IS_SVE
  const auto total = hn::Dup128VecFromValues(d4, hn::ReduceSum(d, v0), hn::ReduceSum(d, v1),
                                             hn::ReduceSum(d, v2), hn::ReduceSum(d, v3));
#else
  const auto v02 = hn::Add(hn::InterleaveLower(d, v0, v2), hn::InterleaveUpper(d, v0, v2));
  const auto v13 = hn::Add(hn::InterleaveLower(d, v1, v3), hn::InterleaveUpper(d, v1, v3));
  const auto total =
      AddBlocks(d, hn::Add(hn::InterleaveLower(d, v02, v13), hn::InterleaveUpper(d, v02, v13)));
#endif
  const auto before = hn::BitCast(d4, hn::LoadU(d_bits, sums));
  hn::StoreU(hn::BitCast(d_bits, hn::Add(before, total)), d_bits, sums);
}

// One row for each sum. The mask drops what was loaded past a segment's end.
template <class Dot, class... V>
HWY_INLINE void DotAlongRows(const RowTerms& terms, size_t first, const int8_t* pattern,
                             V&... sums) {
  const DI32 d;
  const size_t lanes = hn::Lanes(d);
  const size_t words = terms.steps * Dot::kStepWords;
  const auto last = hn::FirstN(d, words % lanes);
  for (size_t segment = 0; segment < terms.segment_count; ++segment) {
    const int8_t* weights = pattern + segment * words * Dot::kWordTerms;
    size_t at = terms.skip + terms.segments[segment];
    for (size_t left = words / lanes; left != 0;
         --left, at += 4 * lanes, weights += Dot::kWordTerms * lanes) {
      const std::byte* const* row = terms.rows + first;
      ((sums = Dot::MulAdd(LoadBytes<int32_t>(*row++ + at), Dot::LoadWeights(weights), sums)), ...);
    }
    if (words % lanes == 0) continue;
    const std::byte* const* row = terms.rows + first;
    ((sums = Dot::MulAdd(hn::IfThenElseZero(last, LoadBytes<int32_t>(*row++ + at)),
                         Dot::LoadWeights(weights), sums)),
     ...);
  }
}

template <class Dot>
void DotRows(const RowTerms& terms, const int8_t* pattern, int32_t* sums) {
  const DI32 d;
  size_t row = 0;
  if constexpr (kTunedTarget) {
    for (; row + 4 <= terms.row_count; row += 4) {
      VI32 s0 = hn::Zero(d);
      VI32 s1 = s0;
      VI32 s2 = s0;
      VI32 s3 = s0;
      DotAlongRows<Dot>(terms, row, pattern, s0, s1, s2, s3);
      hwy::ZeroBytes<4 * sizeof(int32_t)>(sums + row);
      AddLaneSums(d, s0, s1, s2, s3, sums + row);
    }
  }
  for (; row < terms.row_count; ++row) {
    VI32 sum = hn::Zero(d);
    DotAlongRows<Dot>(terms, row, pattern, sum);
    sums[row] = hn::ReduceSum(d, sum);
  }
}
