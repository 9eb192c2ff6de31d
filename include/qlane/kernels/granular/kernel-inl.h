// Quantize and dequantize with many scales. Each direction is written once, for a group of four
// vectors, and takes the scales and zero points of each vector from a source.

template <class D>
struct ScalePerValue {
  const float* scales;
  const int32_t* zero_points;

  HWY_INLINE VF32 Scale(size_t part) const {
    return hn::LoadU(hn::RebindToFloat<D>(), scales + part * hn::Lanes(D()));
  }
  HWY_INLINE VI32 ZeroPoint(size_t part) const {
    return hn::LoadU(D(), zero_points + part * hn::Lanes(D()));
  }
};

// The index of a vector's scale is in fixed point, which spares a division or a branch.
template <class D>
struct ScalePerVector {
  static constexpr int kFractionBits = 32;

  const float* scales;
  const int32_t* zero_points;
  uint64_t position = 0;
  uint64_t step = 0;

  HWY_INLINE size_t Index(size_t part) const {
    return static_cast<size_t>((position + part * step) >> kFractionBits);
  }
  HWY_INLINE VF32 Scale(size_t part) const {
    return hn::Set(hn::RebindToFloat<D>(), scales[Index(part)]);
  }
  HWY_INLINE VI32 ZeroPoint(size_t part) const { return hn::Set(D(), zero_points[Index(part)]); }
};

template <class T>
struct GranularQuantizer {
  using In = float;
  using Out = T;
  using D = DOf<Lazy<int32_t, T>>;
  using DF = hn::RebindToFloat<D>;

  template <ScaleUse kUse, class Source>
  static HWY_INLINE VF32 Scaled(const float* from, const Source& source, size_t part) {
    const auto values = hn::LoadU(DF(), from + part * hn::Lanes(DF()));
    const auto scaled = kUse == ScaleUse::kMultiply ? hn::Mul(values, source.Scale(part))
                                                    : ExactQuotient(values, source.Scale(part));
    return hn::IfThenZeroElse(IsNotANumber(scaled), scaled);
  }

  // Values of fewer than 32 bits are saturated as they are stored.
  static HWY_INLINE VI32 Rounded(hn::Vec<DF> v, hn::Vec<D> zero_points) {
    if constexpr (sizeof(T) < 4) {
      const auto limit = hn::Set(DF(), 0x1p17F);
      return hn::Add(RoundBelowLimit(hn::Clamp(v, hn::Neg(limit), limit)), zero_points);
    } else {
      const hn::Repartition<double, D> d64;
      const hn::Half<D> half;
      const auto whole = RoundToWhole(v);
      const auto low =
          hn::Add(hn::PromoteLowerTo(d64, whole), hn::PromoteLowerTo(d64, zero_points));
      const auto high =
          hn::Add(hn::PromoteUpperTo(d64, whole), hn::PromoteUpperTo(d64, zero_points));
      const auto min = hn::Set(d64, INT32_MIN);
      const auto max = hn::Set(d64, INT32_MAX);
      return hn::Combine(D(), hn::DemoteToNearestInt(half, hn::Clamp(high, min, max)),
                         hn::DemoteToNearestInt(half, hn::Clamp(low, min, max)));
    }
  }

  template <class Source, size_t... kPart, class... V>
  static HWY_INLINE void Finish(ScaleUse use, const Source& source, T* to,
                                std::index_sequence<kPart...> /*parts*/, V... scaled) {
    // Where f16 has another range than f32, either rounds to 0 or saturates.
    constexpr int kBitsBeyondHalf = 13;
    if (use == ScaleUse::kDivideAsHalf) ((scaled = DropBits<kBitsBeyondHalf>(scaled)), ...);
    constexpr OutputRange kWhole = output_range(Clamp<T>{}, 0);
    StoreOutput(Rounded(scaled, source.ZeroPoint(kPart))..., kWhole, GroupSize(), to);
  }

