// Reads plain weights: packs those stored across the columns, and multiplies those stored along
// the terms in place.

// Two panels at a time, so that a vector holds a pair of terms for each of their columns.
template <class W, size_t kWordTerms>
struct AcrossPacker {
  using D16 = hn::Repartition<uint16_t, DOf<W>>;
  using V16 = hn::Vec<D16>;
  // A band of rows serves every panel while its cache lines are near. Its sums fit int16.
  static constexpr size_t kBandTerms = 32;

  // One plane of one term, as the low bytes of the lanes. The source stops at `end`.
  template <bool kWhole>
  static HWY_INLINE V16 LoadTerm(const std::byte* from, const std::byte* end, bool present,
                                 size_t columns, size_t plane) {
    const hn::Rebind<W, D16> d;
    if (!kWhole && !present) return hn::Zero(D16());
    const auto values =
        kWhole ? hn::LoadU(d, part_at<W>(from, 0))
        : static_cast<size_t>(end - from) >= hn::Lanes(d) * sizeof(W)
            ? hn::IfThenElseZero(hn::FirstN(d, columns), hn::LoadU(d, part_at<W>(from, 0)))
            : LoadFirst(d, part_at<W>(from, 0), columns);
    const auto bytes = PlaneSplit<W, int8_t>::Plane(d, values, plane);
    return hn::PromoteTo(D16(), hn::BitCast(hn::Rebind<uint8_t, D16>(), bytes));
  }

  template <bool kWhole>
  static HWY_INLINE void Band(const PackArgs& args, size_t plane, size_t first_term, size_t terms,
                              size_t column, std::byte* to) {
    const DI32 d;
    const D16 d16;
    const size_t lanes = hn::Lanes(d);
    const size_t stride = args.source_stride;
    const size_t left = min_of(args.columns - column, 2 * lanes);
    const std::byte* end = args.source + (args.terms - 1) * stride + args.columns * sizeof(W);
    const bool both = kWhole || left > lanes;
    const std::byte* from = args.source + first_term * stride + column * sizeof(W);
    auto sums = hn::Zero(hn::RebindToSigned<D16>());
    for (size_t term = 0; term < terms; term += kStepTerms, to += kStepBytes * lanes) {
      const V16 t0 = LoadTerm<kWhole>(from + term * stride, end, true, left, plane);
      const V16 t1 =
          LoadTerm<kWhole>(from + (term + 1) * stride, end, term + 1 < terms, left, plane);
      const V16 t2 =
          LoadTerm<kWhole>(from + (term + 2) * stride, end, term + 2 < terms, left, plane);
      const V16 t3 =
          LoadTerm<kWhole>(from + (term + 3) * stride, end, term + 3 < terms, left, plane);
      const V16 low = hn::Or(t0, hn::ShiftLeft<8>(t1));
      const V16 high = hn::Or(t2, hn::ShiftLeft<8>(t3));
      sums = hn::Add(sums, hn::Add(hn::SumsOf2(hn::BitCast(DOf<int8_t>(), low)),
                                   hn::SumsOf2(hn::BitCast(DOf<int8_t>(), high))));
      constexpr bool kQuads = kWordTerms == 4;
      StoreBytes(
          kQuads ? hn::InterleaveWholeLower(d16, low, high) : hn::ConcatLowerLower(d16, high, low),
          to);
      if (!both) continue;
      StoreBytes(
          kQuads ? hn::InterleaveWholeUpper(d16, low, high) : hn::ConcatUpperUpper(d16, high, low),
          to + args.panel_stride);
    }
    int32_t* totals = args.column_sums + plane * args.padded_columns + column;
    hn::StoreU(hn::Add(hn::LoadU(d, totals), hn::PromoteLowerTo(d, sums)), d, totals);
    if (!both) return;
    hn::StoreU(hn::Add(hn::LoadU(d, totals + lanes), hn::PromoteUpperTo(d, sums)), d,
               totals + lanes);
  }

  static void Run(const PackArgs& shared) {
    const PackArgs args = shared;  // stores of bytes could alias the original
    const size_t lanes = hn::Lanes(DI32());
    for (size_t plane = 0; plane < sizeof(W); ++plane) {
      for (size_t term = 0; term < args.terms; term += kBandTerms) {
        const size_t terms = min_of(kBandTerms, args.terms - term);
        std::byte* to = args.panels + plane * args.plane_stride + term * lanes;
        for (size_t column = 0; column < args.columns;
             column += 2 * lanes, to += 2 * args.panel_stride) {
          if (terms % kStepTerms == 0 && column + 2 * lanes <= args.columns) {
            Band<true>(args, plane, term, terms, column, to);
          } else {
            Band<false>(args, plane, term, terms, column, to);
          }
        }
      }
    }
  }
};

