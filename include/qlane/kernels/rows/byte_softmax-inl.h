// Softmax from 8 bits to 8 bits. A value lies at most 255 steps below the maximum, so its
// exponential is the product of two entries of tables that fit in registers.

// Scalable vectors have no cheap shuffle within blocks.
inline constexpr bool kHasByteSoftmax = kTunedTarget && HWY_HAVE_SCALABLE + HWY_TARGET_IS_SVE == 0;

// It takes signed input as its bytes.
template <class Out>
struct ByteSoftmax {
  using Args = SoftmaxArgs;
  using Byte = Lazy<uint8_t, Out>;
  using Row = BlockRow<Byte, Out>;
  using DF = DOf<Lazy<float, Out>>;

  // If a table of floats is one vector, lanes are looked up whole. If not, its four planes of bytes
  // are, and interleaving those leaves the floats in the order that packing them undoes.
  static constexpr bool kLooksUpLanes = hn::MaxLanes(DF()) == 16;

  static constexpr bool kKeeps = true;

  struct Statistics {
    uint8_t top;  // no value is higher
    float sum;
    float factor;
  };

  struct MaxPass {
    uint8_t flip;

    template <class Group>
    HWY_INLINE void Step(const Group& group, VOf<Byte>& max) const {
      const DOf<Byte> d;
      auto values = hn::Xor(hn::LoadU(d, group.data), hn::Set(d, flip));
      if (Group::kIsTail) values = hn::IfThenElseZero(hn::FirstN(d, group.count), values);
      max = hn::Max(max, values);
    }
  };

  struct Exps {
    const ByteSoftmax& op;
    uint8_t max;

    // Those past the row's end are 0.
    template <class Group>
    HWY_INLINE void Find(const Group& group, VF32& v0, VF32& v1, VF32& v2, VF32& v3) const {
      if constexpr (kLooksUpLanes) {
        v0 = LookUpLanes(group, 0);
        v1 = LookUpLanes(group, 1);
        v2 = LookUpLanes(group, 2);
        v3 = LookUpLanes(group, 3);
      } else {
        const DOf<Byte> d;
        const auto steps = hn::Sub(hn::Set(d, max), hn::LoadU(d, group.data));
        auto high = hn::ShiftRight<4>(steps);
        if (Group::kIsTail)
          high = hn::IfThenElse(hn::FirstN(d, group.count), high, hn::Set(d, 0x80));
        VF32 h0, h1, h2, h3;
        LookUpPlanes(op.planes[0], hn::And(steps, hn::Set(d, 15)), v0, v1, v2, v3);
        LookUpPlanes(op.planes[1], high, h0, h1, h2, h3);
        v0 = hn::Mul(v0, h0);
        v1 = hn::Mul(v1, h1);
        v2 = hn::Mul(v2, h2);
        v3 = hn::Mul(v3, h3);
      }
    }

    template <class Group>
    HWY_INLINE VF32 LookUpLanes(const Group& group, size_t part) const {
      const DF df;
      const hn::RebindToSigned<DF> d;
      if (!group.Has(part)) return hn::Zero(df);
      const auto bytes = hn::LoadU(hn::Rebind<Byte, DF>(), group.data + part * hn::Lanes(d));
      const auto steps = hn::Sub(hn::Set(d, max), hn::PromoteTo(d, bytes));
      const auto low = hn::IndicesFromVec(df, hn::And(steps, hn::Set(d, 15)));
      const auto high = hn::IndicesFromVec(df, hn::And(hn::ShiftRight<4>(steps), hn::Set(d, 15)));
      return group.Pad(
          part,
          hn::Mul(hn::TableLookupLanes(hn::LoadU(df, op.args.tables.factors[0]), low),
                  hn::TableLookupLanes(hn::LoadU(df, op.args.tables.factors[1]), high)),
          hn::Zero(df));
    }

    static HWY_INLINE void LookUpPlanes(const VOf<Byte> (&planes)[4], VOf<Byte> indices, VF32& v0,
                                        VF32& v1, VF32& v2, VF32& v3) {
      const DOf<Lazy<uint16_t, Out>> d16;
      const auto b0 = hn::TableLookupBytesOr0(planes[0], indices);
      const auto b1 = hn::TableLookupBytesOr0(planes[1], indices);
      const auto b2 = hn::TableLookupBytesOr0(planes[2], indices);
      const auto b3 = hn::TableLookupBytesOr0(planes[3], indices);
      const auto low01 = hn::ZipLower(d16, b0, b1);
      const auto high01 = hn::ZipLower(d16, b2, b3);
      const auto low23 = hn::ZipUpper(d16, b0, b1);
      const auto high23 = hn::ZipUpper(d16, b2, b3);
      v0 = hn::BitCast(DF(), hn::InterleaveLower(d16, low01, high01));
      v1 = hn::BitCast(DF(), hn::InterleaveUpper(d16, low01, high01));
      v2 = hn::BitCast(DF(), hn::InterleaveLower(d16, low23, high23));
      v3 = hn::BitCast(DF(), hn::InterleaveUpper(d16, low23, high23));
    }
  };

