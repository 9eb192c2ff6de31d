// Layer norm and RMS norm.

// A pass that sums 8-bit values, moved to [0, 255], and their squares. Both sums are exact.
template <class Dot, class In>
struct ByteMoments {
  static constexpr uint8_t kShift = std::is_signed_v<In> ? 128 : 0;
  // This product takes one signed operand, so it sums value * (value - 128).
  static constexpr bool kSkewed = std::is_same_v<Dot, QuadDot<uint8_t>>;

  template <class Group>
  HWY_INLINE void Step(const Group& group, VI32& sum, VI32& squares) const {
    const DOf<Lazy<uint8_t, In>> d;
    auto bytes = hn::Xor(LoadBytes<uint8_t>(group.data), hn::Set(d, kShift));
    if (Group::kIsTail) bytes = hn::IfThenElseZero(hn::FirstN(d, group.count), bytes);
    sum = hn::Add(sum, hn::BitCast(DI32(), hn::SumsOf8(bytes)));
    if constexpr (kSkewed) {
      squares = Dot::MulAdd(hn::BitCast(DI32(), bytes),
                            hn::BitCast(DI32(), hn::Xor(bytes, hn::Set(d, 128))), squares);
    } else {
      const DOf<Lazy<uint16_t, In>> d16;
      const auto pairs = hn::BitCast(d16, bytes);
      const VI32 even = hn::BitCast(DI32(), hn::And(pairs, hn::Set(d16, 0xFF)));
      const VI32 odd = hn::BitCast(DI32(), hn::ShiftRight<8>(pairs));
      squares = PairDot::MulAdd(odd, odd, PairDot::MulAdd(even, even, squares));
    }
  }
};

// Values are taken relative to a center near their mean, so that a large mean costs no precision.
template <class Dot, class In, class Out>
class RowNorm {
  using Row = BlockRow<In, Out>;
  static constexpr bool kFloats = std::is_same_v<In, float>;

 public:
  using Args = NormArgs;

  static constexpr bool kKeeps = false;

  // A value is normalized to (value - center) * factor + offset.
  struct Mapping {
    float center;
    float factor;
    float offset;
  };

  struct Statistics : Mapping {
    double sum;
    double squares;
  };

  HWY_INLINE RowNorm(const Args& args, size_t length)
      : args_(args),
        reciprocal_(1 / static_cast<double>(length)),
        last_weights_(TailOf(args.weight, length)),
        last_biases_(TailOf(args.bias != nullptr ? args.bias : args.weight, length)) {}

  HWY_INLINE void Locate(const Row& row, Statistics& statistics) const {
    statistics.center = static_cast<float>(args_.input.zero_point);
    if constexpr (sizeof(In) != 1) {
      if (!args_.subtracts_mean) return;
      double sum = 0;
      row.template Sum<float>(SumPass<Deviations>{{0}}, sum);
      statistics.center = CenterNear(sum * reciprocal_);
    }
  }

  HWY_INLINE void Measure(const Row& row, Statistics& statistics) const {
    double sum = 0;
    double squares = 0;
    if constexpr (sizeof(In) == 1) {
      row.template Sum<int32_t>(ByteMoments<Dot, In>{}, sum, squares);
    } else {
      row.template Sum<float>(SumPass<Deviations>{{statistics.center}}, sum, squares);
    }
    statistics.sum = sum;
    statistics.squares = squares;
  }

