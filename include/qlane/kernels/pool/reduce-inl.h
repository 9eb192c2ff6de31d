// Reduces windows to their maxima or sums.

template <class T>
struct Largest {
  using Total = T;

  static HWY_INLINE VOf<T> Identity() {
    if constexpr (std::is_floating_point_v<T>) {
      const auto minus_infinity =
          hn::Set(DOf<Lazy<uint32_t, T>>(), ~kMagnitudeBits | kExponentBits);
      return Fence(hn::BitCast(DOf<T>(), minus_infinity));
    } else {
      return hn::Set(DOf<T>(), hwy::LimitsMin<T>());
    }
  }

  static HWY_INLINE VOf<T> Join(VOf<T> a, VOf<T> b) {
    if constexpr (std::is_floating_point_v<T>) {
      // Max might drop a NaN. All ones are another.
#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
      const auto unordered = hn::Or(IsNotANumber(a), IsNotANumber(b));
#else
      const auto unordered = hn::IsEitherNaN(a, b);
#endif
      return hn::Or(hn::Max(a, b), hn::VecFromMask(DOf<T>(), unordered));
    } else {
      return hn::Max(a, b);
    }
  }
};

template <class T>
struct Summed {
  using Total = T;

  static HWY_INLINE VOf<T> Identity() { return hn::Zero(DOf<T>()); }
  static HWY_INLINE VOf<T> Join(VOf<T> a, VOf<T> b) { return hn::Add(a, b); }
};

// Four vectors of windows share each pass over the taps. They are neighbours along whichever of
// elements, pixels and rows has enough of them, so few channels cost no idle passes.
template <class Op, class Source>
struct WindowReducer {
  using Total = typename Op::Total;
  using V = VOf<Total>;
  using DSource = hn::Rebind<Source, DOf<Total>>;

  // A step in the source, in the totals, and within a row of totals.
  struct Place {
    size_t from = 0;
    size_t to = 0;
    size_t column = 0;

    constexpr Place operator+(Place other) const {
      return {from + other.from, to + other.to, column + other.column};
    }
  };

  // Vectors start at 0, stride, 2 * stride... and at `last`, which may overlap the one before.
  struct Axis {
    size_t last;
    size_t stride;
    Place unit;

    constexpr Place At(size_t index) const {
      const size_t at = min_of(index, last);
      return {at * unit.from, at * unit.to, at * unit.column};
    }
  };

  static HWY_INLINE V Widen(hn::Vec<DSource> values) {
    if constexpr (std::is_same_v<Source, Total>) {
      return values;
    } else if constexpr (sizeof(Total) == 8 && sizeof(Source) < 4) {
      return hn::PromoteTo(DOf<Total>(), hn::PromoteTo(hn::Rebind<int32_t, DSource>(), values));
    } else {
      return hn::PromoteTo(DOf<Total>(), values);
    }
  }

  static HWY_INLINE V Take(V total, const std::byte* from) {
    return Op::Join(total, Widen(hn::LoadU(DSource(), part_at<Source>(from, 0))));
  }

  // For a short pixel from which a whole vector would pass the limit.
  static HWY_NOINLINE void ReduceAtLimit(const WindowBlock& block, const std::byte* from,
                                         std::byte* to) {
    V total = Op::Identity();
    for (size_t y = 0; y < block.row_taps.count; ++y) {
      for (size_t x = 0; x < block.column_taps.count; ++x) {
        const std::byte* tap = from + y * block.row_taps.step + x * block.column_taps.step;
        if (hn::Lanes(DSource()) * sizeof(Source) <= static_cast<size_t>(block.limit - tap)) {
          total = Take(total, tap);
        } else {
          const auto values = LoadFirst(DOf<Source>(), part_at<Source>(tap, 0), block.length);
          total = Op::Join(total, Widen(hn::ResizeBitCast(DSource(), values)));
        }
      }
    }
    StoreFirstBytes(total, block.length * sizeof(Total), to);
  }

  // kShort: a pixel is less than a vector. Its store may then spill onto the rest of the row, which
  // is written later.
  template <bool kShort>
  static HWY_INLINE void Store(V total, size_t row_bytes, Place place, std::byte* to) {
    if constexpr (kShort) return StoreFirstBytes(total, row_bytes - place.column, to + place.to);
    StoreBytes(total, to + place.to);
  }