// Float and mixed panels hold the terms in the source's own order.
template <class W>
void PackRealAcross(const PackArgs& shared) {
  constexpr size_t kBandTerms = 32;
  const PackArgs args = shared;  // stores of bytes could alias the original
  const hn::Rebind<W, DI32> d;
  const size_t lanes = hn::Lanes(d);
  for (size_t first = 0; first < args.terms; first += kBandTerms) {
    const size_t end = min_of(first + kBandTerms, args.terms);
    std::byte* panel = args.panels;
    for (size_t column = 0; column < args.columns; column += lanes, panel += args.panel_stride) {
      const size_t left = args.columns - column;
      HWY_UNROLL(4)
      for (size_t term = first; term < end; ++term) {
        const W* from = part_at<W>(args.source, term * args.source_stride) + column;
        const auto values =
            HWY_LIKELY(left >= lanes) ? hn::LoadU(d, from) : LoadFirst(d, from, left);
        if constexpr (std::is_same_v<W, float>) {
          StoreBytes(values, panel + term * lanes * sizeof(W));
        } else {
          hn::StoreU(PlaneSplit<W, int8_t>::Plane(d, values, 0), hn::Rebind<int8_t, DI32>(),
                     part_at<int8_t>(panel, term * lanes));
        }
      }
    }
  }
}

// The tile on int8 weights [terms][columns]: its panels lie side by side in each of their rows.
template <class Dot>
struct MixedAcrossDots {
  // Few enough rows for the prefetcher to follow, and for one set of the cache to hold.
  static constexpr size_t kBandTerms = 16;

  template <class... V>
  static HWY_INLINE void Panels(const DotColumnsArgs& args, size_t first, size_t end, size_t column,
                                V... sums) {
    const size_t lanes = hn::Lanes(DI32());
    const int32_t* start = args.sums + column;
    if (first != 0) ((sums = LoadBytes<float>(start), start += lanes), ...);
    const std::byte* weights = args.weights + first * args.weight_stride + column;
    std::byte* unused = nullptr;
    for (size_t term = first; term < end; ++term, weights += args.weight_stride) {
      Tile<Dot, 1, sizeof...(V)>::template Word<0>(&args.fed, term * sizeof(float), weights,
                                                   weights, lanes, unused, sums...);
    }
    StoreVectors(reinterpret_cast<std::byte*>(args.sums + column), sums...);
  }

  static void Run(const DotColumnsArgs& shared) {
    const DotColumnsArgs args = shared;
    const size_t lanes = hn::Lanes(DI32());
    const VF32 z = hn::Zero(DOf<float>());
    for (size_t first = 0; first == 0 || first < args.terms; first += kBandTerms) {
      const size_t end = min_of(first + kBandTerms, args.terms);
      size_t column = 0;
      for (; column + kRowPanels * lanes <= args.columns; column += kRowPanels * lanes) {
        Panels(args, first, end, column, z, z, z, z, z, z, z, z);
      }
      for (; column + 2 * lanes <= args.columns; column += 2 * lanes)
        Panels(args, first, end, column, z, z);
      if (column + lanes <= args.columns) Panels(args, first, end, column, z);
    }
    // The last vector overlaps the one before.
    if (args.columns % lanes != 0) Panels(args, 0, args.terms, args.columns - lanes, z);
  }
};

// The same for an integer row of type Stored, as 16-bit pairs of terms. A strip is two panels wide.
template <class W, class Stored>
struct AcrossDots {
  using D16 = DOf<Lazy<int16_t, W>>;
  using Sum = hn::Vec<hn::Repartition<int32_t, D16>>;
  static constexpr size_t kBandTerms = 32;

  struct Band {
    const int16_t* input;  // less the zero point, and 0 after an odd term
    size_t terms;
    const std::byte* weights;
    size_t stride;
    int32_t* sums;
  };

  static HWY_INLINE hn::Vec<D16> LoadWeights(const std::byte* from) {
    const hn::Rebind<W, D16> d;
    return hn::PromoteTo(D16(),
                         PlaneSplit<W, int8_t>::Plane(d, hn::LoadU(d, part_at<W>(from, 0)), 0));
  }

