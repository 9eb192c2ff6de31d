// The transforms of F(2x2, 3x3), around the GEMM tile. Along each axis:
//   input    d0 - d2,  d1 + d2,       d2 - d1,       d1 - d3
//   weights  2 g0,     g0 + g1 + g2,  g0 - g1 + g2,  2 g2
//   output   m0 + m1 + m2,  m1 - m2 - m3
// The weights are doubled to keep them whole, so the outputs come out four times too large.

// The band has elements of type Stored.
template <class Dot, class Stored>
struct Winograd {
  static_assert(kTileRows<Dot> == kWinogradTileRows);
  using D16 = DOf<typename Dot::Fed>;
  using V16 = hn::Vec<D16>;
  using D32 = DOf<typename Dot::Sum>;
  using V32 = hn::Vec<D32>;

  static HWY_INLINE void MixInputs(V16& d0, V16& d1, V16& d2, V16& d3) {
    d0 = hn::Sub(d0, d2);
    d3 = hn::Sub(d1, d3);
    const V16 sum = hn::Add(d1, d2);
    d2 = hn::Sub(d2, d1);
    d1 = sum;
  }

  static HWY_INLINE void MixRow(const std::byte* from, size_t step, V16& d0, V16& d1, V16& d2,
                                V16& d3) {
    d0 = LoadWidened(D16(), part_at<Stored>(from, 0));
    d1 = LoadWidened(D16(), part_at<Stored>(from, step));
    d2 = LoadWidened(D16(), part_at<Stored>(from, 2 * step));
    d3 = LoadWidened(D16(), part_at<Stored>(from, 3 * step));
    MixInputs(d0, d1, d2, d3);
  }

  static HWY_INLINE void StoreColumn(V16 d0, V16 d1, V16 d2, V16 d3, std::byte* to, size_t step) {
    MixInputs(d0, d1, d2, d3);
    StoreBytes(d0, to);
    StoreBytes(d1, to + step);
    StoreBytes(d2, to + 2 * step);
    StoreBytes(d3, to + 3 * step);
  }

  static void Transform(const WinogradBlock& shared) {
    const WinogradBlock block = shared;  // stores of bytes could alias the original
    const size_t down = block.patch_row_step;
    const size_t next = block.transformed_position_stride;
    for (size_t square = 0; square < block.squares; ++square) {
      for (size_t channel = 0; channel < block.channels; channel += hn::Lanes(D16())) {
        const std::byte* from = block.patches[square] + channel * sizeof(Stored);
        std::byte* to = block.transformed + square * block.transformed_stride + 2 * channel;
        // NOLINTNEXTLINE(readability-isolate-declaration): a 4x4 matrix
        V16 a0, a1, a2, a3, b0, b1, b2, b3, c0, c1, c2, c3, d0, d1, d2, d3;
        MixRow(from, block.patch_column_step, a0, a1, a2, a3);
        MixRow(from + down, block.patch_column_step, b0, b1, b2, b3);
        MixRow(from + 2 * down, block.patch_column_step, c0, c1, c2, c3);
        MixRow(from + 3 * down, block.patch_column_step, d0, d1, d2, d3);
        StoreColumn(a0, b0, c0, d0, to, 4 * next);
        StoreColumn(a1, b1, c1, d1, to + next, 4 * next);
        StoreColumn(a2, b2, c2, d2, to + 2 * next, 4 * next);
        StoreColumn(a3, b3, c3, d3, to + 3 * next, 4 * next);
      }
    }
  }

  static HWY_INLINE void MixProducts(V32 m0, V32 m1, V32 m2, V32 m3, V32& first, V32& second) {
    first = hn::Add(hn::Add(m0, m1), m2);
    second = hn::Sub(hn::Sub(m1, m2), m3);
  }

  static HWY_INLINE void MixProductRow(const int32_t* from, size_t step, V32& left, V32& right) {
    const D32 d;
    MixProducts(hn::Load(d, from), hn::Load(d, from + step), hn::Load(d, from + 2 * step),
                hn::Load(d, from + 3 * step), left, right);
  }

