// Looks rows up and dequantizes them in groups.

// D is a tag for floats. A vector is no longer than a group, or than a row of scales.
template <class T, class D>
struct EmbeddingRows {
  using DI = hn::RebindToSigned<D>;

  struct Row {
    const T* weights;
    const float* scales;
    const T* zero_points;
    float* output;
  };

  static HWY_INLINE hn::Vec<D> FlushSubnormal(hn::Vec<D> scales) {
    const auto exponent = hn::And(hn::BitCast(DI(), scales), hn::Set(DI(), kExponentBits));
    return hn::IfThenZeroElse(hn::RebindMask(D(), hn::Eq(exponent, hn::Zero(DI()))), scales);
  }

  static HWY_INLINE void Convert(const Row& row, size_t at, hn::Vec<D> scale,
                                 hn::Vec<DI> zero_point) {
    const auto centered =
        hn::ConvertTo(D(), hn::Sub(LoadWidened(DI(), row.weights + at), zero_point));
    hn::StoreU(hn::Mul(centered, scale), D(), row.output + at);
  }

  // The last vector of a group overlaps the one before it.
  static HWY_INLINE void LongGroups(const Row& row, size_t groups, size_t size) {
    const size_t lanes = hn::Lanes(D());
    for (size_t group = 0; group < groups; ++group) {
      const auto scale = FlushSubnormal(hn::Set(D(), row.scales[group]));
      const auto zero_point = hn::Set(DI(), row.zero_points ? row.zero_points[group] : 0);
      const size_t last = (group + 1) * size - lanes;
      for (size_t at = group * size; at < last; at += lanes) Convert(row, at, scale, zero_point);
      Convert(row, last, scale, zero_point);
    }
  }

  // One vector of scales serves `size` vectors of weights. A lane's group is its position times
  // `reciprocal`, in fixed point.
  static constexpr int kFractionBits = 20;
  static HWY_INLINE void ShortGroups(const Row& row, size_t groups, size_t size,
                                     int32_t reciprocal) {
    const size_t lanes = hn::Lanes(D());
    const auto first = hn::Mul(hn::Iota(DI(), 0), hn::Set(DI(), reciprocal));
    const auto step = hn::Set(DI(), static_cast<int32_t>(lanes) * reciprocal);
    for (size_t next = 0; next < groups; next += lanes) {
      const size_t group = min_of(next, groups - lanes);
      const auto scales = FlushSubnormal(hn::LoadU(D(), row.scales + group));
      const auto zero_points =
          row.zero_points ? LoadWidened(DI(), row.zero_points + group) : hn::Zero(DI());
      auto position = first;
      for (size_t i = 0; i < size; ++i, position = hn::Add(position, step)) {
        const auto lane = hn::ShiftRight<kFractionBits>(position);
        Convert(row, group * size + i * lanes,
                hn::TableLookupLanes(scales, hn::IndicesFromVec(D(), lane)),
                hn::TableLookupLanes(zero_points, hn::IndicesFromVec(DI(), lane)));
      }
    }
  }

  static HWY_NOINLINE void Run(const EmbeddingArgs& shared) {
    const EmbeddingArgs args = shared;
    const size_t length = args.groups * args.group_size;
    const auto reciprocal = static_cast<int32_t>(div_up(1 << kFractionBits, args.group_size));
    for (size_t i = 0; i < args.count; ++i) {
      const auto index = static_cast<size_t>(args.indices[i]);
      const Row row = {
          part_at<T>(args.weights, index * length), args.scales + index * args.groups,
          args.zero_points ? part_at<T>(args.zero_points, index * args.groups) : nullptr,
          args.output + i * length};
      if (hn::MaxLanes(D()) == 1 || args.group_size > hn::Lanes(D()) ||
          args.groups < hn::Lanes(D())) {
        LongGroups(row, args.groups, args.group_size);
      } else if constexpr (hn::MaxLanes(D()) > 1) {
        ShortGroups(row, args.groups, args.group_size, reciprocal);
      }
    }
  }
};

template <class T>
void LookUpRows(const EmbeddingArgs& args) {
  using Quad = hn::CappedTag<float, 4>;
  const size_t most_lanes = max_of(args.groups, args.group_size);
  if (most_lanes >= hn::Lanes(DOf<float>())) return EmbeddingRows<T, DOf<float>>::Run(args);
  if (most_lanes >= hn::Lanes(Quad())) return EmbeddingRows<T, Quad>::Run(args);
  EmbeddingRows<T, hn::CappedTag<float, 1>>::Run(args);
}

template <class T>
bool ScalesAreFinite(const EmbeddingArgs& args) {
  const DOf<Lazy<int32_t, T>> d;
  const size_t lanes = hn::Lanes(d);
  const auto exponent = hn::Set(d, kExponentBits);
  auto highest = hn::Zero(d);
  for (size_t i = 0; i < args.count; ++i) {
    const float* scales = args.scales + static_cast<size_t>(args.indices[i]) * args.groups;
    size_t group = 0;
    for (; group + lanes <= args.groups; group += lanes)
      highest = hn::Max(highest, hn::And(LoadBytes<int32_t>(scales + group), exponent));
    for (; group < args.groups; ++group) {
      if (!is_finite(scales[group])) return false;
    }
  }
  return hn::AllFalse(d, hn::Eq(highest, exponent));
}

template <class Dot, class T>
EmbeddingKernel MakeKernel(EmbeddingFor<T> /*key*/) {
  return {&ScalesAreFinite<T>, &LookUpRows<T>};
}