  template <class... V>
  static HWY_INLINE void AddPair(const std::byte* pair, const std::byte* first, size_t next,
                                 Sum& low, Sum& high, V&... rest) {
    const auto w0 = LoadWeights(first);
    const auto w1 = LoadWeights(first + next);
    low = MulAddPair(pair, hn::BitCast(DI32(), hn::InterleaveLower(D16(), w0, w1)), low);
    high = MulAddPair(pair, hn::BitCast(DI32(), hn::InterleaveUpper(D16(), w0, w1)), high);
    if constexpr (sizeof...(V) != 0) AddPair(pair, first + hn::Lanes(D16()), next, rest...);
  }

  // Interleaving has left alternate runs of four columns in each vector. The first `done` are
  // dropped.
  template <class... V>
  static HWY_INLINE void Flush(int32_t* sums, size_t done, Sum low, Sum high, V... rest) {
    const hn::FixedTag<hn::TFromV<Sum>, 4> d4;
    const size_t lanes = hn::Lanes(DI32());
    HWY_ALIGN int32_t staged[2 * hn::MaxLanes(DI32())];
    StoreVectors(reinterpret_cast<std::byte*>(staged), low, high);
    HWY_UNROLL(4)
    for (size_t at = 0; at < 2 * lanes; at += 4) {
      auto run = hn::Load(d4, staged + at / 4 % 2 * lanes + at / 8 * 4);
      if (at < done) run = hn::IfThenZeroElse(hn::FirstN(d4, done - at), run);
      hn::StoreU(hn::Add(hn::LoadU(d4, sums + at), run), d4, sums + at);
    }
    if constexpr (sizeof...(V) != 0) Flush(sums + 2 * lanes, 0, rest...);
  }

  template <class... V>
  static HWY_INLINE void Strips(const Band& band, size_t column, size_t done, V... sums) {
    const std::byte* weights = band.weights + column;
    for (size_t term = 0; term < band.terms; term += 2) {
      AddPair(reinterpret_cast<const std::byte*>(band.input + term), weights + term * band.stride,
              term + 1 < band.terms ? band.stride : 0, sums...);
    }
    Flush(band.sums + column, done, sums...);
  }

  static void Run(const DotColumnsArgs& shared) {
    const DotColumnsArgs args = shared;
    const D16 d;
    const size_t strip = hn::Lanes(d);
    const Sum z = hn::Zero(DI32());
    HWY_ALIGN int16_t input[kBandTerms + hn::MaxLanes(d)];
    for (size_t first = 0; first < args.terms; first += kBandTerms) {
      const Band band = {input, min_of(kBandTerms, args.terms - first),
                         args.weights + first * args.weight_stride, args.weight_stride, args.sums};
      for (size_t i = 0; i < band.terms; i += strip) {
        const auto fed = LoadWidened(d, part_at<Stored>(args.fed, 0) + first + i);
        const auto centered = hn::Sub(fed, hn::Set(d, static_cast<int16_t>(args.fed_zero)));
        hn::StoreU(hn::IfThenElseZero(hn::FirstN(d, band.terms - i), centered), d, input + i);
      }
      size_t column = 0;
      for (; kTunedTarget && column + 4 * strip <= args.columns; column += 4 * strip) {
        Strips(band, column, 0, z, z, z, z, z, z, z, z);
      }
      for (; column < args.columns; column += strip) {
        const size_t start = min_of(column, args.columns - strip);  // the last may overlap
        Strips(band, start, column - start, z, z);
      }
    }
  }
};

// Four columns at a time, with the terms along the vector. The fed row has elements of type Stored.
template <class Dot, class Input, class W, class Stored>
struct ColumnDots {
  using Fed = typename Dot::Fed;
  static constexpr bool kFloat = std::is_same_v<W, float>;
  using Operand = std::conditional_t<kFloat, float, Fed>;
  using DSum = DOf<typename Dot::Sum>;
  using Sum = hn::Vec<DSum>;
  // Whether the zero point can be subtracted first. Otherwise it is multiplied separately.
  static constexpr bool kCenters = kFloat || sizeof(Input) < sizeof(Fed);

