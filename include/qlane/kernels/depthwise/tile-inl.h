// Multiplies planes of words by weights and writes the outputs, several chunks at a time.

// Leaves registers for a chunk of weights, or for one vector of them where there are only 16.
inline constexpr size_t kTileChunks = HWY_REGISTERS >= 32 ? 4 : 3;

// What the lanes of a vector stand for. See DepthwiseStages.
enum class TileLanes : uint32_t { kChannels, kPixels, kPhases };

// Sum S is vector S % 4 of chunk S / 4.
template <class Dot, class Output, TileLanes kLanes, size_t kChunks,
          class = std::make_index_sequence<kChunks * kChunkVectors>>
struct DepthwiseTile;

template <class Dot, class Output, TileLanes kLanes, size_t kChunks, size_t... S>
struct DepthwiseTile<Dot, Output, kLanes, kChunks, std::index_sequence<S...>> {
  static constexpr bool kShared = kLanes != TileLanes::kChannels;
  static constexpr size_t kPhases = kLanes == TileLanes::kPhases ? Dot::kWordTerms : 1;
  using Block = WeightBlock<Dot, Output, kShared>;
  using D = typename Block::D;
  template <size_t>
  using Sum = hn::Vec<D>;

  // Writes at most `count` values of each chunk.
  static HWY_INLINE void Run(const DepthwiseArgs& args, const std::byte* words,
                             const std::byte* weights, std::byte* output, size_t count) {
    Sums(args, words, weights, output, count, Start(weights, S % kChunkVectors)...);
  }

 private:
  // Clang 22 crashes on a scalable load that is only ever cast, as those of floats would be.
  static HWY_INLINE VI32 Start(const std::byte* weights, size_t vector) {
    const VI32 start = Block::Load(weights, kStartEntry, vector);
    return std::is_same_v<Dot, FloatDot> ? Fence(start) : start;
  }

  // Unfenced, g++ 12 loads the words again for each phase, and they are unaligned.
  static HWY_INLINE VI32 Words(const std::byte* from) {
    const VI32 words = LoadBytes<hn::TFromD<D>>(from);
    return kPhases == 2 ? Fence(words) : words;
  }

  // Adds one word to vector kVector of every chunk.
  template <size_t kVector>
  static HWY_INLINE void AddWord(const std::byte* words, size_t step, const std::byte* entries,
                                 Sum<S>&... sums) {
    const VI32 weight = Block::Load(entries, kVector % kPhases, kVector);
    const std::byte* const first = words + kVector / kPhases * Block::VectorBytes();
    ((sums = S % kChunkVectors != kVector
                 ? sums
                 : Dot::MulAdd(Words(first + S / kChunkVectors * step), weight, sums)),
     ...);
  }

  static HWY_INLINE void Sums(const DepthwiseArgs& args, const std::byte* words,
                              const std::byte* weights, std::byte* output, size_t count,
                              Sum<S>... sums) {
    const size_t step = kShared ? kChunkVectors / kPhases * Block::VectorBytes() : args.words_step;
    const std::byte* entries = weights + kFirstWordEntry * Block::EntryBytes();
    const size_t* offset = args.offsets;
    do {
      AddWord<0>(words + *offset, step, entries, sums...);
      AddWord<1>(words + *offset, step, entries, sums...);
      AddWord<2>(words + *offset, step, entries, sums...);
      AddWord<3>(words + *offset, step, entries, sums...);
      entries += kPhases * Block::EntryBytes();
    } while (++offset != args.offsets + args.offset_count);

    Block::Finish(args.epilogue, weights, sums...);
    Store(args, output, count, sums...);
  }

  static HWY_INLINE void Alternate(Sum<0>& a, Sum<0>& b) {
    const auto low = hn::InterleaveWholeLower(D(), a, b);
    b = hn::InterleaveWholeUpper(D(), a, b);
    a = low;
  }

  template <class... V>
  static HWY_INLINE void Store(const DepthwiseArgs& args, std::byte* output, size_t count, VI32 v0,
                               VI32 v1, VI32 v2, VI32 v3, V... rest) {
    if constexpr (kPhases == 4) {
      Alternate(v0, v2);
      Alternate(v1, v3);
    }
    if constexpr (kPhases > 1) {
      Alternate(v0, v1);
      Alternate(v2, v3);
    }
    StoreOutput(v0, v1, v2, v3, args.epilogue.range, count, part_at<typename Block::T>(output, 0));
    if constexpr (sizeof...(V) != 0) Store(args, output + args.output_step, count, rest...);
  }
};

template <class Dot, class Output, TileLanes kLanes>
void MultiplyWords(const DepthwiseArgs& shared) {
  const DepthwiseArgs args = shared;  // stores of bytes could alias the original
  // Phases hold several vectors of weights.
  constexpr size_t kChunks = kLanes == TileLanes::kPhases && HWY_REGISTERS < 32 ? 2 : kTileChunks;
  constexpr size_t kBytes = sizeof(typename Finisher<Output>::T);
  const size_t chunk = kChunkVectors * hn::Lanes(DI32());
  for (size_t block = 0; block < args.blocks.count; ++block) {
    const std::byte* words = args.words + block * args.blocks.words_stride;
    const std::byte* const weights = args.weights + block * args.weights_stride;
    std::byte* const output = args.output + args.blocks.start(block);
    size_t at = 0;
    if constexpr (kTunedTarget) {
      const size_t tile_extent = (kChunks - 1) * args.output_step + chunk * kBytes;
      for (; at + tile_extent <= args.extent; at += kChunks * args.output_step) {
        DepthwiseTile<Dot, Output, kLanes, kChunks>::Run(args, words, weights, output + at, chunk);
        words += kChunks * args.words_step;
      }
    }
    for (; at < args.extent; at += args.output_step) {
      DepthwiseTile<Dot, Output, kLanes, 1>::Run(args, words, weights, output + at,
                                                 (args.extent - at) / kBytes);
      words += args.words_step;
    }
  }
}