  struct ExpPass {
    Exps exps;
    float* kept;
    size_t kept_length;

    template <class Group>
    HWY_INLINE void Step(const Group& group, VF32& sum) const {
      VF32 v0, v1, v2, v3;
      exps.Find(group, v0, v1, v2, v3);
      sum = hn::Add(sum, hn::Add(hn::Add(v0, v1), hn::Add(v2, v3)));
      if (HWY_UNLIKELY(group.at >= kept_length)) return;
      hn::Store(v0, DF(), kept + group.Column(0));
      hn::Store(v1, DF(), kept + group.Column(1));
      hn::Store(v2, DF(), kept + group.Column(2));
      hn::Store(v3, DF(), kept + group.Column(3));
    }
  };

  // Source is KeptExps, or Exps for the part of a long row that was not kept.
  template <class Source>
  struct WritePass {
    Source source;
    float factor;
    int32_t zero_point;
    Out* row;

    template <class Group>
    HWY_INLINE void Step(const Group& group) const {
      VF32 v0, v1, v2, v3;
      source.Find(group, v0, v1, v2, v3);
      // No result is negative, so they can saturate as unsigned bytes before the zero point.
      const DOf<Byte> d;
      constexpr uint8_t kFlip = std::is_signed_v<Out> ? 0x80 : 0;
      const auto steps = Demote2<Byte>(Demote2<int16_t>(Scaled(v0), Scaled(v1)),
                                       Demote2<int16_t>(Scaled(v2), Scaled(v3)));
      const auto bytes =
          hn::Xor(hn::SaturatedAdd(steps, hn::Set(d, static_cast<uint8_t>(zero_point ^ kFlip))),
                  hn::Set(d, kFlip));
      if constexpr (kLooksUpLanes) {
        StoreFirstBytes(RestoreOrder<4>(bytes), group.count, row + group.at);
      } else {
        StoreFirstBytes(bytes, group.count, row + group.at);
      }
    }

    HWY_INLINE VI32 Scaled(VF32 exp) const {
      return RoundBelowLimit(hn::Mul(exp, hn::Set(DF(), factor)));
    }
  };

  struct KeptExps {
    const float* kept;

    template <class Group>
    HWY_INLINE void Find(const Group& group, VF32& v0, VF32& v1, VF32& v2, VF32& v3) const {
      v0 = hn::Load(DF(), kept + group.Column(0));
      v1 = hn::Load(DF(), kept + group.Column(1));
      v2 = hn::Load(DF(), kept + group.Column(2));
      v3 = hn::Load(DF(), kept + group.Column(3));
    }
  };

  HWY_INLINE ByteSoftmax(const Args& given, size_t /*length*/) : args(given) {
    HWY_UNROLL(8)
    for (size_t i = 0; i < 8; ++i)
      planes[i / 4][i % 4] = hn::LoadDup128(DOf<Byte>(), args.tables.planes[i / 4][i % 4]);
  }

  HWY_INLINE void Locate(const Row& row, Statistics& statistics) const {
    const uint8_t flip = args.tables.flip;
    uint8_t top = UINT8_MAX;
    if (args.tables.needs_max) {
      auto max = hn::Zero(DOf<Byte>());
      row.Sweep(MaxPass{flip}, max);
      top = hn::ReduceMax(DOf<Byte>(), max);
    }
    statistics.top = top ^ flip;
  }

  HWY_INLINE void Measure(const Row& row, Statistics& statistics) const {
    double sum = 0;
    row.template Sum<float>(ExpPass{Exps{*this, statistics.top}, row.kept, row.kept_length}, sum);
    statistics.sum = static_cast<float>(sum);
  }

  HWY_INLINE void Conclude(size_t length, Statistics& statistics) const {
    statistics.factor = length == 0 ? 0 : args.output.factor / statistics.sum;
  }

  HWY_INLINE void Write(const Row& row, const Statistics& statistics) const {
    const size_t kept = min_of(row.length, row.kept_length);
    const int32_t zero_point = args.output.range.zero_point;
    row.SweepPart(0, kept,
                  WritePass<KeptExps>{{row.kept}, statistics.factor, zero_point, row.output});
    if (HWY_LIKELY(kept == row.length)) return;
    row.SweepPart(
        kept, row.length,
        WritePass<Exps>{Exps{*this, statistics.top}, statistics.factor, zero_point, row.output});
  }

  const Args& args;
  VOf<Byte> planes[2][4];
};
