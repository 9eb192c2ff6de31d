// The one loop of the kernels that reduce a row and then rewrite it. An Op has four stages:
//   op.Locate(row, statistics)       finds a center: the maximum or the mean
//   op.Measure(row, statistics)      sums around that center
//   op.Conclude(length, statistics)  turns the sums into a factor
//   op.Write(row, statistics)
// They sweep passes over the row, a group of four vectors at a time. Op::kKeeps says whether it
// keeps floats between passes.

// Sums stay in their lanes for this many groups and then join a double. So their error does not
// grow with the row, and those of bytes cannot overflow.
inline constexpr size_t kGroupsPerSum = 32;

// A whole group can be read at `data`. In a tail, only `count` of its values are the row's.
template <class T, bool kTail>
struct RowGroup {
  const T* data;
  size_t at;
  size_t count;

  static constexpr bool kIsTail = kTail;

  HWY_INLINE size_t Column(size_t part) const { return at + part * hn::Lanes(DI32()); }
  HWY_INLINE bool Has(size_t part) const { return !kTail || part * hn::Lanes(DI32()) < count; }
  // The row's values from the start of a part that it has.
  HWY_INLINE size_t Rest(size_t part) const { return count - part * hn::Lanes(DI32()); }

  // Replaces the lanes past the row's end.
  HWY_INLINE VF32 Pad(size_t part, VF32 values, VF32 padding) const {
    if constexpr (!kTail) return values;
    return hn::IfThenElse(hn::FirstN(DOf<Lazy<float, T>>(), Rest(part)), values, padding);
  }

  // value - center, where the center of integers is whole.
  HWY_INLINE VF32 Centered(size_t part, float center) const {
    const DOf<Lazy<float, T>> df;
    const T* from = data + part * hn::Lanes(df);
    if constexpr (std::is_same_v<T, float>) {
      return Fence(hn::Sub(hn::LoadU(df, from), hn::Set(df, center)));
    } else {
      return LoadCentered(from, static_cast<int32_t>(center));
    }
  }
};

template <class In, class Out>
struct BlockRow {
  const In* input;
  Out* output;
  size_t length;
  size_t readable;  // values from `input` on that are the block's
  MaskRow mask;
  float* kept;  // room for the groups that start before `kept_length`
  size_t kept_length;

  // `room` holds `capacity` floats, which are whole groups. The row is cut to `visible` values.
  HWY_INLINE BlockRow(const RowBlock& block, size_t index, size_t visible, float* room,
                      size_t capacity)
      : input(part_at<In>(block.input, index * block.input_stride)),
        output(part_at<Out>(block.output, index * block.output_stride)),
        length(visible),
        readable(block.length +
                 (block.rows - 1 - index) *
                     (block.input_stride == block.length * sizeof(In) ? block.length : 0)),
        mask(block.mask),
        kept(room),
        kept_length(capacity) {
    mask.values += index * (block.mask_stride / sizeof(float));
    if constexpr (std::is_same_v<Out, float>) {
      if (length <= capacity) return;
      kept = output;
      kept_length = length - length % GroupSize();
    }
  }

  // pass.Step(group, state...) for the columns [begin, end). The state is for vectors, which cannot
  // be members on SVE or RVV.
  template <class Pass, class... State>
  HWY_INLINE void SweepPart(size_t begin, size_t end, const Pass pass, State&... state) const {
    size_t at = begin;
    for (; at + GroupSize() <= end; at += GroupSize()) {
      NeverVectorize();
      pass.Step(RowGroup<In, false>{input + at, at, GroupSize()}, state...);
    }
    if (at == end) return;
    // Where the next rows follow at once, a tail reads into them and needs no copy.
    const LastGroup<In> tail(input + at, min_of(readable - at, GroupSize()));
    pass.Step(RowGroup<In, true>{tail.data(), at, end - at}, state...);
  }

  template <class Pass, class... State>
  HWY_INLINE void Sweep(const Pass& pass, State&... state) const {
    SweepPart(0, length, pass, state...);
  }

  // Adds up the lanes of each of the pass's one or two sums, which are of type T.
  template <class T, class Pass, class... Total>
  HWY_INLINE void Sum(const Pass& pass, Total&... totals) const {
    const size_t step = kGroupsPerSum * GroupSize();
    size_t at = 0;
    for (; HWY_UNLIKELY(length - at > step); at += step) SumPart<T>(at, at + step, pass, totals...);
    SumPart<T>(at, length, pass, totals...);
  }

 private:
  template <class T, class Pass, class... Second>
  HWY_INLINE void SumPart(size_t begin, size_t end, const Pass& pass, double& total,
                          Second&... second_total) const {
    const DOf<T> d;
    auto first = hn::Zero(d);
    if constexpr (sizeof...(Second) == 0) {
      SweepPart(begin, end, pass, first);
    } else {
      auto second = hn::Zero(d);
      SweepPart(begin, end, pass, first, second);
      ((second_total += hn::ReduceSum(d, second)), ...);
    }
    total += hn::ReduceSum(d, first);
  }
};

// A pass that calls step.Part(group, part, state...) for each vector of a group.
template <class PartStep>
struct EachPart {
  PartStep step;

  template <class Group, class... State>
  HWY_INLINE void Step(const Group& group, State&... state) const {
    if constexpr (Group::kIsTail) {
      for (size_t part = 0; group.Has(part); ++part) step.Part(group, part, state...);
    } else {
      HWY_UNROLL(4)
      for (size_t part = 0; part < 4; ++part) step.Part(group, part, state...);
    }
  }
};

