// The register tile with the feed and the finish fused in, for floats, and for 8-bit input with
// 8-bit or rescaled output. Its multiplies leave vector units idle, so the other two stages come
// almost free.

// It needs masked stores for its tails, and registers for the finish.
template <class Dot>
inline constexpr bool kFuses =
    HWY_ARCH_X86 && HWY_NATIVE_MASK &&
    (std::is_same_v<Dot, QuadDot<uint8_t>> || std::is_same_v<Dot, FloatDot>);

template <class Dot, class Output, size_t kRows, size_t kPanels,
          class = std::make_index_sequence<kRows * kPanels>>
struct FusedTile;

template <class Dot, class Output, size_t kRows, size_t kPanels, size_t... T>
struct FusedTile<Dot, Output, kRows, kPanels, std::index_sequence<T...>> {
  using D = DOf<typename Dot::Sum>;
  static constexpr bool kReal = std::is_same_v<Dot, FloatDot>;
  template <size_t>
  using Sum = hn::Vec<D>;
  // The rows whose outputs share a vector.
  static constexpr size_t kPackedRows = kGroupPanels / kPanels;

  // Covers rows [row, end) of one tile of columns. The last tile repeats the last row.
  static HWY_NOINLINE void Run(const FusedArgs& shared, size_t row, size_t end, size_t column) {
    FusedArgs args = shared;  // stores of bytes could alias the original
    const size_t lanes = hn::Lanes(D());
    args.panels += column / lanes * args.panel_stride;
    args.columns = min_of(args.columns - column, kPanels * lanes);

    // The first four tiles prefetch the next panels, a line for each step.
    Prefetcher ahead = {args.panels + kPanels * args.panel_stride, kCacheLine};
    for (const size_t first = row; row < end; row += kRows) {
      if (row == first + kGroupPanels * kRows) ahead.step = 0;
      Sums(args, row, end - 1, column, ahead,
           LoadBytes<hn::TFromD<D>>(args.starts + column + T % kPanels * lanes)...);
    }
  }

 private:
  struct Prefetcher {
    const std::byte* next;
    size_t step;
  };

  // A lone panel would load more than it multiplies. So it takes two steps from one load of each
  // row: neighbouring lanes of `low` and `high` sum the two steps of one column.
  static HWY_INLINE void AddPairs(const FusedArgs& args, const std::byte* const* rows, VI32 flip,
                                  Sum<T>&... sums, Sum<T>... low, Sum<T>... high) {
    const RowTerms& terms = args.terms;
    const hn::Repartition<uint64_t, D> d64;
    const size_t step_bytes = kStepBytes * hn::Lanes(D());
    const auto pair = [&](const std::byte* from) HWY_ATTR {
      uint64_t words = 0;
      hwy::CopyBytes<8>(from, &words);
      return hn::BitCast(D(), hn::Xor(hn::Set(d64, words), hn::BitCast(d64, flip)));
    };
    const std::byte* weights = args.panels;
    const size_t* segment = terms.segments;
    do {
      size_t at = terms.skip + *segment;
      for (const size_t end = at + terms.steps / 2 * 8; at != end; at += 8) {
        const auto first = Dot::LoadWeights(weights);
        const auto second = Dot::LoadWeights(weights + step_bytes);
        ((low = Dot::MulAdd(pair(rows[T] + at), hn::InterleaveLower(D(), first, second), low),
          high = Dot::MulAdd(pair(rows[T] + at), hn::InterleaveUpper(D(), first, second), high)),
         ...);
        weights += 2 * step_bytes;
      }
      if (terms.steps % 2 != 0) AddStep(args, rows, at, flip, weights, sums...);
    } while (++segment != terms.segments + terms.segment_count);
    ((sums = hn::Add(sums, hn::PairwiseAdd128(D(), low, high))), ...);
  }

