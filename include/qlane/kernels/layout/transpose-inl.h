// Transposes a matrix in squares of one 128-bit block on a side. A wide vector does several
// squares at once.

template <class D, class = std::make_index_sequence<16 / sizeof(hn::TFromD<D>)>>
struct Squares;

template <class D, size_t... I>
struct Squares<D, std::index_sequence<I...>> {
  using T = hn::TFromD<D>;
  template <size_t>
  using Row = hn::Vec<D>;
  static constexpr size_t kSide = sizeof...(I);

  // Block b of v goes to row b * kSide.
  template <class Part>
  static HWY_INLINE void StoreBlocks(Part d, hn::Vec<Part> v, std::byte* to, size_t stride) {
    if constexpr (hn::MaxLanes(Part()) <= kSide) {
      hn::StoreU(v, d, reinterpret_cast<T*>(to));
    } else {
      const hn::Half<Part> half;
      StoreBlocks(half, hn::LowerHalf(half, v), to, stride);
      StoreBlocks(half, hn::UpperHalf(half, v), to + hn::Lanes(half) * stride, stride);
    }
  }

  template <size_t kRow>
  static HWY_INLINE hn::Vec<D> Zip(const hn::Vec<D>* const* rows) {
    if constexpr (kRow % 2 == 0)
      return hn::InterleaveLower(D(), *rows[kRow / 2], *rows[(kRow + kSide) / 2]);
    return hn::InterleaveUpper(D(), *rows[kRow / 2], *rows[(kRow + kSide) / 2]);
  }

  // Each perfect shuffle moves one bit from the row index to the column index.
  template <size_t kLeft>
  static HWY_INLINE void Shuffle(std::byte* to, size_t stride, Row<I>... row) {
    if constexpr (kLeft == 1) {
      (StoreBlocks(D(), row, to + I * stride, stride), ...);
    } else {
      const hn::Vec<D>* rows[] = {&row...};  // scalable vectors cannot form an array themselves
      Shuffle<kLeft / 2>(to, stride, Zip<I>(rows)...);
    }
  }

  // Needs kSide rows and a vector of columns. The last squares overlap those before them.
  static HWY_NOINLINE void Run(const TransposeArgs& shared) {
    const TransposeArgs args = shared;  // stores of bytes could alias the original
    const size_t lanes = hn::Lanes(D());
    for (size_t next_column = 0; next_column < args.columns; next_column += lanes) {
      const size_t column = min_of(next_column, args.columns - lanes);
      for (size_t next_row = 0; next_row < args.rows; next_row += kSide) {
        const size_t row = min_of(next_row, args.rows - kSide);
        const std::byte* from = args.source + row * args.source_stride + column * sizeof(T);
        Shuffle<kSide>(args.target + column * args.target_stride + row * sizeof(T),
                       args.target_stride,
                       hn::LoadU(D(), part_at<T>(from, I * args.source_stride))...);
      }
    }
  }
};

// Two to four planes to pixels, as for an RGB image. Needs a vector of pixels.
template <class T, size_t... I>
void JoinPlanes(const TransposeArgs& shared) {
  const TransposeArgs args = shared;
  const DOf<T> d;
  for (size_t next = 0; next < args.columns; next += hn::Lanes(d)) {
    const size_t pixel = min_of(next, args.columns - hn::Lanes(d));
    const T* from[] = {part_at<T>(args.source, I * args.source_stride) + pixel...};
    T* to = part_at<T>(args.target, 0) + sizeof...(I) * pixel;
    if constexpr (sizeof...(I) == 2) hn::StoreInterleaved2(hn::LoadU(d, from[I])..., d, to);
    if constexpr (sizeof...(I) == 3) hn::StoreInterleaved3(hn::LoadU(d, from[I])..., d, to);
    if constexpr (sizeof...(I) == 4) hn::StoreInterleaved4(hn::LoadU(d, from[I])..., d, to);
  }
}

// And the reverse.
template <class T, size_t kPlanes>
void SplitPixels(const TransposeArgs& shared) {
  const TransposeArgs args = shared;
  const DOf<T> d;
  for (size_t next = 0; next < args.rows; next += hn::Lanes(d)) {
    const size_t pixel = min_of(next, args.rows - hn::Lanes(d));
    const T* from = part_at<T>(args.source, 0) + kPlanes * pixel;
    std::byte* to = args.target + pixel * sizeof(T);
    VOf<T> v0;
    VOf<T> v1;
    [[maybe_unused]] VOf<T> v2;
    [[maybe_unused]] VOf<T> v3;
    if constexpr (kPlanes == 2) hn::LoadInterleaved2(d, from, v0, v1);
    if constexpr (kPlanes == 3) hn::LoadInterleaved3(d, from, v0, v1, v2);
    if constexpr (kPlanes == 4) hn::LoadInterleaved4(d, from, v0, v1, v2, v3);
    StoreBytes(v0, to);
    StoreBytes(v1, to + args.target_stride);
    if constexpr (kPlanes > 2) StoreBytes(v2, to + 2 * args.target_stride);
    if constexpr (kPlanes > 3) StoreBytes(v3, to + 3 * args.target_stride);
  }
}

