// Softmax in floats, for any types, along rows or down columns.

// A statistic of a whole row, or one for each column.
HWY_INLINE VF32 StatisticAt(float value, size_t /*column*/) { return hn::Set(DOf<float>(), value); }
HWY_INLINE VF32 StatisticAt(const float* values, size_t column) {
  return hn::Load(DOf<float>(), values + column);
}

// The inputs plus the mask. Without a mask, integers are scaled only once the maximum has been
// subtracted, which is then exact. kMayMask spares unmasked rows a test for each vector.
template <class In, bool kMayMask>
struct Logits {
  float zero_point;
  float scale_before;
  float scale_after;
  MaskRow mask;

  HWY_INLINE Logits(Quantization input, MaskRow row_mask)
      : zero_point(static_cast<float>(input.zero_point)),
        scale_before(row_mask.values != nullptr ? input.scale : std::copysign(1.0F, input.scale)),
        scale_after(row_mask.values != nullptr ? 1.0F : std::abs(input.scale)),
        mask(row_mask) {}

  template <class Group>
  HWY_INLINE VF32 Part(const Group& group, size_t part) const {
    const DOf<Lazy<float, In>> df;
    VF32 values;
    if constexpr (std::is_same_v<In, float>) {
      values = hn::LoadU(df, group.data + part * hn::Lanes(df));
    } else {
      // Fenced, so that every pass rounds alike and none finds a value above the maximum.
      values = Fence(hn::Mul(group.Centered(part, zero_point), hn::Set(df, scale_before)));
    }
    if (!kMayMask || mask.values == nullptr) return values;
    if (mask.repeats) return Fence(hn::Add(values, hn::Set(df, *mask.values)));
    return Fence(hn::Add(values, LoadUpTo(df, mask.values + group.Column(part), group.Rest(part))));
  }
};

// exp(logit - max), which is also kept where the row has room.
template <class In, bool kMayMask, class Statistic>
struct Exponentials {
  Logits<In, kMayMask> logits;
  Statistic max;
  float* kept;
  size_t kept_length;

  template <class Group>
  HWY_INLINE VF32 Part(const Group& group, size_t part) const {
    const DOf<Lazy<float, In>> df;
    VF32 x = hn::Sub(logits.Part(group, part), StatisticAt(max, group.Column(part)));
    if constexpr (!std::is_same_v<In, float>) x = hn::Mul(x, hn::Set(df, logits.scale_after));
    x = group.Pad(part, x, hn::Zero(df));
    const VF32 exp = hn::IfThenZeroElse(hn::Lt(x, hn::Set(df, kLowestExpArgument)), ExpInRange(x));
    const VF32 result = hn::Or(exp, hn::VecFromMask(df, IsNotANumber(x)));
    if (group.at < kept_length) hn::StoreU(result, df, kept + group.Column(part));
    return result;
  }
};

template <class Exps, class Statistic>
struct Probabilities {
  Exps exps;
  Statistic factor;

  template <class Group>
  HWY_INLINE VF32 Part(const Group& group, size_t part) const {
    const size_t column = group.Column(part);
    const VF32 exp = HWY_LIKELY(group.at < exps.kept_length)
                         ? hn::LoadU(DOf<Lazy<float, Exps>>(), exps.kept + column)
                         : exps.Part(group, part);
    return hn::Mul(exp, StatisticAt(factor, column));
  }
};

template <bool kMayMask, class Statistic, class In, class Out>
HWY_INLINE Exponentials<In, kMayMask, Statistic> ExponentialsOf(const BlockRow<In, Out>& row,
                                                                Quantization input, Statistic max) {
  return {{input, row.mask}, max, row.kept, row.kept_length};
}

template <bool kMayMask, class Statistic, class In, class Out>
HWY_INLINE void WriteProbabilities(const BlockRow<In, Out>& row, const SoftmaxArgs& args,
                                   Statistic max, Statistic factor) {
  const auto exps = ExponentialsOf<kMayMask>(row, args.input, max);
  row.Sweep(StorePass<Out, Probabilities<decltype(exps), Statistic>>{
      {exps, factor}, args.output.range.zero_point, row.output});
}

// A maximum starts at -FLT_MAX, so a row of -inf has exponentials of 0. Any other sum is at
// least 1.
inline constexpr float kLeastExpSum = 0.5F;

template <class In, class Out, bool kMayMask>
struct RowSoftmax {
  using Args = SoftmaxArgs;
  using Row = BlockRow<In, Out>;

  static constexpr bool kKeeps = true;

  struct Statistics {
    float max;
    float sum;
    float factor;
  };

  struct MaxPass {
    Logits<In, kMayMask> logits;

