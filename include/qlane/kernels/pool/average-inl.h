// Turns sums into averages.

template <class T, class Sum>
struct Averager {
  static constexpr int64_t kLargestInput = int64_t{1} << (8 * sizeof(T));

  static HWY_INLINE const Sum* SumsOf(const AverageArgs& args, size_t row) {
    return part_at<Sum>(args.sums, row * args.length * sizeof(Sum));
  }

  // Adding just under a half, and the bit that becomes the lowest, rounds ties to even.
  static HWY_INLINE VOf<int16_t> Shifted(const Sum* sums, VOf<Sum> offset, int bits) {
    const DOf<Sum> d;
    const auto sum = hn::Add(hn::LoadU(d, sums), offset);
    const auto odd = hn::And(hn::ShiftRightSame(sum, bits), hn::Set(d, Sum{1}));
    const auto nudge = hn::Add(odd, hn::Set(d, static_cast<Sum>((1 << (bits - 1)) - 1)));
    return hn::BitCast(DOf<int16_t>(), hn::ShiftRightSame(hn::Add(sum, nudge), bits));
  }

  static HWY_INLINE void ByShifts(const AverageArgs args) {
    const DOf<Sum> d;
    const auto bits =
        static_cast<int>(hwy::Num0BitsBelowLS1Bit_Nonzero32(static_cast<uint32_t>(args.divisor)));
    const auto offset = hn::Set(d, static_cast<Sum>(args.offset));
    for (size_t row = 0; row < args.rows.count; ++row) {
      const Sum* sums = SumsOf(args, row);
      for (size_t i = 0; i < args.length; i += 2 * hn::Lanes(d)) {
        const auto bytes = Demote2<T>(Shifted(sums + i, offset, bits),
                                      Shifted(sums + i + hn::Lanes(d), offset, bits));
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

  static HWY_INLINE void ByFloats(const AverageArgs args) {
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
