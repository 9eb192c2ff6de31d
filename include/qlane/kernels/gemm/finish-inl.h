// Turns sums into output values.

// An addition that is neither fused nor reordered with the operations around it.
template <class V>
HWY_INLINE V FencedAdd(V computed, V loaded) {
  return Fence(hn::Add(Fence(computed), loaded));
}

template <class Output>
struct Finisher {
  static constexpr bool kRaw = std::is_same_v<Output, RawSum>;
  using T = std::conditional_t<kRaw, int32_t, Output>;

  // Writes up to `count` values of one row, from `column` on.
  static HWY_INLINE void Group(const Scaling& scaling, bool narrowed, size_t column, size_t count,
                               std::byte* row, VI32 s0, VI32 s1, VI32 s2, VI32 s3) {
    Scaled(scaling, narrowed, column, s0, s1, s2, s3);
    StoreOutput(s0, s1, s2, s3, scaling.range, count, part_at<T>(row, 0) + column);
  }

  static void Run(const FinishArgs& args) {
    const Scaling& scaling = args.scaling;
    if constexpr (kTunedTarget && sizeof(T) == 1) {
      // Short sums would notice the branches.
      if (!args.narrowed && scaling.offsets == nullptr) {
        return Rows(args, {scaling.factors, nullptr, scaling.range}, false);
      }
    }
    Rows(args, scaling, args.narrowed);
  }

 private:
  // By value, as stores of bytes could alias the originals.
  static HWY_INLINE void Rows(const FinishArgs args, const Scaling scaling, bool narrowed) {
    const DI32 d;
    const size_t lanes = hn::Lanes(d);
    // Where rows have no gaps, whole vectors may run on into those that are yet to be written.
    const size_t run_on = args.output_stride == args.columns * sizeof(T) ? args.columns : 0;
    const int32_t* sums = args.sums;
    std::byte* output = args.output;
    size_t room = args.columns + (args.rows - 1) * run_on;
    for (size_t rows = args.columns == 0 ? 0 : args.rows; rows != 0; --rows) {
      size_t column = 0;
      do {
        const int32_t* from = sums + column;
        Group(scaling, narrowed, column, room - column, output, hn::Load(d, from),
              hn::Load(d, from + lanes), hn::Load(d, from + 2 * lanes),
              hn::Load(d, from + 3 * lanes));
      } while ((column += kGroupPanels * lanes) < args.columns);
      sums += args.sums_stride;
      output += args.output_stride;
      room -= run_on;
    }
  }

  // Replaces consecutive vectors of sums with their output lanes.
  template <class... V>
  static HWY_INLINE void Scaled(const Scaling& scaling, bool narrowed, size_t column, V&... v) {
    const DI32 d;
    if constexpr (kRaw) {
      ((v = hn::Clamp(v, hn::Set(d, scaling.range.min), hn::Set(d, scaling.range.max))), ...);
    } else {
      if (HWY_LIKELY(!narrowed)) ((v = AsBits(hn::ConvertTo(DOf<float>(), v))), ...);
      const float* factors = scaling.factors + column;
      if (HWY_LIKELY(scaling.offsets == nullptr)) {
        ((v = AsBits(hn::Mul(AsFloats(v), LoadNext(factors)))), ...);
      } else if (const float* offsets = scaling.offsets + column; scaling.offsets_first) {
        ((v = AsBits(hn::Mul(FencedAdd(AsFloats(v), LoadNext(offsets)), LoadNext(factors)))), ...);
      } else {
        const VF32 late = hn::Set(DOf<float>(), scaling.late_factor);
        ((v = AsBits(hn::Mul(AsFloats(v), LoadNext(factors)))), ...);
        ((v = AsBits(hn::Mul(FencedAdd(AsFloats(v), LoadNext(offsets)), late))), ...);
      }
      if (std::is_same_v<T, float> && !scaling.range.bounded) return;
      ((v = ToOutputLanes<T>(AsFloats(v), scaling.range)), ...);
    }
  }
};
