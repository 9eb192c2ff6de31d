// Covers a block of rows and panels with tiles.

// The main tile. 32 registers hold 24 sums, 4 weights and an input; 16 hold half that. The pair
// policy also needs room for its products.
template <class Dot>
inline constexpr size_t kTileRows = Dot::kStepWords == 2 ? 4 : 6;
inline constexpr size_t kTilePanels = HWY_REGISTERS >= 32 ? 4 : 2;

// A lone row of floats needs this many sums to hide the latency of its additions.
inline constexpr size_t kRowPanels = 2 * kGroupPanels;

// Rows [0, rows) of panels [0, panels), both in whole main tiles. kFolds needs 8-bit input.
template <class Dot, bool kFolds>
HWY_INLINE void MultiplyMain(const MultiplyArgs& args, size_t rows, size_t panels) {
  constexpr size_t kRows = kTileRows<Dot>;
  if constexpr (!Dot::kWidens || !kTunedTarget) {
    for (size_t panel = 0; panel < panels; panel += kTilePanels) {
      Tile<Dot, kRows, kTilePanels>::Run(args, 0, rows, panel);
    }
  } else {
    // Folding pays once enough rows, panels and terms share the cost of its corrections.
    const size_t steps = args.terms.segment_count * args.terms.steps;
    const bool reuse = !kFolds || (rows >= 3 * kRows && panels * steps >= 256 && panels >= 4);
    Folds folds;
    if constexpr (kFolds) FoldRows<Dot>(args.terms, kRows, reuse ? rows : 0, folds);
    for (size_t panel = 0; panel < panels; panel += kTilePanels) {
      Tile<Dot, kRows, kTilePanels, Weights::kPackedAndKeep>::Run(args, 0, reuse ? kRows : rows,
                                                                  panel);
      if (!reuse) continue;
      if constexpr (kFolds) FoldColumns<Dot, kTilePanels>(args.widened, steps, folds);
      constexpr Weights kFrom = kFolds ? Weights::kKeptAndFolded : Weights::kKept;
      Tile<Dot, kRows, kTilePanels, kFrom>::Run(args, kRows, rows, panel,
                                                kFolds ? &folds : nullptr);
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
    if constexpr (kTilePanels > 2) {
      if (panel + 2 <= args.panel_count) {
        Tile<Dot, kTileRows<Dot>, 2>::Run(args, row, args.terms.row_count, panel++);
        continue;
      }
    }
    Tile<Dot, kTileRows<Dot>, 1>::Run(args, row, args.terms.row_count, panel);
  }
}

template <class Dot, bool kFolds>
void Multiply(const MultiplyArgs& args) {
  constexpr size_t kRows = kTileRows<Dot>;
  const size_t rows = args.terms.row_count;
  const size_t panels = args.panel_count;
  // A few rows cannot repay keeping widened weights, and stream them better with wide tiles.
  const bool few = kTunedTarget && Dot::kWidens && rows < 3 * kRows && panels >= kGroupPanels;
  const size_t tiled_rows = few ? 0 : rows - rows % kRows;
  const size_t paired_rows = kTunedTarget ? rows - rows % 2 : tiled_rows;
  const size_t tiled_panels = panels - panels % kTilePanels;
  const size_t grouped_panels = panels - panels % kGroupPanels;
  if (tiled_rows != 0) MultiplyMain<Dot, kFolds>(args, tiled_rows, tiled_panels);

  // Spare rows take wide tiles, which have enough sums to hide the latency.
  for (size_t panel = 0; tiled_rows < rows && panel < grouped_panels; panel += kGroupPanels) {
    if constexpr (kTunedTarget) {
      if (tiled_rows < paired_rows) {
        Tile<Dot, 2, kGroupPanels>::Run(args, tiled_rows, paired_rows, panel);
      }
    }
    if (paired_rows < rows) Tile<Dot, 1, kGroupPanels>::Run(args, paired_rows, rows, panel);
  }

  MultiplySparePanels<Dot>(args, grouped_panels, tiled_rows, tiled_panels);
}

// The steps of a mixed product that are kept at a time, in the first-level cache.
HWY_INLINE size_t KeptSteps() {
  return max_of<size_t>(4096 / (kTilePanels * hn::Lanes(DI32())), 128);
}

// Covers the rows of one main tile's panels with tiles of 4 and 6, which may repeat one row.
template <class Dot>
HWY_INLINE void MultiplyMixedRows(const MultiplyArgs& args, size_t panel) {
  using Kept = Lazy<MixedDot<false>, Dot>;
  const size_t rows = round_up(args.terms.row_count, 2);
  if (rows <= 4) return Tile<Dot, 4, kTilePanels>::Run(args, 0, rows, panel);
  if (rows == 6) return Tile<Dot, 6, kTilePanels>::Run(args, 0, rows, panel);
  Tile<Dot, 4, kTilePanels, Weights::kPackedAndKeep>::Run(args, 0, 4, panel);
  const size_t low_rows = rows % 6 == 4 ? 4 : rows % 6 == 2 ? 8 : 12;
  if (low_rows > 4) Tile<Kept, 4, kTilePanels, Weights::kKept>::Run(args, 4, low_rows, panel);
  if (low_rows < rows) Tile<Kept, 6, kTilePanels, Weights::kKept>::Run(args, low_rows, rows, panel);
}

template <class Dot>
void MultiplyMixedChunk(const MultiplyArgs& args) {
  const size_t rows = args.terms.row_count;
  const size_t panels = args.panel_count;
  size_t panel = 0;
  if constexpr (kTunedTarget) {
    for (; rows == 1 && panel + kRowPanels <= panels; panel += kRowPanels) {
      Tile<Dot, 1, kRowPanels>::Run(args, 0, rows, panel);
    }
    for (; rows <= 2 && panel + kGroupPanels <= panels; panel += kGroupPanels) {
      Tile<Dot, 2, kGroupPanels>::Run(args, 0, rows, panel);
    }
    for (; panel + kTilePanels <= panels; panel += kTilePanels) MultiplyMixedRows<Dot>(args, panel);
  } else {
    for (; panel + kGroupPanels <= panels; panel += kGroupPanels) {
      Tile<Dot, 1, kGroupPanels>::Run(args, 0, rows, panel);
    }
  }
  MultiplySparePanels<Dot>(args, panel, 0, 0);
}

// Takes whole sums, because it needs the panels' headers, and cuts them into chunks itself.
template <class Dot, class ZeroPointDot>
void MultiplyMixed(const MultiplyArgs& whole) {
  const RowTerms& terms = whole.terms;
  const size_t lanes = hn::Lanes(DI32());
  const auto multiply =
      has_zero_points(whole.panels) ? &MultiplyMixedChunk<ZeroPointDot> : &MultiplyMixedChunk<Dot>;
  const size_t limit =
      terms.row_count > kTileRows<Dot> ? KeptSteps() : terms.segment_count * terms.steps;
  const SumChunk chunk = even_chunk(terms.segment_count, terms.steps, limit);
  MultiplyArgs args = whole;
  args.headers = whole.panels;
  for (size_t segment = 0; segment < terms.segment_count; segment += chunk.segments) {
    args.terms.segments = terms.segments + segment;
    args.terms.segment_count = min_of(chunk.segments, terms.segment_count - segment);
    for (size_t step = 0; step < terms.steps; step += chunk.steps) {
      args.terms.skip = terms.skip + step * sizeof(float);
      args.terms.steps = min_of(chunk.steps, terms.steps - step);
      args.panels = whole.panels + (sizeof(float) + segment * terms.steps + step) * lanes;
      multiply(args);
      args.start = args.sums;
      args.start_stride = args.sums_stride;
    }
  }
}