  static HWY_INLINE void AddStep(const FusedArgs& args, const std::byte* const* rows, size_t at,
                                 VI32 flip, const std::byte*& weights, Sum<T>&... sums) {
    const auto word = [&](size_t row) HWY_ATTR {
      const VI32 stored = BroadcastWord(rows[row] + at);
      return kReal ? stored : hn::Xor(stored, flip);
    };
    ((sums = Dot::MulAdd(word(T / kPanels),
                         Dot::LoadWeights(weights + T % kPanels * args.panel_stride), sums)),
     ...);
    weights += kStepBytes * hn::Lanes(D());
  }

  static HWY_INLINE void AddSteps(const FusedArgs& args, const std::byte* const* rows, VI32 flip,
                                  Prefetcher& ahead, Sum<T>&... sums) {
    const RowTerms& terms = args.terms;
    const std::byte* weights = args.panels;
    const size_t* segment = terms.segments;
    do {
      size_t at = terms.skip + *segment;
      const size_t end = at + terms.steps * kStepBytes;
      do {
        AddStep(args, rows, at, flip, weights, sums...);
        if constexpr (kPanels == kGroupPanels)
          __builtin_prefetch(std::exchange(ahead.next, ahead.next + ahead.step), 0, 2);
      } while ((at += kStepBytes) != end);
    } while (++segment != terms.segments + terms.segment_count);
  }

  // As AddOuter.
  static HWY_INLINE void AddProducts(const FusedArgs& args, size_t row, size_t last, size_t column,
                                     Sum<T>&... sums) {
    const auto row_value = [&](size_t i) {
      return static_cast<int32_t>(args.row_values[min_of(row + i, last)]);
    };
    const int32_t* column_values = args.column_values + column;
    ((sums = hn::Add(sums, hn::Mul(hn::Set(D(), row_value(T / kPanels)),
                                   hn::LoadU(D(), column_values + T % kPanels * hn::Lanes(D()))))),
     ...);
  }

  static HWY_INLINE void Sums(const FusedArgs& args, size_t row, size_t last, size_t column,
                              Prefetcher& ahead, Sum<T>... sums) {
    const auto flip = hn::Set(DI32(), static_cast<int32_t>(args.flip));
    const std::byte* rows[kRows];
    ((rows[T / kPanels] = args.terms.rows[min_of(row + T / kPanels, last)]), ...);
    constexpr bool kPairs = kPanels == 1 && !kReal;
    if (!kPairs || args.terms.steps == 1) {
      AddSteps(args, rows, flip, ahead, sums...);
    } else if constexpr (kPairs) {
      AddPairs(args, rows, flip, sums..., Sum<T>(hn::Zero(D()))..., Sum<T>(hn::Zero(D()))...);
    }
    if constexpr (!kReal) {
      if (HWY_UNLIKELY(args.row_values != nullptr)) AddProducts(args, row, last, column, sums...);
    }
    if constexpr (std::is_integral_v<Output>) {
      Scale(args.scaling, column, sums...);
      Pack<0>(args, row, last, column, sums...);
    } else {
      FinishFloats<0>(args, row, last, column, hn::BitCast(DI32(), sums)...);
    }
  }

  // Finisher's steps for a whole tile, which then branches only once.
  static HWY_INLINE void Scale(const Scaling& scaling, size_t column, Sum<T>&... v) {
    const hn::RebindToFloat<D> df;
    const auto load = [=](const float* values, size_t panel) HWY_ATTR {
      return hn::LoadU(df, values + column + panel * hn::Lanes(df));
    };
    ((v = AsBits(hn::ConvertTo(df, v))), ...);
    if (HWY_UNLIKELY(scaling.offsets != nullptr))
      ((v = AsBits(FencedAdd(AsFloats(v), load(scaling.offsets, T % kPanels)))), ...);
    ((v = ToOutputLanes<Output>(hn::Mul(AsFloats(v), load(scaling.factors, T % kPanels)),
                                scaling.range)),
     ...);
  }

