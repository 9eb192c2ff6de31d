// Finds ranges, and scales the sums of dynamically quantized rows.

// Compares floats by their bits, with 1 added to the exponent. That wraps infinities and NaNs to
// the small end of the other sign, so the signed maximum is the highest finite value and the
// unsigned maximum the lowest.
template <class D>
struct RangeFinder {
  using DU = hn::RebindToUnsigned<D>;
  static constexpr uint32_t kShift = 0x00800000;
  static constexpr uint32_t kSign = 0x80000000;

  static HWY_INLINE void Include(VF32 values, hn::Vec<D>& high, hn::Vec<DU>& low) {
    const auto bits = hn::Add(hn::BitCast(DU(), Fence(values)), hn::Set(DU(), kShift));
    high = hn::Max(high, hn::BitCast(D(), bits));
    low = hn::Max(low, bits);
  }

  static FloatRange Widen(FloatRange range, const float* values, size_t count) {
    const hn::RebindToFloat<D> df;
    const size_t lanes = hn::Lanes(df);
    auto high = hn::BitCast(D(), hn::Set(DU(), std::bit_cast<uint32_t>(range.max) + kShift));
    auto low = hn::Set(DU(), (std::bit_cast<uint32_t>(range.min) | kSign) + kShift);
    size_t i = 0;
    HWY_UNROLL(4)
    for (; i + lanes <= count; i += lanes) Include(hn::LoadU(df, values + i), high, low);
    if (i < count) {
      Include(count < lanes ? LoadFirst(df, values, count) : hn::LoadU(df, values + count - lanes),
              high, low);
    }
    return {std::bit_cast<float>(hn::ReduceMax(DU(), low) - kShift),
            std::bit_cast<float>(static_cast<uint32_t>(hn::ReduceMax(D(), high)) - kShift)};
  }
};

template <class D>
struct Rescaler {
  // kPlain: the common case, which has int32 sums, offsets and no clamp.
  template <bool kPlain>
  static HWY_INLINE VI32 Vector(const RescaleArgs& args, const int32_t* sums, size_t column,
                                VI32 zero_point, VF32 scale) {
    const hn::RebindToFloat<D> df;
    const auto loaded = hn::LoadU(D(), sums + column);
    VF32 v = AsFloats(loaded);
    if (kPlain || !args.narrowed) {
      const auto shift = hn::Mul(zero_point, hn::LoadU(D(), args.column_sums + column));
      v = hn::ConvertTo(df, hn::Sub(loaded, shift));
    }
    v = Fence(hn::Mul(Fence(hn::Mul(v, hn::LoadU(df, args.scaling.factors + column))), scale));
    if (kPlain || args.scaling.offsets != nullptr) {
      v = hn::Add(v, hn::LoadU(df, args.scaling.offsets + column));
    }
    if (kPlain || !args.scaling.range.bounded) return AsBits(v);
    return ToOutputLanes<hn::TFromD<decltype(df)>>(v, args.scaling.range);
  }

  static void Run(const RescaleArgs& shared) {
    const RescaleArgs args = shared;  // stores of bytes could alias the original
    const size_t lanes = hn::Lanes(D());
    const bool plain =
        !args.narrowed && args.scaling.offsets != nullptr && !args.scaling.range.bounded;
    for (size_t row = 0; row < args.rows; ++row) {
      const Quantization quantization = args.row_quantizations[row * args.quantization_stride];
      const VI32 zero_point = hn::Set(D(), quantization.zero_point);
      const VF32 scale = hn::Set(hn::RebindToFloat<D>(), quantization.scale);
      const int32_t* sums = args.sums + row * args.sums_stride;
      auto* to = part_at<float>(args.output, row * args.output_stride);
      size_t column = 0;
      for (; plain && column + lanes <= args.columns; column += lanes) {
        StoreBytes(Vector<true>(args, sums, column, zero_point, scale), to + column);
      }
      for (; column < args.columns; column += lanes) {
        StoreFirstBytes(Vector<false>(args, sums, column, zero_point, scale),
                        (args.columns - column) * sizeof(float), to + column);
      }
    }
  }
};

template <class Dot, class T>
DynamicKernel MakeKernel(DynamicFor<T> /*key*/) {
  using D = DOf<Lazy<int32_t, T>>;
  return {.widen_range = &RangeFinder<D>::Widen,
          .multiply = &ForEachGroup<Quantizer<T>, float, T>,
          .divide = &ForEachGroup<Quantizer<T, true>, float, T>,
          .rescale = &Rescaler<D>::Run};
}
