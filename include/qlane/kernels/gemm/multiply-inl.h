// Covers a block of rows and panels with tiles.

// The main tile. 32 registers hold 24 sums, 4 weights and an input; 16 hold half that. A policy
// with several instructions also needs room for its products. Signs cost two loads for each row, so
// their tile is wide.
template <class Dot>
inline constexpr size_t kTileRows =
    kTakesSigns<Dot> && HWY_REGISTERS < 32                                ? 3
    : Dot::kStepWords == 2 || std::is_base_of_v<LongQuadDot<int8_t>, Dot> ? 4
                                                                          : 6;
template <class Dot>
inline constexpr size_t kTilePanels = HWY_REGISTERS >= 32 || kTakesSigns<Dot> ? 4 : 2;

// A lone row of floats needs this many sums to hide the latency of its additions.
inline constexpr size_t kRowPanels = 2 * kGroupPanels;

// Rows [0, rows) of panels [0, panels), both in whole main tiles.
template <class Dot>
HWY_INLINE void MultiplyMain(const MultiplyArgs& args, size_t rows, size_t panels) {
  constexpr size_t kRows = kTileRows<Dot>;
  for (size_t panel = 0; panel < panels; panel += kTilePanels<Dot>) {
    if constexpr (Dot::kWidens && kTunedTarget) {
      Tile<Dot, kRows, kTilePanels<Dot>, Weights::kPackedAndKeep>::Run(args, 0, kRows, panel);
      Tile<Dot, kRows, kTilePanels<Dot>, Weights::kKept>::Run(args, kRows, rows, panel);
    } else {
      Tile<Dot, kRows, kTilePanels<Dot>>::Run(args, 0, rows, panel);
    }
  }
}

// Covers the panels from `panel` on with tall tiles, the last of which may repeat a row. Those
// before `tiled_panels` lack only the rows from `tiled_rows` on.
template <class Dot>
HWY_INLINE void MultiplySparePanels(const MultiplyArgs& args, size_t panel, size_t tiled_rows,
                                    size_t tiled_panels) {
  for (; panel < args.panel_count; ++panel) {
    const size_t row = panel < tiled_panels ? tiled_rows : 0;
    if constexpr (kTilePanels<Dot> > 2) {
      if (panel + 2 <= args.panel_count) {
        Tile<Dot, kTileRows<Dot>, 2>::Run(args, row, args.terms.row_count, panel++);
        continue;
      }
    }
    Tile<Dot, kTileRows<Dot>, 1>::Run(args, row, args.terms.row_count, panel);
  }
}

template <class Dot>
void Multiply(const MultiplyArgs& args) {
  constexpr size_t kRows = kTileRows<Dot>;
  const size_t rows = args.terms.row_count;
  const size_t panels = args.panel_count;
  // A few rows cannot repay keeping widened weights, and stream them better with wide tiles.
  const bool few = kTunedTarget && Dot::kWidens && rows < 3 * kRows && panels >= kGroupPanels;
  const size_t tiled_rows = few ? 0 : rows - rows % kRows;
  const size_t paired_rows = kTunedTarget ? rows - (rows - tiled_rows) % 2 : tiled_rows;
  const size_t tiled_panels = panels - panels % kTilePanels<Dot>;
  const size_t grouped_panels = panels - panels % kGroupPanels;
  if (tiled_rows != 0) MultiplyMain<Dot>(args, tiled_rows, tiled_panels);

  // Spare rows take wide tiles, which have enough sums to hide the latency.
  for (size_t panel = 0; tiled_rows < rows && panel < grouped_panels; panel += kGroupPanels) {
    if constexpr (kTunedTarget) {
      if (tiled_rows < paired_rows) {
        Tile<Dot, 2, kGroupPanels>::Run(args, tiled_rows, paired_rows, panel);
      }
    }
    if (paired_rows < rows) Tile<Dot, 1, kGroupPanels>::Run(args, paired_rows, rows, panel);
  }

  if constexpr (!kTakesSigns<Dot>)
    MultiplySparePanels<Dot>(args, grouped_panels, tiled_rows, tiled_panels);
}

// Up to this many rows of a mixed product, each tile widens its own weights. That costs a narrow
// tile less than storing them does, as long as the tiles are few.
inline constexpr size_t kMostUnkeptRows = HWY_REGISTERS < 32 ? 12 : HWY_ARCH_X86 ? 18 : 6;

// Covers the rows from `first` on with tiles of 6, 5 and 4: a lower one could not hide the latency
// of its additions. The last may repeat some rows.
template <class Dot, Weights kFrom>
HWY_INLINE void MultiplyRows(const MultiplyArgs& args, size_t first, size_t panel) {
  const size_t rows = args.terms.row_count - first;
  const size_t count = rows == 7 ? 8 : max_of<size_t>(rows, 4);
  const size_t lacking = round_up(count, 6) - count;
  const size_t end = first + count;
  const size_t fours = end - lacking / 2 * 4;
  const size_t five = fours - lacking % 2 * 5;
  if (first < five) Tile<Dot, 6, kTilePanels<Dot>, kFrom>::Run(args, first, five, panel);
  if (five < fours) Tile<Dot, 5, kTilePanels<Dot>, kFrom>::Run(args, five, fours, panel);
  if (fours < end) Tile<Dot, 4, kTilePanels<Dot>, kFrom>::Run(args, fours, end, panel);
}

// Covers whole tiles of panels from `panel` on, and advances it.
template <class Dot, size_t kRows, size_t kPanels>
HWY_INLINE void MultiplyPanels(const MultiplyArgs& args, size_t& panel) {
  for (; panel + kPanels <= args.panel_count; panel += kPanels) {
    Tile<Dot, kRows, kPanels>::Run(args, 0, args.terms.row_count, panel);
  }
}

template <class Dot>
void MultiplyMixedTiles(const MultiplyArgs& args) {
  const size_t rows = args.terms.row_count;
  size_t panel = 0;
  if constexpr (!kTunedTarget) {
    MultiplyPanels<Dot, 1, kGroupPanels>(args, panel);
  } else if (rows <= kMostUnkeptRows) {
    if (rows == 1) MultiplyPanels<Dot, 1, kRowPanels>(args, panel);
    if (rows <= 2) MultiplyPanels<Dot, 2, kGroupPanels>(args, panel);

    for (; panel + kTilePanels<Dot> <= args.panel_count; panel += kTilePanels<Dot>) {
      MultiplyRows<Dot, Weights::kPacked>(args, 0, panel);
    }
  } else {
    for (; panel + kTilePanels<Dot> <= args.panel_count; panel += kTilePanels<Dot>) {
      Tile<Dot, 6, kTilePanels<Dot>, Weights::kPackedAndKeep>::Run(args, 0, 6, panel);
      MultiplyRows<Lazy<MixedDot<false>, Dot>, Weights::kKept>(args, 6, panel);
    }
  }
  MultiplySparePanels<Dot>(args, panel, 0, 0);
}

template <class Dot, class ZeroPointDot>
void MultiplyMixed(const MultiplyArgs& args) {
  has_zero_points(args.headers) ? MultiplyMixedTiles<ZeroPointDot>(args)
                                : MultiplyMixedTiles<Dot>(args);
}