  HWY_INLINE void Conclude(size_t length, Statistics& statistics) const {
    double sum = statistics.sum;
    double squares = statistics.squares;
    if constexpr (sizeof(In) == 1) {
      using Moments = ByteMoments<Dot, In>;
      if (Moments::kSkewed) squares += 128 * sum;
      if (args_.subtracts_mean) statistics.center = CenterNear(sum * reciprocal_ - Moments::kShift);
      // Moves the sums to the center. Doubles hold all of these integers.
      const double center = double{statistics.center} + Moments::kShift;
      const double centered_sum = sum - static_cast<double>(length) * center;
      squares -= center * (sum + centered_sum);
      sum = centered_sum;
    }
    double mean = args_.subtracts_mean ? sum * reciprocal_ : 0;
    const double variance = max_of(squares * reciprocal_ - mean * mean, 0.0);
    if constexpr (kFloats) {
      // The first estimate may be many deviations off, as in a row of equal values.
      const float rough =
          std::exchange(statistics.center, opaque(CenterNear(statistics.center + mean)));
      mean -= double{statistics.center} - rough;
    }
    const double scale = args_.input.scale;
    const double spread = variance * scale * scale + args_.epsilon;
    // For equal integers, scale / sqrt(epsilon) is of no use and might overflow.
    const double factor =
        spread == 0 || (!kFloats && variance == 0) ? 0 : scale / std::sqrt(spread);
    statistics.factor = static_cast<float>(factor);
    statistics.offset = static_cast<float>(-mean * factor);
  }

  HWY_INLINE void Write(const Row& row, const Mapping& mapping) const {
    if constexpr (sizeof(In) == 1 && sizeof(Out) == 1 && kTunedTarget) {
      // A center within a few deviations of 0 can join the offset, at no cost in precision.
      constexpr float kMostOffset = 16;
      const float offset = mapping.offset - mapping.center * mapping.factor;
      if (args_.fits_int32 && std::abs(offset) <= kMostOffset)
        return WriteAs<Form::kLean>(row, {0, mapping.factor, offset});
    }
    if (args_.bias == nullptr) return WriteAs<Form::kUnbiased>(row, mapping);
    WriteAs<Form::kBiased>(row, mapping);
  }

 private:
  struct Deviations {
    float center;

    template <class Group>
    HWY_INLINE VF32 Part(const Group& group, size_t part) const {
      return group.Centered(part, center);
    }
  };

  // The lean form has a bias, but no center and no output factor.
  enum class Form : uint32_t { kUnbiased, kBiased, kLean };

  template <Form kForm>
  struct Normalized {
    Mapping mapping;
    float output_factor;
    const float* weights[2];  // of the row, and of its tail
    const float* biases[2];

    template <class Group>
    HWY_INLINE VF32 Part(const Group& group, size_t part) const {
      const DOf<Lazy<float, In>> df;
      const size_t at = Group::kIsTail ? part * hn::Lanes(df) : group.Column(part);
      const VF32 unit = hn::MulAdd(group.Centered(part, kForm == Form::kLean ? 0 : mapping.center),
                                   hn::Set(df, mapping.factor), hn::Set(df, mapping.offset));
      const VF32 weight = hn::LoadU(df, weights[Group::kIsTail] + at);
      const VF32 result = kForm != Form::kUnbiased
                              ? hn::MulAdd(unit, weight, hn::LoadU(df, biases[Group::kIsTail] + at))
                              : hn::Mul(unit, weight);
      if (kForm == Form::kLean || std::is_same_v<Out, float>) return result;
      return hn::Mul(result, hn::Set(df, output_factor));
    }
  };

  template <Form kForm>
  HWY_INLINE void WriteAs(const Row& row, const Mapping& mapping) const {
    row.Sweep(StorePass<Out, Normalized<kForm>, kForm == Form::kLean>{
        {mapping,
         args_.output.factor,
         {args_.weight, last_weights_.data()},
         {args_.bias, last_biases_.data()}},
        args_.output.range.zero_point,
        row.output});
  }

  static HWY_INLINE LastGroup<float> TailOf(const float* values, size_t length) {
    const size_t rest = length % GroupSize();
    return {values + length - rest, rest == 0 ? GroupSize() : rest};
  }

  static HWY_INLINE float CenterNear(double mean) {
    if constexpr (kFloats) return static_cast<float>(mean);
    constexpr int32_t kLift = 1 << 16;  // makes truncation round down
    return static_cast<float>(static_cast<int32_t>(mean + (kLift + 0.5)) - kLift);
  }

  const Args& args_;
  double reciprocal_;
  LastGroup<float> last_weights_;
  LastGroup<float> last_biases_;
};