  static HWY_INLINE void Gather(const WinogradBlock& block, size_t columns, const int32_t* starts) {
    const D32 d;
    const size_t group = kGroupPanels * hn::Lanes(d);
    const size_t next = block.product_position_stride;
    for (size_t square = 0; square < block.squares; ++square) {
      const uint16_t* rows = block.sum_rows + 4 * square;
      for (size_t column = 0; column < columns; column += hn::Lanes(d)) {
        const int32_t* from = block.products + square * group + column;
        // NOLINTNEXTLINE(readability-isolate-declaration): a 4x2 matrix, and a 2x2 one
        V32 a0, a1, b0, b1, c0, c1, d0, d1, top0, top1, bottom0, bottom1;
        MixProductRow(from, next, a0, a1);
        MixProductRow(from + 4 * next, next, b0, b1);
        MixProductRow(from + 8 * next, next, c0, c1);
        MixProductRow(from + 12 * next, next, d0, d1);
        MixProducts(a0, b0, c0, d0, top0, bottom0);
        MixProducts(a1, b1, c1, d1, top1, bottom1);
        const V32 start = hn::Load(d, starts + column);
        int32_t* to = block.sums + column;
        hn::Store(hn::Add(hn::ShiftRight<2>(top0), start), d, to + rows[0] * group);
        hn::Store(hn::Add(hn::ShiftRight<2>(top1), start), d, to + rows[1] * group);
        hn::Store(hn::Add(hn::ShiftRight<2>(bottom0), start), d, to + rows[2] * group);
        hn::Store(hn::Add(hn::ShiftRight<2>(bottom1), start), d, to + rows[3] * group);
      }
    }
  }

  static void Multiply(const WinogradBlock& shared, const std::byte* weights, size_t sets,
                       const int32_t* starts) {
    const WinogradBlock block = shared;  // stores of sums could alias the original
    static constexpr int32_t kZeros[kGroupPanels * hn::MaxLanes(D32())] = {};
    const size_t lanes = hn::Lanes(D32());
    const size_t steps = div_up(block.channels, kStepTerms);
    // Up to two spare squares go singly; more round up to a tile.
    const size_t spare = block.squares % kTileRows<Dot>;
    const size_t tiled = block.squares - (spare <= 2 ? spare : 0);
    MultiplyArgs args = {};
    args.terms = {block.transformed_rows, block.squares, &kOneSegment, 1, 0, steps};
    args.start = kZeros;
    args.sums_stride = kGroupPanels * lanes;
    // The tile only reads these; they are laid out as it would have kept them.
    args.widened = const_cast<std::byte*>(weights);
    for (size_t set = 0; set < sets; ++set) {
      for (size_t position = 0; position < kWinogradPositions; ++position) {
        args.terms.skip = position * block.transformed_position_stride;
        args.sums = block.products + position * block.product_position_stride;
        Tile<Dot, kTileRows<Dot>, kTilePanels<Dot>, Weights::kStreamed>::Run(
            args, 0, tiled, set * kTilePanels<Dot>);
        if (tiled < block.squares) {
          Tile<Dot, 1, kTilePanels<Dot>, Weights::kKept>::Run(args, tiled, block.squares,
                                                              set * kTilePanels<Dot>);
        }
        args.widened += steps * kStepTerms * kTilePanels<Dot> * lanes * sizeof(int16_t);
      }
    }
    Gather(block, sets * kTilePanels<Dot> * lanes, starts);
  }
};

template <class Dot, class Input>
WinogradKernel MakeKernel(WinogradFor<Input> /*key*/) {
  if constexpr (Dot::kWidens && sizeof(Input) == 1) {
    using Transforms = Winograd<Dot, typename Dot::ForBytes::Fed>;
    return {kTilePanels<Dot> * hn::Lanes(DI32()), &Transforms::Transform, &Transforms::Multiply};
  } else {
    return {};
  }
}