    template <class Group>
    HWY_INLINE void Step(const Group& group, VF32& max) const {
      if constexpr (Group::kIsTail) {
        for (size_t part = 0; group.Has(part); ++part)
          max = hn::Max(max, group.Pad(part, logits.Part(group, part), max));
      } else {
        max = hn::Max(max, hn::Max(hn::Max(logits.Part(group, 0), logits.Part(group, 1)),
                                   hn::Max(logits.Part(group, 2), logits.Part(group, 3))));
      }
    }
  };

  HWY_INLINE RowSoftmax(const Args& given, size_t /*length*/) : args(given) {}

  HWY_INLINE void Locate(const Row& row, Statistics& statistics) const {
    const DOf<Lazy<float, In>> df;
    VF32 max = hn::Set(df, -FLT_MAX);
    row.Sweep(MaxPass{{args.input, row.mask}}, max);
    statistics.max = hn::ReduceMax(df, max);
  }

  HWY_INLINE void Measure(const Row& row, Statistics& statistics) const {
    double sum = 0;
    const auto exps = ExponentialsOf<kMayMask>(row, args.input, statistics.max);
    row.template Sum<float>(SumPass<decltype(exps)>{exps}, sum);
    statistics.sum = static_cast<float>(sum);
  }

  HWY_INLINE void Conclude(size_t /*length*/, Statistics& statistics) const {
    statistics.factor = args.output.factor / max_of(statistics.sum, kLeastExpSum);
  }

  HWY_INLINE void Write(const Row& row, const Statistics& statistics) const {
    WriteProbabilities<kMayMask>(row, args, statistics.max, statistics.factor);
  }

  const Args& args;
};

// The same stages, with a lane for each column.
template <class In, class Out>
struct ColumnSoftmax {
  struct RaiseMax {
    Logits<In, true> logits;
    float* max;

    template <class Group>
    HWY_INLINE void Part(const Group& group, size_t part) const {
      const size_t column = group.Column(part);
      hn::Store(hn::Max(StatisticAt(max, column), logits.Part(group, part)), DOf<float>(),
                max + column);
    }
  };

  // Kahan's summation, since a column may be long.
  struct AddExp {
    Exponentials<In, true, const float*> exps;
    float* sums;
    float* excess;

    template <class Group>
    HWY_INLINE void Part(const Group& group, size_t part) const {
      const size_t column = group.Column(part);
      const VF32 before = StatisticAt(sums, column);
      const VF32 term = Fence(hn::Sub(exps.Part(group, part), StatisticAt(excess, column)));
      const VF32 after = Fence(hn::Add(before, term));
      hn::Store(after, DOf<float>(), sums + column);
      hn::Store(hn::Sub(Fence(hn::Sub(after, before)), term), DOf<float>(), excess + column);
    }
  };

  static void Run(const SoftmaxArgs& args, const RowBlock& block) {
    using Row = BlockRow<In, Out>;
    const DOf<Lazy<float, In>> df;
    HWY_ALIGN float max[kMostColumns];
    HWY_ALIGN float sums[kMostColumns];
    HWY_ALIGN float excess[kMostColumns];
    HWY_ALIGN float kept[kKeptFloats];
    const size_t padded = round_up(block.length, GroupSize());
    const size_t room = padded * block.rows <= kKeptFloats ? padded : 0;
    for (size_t i = 0; i < block.length; i += hn::Lanes(df)) {
      hn::Store(hn::Set(df, -FLT_MAX), df, max + i);
      hn::Store(hn::Zero(df), df, sums + i);
      hn::Store(hn::Zero(df), df, excess + i);
    }
    for (size_t i = 0; i < block.rows; ++i) {
      const Row row(block, i, block.length, kept, 0);
      row.Sweep(EachPart<RaiseMax>{{{args.input, row.mask}, max}});
    }
    for (size_t i = 0; i < block.rows; ++i) {
      const Row row(block, i, block.length, kept + i * room, room);
      row.Sweep(EachPart<AddExp>{
          {ExponentialsOf<true, const float*>(row, args.input, max), sums, excess}});
    }
    float* const factors = sums;
    for (size_t i = 0; i < block.length; i += hn::Lanes(df)) {
      const VF32 sum = hn::Load(df, sums + i);
      const VF32 least = hn::Set(df, kLeastExpSum);
      const VF32 divisor = hn::IfThenElse(hn::Lt(sum, least), least, sum);
      hn::Store(ExactQuotient(hn::Set(df, args.output.factor), divisor), df, factors + i);
    }
    for (size_t i = 0; i < block.rows; ++i) {
      WriteProbabilities<true, const float*>(Row(block, i, block.length, kept + i * room, room),
                                             args, max, factors);
    }
  }
};
