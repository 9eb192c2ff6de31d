// Quantize and dequantize.

// One vector of values - zero_point, as floats. The subtraction is exact.
template <class T>
HWY_INLINE VF32 LoadCentered(const T* from, int32_t zero_point) {
  const DOf<Lazy<int32_t, T>> d;
  const DOf<Lazy<float, T>> df;
  const auto values = hn::LoadU(hn::Rebind<T, DI32>(), from);
  if constexpr (sizeof(T) < 4) {
    return hn::ConvertTo(df, hn::Sub(hn::PromoteTo(d, values), hn::Set(d, zero_point)));
  } else {
    // The difference may need 33 bits.
    const DOf<Lazy<double, T>> d64;
    const hn::Half<decltype(df)> half;
    const auto center = hn::Set(d64, zero_point);
    const auto low = hn::DemoteTo(half, hn::Sub(hn::PromoteLowerTo(d64, values), center));
    const auto high = hn::DemoteTo(half, hn::Sub(hn::PromoteUpperTo(d64, values), center));
    return hn::Combine(df, high, low);
  }
}

// Vector `part` of a group, as real values.
template <class T>
HWY_INLINE VF32 LoadReal(const T* group, size_t part, Quantization quantization) {
  const DOf<Lazy<float, T>> df;
  const T* from = group + part * hn::Lanes(df);
  if constexpr (std::is_same_v<T, float>) {
    return hn::LoadU(df, from);
  } else {
    return hn::Mul(LoadCentered(from, quantization.zero_point), hn::Set(df, quantization.scale));
  }
}

// Stores a group of any floats, in units of the output's scale. As an integer, NaN is 0.
template <class T>
HWY_INLINE void StoreScaled(VF32 v0, VF32 v1, VF32 v2, VF32 v3, const OutputRange& range, T* to) {
  if constexpr (HWY_ARCH_X86 && kTunedTarget && sizeof(T) == 1) {
    // x86 converts NaN and huge values to the lowest integer. Looking for that afterwards costs
    // less than ruling it out.
    const DOf<Lazy<int16_t, T>> d16;
    v0 = Fence(v0);
    v1 = Fence(v1);
    v2 = Fence(v2);
    v3 = Fence(v3);
    const auto low = Demote2<int16_t>(RoundBelowLimit(v0), RoundBelowLimit(v1));
    const auto high = Demote2<int16_t>(RoundBelowLimit(v2), RoundBelowLimit(v3));
    if (HWY_LIKELY(hn::AllFalse(d16, hn::Eq(hn::Min(low, high), hn::Set(d16, INT16_MIN))))) {
      const auto bytes = PackWords<T>(low, high, range);
      return StoreBytes(
          RestoreOrder<4>(hn::Min(bytes, hn::Set(DOf<T>(), static_cast<T>(range.max)))), to);
    }
  }
  StoreOutput(AnyToOutputLanes<T>(v0, range), AnyToOutputLanes<T>(v1, range),
              AnyToOutputLanes<T>(v2, range), AnyToOutputLanes<T>(v3, range), range, GroupSize(),
              to);
}

// Keeps the accesses to memory on either side in their order, which the prefetcher follows best.
HWY_INLINE VF32 InOrder(VF32 v) {
  asm volatile("" ::: "memory");
  return v;
}

template <class T, bool kDivides = false>
struct Quantizer : WithArgs<ConvertArgs> {
  HWY_INLINE VF32 Scaled(const float* from, size_t part) const {
    const DOf<Lazy<float, T>> df;
    const auto values = hn::LoadU(df, from + part * hn::Lanes(df));
    const auto factor = hn::Set(df, args.factor);
    return kDivides ? ExactQuotient(values, factor) : hn::Mul(values, factor);
  }

  HWY_INLINE void Group(const float* from, T* to) const {
    const VF32 v0 = InOrder(Scaled(from, 0));
    const VF32 v1 = InOrder(Scaled(from, 1));
    const VF32 v2 = InOrder(Scaled(from, 2));
    StoreScaled(v0, v1, v2, Scaled(from, 3), args.range, to);
  }
};

template <class T>
struct Dequantizer : WithArgs<ConvertArgs> {
  HWY_INLINE void Group(const T* from, float* to) const {
    const Quantization input = {args.factor, args.range.zero_point};
    HWY_UNROLL(4)
    for (size_t part = 0; part < 4; ++part)
      StoreBytes(InOrder(LoadReal(from, part, input)), to + part * hn::Lanes(DI32()));
  }
};

template <class T>
struct Clamper : WithArgs<ConvertArgs> {
  HWY_INLINE void Group(const T* from, T* to) const {
    const DOf<T> d;
    HWY_UNROLL(4)
    for (size_t i = 0; i < sizeof(T); ++i) {
      const auto values = hn::LoadU(d, from + i * hn::Lanes(d));
      if constexpr (std::is_same_v<T, float>) {
        StoreBytes(ToOutputLanes<T>(values, args.range), to + i * hn::Lanes(d));
      } else {
        hn::StoreU(hn::Clamp(values, hn::Set(d, static_cast<T>(args.range.min)),
                             hn::Set(d, static_cast<T>(args.range.max))),
                   d, to + i * hn::Lanes(d));
      }
    }
  }
};

template <class Dot, class T>
ConvertKernel MakeKernel(QuantizeFor<T> /*key*/) {
  return &ElementLoop<Quantizer<T>, T, float>::Run;
}

template <class Dot, class T>
ConvertKernel MakeKernel(DequantizeFor<T> /*key*/) {
  return &ElementLoop<Dequantizer<T>, float, T>::Run;
}

template <class Dot, class T>
ConvertKernel MakeKernel(ClampFor<T> /*key*/) {
  return &ElementLoop<Clamper<T>, T, T>::Run;
}