  template <bool kWhole>
  static HWY_INLINE VI32 LoadWeights(const std::byte* from, size_t terms,
                                     [[maybe_unused]] size_t done) {
    const hn::Rebind<W, DOf<Operand>> d;
    const auto values =
        kWhole ? hn::LoadU(d, part_at<W>(from, 0)) : LoadFirst(d, part_at<W>(from, 0), terms);
    if constexpr (kFloat) {
      // A zero input would not cancel an infinite weight.
      return AsBits(done == 0 ? values : hn::IfThenZeroElse(hn::FirstN(d, done), values));
    } else if constexpr (Dot::kWidens) {
      return hn::BitCast(DI32(),
                         hn::PromoteTo(DOf<Fed>(), PlaneSplit<W, int8_t>::Plane(d, values, 0)));
    } else {
      return hn::BitCast(DI32(), PlaneSplit<W, int8_t>::Plane(d, values, 0));
    }
  }

  // One vector of terms from `term` on, of which the first `done` have been added already. Those,
  // and lanes past the end, hold the zero point, and so cancel.
  template <bool kWhole, class... V>
  static HWY_INLINE void Step(const DotColumnsArgs& args, const std::byte* const* columns,
                              size_t term, size_t done, V&... sums, V&... zero_sums) {
    const DOf<Operand> d;
    const auto zero = hn::Set(d, static_cast<Operand>(args.fed_zero));
    auto input = LoadWidened(d, part_at<Stored>(args.fed, 0) + term);
    if (done != 0) input = hn::IfThenElse(hn::FirstN(d, done), zero, input);
    if constexpr (!kWhole) input = hn::IfThenElse(hn::FirstN(d, args.terms - term), input, zero);
    if constexpr (kCenters && !kFloat) input = hn::Sub(input, zero);
    (Column(hn::BitCast(DI32(), input), hn::BitCast(DI32(), zero),
            LoadWeights<kWhole>(*columns++ + term * sizeof(W), args.terms - term, done), sums,
            zero_sums),
     ...);
  }

  static HWY_INLINE void Column(VI32 input, VI32 zero, VI32 weights, Sum& sum, Sum& zero_sum) {
    sum = Dot::MulAdd(input, weights, sum);
    if constexpr (!kCenters) zero_sum = Dot::MulAdd(zero, weights, zero_sum);
  }

  template <class... V>
  static HWY_INLINE void FourShort(const DotColumnsArgs& args, size_t first, V... sums,
                                   V... zero_sums) {
    const size_t stride = args.weight_stride;
    const std::byte* from = args.weights + first * stride;
    const std::byte* const columns[] = {from, from + stride, from + 2 * stride, from + 3 * stride};
    Step<false, V...>(args, columns, 0, 0, sums..., zero_sums...);
    AddLaneSums(DSum(), hn::Sub(sums, zero_sums)..., args.sums + first);
  }

  template <class... V>
  static HWY_INLINE void Four(const DotColumnsArgs& args, size_t first, V... sums, V... zero_sums) {
    const std::byte* columns[4];
    HWY_UNROLL(4)
    for (size_t i = 0; i < 4; ++i) {
      columns[i] = args.weights + min_of(first + i, args.columns - 1) * args.weight_stride;
    }
    const size_t lanes = hn::Lanes(DOf<Operand>());
    size_t term = 0;
    for (; term + lanes <= args.terms; term += lanes) {
      Step<true, V...>(args, columns, term, 0, sums..., zero_sums...);
    }
    if (term == 0) {
      Step<false, V...>(args, columns, 0, 0, sums..., zero_sums...);
    } else if (term < args.terms) {
      const size_t last = args.terms - lanes;
      Step<true, V...>(args, columns, last, term - last, sums..., zero_sums...);
    }
    AddLaneSums(DSum(), hn::Sub(sums, zero_sums)..., args.sums + first);
  }

  static void Run(const DotColumnsArgs& shared) {
    const DotColumnsArgs args = shared;
    const Sum z = hn::Zero(DSum());
    size_t first = 0;
    // The sums of attention are often one vector long, and would notice the general loop.
    if (HWY_NATIVE_MASK && args.terms <= hn::Lanes(DOf<Operand>())) {
      for (; first + 4 <= args.columns; first += 4)
        FourShort<Sum, Sum, Sum, Sum>(args, first, z, z, z, z, z, z, z, z);
    }
    for (; first < args.columns; first += 4) {
      Four<Sum, Sum, Sum, Sum>(args, first, z, z, z, z, z, z, z, z);
    }
  }
};

// ColumnDots for a mixed product. Each column has two sums, to hide the latency of additions.
template <class Dot, class W>
struct MixedColumnDots {
  template <bool kZeroPoints, bool kWhole>
  static HWY_INLINE VF32 LoadWeights(const std::byte* from, size_t terms, const float* zero) {
    const hn::Rebind<W, DI32> d;
    const auto values =
        kWhole ? hn::LoadU(d, part_at<W>(from, 0)) : LoadFirst(d, part_at<W>(from, 0), terms);
    const VF32 weights = Dot::Widen(PlaneSplit<W, int8_t>::Plane(d, values, 0));
    return kZeroPoints ? hn::Add(weights, hn::Set(DOf<float>(), *zero)) : weights;
  }

