// Runs the register tile block by block, and adds the scaled sums in floats.

template <class Dot, size_t kPlanes, size_t kRows, size_t kPanels,
          class = std::make_index_sequence<kRows * kPanels>>
struct BlockTile;

template <class Dot, size_t kPlanes, size_t kRows, size_t kPanels, size_t... T>
struct BlockTile<Dot, kPlanes, kRows, kPanels, std::index_sequence<T...>> {
  using D = typename Dot::D;
  template <size_t>
  using Sum = hn::Vec<D>;

  static HWY_INLINE void Add(Sum<0> products, const std::byte* header, int32_t zero_term,
                             int32_t row_sum, float* total) {
    const hn::RebindToFloat<D> df;
    const auto word = Dot::LoadWeights(header + 4 * hn::Lanes(df));
    const auto gained = hn::Mul(hn::ShiftRight<8>(word), hn::Set(D(), zero_term));
    const auto lost = hn::Mul(hn::And(word, hn::Set(D(), 0xFF)), hn::Set(D(), row_sum));
    const auto sum = hn::ConvertTo(df, hn::Add(products, hn::Sub(gained, lost)));
    const auto scaled = Fence(hn::Mul(sum, hn::LoadU(df, part_at<float>(header, 0))));
    hn::Store(hn::Add(hn::Load(df, total), scaled), df, total);
  }

  static HWY_INLINE void Block(const BlocksArgs& args, size_t row, const std::byte* const* rows,
                               size_t step, const std::byte*& weights, const int32_t* row_sums,
                               float* totals, Sum<T>... sums) {
    const size_t lanes = hn::Lanes(D());
    const std::byte* header = weights;
    std::byte* unused = nullptr;
    for (size_t plane = kPlanes; plane-- > 0;) {
      if constexpr (kPlanes > 1) ((sums = hn::ShiftLeft<8>(sums)), ...);
      weights = header + kBlockHeaderBytes * lanes;
      Tile<Dot, kRows, kPanels>::Steps(rows, plane * args.plane_stride + 8 * step,
                                       min_of(args.block_steps, args.steps - step), weights,
                                       nullptr, args.panel_stride, unused, sums...);
    }
    (Add(sums, header + T % kPanels * args.panel_stride, args.zero_terms[row + T / kPanels],
         row_sums[T / kPanels], totals + T / kPanels * args.totals_stride + T % kPanels * lanes),
     ...);
  }

  static HWY_NOINLINE void Run(const BlocksArgs& shared, size_t row, size_t panel) {
    const BlocksArgs args = shared;  // stores could alias the original
    const size_t lanes = hn::Lanes(D());
    const std::byte* rows[kRows];
    ((rows[T / kPanels] = args.fed + (row + T / kPanels) * args.fed_stride), ...);
    float* totals = args.totals + row * args.totals_stride + panel * lanes;
    (StoreBytes(hn::Zero(D()), totals + T / kPanels * args.totals_stride + T % kPanels * lanes),
     ...);
    const std::byte* weights = args.panels + panel * args.panel_stride;
    const int32_t* row_sums = args.row_sums + row;
    for (size_t step = 0; step < args.steps; step += args.block_steps, row_sums += args.rows) {
      Block(args, row, rows, step, weights, row_sums, totals,
            (static_cast<void>(T), hn::Zero(D()))...);
    }
  }
};

template <class Dot, size_t kPlanes>
void MultiplyBlocks(const BlocksArgs& args) {
  constexpr size_t kRows = kTileRows<Dot>;
  for (size_t group = 0; group < args.panel_count; group += kGroupPanels) {
    size_t row = 0;
    if constexpr (kTunedTarget) {
      for (; row + kRows <= args.rows; row += kRows) {
        for (size_t panel = group; panel < group + kGroupPanels; panel += kTilePanels<Dot>) {
          BlockTile<Dot, kPlanes, kRows, kTilePanels<Dot>>::Run(args, row, panel);
        }
      }
    }
    for (; row < args.rows; ++row) BlockTile<Dot, kPlanes, 1, kGroupPanels>::Run(args, row, group);
  }
}

template <class Base, size_t kPlanes>
auto MakeKernel(BlocksFor<kPlanes> /*key*/) {
  return &MultiplyBlocks<NibbleDot<Base>, kPlanes>;
}
