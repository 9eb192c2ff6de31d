// Packs weights into panels of int8 planes, and sums each column.
//
// Within a step, a panel holds kStepTerms / kWordTerms vectors, each with one word of every
// column. Getting there is a transposition. Blocks of 16 terms are first staged so that vector j of
// four holds columns j, j + 4, j + 8 ...; the rest is then a 4x4 transposition within each 128-bit
// block, which works for any vector length.

inline constexpr size_t kBlockTerms = 16;
inline constexpr size_t kStagedBytes = 4096;

// Stages one plane of `terms` weights of one column, padded with zeros to whole blocks.
template <class W>
HWY_INLINE void StageColumn(const W* from, size_t terms, size_t plane, size_t block_stride,
                            int8_t* to) {
  using Split = PlaneSplit<W, int8_t>;
  constexpr size_t kLanes = 16 / sizeof(W);
  const hn::FixedTag<W, kLanes> d;
  const hn::Rebind<int8_t, decltype(d)> d8;
  const auto place = [=](size_t i) {
    return to + i / kBlockTerms * block_stride + i % kBlockTerms;
  };
  size_t i = 0;
  for (; i + kLanes <= terms; i += kLanes) {
    hn::StoreU(Split::Plane(d, hn::LoadU(d, from + i), plane), d8, place(i));
  }
  for (; i < round_up(terms, kBlockTerms); i += kLanes) {
    const size_t left = terms - min_of(i, terms);
    const auto bytes = Split::Plane(d, LoadFirst(d, from + min_of(i, terms), left), plane);
    hn::StoreU(hn::IfThenElseZero(hn::FirstN(d8, left), bytes), d8, place(i));
  }
}

template <class W>
void Stage(const StageArgs& shared) {
  const StageArgs args = shared;  // stores of bytes could alias the original
  const size_t block_bytes = kBlockTerms * args.lanes;
  if (args.columns < args.lanes) {
    hwy::ZeroBytes(args.staged, div_up(args.terms, kBlockTerms) * block_bytes);
  }
  for (size_t c = 0; c < args.columns; ++c) {
    StageColumn(part_at<W>(args.source, c * args.source_stride), args.terms, args.plane,
                block_bytes,
                part_at<int8_t>(args.staged, c % 4 * block_bytes / 4 + c / 4 * kBlockTerms));
  }
}

// Stores one step, given four terms in each lane.
template <size_t kWordTerms>
HWY_INLINE void StoreStep(VI32 quads, std::byte* to) {
  if constexpr (kWordTerms == 4) {
    StoreBytes(quads, to);
  } else if constexpr (kWordTerms == 1) {
    const hn::Rebind<uint8_t, DI32> d8;
    auto bits = hn::BitCast(DOf<uint32_t>(), quads);
    HWY_UNROLL(4)
    for (size_t term = 0; term < kStepTerms; ++term, bits = hn::ShiftRight<8>(bits)) {
      hn::StoreU(hn::TruncateTo(d8, bits), d8, part_at<uint8_t>(to, term * hn::Lanes(d8)));
    }
  } else {
    const VI32 first_pairs = hn::ShiftRight<16>(hn::ShiftLeft<16>(quads));
    StoreBytes(RestoreOrder<2>(Demote2<int16_t>(first_pairs, hn::ShiftRight<16>(quads))), to);
  }
}

// Transposes staged blocks in place, leaving four terms of each column in a lane of each vector.
HWY_INLINE void TransposeStaged(std::byte* staged, size_t blocks) {
  const DI32 d;
  const DOf<int64_t> d64;
  const size_t bytes = 4 * hn::Lanes(d);
  for (size_t block = 0; block < blocks; ++block, staged += 4 * bytes) {
    const VI32 c0 = LoadBytes<int32_t>(staged);
    const VI32 c1 = LoadBytes<int32_t>(staged + bytes);
    const VI32 c2 = LoadBytes<int32_t>(staged + 2 * bytes);
    const VI32 c3 = LoadBytes<int32_t>(staged + 3 * bytes);
    const auto low01 = hn::BitCast(d64, hn::InterleaveLower(d, c0, c1));
    const auto low23 = hn::BitCast(d64, hn::InterleaveLower(d, c2, c3));
    const auto high01 = hn::BitCast(d64, hn::InterleaveUpper(d, c0, c1));
    const auto high23 = hn::BitCast(d64, hn::InterleaveUpper(d, c2, c3));
    StoreVectors(staged, hn::InterleaveLower(d64, low01, low23),
                 hn::InterleaveUpper(d64, low01, low23), hn::InterleaveLower(d64, high01, high23),
                 hn::InterleaveUpper(d64, high01, high23));
  }
}

// With kNibbles, W is a byte from 0 to 15, and a step takes two staged vectors.
template <class W, size_t kWordTerms, bool kNibbles = false>
void Pack(const PackArgs& args) {
  const DI32 d;
  const size_t lanes = hn::Lanes(d);
  const size_t step_bytes = kStepTerms * lanes;
  const size_t staged_terms = kStagedBytes / lanes;
  HWY_ALIGN std::byte staged[kStagedBytes];
  for (size_t plane = 0; plane < sizeof(W); ++plane) {
    for (size_t column = 0; column < args.columns; column += lanes) {
      const size_t columns = min_of(lanes, args.columns - column);
      std::byte* to = args.panels + plane * args.plane_stride + column / lanes * args.panel_stride;
      int32_t* column_sums = args.column_sums + plane * args.padded_columns + column;
      VI32 sums = hn::LoadU(d, column_sums);
      for (size_t term = 0; term < args.terms; term += staged_terms) {
        const size_t terms = min_of(staged_terms, args.terms - term);
        baseline_stage<W>({args.source + column * args.source_stride + term * sizeof(W),
                           args.source_stride, columns, terms, plane, lanes, staged});
        TransposeStaged(staged, div_up(terms, kBlockTerms));
        constexpr size_t kVectors = kNibbles ? 2 : 1;
        for (size_t step = 0; step < div_up(terms, kStepTerms);
             step += kVectors, to += step_bytes) {
          // Unfenced, these loads crash Clang 22 for SVE.
          VI32 quads = Fence(LoadBytes<int32_t>(staged + step * step_bytes));
          VI32 summed = quads;
          if constexpr (kNibbles) {
            const VI32 next = Fence(LoadBytes<int32_t>(staged + (step + 1) * step_bytes));
            summed = hn::Add(quads, next);  // no byte carries
            quads = hn::Or(quads, hn::ShiftLeft<4>(next));
          }
          StoreStep<kWordTerms>(quads, to);
          sums = hn::Add(sums, hn::SumsOf2(hn::SumsOf2(hn::BitCast(DOf<int8_t>(), summed))));
        }
      }
      hn::StoreU(sums, d, column_sums);
    }
  }
}