  template <ScaleUse kUse, class Source>
  static HWY_INLINE void ConvertBy(ScaleUse use, const float* from, const Source& source, T* to) {
    Finish(use, source, to, std::make_index_sequence<4>(), Scaled<kUse>(from, source, 0),
           Scaled<kUse>(from, source, 1), Scaled<kUse>(from, source, 2),
           Scaled<kUse>(from, source, 3));
  }

  template <class Source>
  static HWY_INLINE void Convert(ScaleUse use, const float* from, const Source& source, T* to) {
    // ONNX, which divides, has no 32-bit output.
    if constexpr (sizeof(T) < 4) {
      if (use != ScaleUse::kMultiply) return ConvertBy<ScaleUse::kDivide>(use, from, source, to);
    }
    ConvertBy<ScaleUse::kMultiply>(ScaleUse::kMultiply, from, source, to);
  }
};

template <class T>
struct GranularDequantizer {
  using In = T;
  using Out = float;
  using D = DOf<Lazy<int32_t, T>>;
  using DF = hn::RebindToFloat<D>;

  static HWY_INLINE VF32 Centered(const T* from, hn::Vec<D> zero_points) {
    const auto values = hn::LoadU(hn::Rebind<T, D>(), from);
    if constexpr (sizeof(T) < 4) {
      return hn::ConvertTo(DF(), hn::Sub(hn::PromoteTo(D(), values), zero_points));
    } else {
      // The difference may need 33 bits, but its size needs only 32.
      const hn::RebindToUnsigned<D> du;
      const auto size = hn::ConvertTo(DF(), hn::Sub(hn::BitCast(du, hn::Max(values, zero_points)),
                                                    hn::BitCast(du, hn::Min(values, zero_points))));
      return Fence(
          hn::IfThenElse(hn::RebindMask(DF(), hn::Lt(values, zero_points)), hn::Neg(size), size));
    }
  }

  template <class Source>
  static HWY_INLINE void Convert(ScaleUse /*use*/, const T* from, const Source& source, float* to) {
    HWY_UNROLL(4)
    for (size_t part = 0; part < 4; ++part) {
      const size_t at = part * hn::Lanes(D());
      hn::StoreU(hn::Mul(Centered(from + at, source.ZeroPoint(part)), source.Scale(part)), DF(),
                 to + at);
    }
  }
};

// The loops of one direction.
template <class Direction>
struct GranularLoops {
  using In = typename Direction::In;
  using Out = typename Direction::Out;
  using D = typename Direction::D;

  struct PerValue : WithArgs<ScaleUse> {
    HWY_INLINE void Group(const In* from, const float* scales, const int32_t* zero_points,
                          Out* to) const {
      Direction::Convert(args, from, ScalePerValue<D>{scales, zero_points}, to);
    }
  };

  struct Uniform : WithArgs<GranularArgs> {
    const float scale = *args.scales;
    const int32_t zero_point = *args.zero_points;

    HWY_INLINE void Group(const In* from, Out* to) const {
      Direction::Convert(args.use, from, ScalePerVector<D>{&scale, &zero_point}, to);
    }
  };