  // One vector of terms from `term` on, of which the first `done` have been added already.
  template <bool kZeroPoints, bool kWhole, class... V>
  static HWY_INLINE void Step(const DotColumnsArgs& args, const std::byte* const* columns,
                              const float* zeros, size_t term, size_t done, V&... sums) {
    const DOf<float> d;
    const size_t count = min_of(args.terms, hn::Lanes(d) - 1);
    VF32 input = hn::LoadU(d, part_at<float>(args.fed, 0) + term);
    if (done != 0) input = hn::IfThenZeroElse(hn::FirstN(d, done), input);
    if constexpr (!kWhole) input = hn::IfThenElseZero(hn::FirstN(d, count), input);
    ((sums = hn::MulAdd(input, LoadWeights<kZeroPoints, kWhole>(*columns++ + term, count, zeros++),
                        sums)),
     ...);
  }

  template <bool kZeroPoints, class... V>
  static HWY_INLINE void Four(const DotColumnsArgs& args, size_t first, V... even, V... odd) {
    const std::byte* columns[4];
    float zeros[4] = {};
    HWY_UNROLL(4)
    for (size_t i = 0; i < 4; ++i) {
      const size_t column = min_of(first + i, args.columns - 1);
      columns[i] = args.weights + column * args.weight_stride;
      if constexpr (kZeroPoints) zeros[i] = args.negated_zero_points[column];
    }
    const size_t lanes = hn::Lanes(DI32());
    size_t term = 0;
    for (; term + 2 * lanes <= args.terms; term += 2 * lanes) {
      Step<kZeroPoints, true>(args, columns, zeros, term, 0, even...);
      Step<kZeroPoints, true>(args, columns, zeros, term + lanes, 0, odd...);
    }
    if (term + lanes <= args.terms) {
      Step<kZeroPoints, true>(args, columns, zeros, term, 0, even...);
      term += lanes;
    }
    if (HWY_UNLIKELY(term == 0)) {
      Step<kZeroPoints, false>(args, columns, zeros, 0, 0, odd...);
    } else if (term < args.terms) {
      const size_t last = args.terms - lanes;
      Step<kZeroPoints, true>(args, columns, zeros, last, term - last, odd...);
    }
    AddLaneSums(DOf<float>(), hn::Add(even, odd)..., args.sums + first);
  }

  static void Run(const DotColumnsArgs& shared) {
    const DotColumnsArgs args = shared;
    const VF32 z = hn::Zero(DOf<float>());
    for (size_t first = 0; first < args.columns; first += 4) {
      if (args.negated_zero_points == nullptr) {
        Four<false, VF32, VF32, VF32, VF32>(args, first, z, z, z, z, z, z, z, z);
      } else {
        Four<true, VF32, VF32, VF32, VF32>(args, first, z, z, z, z, z, z, z, z);
      }
    }
  }
};

template <class Dot, class Input, class Weight>
PlainKernel MakeKernel(PlainFor<Input, Weight> /*key*/) {
  if constexpr (std::is_same_v<Weight, float>) {
    return {&PackRealAcross<Weight>, &ColumnDots<FloatDot, float, float, float>::Run};
  } else if constexpr (std::is_same_v<Input, float>) {
    using Mixed = Lazy<MixedDot<false>, Dot>;
    return {&PackRealAcross<Weight>, &MixedColumnDots<Mixed, Weight>::Run,
            std::is_signed_v<Weight> ? &MixedAcrossDots<Mixed>::Run : nullptr};
  } else {
    using Packed = DotFor<Dot, Input, Weight>;
    PlainKernel kernel = {&AcrossPacker<Weight, Packed::kWordTerms>::Run, nullptr};
    if constexpr (sizeof(Input) <= sizeof(typename Dot::Fed) && sizeof(Weight) == 1) {
      kernel.dot_columns = &ColumnDots<Dot, Input, Weight, typename Packed::Fed>::Run;
    }
    if constexpr (sizeof(Input) == 1 && sizeof(Weight) == 1) {
      kernel.dot_across = &AcrossDots<Weight, typename Packed::Fed>::Run;
    }
    return kernel;
  }
}
