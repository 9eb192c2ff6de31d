// Turns sums into averages.

template <class T, class Sum>
struct Averager {
  static constexpr int64_t kLargestInput = int64_t{1} << (8 * sizeof(T));

  static HWY_INLINE const Sum* SumsOf(const AverageArgs& args, size_t row) {
    return part_at<Sum>(args.sums, row * args.length * sizeof(Sum));
  }

  // MulFixedPoint15 rounds ties up, so a sum whose quotient rounds down to an even value loses 1.
  static HWY_INLINE VOf<int16_t> Shifted(const Sum* sums, const AverageArgs& args) {
    const DOf<Lazy<int16_t, T>> d;
    const auto sum =
        hn::Add(LoadBytes<int16_t>(sums), hn::Set(d, static_cast<int16_t>(args.offset)));
    const auto odd = hn::And(sum, hn::Set(d, static_cast<int16_t>(args.divisor)));
    const auto nudged = hn::Add(sum, hn::VecFromMask(d, hn::Eq(odd, hn::Zero(d))));
    const int bits = std::countr_zero(static_cast<uint32_t>(args.divisor));
    return hn::MulFixedPoint15(nudged, hn::Set(d, static_cast<int16_t>(0x8000 >> bits)));
  }

  static HWY_INLINE void ByShifts(const AverageArgs args) {
    const DOf<Sum> d;
    for (size_t row = 0; row < args.rows.count; ++row) {
      const Sum* sums = SumsOf(args, row);
      for (size_t i = 0; i < args.length; i += 2 * hn::Lanes(d)) {
        const auto bytes =
            Demote2<T>(Shifted(sums + i, args), Shifted(sums + i + hn::Lanes(d), args));
        StoreFirstBytes(RestoreOrder<2>(bytes), args.length - i,
                        args.to + row * args.rows.step + i);
      }
    }
  }

  static HWY_INLINE VI32 InFloats(const Sum* sums, const AverageArgs& args,
                                  const OutputRange& range) {
    const DOf<Lazy<float, T>> df;
    const auto divisor = hn::Set(df, static_cast<float>(args.divisor));
    if constexpr (std::is_floating_point_v<T>) {
      return AsBits(ExactQuotient(hn::LoadU(df, sums), divisor));
    } else {
      const auto sum =
          WindowReducer<Summed<int32_t>, Sum>::Widen(hn::LoadU(hn::Rebind<Sum, DI32>(), sums));
      const auto real =
          hn::ConvertTo(df, hn::Add(sum, hn::Set(DI32(), static_cast<int32_t>(args.offset))));
      return ToOutputLanes<T>(args.rescales ? hn::Mul(real, hn::Set(df, args.multiplier))
                                            : ExactQuotient(real, divisor),
                              range);
    }
  }

  static HWY_INLINE void ByFloats(AverageArgs args) {
    if (std::is_integral_v<T> && !args.rescales && divides_by_reciprocal(args, kLargestInput)) {
      args.rescales = true;
      args.multiplier = 1.0F / static_cast<float>(args.divisor);
    }
    const OutputRange range = *args.range;
    const size_t lanes = hn::Lanes(DI32());
    for (size_t row = 0; row < args.rows.count; ++row) {
      for (size_t i = 0; i < args.length; i += 4 * lanes) {
        const Sum* sums = SumsOf(args, row) + i;
        StoreOutput(InFloats(sums, args, range), InFloats(sums + lanes, args, range),
                    InFloats(sums + 2 * lanes, args, range),
                    InFloats(sums + 3 * lanes, args, range), range, args.length - i,
                    part_at<T>(args.to, row * args.rows.step) + i);
      }
    }
  }

  // For large windows, whose sums take far longer than this.
  static void OneByOne(const AverageArgs& args) {
    for (size_t row = 0; row < args.rows.count; ++row) {
      T* to = part_at<T>(args.to, row * args.rows.step);
      for (size_t i = 0; i < args.length; ++i) {
        to[i] = static_cast<T>(integer_average(SumsOf(args, row)[i], args));
      }
    }
  }

  static void Run(const AverageArgs& args) {
    if constexpr (std::is_floating_point_v<T>) {
      ByFloats(args);
    } else if constexpr (sizeof(Sum) == 8) {
      OneByOne(args);
    } else {
      if constexpr (sizeof(Sum) == 2) {
        if (divides_by_shift(args)) return ByShifts(args);
      }
      if (args.rescales || divides_in_floats(args, kLargestInput)) return ByFloats(args);
      OneByOne(args);
    }
  }
};