// A matrix thinner than a square. The inner loop runs along its long side.
template <class T>
HWY_INLINE void TransposeThin(const TransposeArgs& args) {
  const bool wide = args.columns > args.rows;
  const size_t lines = wide ? args.rows : args.columns;
  const size_t length = wide ? args.columns : args.rows;
  const size_t from_step = wide ? sizeof(T) : args.source_stride;
  const size_t to_step = wide ? args.target_stride : sizeof(T);
  for (size_t line = 0; line < lines; ++line) {
    const std::byte* from = args.source + line * (wide ? args.source_stride : sizeof(T));
    std::byte* to = args.target + line * (wide ? sizeof(T) : args.target_stride);
    HWY_UNROLL(4)
    for (size_t i = 0; i < length; ++i)
      hwy::CopyBytes<sizeof(T)>(from + i * from_step, to + i * to_step);
  }
}

template <class T>
HWY_INLINE void TransposeSquares(const TransposeArgs& args) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  if (args.columns >= hn::Lanes(DOf<T>())) return Squares<DOf<T>>::Run(args);
#endif
  Squares<hn::FixedTag<T, 16 / sizeof(T)>>::Run(args);
}

// Dense pixels of more than four channels, but too few for a square. The squares spill into the
// next pixels, and the planes pass through a buffer that has the missing ones. Returns the rest.
template <class T>
HWY_INLINE TransposeArgs TransposePadded(TransposeArgs args) {
  constexpr size_t kSide = 16 / sizeof(T);
  constexpr size_t kPlaneBytes = 256;
  constexpr size_t kSpill = 3;  // in pixels
  HWY_ALIGN std::byte planes[kSide][kPlaneBytes] = {};
  const bool joins = args.rows < kSide;
  size_t& pixels = joins ? args.columns : args.rows;
  while (pixels >= kSide + kSpill) {
    const size_t count = min_of(pixels - kSpill, kPlaneBytes / sizeof(T));
    if (joins) {
      for (size_t row = 0; row < args.rows; ++row)
        hwy::CopyBytes(args.source + row * args.source_stride, planes[row], count * sizeof(T));
      // Only these squares store in ascending order, which overwrites each spill.
      Squares<hn::FixedTag<T, kSide>>::Run(
          {planes[0], kPlaneBytes, kSide, count, args.target, args.target_stride});
    } else {
      TransposeSquares<T>({args.source, args.source_stride, count, kSide, planes[0], kPlaneBytes});
      for (size_t row = 0; row < args.columns; ++row)
        hwy::CopyBytes(planes[row], args.target + row * args.target_stride, count * sizeof(T));
    }
    args.source += count * (joins ? sizeof(T) : args.source_stride);
    args.target += count * (joins ? args.target_stride : sizeof(T));
    pixels -= count;
  }
  return args;
}

template <class T>
void Transpose(const TransposeArgs& args) {
  constexpr size_t kSide = 16 / sizeof(T);
  const size_t channels = min_of(args.rows, args.columns);
  const size_t pixels = max_of(args.rows, args.columns);
  const bool joins = channels == args.rows;
  const bool dense = (joins ? args.target_stride : args.source_stride) == channels * sizeof(T);
  if (dense && pixels >= hn::Lanes(DOf<T>())) {
    if (channels == 3) return joins ? JoinPlanes<T, 0, 1, 2>(args) : SplitPixels<T, 3>(args);
    if constexpr (kTunedTarget) {
      if (channels == 2) return joins ? JoinPlanes<T, 0, 1>(args) : SplitPixels<T, 2>(args);
      if (channels == 4) return joins ? JoinPlanes<T, 0, 1, 2, 3>(args) : SplitPixels<T, 4>(args);
    }
  }
  if (channels >= kSide) return TransposeSquares<T>(args);
  if constexpr (kSide > 4) {
    if (dense && channels > 4 && pixels >= 2 * kSide)
      return TransposeThin<T>(TransposePadded<T>(args));
  }
  TransposeThin<T>(args);
}

template <class Dot, size_t kBytes>
TransposeKernel MakeKernel(TransposeFor<kBytes> /*key*/) {
  return &Transpose<hwy::UnsignedFromSize<kBytes>>;
}