  template <size_t kRow, class... V>
  static HWY_INLINE void FinishFloats(const FusedArgs& args, size_t row, size_t last, size_t column,
                                      V... sums) {
    constexpr size_t kFirst = kRow * kPanels;
    constexpr size_t kLast = kFirst + kPanels - 1;
    Scaling scaling = args.scaling;
    if constexpr (kReal) {
      scaling.offsets = nullptr;  // spares their code
    } else {
      scaling.late_factor = args.row_quantizations[row].scale;
    }
    Finisher<Output>::Group(scaling, kReal, column, args.columns,
                            args.output + row * args.output_stride, Nth<kFirst>(sums...),
                            Nth<min_of(kFirst + 1, kLast)>(sums...),
                            Nth<min_of(kFirst + 2, kLast)>(sums...), Nth<kLast>(sums...));
    if constexpr (kRow + 1 < kRows) {
      if (row != last) FinishFloats<kRow + 1>(args, row + 1, last, column, sums...);
    }
  }

  template <size_t kRow>
  static HWY_INLINE void Pack(const FusedArgs& args, size_t row, size_t last, size_t column,
                              Sum<T>... v) {
    constexpr size_t kFirst = kRow * kPanels;
    const auto bytes =
        PackBytes<Output>(Nth<kFirst>(v...), Nth<kFirst + 1>(v...), Nth<kFirst + 2>(v...),
                          Nth<kFirst + kPackedRows * kPanels - 1>(v...), args.scaling.range);
    Store<kPackedRows>(args, row + kRow, last, column,
                       hn::BitCast(DOf<Output>(), RestoreOrder<4>(bytes)));
    if constexpr (kRow + kPackedRows < kRows)
      Pack<kRow + kPackedRows>(args, row, last, column, v...);
  }

  template <size_t kCount, class V>
  static HWY_INLINE void Store(const FusedArgs& args, size_t row, size_t last, size_t column,
                               V bytes) {
    const hn::DFromV<V> d;
    if constexpr (kCount == 1) {
      hn::BlendedStore(
          bytes, hn::FirstN(d, args.columns), d,
          part_at<Output>(args.output, min_of(row, last) * args.output_stride + column));
    } else {
      const hn::Half<decltype(d)> half;
      Store<kCount / 2>(args, row, last, column, hn::LowerHalf(half, bytes));
      Store<kCount / 2>(args, row + kCount / 2, last, column, hn::UpperHalf(half, bytes));
    }
  }
};

template <class Dot, class Output>
void MultiplyFused(const FusedArgs& args) {
  const size_t lanes = hn::Lanes(DI32());
  const size_t rows = args.terms.row_count;
  // Tiles of six rows, of which the last may repeat one, and then a lower tile.
  const size_t tall = rows % 6 == 5 ? rows : rows - rows % 6;
  size_t column = 0;
  for (; column + 3 * lanes < args.columns; column += kGroupPanels * lanes) {
    if (tall != 0) FusedTile<Dot, Output, 6, kGroupPanels>::Run(args, 0, tall, column);
    if (rows - tall > 2) {
      FusedTile<Dot, Output, 4, kGroupPanels>::Run(args, tall, rows, column);
    } else if (rows != tall) {
      FusedTile<Dot, Output, 2, kGroupPanels>::Run(args, tall, rows, column);
    }
  }
  if (column + 2 * lanes < args.columns) {
    FusedTile<Dot, Output, 4, 3>::Run(args, 0, rows, column);
  } else if (column + lanes < args.columns) {
    FusedTile<Dot, Output, 6, 2>::Run(args, 0, rows, column);
  } else if (column < args.columns) {
    const size_t eights = rows % 8 > 4 ? rows : rows - rows % 8;
    if (eights != 0) FusedTile<Dot, Output, 8, 1>::Run(args, 0, eights, column);
    if (eights != rows) FusedTile<Dot, Output, 4, 1>::Run(args, eights, rows, column);
  }
}
