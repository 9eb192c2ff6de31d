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

// As a Finisher's output type: floats, with the row's scale as the late factor.
template <class D>
struct Rescaled {};

template <class D>
struct Finisher<Rescaled<D>> {
  using DF = hn::RebindToFloat<D>;

  static HWY_INLINE void Group(const Scaling& scaling, bool narrowed, size_t column, size_t count,
                               std::byte* row, VI32 s0, VI32 s1, VI32 s2, VI32 s3) {
    Scaled(scaling, narrowed, column, s0, s1, s2, s3);
    StoreOutput(s0, s1, s2, s3, scaling.range, count, part_at<hn::TFromD<DF>>(row, 0) + column);
  }

  static void Run(const RescaleArgs& shared) {
    RescaleArgs args = shared;  // stores of bytes could alias the original
    const size_t lanes = hn::Lanes(D());
    for (size_t row = 0; row < args.rows; ++row) {
      const Quantization quantization = args.row_quantizations[row * args.quantization_stride];
      const VI32 zero_point = hn::Set(D(), args.narrowed ? 0 : quantization.zero_point);
      args.scaling.late_factor = quantization.scale;
      for (size_t column = 0; column < args.columns; column += kGroupPanels * lanes) {
        const int32_t* sums = args.sums + row * args.sums_stride + column;
        const int32_t* weights = args.column_sums + column;
        // Parts past the last column repeat the first.
        const size_t left = args.columns - column;
        Group(args.scaling, args.narrowed, column, left, args.output + row * args.output_stride,
              Centered(sums, weights, 0, zero_point),
              Centered(sums, weights, left > lanes ? lanes : 0, zero_point),
              Centered(sums, weights, left > 2 * lanes ? 2 * lanes : 0, zero_point),
              Centered(sums, weights, left > 3 * lanes ? 3 * lanes : 0, zero_point));
      }
    }
  }

 private:
  static HWY_INLINE VI32 Centered(const int32_t* sums, const int32_t* column_sums, size_t at,
                                  VI32 zero_point) {
    return hn::Sub(hn::LoadU(D(), sums + at),
                   hn::Mul(zero_point, hn::LoadU(D(), column_sums + at)));
  }

  template <class... V>
  static HWY_INLINE void Scaled(const Scaling& scaling, bool narrowed, size_t column, V&... v) {
    if (HWY_LIKELY(!narrowed)) ((v = AsBits(hn::ConvertTo(DF(), v))), ...);
    const float* factors = scaling.factors + column;
    const VF32 scale = hn::Set(DF(), scaling.late_factor);
    ((v = AsBits(Fence(hn::Mul(Fence(hn::Mul(AsFloats(v), LoadNext(factors))), scale)))), ...);
    if (scaling.offsets != nullptr) {
      const float* offsets = scaling.offsets + column;
      ((v = AsBits(hn::Add(AsFloats(v), LoadNext(offsets)))), ...);
    }
    if (scaling.range.bounded)
      ((v = ToOutputLanes<hn::TFromD<DF>>(AsFloats(v), scaling.range)), ...);
  }
};

template <class Base, class T, bool kNibbles>
DynamicKernel MakeKernel(DynamicFor<T, kNibbles> /*key*/) {
  using Dot = DotFor<Base, T, std::conditional_t<kNibbles, Int4x2, int8_t>>;
  using D = DOf<Lazy<int32_t, T>>;
  DynamicKernel kernel = {.widen_range = &RangeFinder<D>::Widen,
                          .multiply = &ElementLoop<Quantizer<T>, T, float>::Run,
                          .divide = &ElementLoop<Quantizer<T, true>, T, float>::Run,
                          .rescale = &Finisher<Rescaled<D>>::Run,
                          .multiply_vector = nullptr,
                          .multiply_fused = nullptr};
  if constexpr (kFuses<Dot>) kernel.multiply_fused = &MultiplyFused<Dot, Rescaled<D>>;
  if constexpr (kTunedTarget) kernel.multiply_vector = &MultiplyVector<Dot, T, Rescaled<D>>;
  return kernel;
}
