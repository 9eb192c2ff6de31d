// One row times packed weights, with the three stages fused: the smallest layers take no longer
// than the calls between separate stages would.

template <class Dot, class Output>
struct RowTiles {
  using Sum = VOf<typename Dot::Sum>;
  static constexpr bool kReal = std::is_same_v<typename Dot::Sum, float>;
  // Whether panels of at least kStreamedSteps take AddInOrder, which loads twice for each multiply.
  static constexpr bool kStreams =
      HWY_ARCH_X86 && HWY_MAX_BYTES == 64 && std::is_same_v<Dot, QuadDot<uint8_t>>;
  static constexpr size_t kStreamedSteps = 12;

  template <class... V>
  static HWY_INLINE void Start(const VectorArgs& args, size_t column, int32_t row_term,
                               int32_t correction, V&... sums) {
    const int32_t* starts = args.starts + column;
    ((sums = LoadBytes<typename Dot::Sum>(starts), starts += hn::Lanes(DI32())), ...);
    if constexpr (kTakesSigns<Dot>) ((sums = hn::Add(sums, hn::Set(DI32(), correction))), ...);
    if constexpr (!kReal) {
      if (row_term == 0) return;
      const int32_t* factors = args.zero_factors + column;
      ((sums = hn::Add(sums, hn::Mul(hn::Set(DI32(), row_term), LoadNext(factors)))), ...);
    }
  }

  // One panel, with four sums to hide the latency.
  static HWY_INLINE Sum AddPanel(const std::byte* row, size_t steps, const std::byte* weights,
                                 bool prefetches, Sum s0) {
    constexpr size_t kPrefetchBytes = 2048;
    const size_t step_bytes = kStepBytes * hn::Lanes(DI32());
    const auto add = [&](size_t i, Sum& sum) HWY_ATTR {
      sum = Dot::MulAdd(BroadcastWord(row + i * kStepBytes),
                        Dot::LoadWeights(weights + i * step_bytes), sum);
    };
    Sum s1 = hn::Zero(DI32());
    Sum s2 = s1;
    Sum s3 = s1;
    for (; steps >= 4; steps -= 4, row += 4 * kStepBytes, weights += 4 * step_bytes) {
      add(0, s0);
      add(1, s1);
      add(2, s2);
      add(3, s3);
      if (!prefetches) continue;
      HWY_UNROLL(4)
      for (size_t i = 0; i < 4; ++i) __builtin_prefetch(weights + kPrefetchBytes + i * step_bytes);
    }
    if (steps > 0) add(0, s0);
    if (steps > 1) add(1, s1);
    if (steps > 2) add(2, s2);
    return hn::Add(hn::Add(s0, s1), hn::Add(s2, s3));
  }

  // Zen 5 reads its second-level cache half as fast again if each load instruction keeps one
  // stride. So the panels go one after another, through one loop.
  template <class... V>
  static HWY_INLINE void AddInOrder(const VectorArgs& args, const std::byte* row,
                                    const std::byte* panels, size_t columns, V&... sums) {
    // Prefetching helps only with weights from the third-level cache.
    const size_t bytes = args.columns * args.terms;
    const bool prefetches = bytes > (size_t{3} << 19) && bytes < (size_t{12} << 20);
    const size_t lanes = hn::Lanes(DI32());
    const size_t end = min_of(columns, kGroupPanels * lanes);
    HWY_ALIGN int32_t staged[kGroupPanels * hn::MaxLanes(DI32())];
    StoreVectors(reinterpret_cast<std::byte*>(staged), sums...);
    HWY_UNROLL(1)
    for (size_t i = 0; i < end; i += lanes, panels += args.panel_stride) {
      StoreBytes(AddPanel(row, args.steps, panels, prefetches, hn::Load(DI32(), staged + i)),
                 staged + i);
    }
    const int32_t* next = staged;
    ((sums = LoadNext(next)), ...);
  }

  template <class... V>
  static HWY_INLINE void Add(const VectorArgs& args, const std::byte* row, const std::byte* panels,
                             size_t stride, V&... sums) {
    std::byte* unused = nullptr;
    const std::byte* weights = panels + (kIsMixed<Dot> ? sizeof(float) * hn::Lanes(DI32()) : 0);
    Tile<Dot, 1, sizeof...(V)>::Steps(&row, 0, args.steps, weights, panels, stride, unused,
                                      sums...);
  }

