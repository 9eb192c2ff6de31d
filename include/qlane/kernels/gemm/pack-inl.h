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

// From the vectors of a staged block to its steps, with four terms of a column in each lane.
HWY_INLINE void TransposeBlock(VI32& v0, VI32& v1, VI32& v2, VI32& v3) {
  const DI32 d;
  const DOf<int64_t> d64;
  const auto low01 = hn::BitCast(d64, hn::InterleaveLower(d, v0, v1));
  const auto low23 = hn::BitCast(d64, hn::InterleaveLower(d, v2, v3));
  const auto high01 = hn::BitCast(d64, hn::InterleaveUpper(d, v0, v1));
  const auto high23 = hn::BitCast(d64, hn::InterleaveUpper(d, v2, v3));
  v0 = hn::BitCast(d, hn::InterleaveLower(d64, low01, low23));
  v1 = hn::BitCast(d, hn::InterleaveUpper(d64, low01, low23));
  v2 = hn::BitCast(d, hn::InterleaveLower(d64, high01, high23));
  v3 = hn::BitCast(d, hn::InterleaveUpper(d64, high01, high23));
}

HWY_INLINE void TransposeStaged(std::byte* staged, size_t blocks) {
  const size_t bytes = 4 * hn::Lanes(DI32());
  for (size_t block = 0; block < blocks; ++block, staged += 4 * bytes) {
    VI32 v0 = LoadBytes<int32_t>(staged);
    VI32 v1 = LoadBytes<int32_t>(staged + bytes);
    VI32 v2 = LoadBytes<int32_t>(staged + 2 * bytes);
    VI32 v3 = LoadBytes<int32_t>(staged + 3 * bytes);
    TransposeBlock(v0, v1, v2, v3);
    StoreVectors(staged, v0, v1, v2, v3);
  }
}

// With masked loads, bytes need no staging. Columns past the last repeat it.
template <class W, size_t kWordTerms>
struct GatheringPacker {
  template <bool kWhole, class D>
  static HWY_INLINE hn::Vec<D> Gather(D d, const W* const* columns, size_t term, size_t count) {
    if constexpr (hn::MaxLanes(D()) == kBlockTerms) {
      return kWhole ? hn::LoadU(d, *columns + term) : hn::LoadN(d, *columns + term, count);
    } else {
      const hn::Half<D> half;
      return hn::Combine(d, Gather<kWhole>(half, columns + hn::MaxLanes(half) / 4, term, count),
                         Gather<kWhole>(half, columns, term, count));
    }
  }

  template <bool kWhole>
  static HWY_INLINE VI32 Load(const W* const* columns, size_t term, size_t count) {
    const DOf<W> d;
    const hn::RebindToSigned<DOf<W>> d8;
    auto bytes = PlaneSplit<W, int8_t>::Plane(d, Gather<kWhole>(d, columns, term, count), 0);
    if constexpr (!kWhole && std::is_unsigned_v<W>) {
      const auto index = hn::And(hn::Iota(d8, 0), hn::Set(d8, kBlockTerms - 1));
      bytes = hn::IfThenElseZero(hn::Lt(index, hn::Set(d8, static_cast<int8_t>(count))), bytes);
    }
    return hn::BitCast(DI32(), bytes);
  }

  template <bool kWhole>
  static HWY_INLINE void Block(const W* const* columns, size_t term, size_t count, std::byte* to,
                               VI32& sums) {
    const size_t step_bytes = kStepTerms * hn::Lanes(DI32());
    VI32 v0 = Load<kWhole>(columns, term, count);
    VI32 v1 = Load<kWhole>(columns + 1, term, count);
    VI32 v2 = Load<kWhole>(columns + 2, term, count);
    VI32 v3 = Load<kWhole>(columns + 3, term, count);
    TransposeBlock(v0, v1, v2, v3);
    StoreStep<kWordTerms>(v0, to);
    if (count > kStepTerms) StoreStep<kWordTerms>(v1, to + step_bytes);
    if (count > 2 * kStepTerms) StoreStep<kWordTerms>(v2, to + 2 * step_bytes);
    if (count > 3 * kStepTerms) StoreStep<kWordTerms>(v3, to + 3 * step_bytes);
    const auto pairs = [](VI32 quads) HWY_ATTR {
      return hn::SumsOf2(hn::BitCast(DOf<Lazy<int8_t, W>>(), quads));
    };
    sums = hn::Add(
        sums, hn::SumsOf2(hn::Add(hn::Add(pairs(v0), pairs(v1)), hn::Add(pairs(v2), pairs(v3)))));
  }

  static void Run(const PackArgs& shared) {
    const PackArgs args = shared;  // stores of bytes could alias the original
    constexpr size_t kLanes = hn::MaxLanes(DI32());
    std::byte* panel = args.panels;
    for (size_t column = 0; column < args.columns; column += kLanes, panel += args.panel_stride) {
      const W* columns[kLanes];
      HWY_UNROLL(16)
      for (size_t i = 0; i < kLanes; ++i)
        columns[i] =
            part_at<W>(args.source, min_of(column + i, args.columns - 1) * args.source_stride);
      VI32 sums = hn::LoadU(DI32(), args.column_sums + column);
      size_t term = 0;
      for (; term + kBlockTerms <= args.terms; term += kBlockTerms)
        Block<true>(columns, term, kBlockTerms, panel + term * kLanes, sums);
      if (term < args.terms)
        Block<false>(columns, term, args.terms - term, panel + term * kLanes, sums);
      hn::StoreU(sums, DI32(), args.column_sums + column);
    }
  }
};

// With kNibbles, W is a byte from 0 to 15, and a step takes two staged vectors.
template <class W, size_t kWordTerms, bool kNibbles>
void PackStaged(const PackArgs& args) {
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

template <class W, size_t kWordTerms, bool kNibbles = false>
void Pack(const PackArgs& args) {
  if constexpr (HWY_ARCH_X86 && HWY_NATIVE_MASK && sizeof(W) == 1 && !kNibbles) {
    GatheringPacker<W, kWordTerms>::Run(args);
  } else {
    PackStaged<W, kWordTerms, kNibbles>(args);
  }
}
