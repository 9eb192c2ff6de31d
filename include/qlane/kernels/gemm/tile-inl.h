// The register tile: kRows x kPanels vectors of sums.

// Where a tile gets its weights. When they need widening, the first tile of a block keeps what it
// widened, and the others read that from the first-level cache.
// kStreamed weights lie as kept ones do, but come from memory, and the next ones follow them.
enum class Weights : uint32_t { kPacked, kPackedAndKeep, kKept, kStreamed };

// The sums are a parameter pack because scalable vectors cannot form arrays. Sum T belongs to row
// T / kPanels and panel T % kPanels. The compiler merges the repeated loads.
template <class Dot, size_t kRows, size_t kPanels, Weights kFrom = Weights::kPacked,
          class = std::make_index_sequence<kRows * kPanels>>
struct Tile;

template <class Dot, size_t kRows, size_t kPanels, Weights kFrom, size_t... T>
struct Tile<Dot, kRows, kPanels, kFrom, std::index_sequence<T...>> {
  template <size_t>
  using Sum = VOf<typename Dot::Sum>;
  static constexpr size_t kStepWords = Dot::kStepWords;
  static constexpr bool kKept = kFrom == Weights::kKept || kFrom == Weights::kStreamed;
  // So many tiles share the prefetching, which would hold up a single one.
  static constexpr size_t kPrefetchingTiles = 4;

  // The bytes from one word of weights to the next.
  static HWY_INLINE size_t WordStride() {
    return hn::Lanes(DI32()) *
           (kKept ? 4 * kPanels : Dot::kWordTerms / (kTakesNibbles<Dot> ? 2 : 1));
  }

  // Word kWord of the step at `step`.
  template <size_t kWord>
  static HWY_INLINE VI32 LoadWeights(const std::byte* step, const std::byte* headers,
                                     size_t panel_offset) {
    const std::byte* from = step + kWord * WordStride() + panel_offset;
    if constexpr (kKept) {
      return LoadBytes<int32_t>(from);
    } else if constexpr (kTakesNibbles<Dot>) {
      return Dot::template Unpack<kWord>(step + panel_offset);
    } else if constexpr (kIsMixed<Dot>) {
      return Dot::LoadWeights(from, headers + panel_offset);
    } else {
      return Dot::LoadWeights(from);
    }
  }

  template <size_t kWord, size_t... P>
  static HWY_INLINE void Keep(const std::byte* weights, const std::byte* headers,
                              size_t panel_stride, std::byte*& keep,
                              std::index_sequence<P...> /*panels*/) {
    if constexpr (kFrom == Weights::kPackedAndKeep) {
      StoreVectors(keep, LoadWeights<kWord>(weights, headers, P * panel_stride)...);
      keep += kPanels * 4 * hn::Lanes(DI32());
    }
  }

  // Adds the word at `input` to sum kSum.
  template <size_t kSum>
  static HWY_INLINE Sum<0> AddWord(const std::byte* input, VI32 weights, Sum<0> sum) {
#if HWY_COMPILER_GCC_ACTUAL && HWY_TARGET_IS_NEON
    // g++ 12 would load every row's word first, and spill.
    if constexpr (kPanels > 2 && kSum != 0 && kSum % (kPanels * (kRows > 4 ? 2 : 1)) == 0)
      asm volatile("" :);
#endif
    if constexpr (std::is_same_v<Dot, PairDot>) {
      return MulAddPair(input, weights, sum);
    } else {
      constexpr size_t kAlignment = std::is_same_v<typename Dot::Sum, float> ? sizeof(float) : 1;
      return Dot::MulAdd(BroadcastWord<kAlignment>(input), weights, sum);
    }
  }

  // Adds one word of terms to every sum.
  template <size_t kWord>
  static HWY_INLINE void Word(const std::byte* const* rows, size_t at, const std::byte* weights,
                              const std::byte* headers, size_t panel_stride, std::byte*& keep,
                              Sum<T>&... sums) {
    ((sums = AddWord<T>(rows[T / kPanels] + at + 4 * kWord,
                        LoadWeights<kWord>(weights, headers, T % kPanels * panel_stride), sums)),
     ...);
    Keep<kWord>(weights, headers, panel_stride, keep, std::make_index_sequence<kPanels>());
  }

  // Adds both words of a step to one sum, for a policy that takes them together.
  static HWY_INLINE Sum<0> Step(const std::byte* input, const std::byte* weights,
                                size_t panel_offset, Sum<0> sum) {
    return Dot::MulAddStep(BroadcastWord(input), BroadcastWord(input + 4),
                           LoadWeights<0>(weights, nullptr, panel_offset),
                           LoadWeights<1>(weights, nullptr, panel_offset), sum);
  }

