// Rotary position embedding.

template <class T>
struct Rotation {
  using D = DOf<T>;

  // Up to a vector of pairs, whose members lie `half` apart.
  static HWY_INLINE void Stacked(const T* from, const T* sines, const T* cosines, size_t half,
                                 size_t pairs, T* to) {
    const auto a = LoadUpTo(D(), from, pairs);
    const auto b = LoadUpTo(D(), from + half, pairs);
    const auto sin = LoadUpTo(D(), sines, pairs);
    const auto cos = LoadUpTo(D(), cosines, pairs);
    StoreFirstBytes(hn::NegMulAdd(b, sin, hn::Mul(a, cos)), pairs * sizeof(T), to);
    StoreFirstBytes(hn::MulAdd(a, sin, hn::Mul(b, cos)), pairs * sizeof(T), to + half);
  }

  // Up to half a vector of values, each in two neighbouring lanes.
  static HWY_INLINE VOf<T> LoadTwice(const T* from, size_t count) {
    const DOf<Lazy<uint64_t, T>> d64;
    const hn::Rebind<T, decltype(d64)> half;
    const auto bits =
        hn::BitCast(hn::RebindToUnsigned<decltype(half)>(), LoadUpTo(half, from, count));
    return hn::DupEven(hn::BitCast(D(), hn::PromoteTo(d64, bits)));
  }

  // Up to half a vector of pairs of neighbours.
  static HWY_INLINE void Adjacent(const T* from, const T* sines, const T* cosines, size_t pairs,
                                  T* to) {
    const auto values = LoadUpTo(D(), from, 2 * pairs);
    // As integers: -ffast-math takes -0 and 0 for the same float.
    const hn::RebindToUnsigned<D> du;
    const auto signs = hn::OddEven(hn::Zero(du), hn::Set(du, hwy::SignMask<T>()));
    const auto turned =
        hn::BitCast(D(), hn::Xor(hn::BitCast(du, hn::Reverse2(D(), values)), signs));
    StoreFirstBytes(
        hn::MulAdd(turned, LoadTwice(sines, pairs), hn::Mul(values, LoadTwice(cosines, pairs))),
        2 * pairs * sizeof(T), to);
  }

  static void Run(const RopeArgs& args, const RowBlock& block) {
    const T* sin = args.sin;
    const T* cos = args.cos;
    const size_t half = block.length / 2;
    const size_t lanes = hn::Lanes(D());
    for (size_t row = 0; row < block.rows; ++row) {
      const T* from = part_at<T>(block.input, row * block.input_stride);
      T* to = part_at<T>(block.output, row * block.output_stride);
      size_t i = 0;
      if (args.stacked_halves) {
        for (; i + lanes <= half; i += lanes)
          Stacked(from + i, sin + i, cos + i, half, lanes, to + i);
        if (i < half) Stacked(from + i, sin + i, cos + i, half, half - i, to + i);
      } else {
        const size_t step = lanes / 2;
        for (; i + step <= half; i += step)
          Adjacent(from + 2 * i, sin + i, cos + i, step, to + 2 * i);
        if (i < half) Adjacent(from + 2 * i, sin + i, cos + i, half - i, to + 2 * i);
      }
    }
  }
};