  template <class... V>
  static HWY_INLINE void Finish(const VectorArgs& args, size_t column, std::byte* output,
                                V... sums) {
    Finisher<Output>::Group(args.scaling, kReal, column, args.columns - column, output,
                            hn::BitCast(DI32(), sums)...);
  }

  static HWY_INLINE void Run(const VectorArgs& args, const std::byte* row, std::byte* output) {
    int32_t row_term = 0;
    if constexpr (!kReal) {
      if (args.pattern != nullptr) {
        const std::byte* const rows[] = {row};
        int32_t dot = 0;
        DotRows<Dot>({rows, 1, &kOneSegment, 1, 0, args.steps}, args.pattern, &dot);
        row_term = dot;
      }
    }
    if constexpr (kTakesSigns<Dot>) {
      SplitRows<Dot> split;
      const int32_t correction = split.Split(row, args.steps, 0);
      Columns(args, split.Row(0), row_term, correction, output);
    } else {
      Columns(args, row, row_term, 0, output);
    }
  }

  static HWY_INLINE void Columns(const VectorArgs& args, const std::byte* row, int32_t row_term,
                                 int32_t correction, std::byte* output) {
    const size_t lanes = hn::Lanes(DI32());
    const size_t group = kGroupPanels * lanes;
    const size_t stride = args.panel_stride;
    const std::byte* panels = args.panels;
    size_t column = 0;
    if constexpr (kReal && kTunedTarget) {
      for (; column + 2 * group - lanes < args.columns; column += 2 * group) {
        Sum s0, s1, s2, s3, s4, s5, s6, s7;  // NOLINT(readability-isolate-declaration)
        Start(args, column, row_term, correction, s0, s1, s2, s3, s4, s5, s6, s7);
        Add(args, row, panels, stride, s0, s1, s2, s3, s4, s5, s6, s7);
        Finish(args, column, output, s0, s1, s2, s3);
        Finish(args, column + group, output, s4, s5, s6, s7);
        panels += kRowPanels * stride;
      }
    }
    for (; column < args.columns; column += group, panels += kGroupPanels * stride) {
      const size_t left = args.columns - column;
      Sum s0, s1, s2, s3;  // NOLINT(readability-isolate-declaration)
      Start(args, column, row_term, correction, s0, s1, s2, s3);
      if (kStreams && args.steps >= kStreamedSteps) {
        if constexpr (kStreams) AddInOrder(args, row, panels, left, s0, s1, s2, s3);
      } else if (left > 3 * lanes) {
        Add(args, row, panels, stride, s0, s1, s2, s3);
      } else if (left > 2 * lanes) {
        Add(args, row, panels, stride, s0, s1, s2);
      } else {
        // A stride of 0 repeats a lone panel.
        Add(args, row, panels, left > lanes ? stride : 0, s0, s1);
      }
      Finish(args, column, output, s0, s1, s2, s3);
    }
  }
};

template <class Dot, class Input, class Output>
void MultiplyVector(const VectorArgs& args, const std::byte* input, std::byte* fed,
                    std::byte* output) {
  constexpr bool kReal = std::is_same_v<Input, float>;
  const std::byte* row = kReal && args.terms != 0 ? input : fed;
  if (!kReal || args.terms == 0) {
    using Raw = std::conditional_t<kReal, uint8_t, Input>;
    FeedRow(part_at<Raw>(input, 0), args.terms, 0, part_at<typename Dot::Fed>(fed, 0));
  }
  RowTiles<Dot, Output>::Run(args, row, output);
}

template <class Dot, class ZeroPointDot>
void MultiplyMixedVector(const VectorArgs& args, const std::byte* input, std::byte* fed,
                         std::byte* output) {
  using Float = typename Dot::Sum;
  FeedRow(part_at<Float>(input, 0), args.terms, 0, part_at<Float>(fed, 0));
  if (args.columns != 0 && has_zero_points(args.panels))
    return RowTiles<ZeroPointDot, Float>::Run(args, fed, output);
  RowTiles<Dot, Float>::Run(args, fed, output);
}