  // Whole groups, in order, so it has no use for ElementLoop's tail.
  static void PerVector(const GranularArgs& args, const std::byte* input, size_t count,
                        std::byte* output) {
    using Source = ScalePerVector<D>;
    // Rounded up by less than 1, which within kMostVectorRun never adds up to a whole value.
    const uint64_t per_value = (uint64_t{1} << Source::kFractionBits) / args.run + 1;
    Source source = {args.scales, args.zero_points, args.offset * per_value,
                     hn::Lanes(D()) * per_value};
    const ScaleUse use = args.use;
    // Blocks of weights mostly span whole groups, and one look-up serves four vectors.
    if constexpr (kTunedTarget && (sizeof(In) == 1 || sizeof(Out) == 1)) {
      if (((args.run | args.offset) & (GroupSize() - 1)) == 0) {
        for (size_t i = 0; i < count; i += GroupSize(), source.position += 4 * source.step) {
          NeverVectorize();
          const float scale = source.scales[source.Index(0)];
          const int32_t zero_point = source.zero_points[source.Index(0)];
          Direction::Convert(use, part_at<In>(input, 0) + i, Source{&scale, &zero_point},
                             part_at<Out>(output, 0) + i);
        }
        return;
      }
    }
    for (size_t i = 0; i < count; i += GroupSize(), source.position += 4 * source.step) {
      NeverVectorize();
      Direction::Convert(use, part_at<In>(input, 0) + i, source, part_at<Out>(output, 0) + i);
    }
  }
};

// Whole vectors run past the end of each run, and the next run overwrites the excess.
template <class D>
void SpreadScales(const GranularArgs& given, size_t count, size_t times, float* scales,
                  int32_t* zero_points) {
  static_assert(hn::MaxLanes(D()) <= kSpreadSlack);
  const GranularArgs args = given;
  const D d;
  const hn::RebindToFloat<D> df;
  for (; times != 0; --times, scales += count, zero_points += count) {
    if (args.run == 1) {
      for (size_t i = 0; i < count; i += hn::Lanes(d)) {
        hn::StoreU(hn::LoadU(df, args.scales + i), df, scales + i);
        hn::StoreU(hn::LoadU(d, args.zero_points + i), d, zero_points + i);
      }
      continue;
    }
    for (size_t index = 0, begin = 0, end = args.run - args.offset; begin < count;
         ++index, begin = end, end += args.run) {
      const auto scale = hn::Set(df, args.scales[index]);
      const auto zero_point = hn::Set(d, args.zero_points[index]);
      for (size_t i = begin; i < min_of(end, count); i += hn::Lanes(d)) {
        hn::StoreU(scale, df, scales + i);
        hn::StoreU(zero_point, d, zero_points + i);
      }
    }
  }
}

template <bool kInverts>
struct ScalePreparer : WithArgs<RecodeArgs> {
  HWY_INLINE void Group(const float* from, float* to) const {
    const DOf<Lazy<float, std::bool_constant<kInverts>>> df;
    HWY_UNROLL(4)
    for (size_t part = 0; part < 4; ++part) {
      const auto scales = hn::LoadU(df, from + part * hn::Lanes(df));
      const auto subnormal = hn::Lt(hn::Abs(scales), hn::Set(df, 0x1p-126F));
      hn::StoreU(kInverts ? ExactQuotient(hn::Set(df, 1.0F), scales)
                          : hn::IfThenZeroElse(subnormal, scales),
                 df, to + part * hn::Lanes(df));
    }
  }
};

template <class Direction, class T>
GranularKernels MakeGranularKernels() {
  using Loops = GranularLoops<Direction>;
  using In = typename Loops::In;
  using Out = typename Loops::Out;
  return {
      .uniform = &ElementLoop<typename Loops::Uniform, Out, In>::Run,
      .per_vector = &Loops::PerVector,
      .per_value = &ElementLoop<typename Loops::PerValue, Out, In, float, int32_t>::Run,
      .spread = &SpreadScales<typename Loops::D>,
      .prepare_scales = &ElementLoop<ScalePreparer<std::is_same_v<In, float>>, float, float>::Run,
      .widen_zero_points = kRecode<int32_t, T>,
      .lanes = hn::Lanes(typename Loops::D())};
}

template <class Dot, class T>
GranularKernels MakeKernel(GranularQuantizeFor<T> /*key*/) {
  return MakeGranularKernels<GranularQuantizer<T>, T>();
}

template <class Dot, class T>
GranularKernels MakeKernel(GranularDequantizeFor<T> /*key*/) {
  return MakeGranularKernels<GranularDequantizer<T>, T>();
}
