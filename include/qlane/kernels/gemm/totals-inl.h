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

// Narrowed is float, rounded once, or int32_t, saturated.
template <class Narrowed>
void Narrow(const int64_t* totals, size_t count, bool moderate, int32_t* narrowed) {
  const DOf<int64_t> d64;
  const DOf<double> d_double;
  const hn::Rebind<Narrowed, DOf<int64_t>> d;
  const hn::RebindToSigned<decltype(d)> d32;
  if (HWY_ARCH_X86 && HWY_MAX_BYTES < 64 && std::is_same_v<Narrowed, float> && moderate) {
    // With no instruction for it, the quick way to a double is to add to the bits of 1.5 * 2^52.
    const auto base = hn::Set(d_double, 0x1.8p52);
    for (size_t i = 0; i < count; i += hn::Lanes(d64)) {
      const auto bits = hn::Add(hn::Load(d64, totals + i), hn::BitCast(d64, base));
      const auto values = hn::DemoteTo(d, hn::Sub(hn::BitCast(d_double, bits), base));
      hn::Store(hn::BitCast(d32, values), d32, narrowed + i);
    }
    return;
  }
  for (size_t i = 0; i < count; i += hn::Lanes(d64)) {
    hn::Store(hn::BitCast(d32, hn::DemoteTo(d, hn::Load(d64, totals + i))), d32, narrowed + i);
  }
}