  // Adds a step of split input to sum kSum. With few registers, each row loads the weights again.
  template <size_t kSum>
  static HWY_INLINE Sum<0> SplitStep(const std::byte* input, const std::byte* weights,
                                     size_t panel_stride, Sum<0> sum) {
    if constexpr (HWY_REGISTERS < 32 && kPanels > 2 && kSum != 0 && kSum % kPanels == 0) {
      asm volatile("" ::: "memory");
    }
    return Dot::MulAddSplit(BroadcastWord(input), BroadcastWord(input + kSplitPlaneBytes),
                            Dot::LoadWeights(weights + kSum % kPanels * panel_stride), sum);
  }

  // Adds `steps` steps, starting `at` bytes into each row, and advances `weights` and `keep`.
  static HWY_INLINE void Steps(const std::byte* const* rows, size_t at, size_t steps,
                               const std::byte*& weights, const std::byte* headers,
                               size_t panel_stride, std::byte*& keep, Sum<T>&... sums) {
    const size_t end = at + steps * kStepWords * 4;
    do {
      if constexpr (kTakesSigns<Dot>) {
        ((sums = SplitStep<T>(rows[T / kPanels] + at, weights, panel_stride, sums)), ...);
      } else if constexpr (kTakesNibbles<Dot>) {
        ((sums = Step(rows[T / kPanels] + at, weights, T % kPanels * panel_stride, sums)), ...);
        Keep<0>(weights, headers, panel_stride, keep, std::make_index_sequence<kPanels>());
        Keep<1>(weights, headers, panel_stride, keep, std::make_index_sequence<kPanels>());
      } else {
        Word<0>(rows, at, weights, headers, panel_stride, keep, sums...);
        if constexpr (kStepWords == 2)
          Word<1>(rows, at, weights, headers, panel_stride, keep, sums...);
      }
      if constexpr (kFrom == Weights::kStreamed) {
        __builtin_prefetch(keep);
        keep += kStepWords * WordStride() / kPrefetchingTiles;
      }
      weights += kStepWords * WordStride();
      at += kStepWords * 4;
    } while (at != end);
  }

  static HWY_INLINE void Sums(const MultiplyArgs& args, size_t row, size_t panel, Sum<T>... sums) {
    const size_t lanes = hn::Lanes(DI32());
    const size_t panel_stride = kKept ? 4 * lanes : args.panel_stride;
    const std::byte* weights = kKept ? args.widened : args.panels + panel * panel_stride;
    const std::byte* headers =
        kIsMixed<Dot> && !kKept ? args.headers + panel * panel_stride : nullptr;
    std::byte* keep = args.widened;
    const RowTerms& terms = args.terms;
    if constexpr (kFrom == Weights::kStreamed) {
      keep += terms.steps * kStepWords * WordStride() / kPrefetchingTiles *
              (kPrefetchingTiles + row / kRows);
    }
    const std::byte* rows[kRows];
    ((rows[T / kPanels] = terms.rows[row + T / kPanels]), ...);
    const size_t* segment = terms.segments;
    do {
      Steps(rows, terms.skip + *segment, terms.steps, weights, headers, panel_stride, keep,
            sums...);
    } while (++segment != terms.segments + terms.segment_count);

    const size_t stride = args.sums_stride;
    int32_t* to = args.sums + row * stride + panel * lanes;
    (StoreBytes(sums, to + T / kPanels * stride + T % kPanels * lanes), ...);
  }

  static HWY_INLINE Sum<0> Start(const MultiplyArgs& args, const int32_t* start, size_t row) {
    const Sum<0> sum = LoadBytes<typename Dot::Sum>(start);
    if constexpr (kTakesSigns<Dot>) {
      return hn::Add(sum, hn::Set(DI32(), args.corrections[row]));
    } else if constexpr (std::is_same_v<Dot, WeightSignDot<int8_t>>) {
      static_assert(kPanels == 1);
      return hn::Add(sum, hn::Load(DI32(), args.corrections));
    } else {
      return sum;
    }
  }

  // Covers rows [row, end), rounded up to whole tiles.
  static HWY_NOINLINE void Run(const MultiplyArgs& args, size_t row, size_t end, size_t panel) {
    const size_t lanes = hn::Lanes(DI32());
    for (; row < end; row += kRows) {
      const size_t stride = args.start_stride;
      const int32_t* start = args.start + row * stride + panel * lanes;
      Sums(args, row, panel,
           Start(args, start + T / kPanels * stride + T % kPanels * lanes, row + T / kPanels)...);
    }
  }
};
