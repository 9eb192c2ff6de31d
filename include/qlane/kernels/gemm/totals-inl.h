// Joins partial sums into int32 or int64 totals. Arithmetic wraps; the final total is in range.

template <class Total>
void AddOuter(const TotalsArgs& args, const int64_t* row_values, const int32_t* column_values) {
  const DOf<Total> d;
  const size_t columns = args.columns;
  for (size_t row = 0; row < args.rows; ++row) {
    const Total* start = static_cast<const Total*>(args.start) + row * args.start_stride;
    Total* totals = static_cast<Total*>(args.totals) + row * args.stride;
    const auto row_value = hn::Set(d, static_cast<Total>(row_values[row]));
    for (size_t i = 0; i < columns; i += hn::Lanes(d)) {
      const auto product = hn::Mul(row_value, LoadWidened(d, column_values + i));
      hn::Store(hn::Add(hn::LoadU(d, start + i), product), d, totals + i);
    }
  }
}

template <class Total, size_t kPlanes, int kPlaneBits>
void Accumulate(const TotalsArgs& args, const int32_t* sums, int shift) {
  const DOf<Total> d;
  const size_t columns = args.columns;
  const size_t plane_stride = args.rows * args.stride;
  for (size_t row = 0; row < args.rows; ++row, sums += args.stride) {
    const Total* start = static_cast<const Total*>(args.start) + row * args.start_stride;
    Total* totals = static_cast<Total*>(args.totals) + row * args.stride;
    for (size_t i = 0; i < columns; i += hn::Lanes(d)) {
      auto joined = LoadWidened(d, sums + (kPlanes - 1) * plane_stride + i);
      for (size_t plane = kPlanes - 1; plane-- > 0;) {
        joined = hn::Add(hn::ShiftLeft<kPlaneBits>(joined),
                         LoadWidened(d, sums + plane * plane_stride + i));
      }
      hn::Store(hn::Add(hn::LoadU(d, start + i), hn::ShiftLeftSame(joined, shift)), d, totals + i);
    }
  }
}

// Below 2^51, the quick way to a double is to add to the bits of 1.5 * 2^52.
template <class D>
HWY_INLINE VOf<double> ModerateToDouble(D d, hn::Vec<D> v) {
  const hn::RebindToFloat<D> df;
  const auto base = hn::Set(df, 0x1.8p52);
  return Fence(hn::Sub(hn::BitCast(df, hn::Add(v, hn::BitCast(d, base))), base));
}

// A double that rounds to the same float as v. Bits that it could not hold leave a sticky one.
template <class D>
HWY_INLINE VOf<double> AnyToDouble(D d, hn::Vec<D> v) {
  const auto lost = hn::Set(d, 0x7FF);
  const auto sticky = hn::AndNot(lost, hn::Or(v, hn::Add(hn::And(v, lost), lost)));
  const auto beyond = hn::ShiftRight<54>(hn::Add(v, hn::Set(d, int64_t{1} << 53)));
  v = hn::IfThenElse(hn::Eq(beyond, hn::Zero(d)), v, sticky);
  return Fence(hn::MulAdd(ModerateToDouble(d, hn::ShiftRight<32>(v)),
                          hn::Set(hn::RebindToFloat<D>(), 0x1p32),
                          ModerateToDouble(d, hn::And(v, hn::Set(d, UINT32_MAX)))));
}

// Narrowed is float, rounded once, or int32_t, saturated.
template <class Narrowed>
void Narrow(const int64_t* totals, size_t count, [[maybe_unused]] bool moderate,
            int32_t* narrowed) {
  const DOf<Lazy<int64_t, Narrowed>> d64;
  const hn::Rebind<Narrowed, decltype(d64)> d;
  const hn::RebindToSigned<decltype(d)> d32;
  // Without an instruction for it, Highway's way to a float is slow, and -ffast-math breaks it.
  constexpr bool kByDoubles =
      std::is_same_v<Narrowed, float> &&
      ((HWY_ARCH_X86 && HWY_MAX_BYTES < 64) || (HWY_TARGET_IS_NEON && HWY_HAVE_FLOAT64));
  for (size_t i = 0; i < count; i += hn::Lanes(d64)) {
    const auto total = hn::Load(d64, totals + i);
    if constexpr (kByDoubles) {
      const auto real =
          HWY_LIKELY(moderate) ? ModerateToDouble(d64, total) : AnyToDouble(d64, total);
      hn::Store(hn::BitCast(d32, hn::DemoteTo(d, real)), d32, narrowed + i);
    } else {
      hn::Store(hn::BitCast(d32, hn::DemoteTo(d, total)), d32, narrowed + i);
    }
  }
}
