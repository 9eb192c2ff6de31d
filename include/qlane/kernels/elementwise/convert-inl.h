// Quantize and dequantize.

// Calls Op::Group on runs of four vectors' worth of elements. The tail overlaps the run before it
// or, if there is none, is staged, so that it takes the same code as the body.
template <class Op, class In, class Out>
void ForEachGroup(const ConvertArgs& shared, const std::byte* input, size_t count,
                  std::byte* output) {
  const ConvertArgs args = shared;  // stores of bytes could alias the original
  const size_t group = 4 * hn::Lanes(DI32());
  const In* from = part_at<In>(input, 0);
  Out* to = part_at<Out>(output, 0);
  if (HWY_UNLIKELY(count < group)) {
    In staged[4 * hn::MaxLanes(DI32())] = {};
    copy_few(input, count * sizeof(In), staged);
    return Op::Group(args, staged, count, to);
  }
  const size_t last = count - group;
  for (size_t i = 0; i < last; i += group) Op::Group(args, from + i, group, to + i);
  Op::Group(args, from + last, group, to + last);
}

template <class T, bool kDivides = false>
struct Quantizer {
  static HWY_INLINE VI32 Vector(const ConvertArgs& args, const float* from) {
    const DOf<Lazy<float, T>> df;
    const auto values = hn::LoadU(df, from);
    const auto factor = hn::Set(df, args.factor);
    const auto scaled = kDivides ? ExactQuotient(values, factor) : hn::Mul(values, factor);
    return ToOutputLanes<T>(hn::IfThenZeroElse(IsNotANumber(scaled), scaled), args.range);
  }

  static HWY_INLINE void Group(const ConvertArgs& args, const float* from, size_t count, T* to) {
    const size_t lanes = hn::Lanes(DI32());
    StoreOutput(Vector(args, from), Vector(args, from + lanes), Vector(args, from + 2 * lanes),
                Vector(args, from + 3 * lanes), args.range, count, to);
  }
};

template <class T>
struct Dequantizer {
  static HWY_INLINE VF32 Centered(const T* from, int32_t zero_point) {
    const DI32 d;
    const DOf<float> df;
    const auto values = hn::LoadU(hn::Rebind<T, DI32>(), from);
    if constexpr (sizeof(T) < 4) {
      return hn::ConvertTo(df, hn::Sub(hn::PromoteTo(d, values), hn::Set(d, zero_point)));
    } else {
      // The difference may need 33 bits.
      const DOf<double> d64;
      const hn::Half<DOf<float>> half;
      const auto center = hn::Set(d64, zero_point);
      const auto low = hn::DemoteTo(half, hn::Sub(hn::PromoteLowerTo(d64, values), center));
      const auto high = hn::DemoteTo(half, hn::Sub(hn::PromoteUpperTo(d64, values), center));
      return hn::Combine(df, high, low);
    }
  }

  static HWY_INLINE void Group(const ConvertArgs& args, const T* from, size_t count, float* to) {
    const DOf<float> df;
    HWY_UNROLL(4)
    for (size_t part = 0; part < 4; ++part) {
      const VF32 centered = Centered(from + part * hn::Lanes(df), args.range.zero_point);
      StorePart(hn::Mul(centered, hn::Set(df, args.factor)), part, count, to);
    }
  }
};

template <class Dot, class T>
ConvertKernel MakeKernel(QuantizeFor<T> /*key*/) {
  return &ForEachGroup<Quantizer<T>, float, T>;
}

template <class Dot, class T>
ConvertKernel MakeKernel(DequantizeFor<T> /*key*/) {
  return &ForEachGroup<Dequantizer<T>, T, float>;
}