  template <bool kShort>
  static HWY_INLINE void ReduceLine(const WindowBlock& block, const Axis axis, const Place origin,
                                    std::byte* to) {
    const PoolSteps row_taps = block.row_taps;
    const PoolSteps column_taps = block.column_taps;
    const size_t row_bytes = block.pixels.count * block.length * sizeof(Total);
    const Place second = axis.At(axis.stride);
    const Place third = axis.At(2 * axis.stride);
    const Place fourth = axis.At(3 * axis.stride);
    const size_t last_group = axis.last - min_of(axis.last, 3 * axis.stride);
    const size_t reach =
        fourth.from + row_taps.last() + column_taps.last() + hn::Lanes(DSource()) * sizeof(Source);
    for (size_t next = 0; next <= axis.last + axis.stride - 1; next += 4 * axis.stride) {
      const Place first = origin + axis.At(min_of(next, last_group));
      const std::byte* from = block.from + first.from;
      if (kShort && HWY_UNLIKELY(reach > static_cast<size_t>(block.limit - from))) {
        for (size_t i = next; i <= min_of(next + 3, axis.last); ++i) {
          const Place place = origin + axis.At(i);
          ReduceAtLimit(block, block.from + place.from, to + place.to);
        }
        continue;
      }
      V total0 = Op::Identity();
      V total1 = total0;
      V total2 = total0;
      V total3 = total0;
      for (size_t y = row_taps.count, row = 0; y != 0; --y, row += row_taps.step) {
        HWY_UNROLL(1)
        for (size_t x = column_taps.count, tap = row; x != 0; --x, tap += column_taps.step) {
          total0 = Take(total0, from + tap);
          total1 = Take(total1, from + second.from + tap);
          total2 = Take(total2, from + third.from + tap);
          total3 = Take(total3, from + fourth.from + tap);
        }
      }
      Store<kShort>(total0, row_bytes, first, to);
      Store<kShort>(total1, row_bytes, first + second, to);
      Store<kShort>(total2, row_bytes, first + third, to);
      Store<kShort>(total3, row_bytes, first + fourth, to);
    }
  }

  template <bool kShort>
  static HWY_NOINLINE void ReduceBlock(const WindowBlock& shared, std::byte* to,
                                       size_t to_row_step) {
    const WindowBlock block = shared;  // stores of bytes could alias the original
    const size_t lanes = hn::Lanes(DSource());
    const size_t pixel_bytes = block.length * sizeof(Total);
    Axis outer = {block.rows.count - 1, 1, {block.rows.step, to_row_step, 0}};
    Axis middle = {block.pixels.count - 1, 1, {block.pixels.step, pixel_bytes, pixel_bytes}};
    Axis inner = {kShort ? 0 : block.length - lanes, lanes, {sizeof(Source), sizeof(Total), 0}};
    const size_t vectors = div_up(block.length, lanes);
    if (vectors % 4 != 0 && vectors <= min_of<size_t>(max_of(middle.last, outer.last), 10)) {
      if (middle.last < min_of<size_t>(outer.last, 3)) std::swap(middle, outer);
      std::swap(inner, middle);
    }
    for (size_t i = 0; i < outer.last + outer.stride; i += outer.stride) {
      for (size_t j = 0; j < middle.last + middle.stride; j += middle.stride) {
        ReduceLine<kShort>(block, inner, outer.At(i) + middle.At(j), to);
      }
    }
  }

  static void Run(const WindowBlock& block, std::byte* to, size_t to_row_step) {
    if (block.length < hn::Lanes(DSource())) return ReduceBlock<true>(block, to, to_row_step);
    ReduceBlock<false>(block, to, to_row_step);
  }
};

template <class Op>
void HalveTotals(std::byte* totals, size_t pairs, bool join) {
  using Total = typename Op::Total;
  const DOf<Total> d;
  Total* values = part_at<Total>(totals, 0);
  for (size_t i = 0; i < pairs; i += hn::Lanes(d)) {
    const auto low = hn::LoadU(d, values + 2 * i);
    const auto high = hn::LoadU(d, values + 2 * i + hn::Lanes(d));
    const auto even = hn::ConcatEven(d, high, low);
    hn::StoreU(join ? Op::Join(even, hn::ConcatOdd(d, high, low)) : even, d, values + i);
  }
}
