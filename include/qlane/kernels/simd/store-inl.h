// Rounds, clamps and stores four vectors of floats as any output type.

// Rounds half to even. v must be below 2^31; far below zero it gives INT32_MIN.
HWY_INLINE VI32 RoundBelowLimit(VF32 v) {
#if HWY_ARCH_X86 && HWY_TARGET != HWY_EMU128
  return hn::NearestIntInRange(DI32(), v);  // spares NearestInt's fix-up of large values
#else
  return hn::NearestInt(v);
#endif
}

// Any float but NaN. -ffast-math would fold SSE2's Round away.
template <class V>
HWY_INLINE V RoundToWhole(V v) {
  const hn::DFromV<V> d;
  const auto fractional = hn::Lt(hn::Abs(v), hn::Set(d, 0x1p23F));
  return hn::IfThenElse(fractional,
                        hn::ConvertTo(d, RoundBelowLimit(hn::IfThenElseZero(fractional, v))), v);
}

// Saturates two vectors into one of half-size lanes. x86 does so within 128-bit blocks, and
// RestoreOrder repairs that once, after any number of rounds.
template <class T, class V>
HWY_INLINE VOf<T> Demote2(V low, V high) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  return hn::ReorderDemote2To(DOf<T>(), low, high);
#else
  return hn::OrderedDemote2To(DOf<T>(), low, high);
#endif
}

// Moves 32-bit lanes from the order in which Demote2 leaves kParts vectors to their true order, or
// with kInverse the other way.
template <size_t kParts, bool kInverse, class D>
HWY_INLINE hn::Vec<D> PermuteRuns([[maybe_unused]] D d, hn::Vec<D> v) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  // Each block holds a run of kRun lanes from each part.
  constexpr size_t kLanes = hn::MaxLanes(D());
  constexpr size_t kRun = 4 / kParts;
  struct Order {
    int32_t from[kLanes];
  };
  static constexpr Order kOrder = [] {
    Order order = {};
    for (size_t lane = 0; lane < kLanes; ++lane) {
      const size_t part = lane / (kLanes / kParts);
      const size_t within = lane % (kLanes / kParts);
      const size_t demoted = within / kRun * 4 + part * kRun + within % kRun;
      order.from[kInverse ? demoted : lane] = static_cast<int32_t>(kInverse ? lane : demoted);
    }
    return order;
  }();
  return hn::TableLookupLanes(v, hn::SetTableIndices(d, kOrder.from));
#else
  return v;
#endif
}

template <size_t kParts, class V>
HWY_INLINE VI32 RestoreOrder(V demoted) {
  return PermuteRuns<kParts, false>(DI32(), hn::BitCast(DI32(), demoted));
}

// Stores lanes [index * lanes, (index + 1) * lanes) of `count` values of type T.
template <class T, class V>
HWY_INLINE void StorePart(V v, size_t index, size_t count, T* to) {
  const size_t first = index * hn::Lanes(DOf<T>());
  if (HWY_LIKELY(count > first)) StoreFirstBytes(v, (count - first) * sizeof(T), to + first);
}

// Doubles hold any int32 plus any zero point exactly.
template <class D>
HWY_INLINE VI32 QuantizeToInt32(D d, hn::Vec<hn::RebindToFloat<D>> v, const OutputRange& range) {
  const hn::Repartition<double, D> d64;
  const hn::Half<D> half;
  const auto rounded = RoundToWhole(v);  // before the zero point, which would move the ties
  const auto zero_point = hn::Set(d64, range.zero_point);
  const auto min = hn::Set(d64, range.min);
  const auto max = hn::Set(d64, range.max);
  const auto low = hn::Clamp(hn::Add(hn::PromoteLowerTo(d64, rounded), zero_point), min, max);
  const auto high = hn::Clamp(hn::Add(hn::PromoteUpperTo(d64, rounded), zero_point), min, max);
  return hn::Combine(d, hn::DemoteToNearestInt(half, high), hn::DemoteToNearestInt(half, low));
}

// One vector, clamped, in 32-bit lanes. 8-bit values still lack their zero point and lower bound,
// which cost less once they are packed.
template <class T>
HWY_INLINE VI32 ToOutputLanes(VF32 v, const OutputRange& range) {
  const DOf<float> df;
  if constexpr (std::is_same_v<T, int32_t>) {
    return QuantizeToInt32(DOf<T>(), v, range);
  } else if constexpr (std::is_same_v<T, float>) {
    // Min and Max might drop a NaN.
    const VF32 min = hn::Set(df, range.real_min);
    const VF32 max = hn::Set(df, range.real_max);
    return AsBits(hn::IfThenElse(hn::Ge(v, max), max, hn::IfThenElse(hn::Le(v, min), min, v)));
  } else {
    const VF32 capped = hn::Min(v, hn::Set(df, range.real_max));
    if constexpr (sizeof(T) == 1) return RoundBelowLimit(capped);
    const VF32 clamped = hn::Max(capped, hn::Set(df, range.real_min));

    return hn::Add(RoundBelowLimit(clamped), hn::Set(DI32(), range.zero_point));
  }
}

// The same for any float: as an integer, NaN is 0.
template <class T>
HWY_INLINE VI32 AnyToOutputLanes(VF32 v, const OutputRange& range) {
  if constexpr (std::is_same_v<T, float>) return ToOutputLanes<T>(v, range);
  return ToOutputLanes<T>(hn::IfThenZeroElse(IsNotANumber(v), v), range);
}

// Adds the zero point and the lower bound, as it narrows 16-bit lanes to 8-bit outputs.
template <class T>
HWY_INLINE VOf<T> PackWords(VOf<int16_t> low, VOf<int16_t> high, const OutputRange& range) {
  const auto zero_point = hn::Set(DOf<int16_t>(), static_cast<int16_t>(range.zero_point));
  return hn::Max(Demote2<T>(hn::SaturatedAdd(low, zero_point), hn::SaturatedAdd(high, zero_point)),
                 hn::Set(DOf<T>(), static_cast<T>(range.min)));
}

// Four vectors from ToOutputLanes as 8-bit outputs, in the order of Demote2.
template <class T>
HWY_INLINE VOf<T> PackBytes(VI32 v0, VI32 v1, VI32 v2, VI32 v3, const OutputRange& range) {
  return PackWords<T>(Demote2<int16_t>(v0, v1), Demote2<int16_t>(v2, v3), range);
}

// Stores the first `count` of four vectors from ToOutputLanes, or all of them.
template <class T>
HWY_INLINE void StoreOutput(VI32 v0, VI32 v1, VI32 v2, VI32 v3, const OutputRange& range,
                            size_t count, T* to) {
  if constexpr (sizeof(T) == 1) {
    StoreFirstBytes(RestoreOrder<4>(PackBytes<T>(v0, v1, v2, v3, range)), count, to);
  } else if constexpr (sizeof(T) == 2) {
    StorePart(RestoreOrder<2>(Demote2<T>(v0, v1)), 0, count, to);
    StorePart(RestoreOrder<2>(Demote2<T>(v2, v3)), 1, count, to);
  } else {
    StorePart(v0, 0, count, to);
    StorePart(v1, 1, count, to);
    StorePart(v2, 2, count, to);
    StorePart(v3, 3, count, to);
  }
}