// A pass that adds values.Part(group, part) to its sum, and the squares to a second one if given.
template <class Values>
struct SumPass {
  Values values;

  template <class Group, class... Squares>
  HWY_INLINE void Step(const Group& group, VF32& sum, Squares&... squares) const {
    if constexpr (Group::kIsTail) {
      for (size_t part = 0; group.Has(part); ++part) {
        const VF32 v = group.Pad(part, values.Part(group, part), hn::Zero(DOf<float>()));
        sum = hn::Add(sum, v);
        ((squares = hn::MulAdd(v, v, squares)), ...);
      }
    } else {
      const VF32 v0 = values.Part(group, 0);
      const VF32 v1 = values.Part(group, 1);
      const VF32 v2 = values.Part(group, 2);
      const VF32 v3 = values.Part(group, 3);
      sum = hn::Add(sum, hn::Add(hn::Add(v0, v1), hn::Add(v2, v3)));
      ((squares = hn::Add(squares, hn::Add(hn::MulAdd(v0, v0, hn::Mul(v1, v1)),
                                           hn::MulAdd(v2, v2, hn::Mul(v3, v3))))),
       ...);
    }
  }
};

// A pass that stores values.Part(group, part), which is in units of the output's scale. With
// kFitsInt32, it is known to be finite and within the range of int32.
template <class Out, class Values, bool kFitsInt32 = false>
struct StorePass {
  Values values;
  int32_t zero_point;
  Out* row;

  template <class Group>
  HWY_INLINE void Step(const Group& group) const {
    const VF32 v0 = values.Part(group, 0);
    const VF32 v1 = group.Has(1) ? values.Part(group, 1) : v0;
    const VF32 v2 = group.Has(2) ? values.Part(group, 2) : v0;
    const VF32 v3 = group.Has(3) ? values.Part(group, 3) : v0;
    const OutputRange range = output_range(Clamp<Out>{}, zero_point);
    Out* to = row + group.at;
    if constexpr (std::is_same_v<Out, float>) {
      StoreOutput(AsBits(v0), AsBits(v1), AsBits(v2), AsBits(v3), range, group.count, to);
    } else if constexpr (kFitsInt32 && sizeof(Out) == 1) {
      const auto zero = hn::Set(DOf<int16_t>(), static_cast<int16_t>(zero_point));
      const auto low = Demote2<int16_t>(RoundBelowLimit(v0), RoundBelowLimit(v1));
      const auto high = Demote2<int16_t>(RoundBelowLimit(v2), RoundBelowLimit(v3));
      StoreFirstBytes(
          RestoreOrder<4>(Demote2<Out>(hn::SaturatedAdd(low, zero), hn::SaturatedAdd(high, zero))),
          group.count, to);
    } else if constexpr (Group::kIsTail) {
      StoreOutput(AnyToOutputLanes<Out>(v0, range), AnyToOutputLanes<Out>(v1, range),
                  AnyToOutputLanes<Out>(v2, range), AnyToOutputLanes<Out>(v3, range), range,
                  group.count, to);
    } else {
      StoreScaled(v0, v1, v2, v3, range, to);
    }
  }
};

// Short rows of one length go through each stage together, so that their reductions and divisions
// overlap.
template <class Op, class In, class Out>
void ReduceRows(const typename Op::Args& args, const RowBlock& given) {
  constexpr size_t kMostRows = 8;
  const RowBlock block = given;
  const Op op(args, block.length);
  const size_t room = Op::kKeeps ? min_of(round_up(block.length, GroupSize()), kKeptFloats) : 0;
  // Rows in flight must stay in the first-level cache.
  const size_t row_bytes = Op::kKeeps ? room * sizeof(float) : block.length * sizeof(In);
  size_t together = kMostRows;
  while (together > 1 && together * row_bytes > kKeptFloats * sizeof(float)) together /= 2;
  HWY_ALIGN float kept[Op::kKeeps ? kKeptFloats : 1];
  typename Op::Statistics statistics[kMostRows];
  using Row = BlockRow<In, Out>;
  for (size_t first = 0, count = 0; first < block.rows; first += count) {
    const size_t hidden = min_of(block.length, block.hidden - min_of(block.hidden, first));
    const size_t length = block.length - hidden;
    count = hidden != 0 ? 1 : min_of(together, block.rows - first);
    for (size_t i = 0; i < count; ++i)
      op.Locate(Row(block, first + i, length, kept + i * room, room), statistics[i]);
    for (size_t i = 0; i < count; ++i)
      op.Measure(Row(block, first + i, length, kept + i * room, room), statistics[i]);
    for (size_t i = 0; i < count; ++i) op.Conclude(length, statistics[i]);
    for (size_t i = 0; i < count; ++i)
      op.Write(Row(block, first + i, length, kept + i * room, room), statistics[i]);
    if (hidden == 0) continue;
    fill_elements(block.output + first * block.output_stride + length * sizeof(Out), hidden,
                  sizeof(Out), args.output.range.zero_point);
  }
}

// Loads `count` floats, or a whole vector.
template <class D>
HWY_INLINE hn::Vec<D> LoadUpTo(D d, const float* from, size_t count) {
  return HWY_LIKELY(count >= hn::Lanes(d)) ? hn::LoadU(d, from) : LoadFirst(d, from, count);
}
