// A small square kernel with channels last, for one chunk of each row. Each input row is
// interleaved once and added to every output that it belongs to. The words stay in the order that
// Zip gives, which PackBytes undoes, so nothing crosses a 128-bit block.

// Pairs on Arm need more registers for their products.
template <class Dot, size_t kTaps>
inline constexpr size_t kHeldWeights = HWY_REGISTERS < 32 || kTaps != 3       ? 0
                                       : HWY_ARCH_ARM && Dot::kWordTerms == 2 ? 8
                                                                              : 12;

// X runs over the columns of taps, W over the weights that may stay in registers, and S over the
// sums. Sum S is vector S / kUnfinished of an unfinished output, the oldest first.
template <class Dot, class Output, size_t kTaps, size_t kStride,
          class = std::make_index_sequence<kTaps>,
          class = std::make_index_sequence<kHeldWeights<Dot, kTaps>>,
          class = std::make_index_sequence<kChunkVectors * div_up(kTaps, kStride)>>
struct ChannelSlider;

template <class Dot, class Output, size_t kTaps, size_t kStride, size_t... X, size_t... W,
          size_t... S>
struct ChannelSlider<Dot, Output, kTaps, kStride, std::index_sequence<X...>,
                     std::index_sequence<W...>, std::index_sequence<S...>> {
  using Block = WeightBlock<Dot, Output, false>;
  using D = typename Block::D;
  using V = hn::Vec<D>;
  template <size_t>
  using Each = V;
  static constexpr size_t kTerms = Dot::kWordTerms;
  static constexpr SlidingWords kWords = {kTaps, kTerms};
  static constexpr size_t kUnfinished = div_up(kTaps, kStride);

  static void Run(const SlideChannelsArgs& shared) {
    SlideChannelsArgs args = shared;  // stores of bytes could alias the original
    Rows(args, Block::Load(args.weights, kFirstWordEntry + W / 4, W % 4)...,
         (static_cast<void>(S), hn::Zero(D()))...);
  }

 private:
  template <size_t kWord, size_t kVector>
  static HWY_INLINE void Add(const std::byte* block, V word, V& sum, Each<W>... weights) {
    if constexpr (kWord * kChunkVectors < sizeof...(W)) {
      sum = Dot::MulAdd(word, Nth<kWord * kChunkVectors + kVector>(weights...), sum);
    } else {
      sum = Dot::MulAdd(word, Block::Load(block, kFirstWordEntry + kWord, kVector), sum);
    }
  }

  // Adds row kTap, which wraps for an output that has not begun. up1 to up3 are the last column of
  // the rows above.
  template <size_t kTap, size_t kVector, size_t kWord = 0>
  static HWY_INLINE void AddRow(const std::byte* block, V& sum, V up3, V up2, V up1, Each<X>... row,
                                Each<W>... weights) {
    if constexpr (kTap < kTaps && kWord < kWords.per_row()) {
      if constexpr (kTap == 0 && kWord == 0) sum = Block::Load(block, kStartEntry, kVector);
      constexpr size_t kFirst = kWord * kTerms;
      const V word = ZipWords<kTerms, kVector>(Nth<kFirst>(row...), Nth<kFirst + 1>(row...),
                                               Nth<min_of(kFirst + 2, kTaps - 1)>(row...),
                                               Nth<min_of(kFirst + 3, kTaps - 1)>(row...));
      Add<kWords.word(kTap, kFirst), kVector>(block, word, sum, weights...);
      AddRow<kTap, kVector, kWord + 1>(block, sum, up3, up2, up1, row..., weights...);
    } else if constexpr (kTap < kTaps && kTap % kTerms == 0 && kWords.leaves_column()) {
      const V last = Nth<kTaps - 1>(row...);
      const V word = kTerms == 2 ? ZipWords<kTerms, kVector>(up1, last, last, last)
                                 : ZipWords<kTerms, kVector>(up3, up2, up1, last);
      Add<kWords.word(kTap, kTaps - 1), kVector>(block, word, sum, weights...);
    }
  }

  template <size_t kTap>
  static HWY_INLINE void AddRows(const std::byte* block, V& up3, V& up2, V& up1, Each<X>... row,
                                 Each<W>... weights, Each<S>&... sums) {
    (AddRow<kTap - S % kUnfinished * kStride, S / kUnfinished>(block, sums, up3, up2, up1, row...,
                                                               weights...),
     ...);
    up3 = up2;
    up2 = up1;
    up1 = Nth<kTaps - 1>(row...);
  }

  // Reads the row that is tap kTap of the oldest output.
  template <size_t kTap, class... Row>
  static HWY_INLINE void ReadRow(SlideChannelsArgs& args, size_t& index, V& up3, V& up2, V& up1,
                                 Each<W>... weights, Each<S>&... sums, Row... row) {
    TermSources& from = args.from;
    if (HWY_LIKELY(index++ < args.rows.inside)) {
      // The hardware does not follow this many rows, each a chunk at a time.
      __builtin_prefetch(from.sources[kTaps - 1] + 2 * kCacheLine);
      ((row = LoadBytes<int32_t>(from.sources[X]), from.sources[X] += from.steps[X]), ...);
    } else {
      ((row = LoadBytes<int32_t>(args.padding)), ...);
    }
    const V flip = hn::Set(D(), static_cast<int32_t>(args.flip));
    AddRows<kTap>(args.weights, up3, up2, up1, hn::Xor(row, flip)..., weights..., sums...);
  }

  // Begins one output and finishes the oldest. With kFirst, nothing has been read yet.
  template <bool kFirst = false>
  static HWY_INLINE void Step(SlideChannelsArgs& args, size_t& index, V& up3, V& up2, V& up1,
                              Each<W>... weights, Each<S>&... sums) {
    ((sums = Nth<S + 1>(sums..., up1)), ...);
    if constexpr (kStride == 2 && !kFirst) {
      ReadRow<kTaps - 2>(args, index, up3, up2, up1, weights..., sums..., Each<X>(up1)...);
    }
    ReadRow<kTaps - 1>(args, index, up3, up2, up1, weights..., sums..., Each<X>(up1)...);
  }

  static HWY_INLINE void Rows(SlideChannelsArgs& args, Each<W>... weights, Each<S>... sums) {
    size_t index = 0 - args.rows.before;  // wraps in the padding before the input
    V up1 = hn::Zero(D());
    V up2 = up1;
    V up3 = up1;
    // Unrolled, so that the compiler drops the sums of outputs before the first.
    ((X + 1 < kUnfinished ? Step<X == 0>(args, index, up3, up2, up1, weights..., sums...) : void()),
     ...);
    for (size_t left = args.rows.outputs; left != 0; --left) {
      Step(args, index, up3, up2, up1, weights..., sums...);
      Store(args, Nth<0>(sums...), Nth<kUnfinished>(sums...), Nth<2 * kUnfinished>(sums...),
            Nth<3 * kUnfinished>(sums...));
      args.output += args.rows.output_stride;
    }
  }

  static HWY_INLINE void Store(const SlideChannelsArgs& args, V v0, V v1, V v2, V v3) {
    Block::Finish(args.epilogue, args.weights, v0, v1, v2, v3);
    StoreFirstBytes(PackBytes<Output>(v0, v1, v2, v3, args.epilogue.range), args.count,
                    args.output);
  }
};
