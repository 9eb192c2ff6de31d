// Ops for ElementLoop that change how values are stored.

// The int8 values of one packed byte, as one lane.
template <class T>
using UnpackedWord = hwy::UnsignedFromSize<T::kPerByte>;

template <class T>
struct SubByteDecoder : WithArgs<RecodeArgs> {
  using Word = UnpackedWord<T>;

  HWY_INLINE void Group(const uint8_t* from, Word* to) const {
    const DOf<Word> d;
    const DOf<Lazy<int8_t, T>> d8;
    const auto min = hn::Set(d8, T::kMin);
    HWY_UNROLL(4)
    for (size_t i = 0; i < sizeof(Word); ++i) {
      auto words =
          hn::PromoteTo(d, hn::LoadU(hn::Rebind<uint8_t, decltype(d)>(), from + i * hn::Lanes(d)));
      if constexpr (T::kBits == 2) {
        words = hn::And(hn::Or(words, hn::ShiftLeft<12>(words)), hn::Set(d, 0x000F000F));
      }
      const auto fields = hn::BitCast(d8, hn::Or(words, hn::ShiftLeft<8 - T::kBits>(words)));
      const auto above_min = hn::And(hn::Sub(fields, min), hn::Set(d8, T::kMax - T::kMin));
      StoreBytes(hn::Add(above_min, min), to + i * hn::Lanes(d));
    }
  }
};

template <class T>
struct SubByteEncoder : WithArgs<RecodeArgs> {
  using Word = UnpackedWord<T>;

  // One packed byte in each lane.
  static HWY_INLINE auto Packed(const Word* from, size_t part) {
    const DOf<hwy::MakeSigned<Word>> d;
    const DOf<Lazy<int8_t, T>> d8;
    const auto values = hn::Clamp(LoadBytes<Lazy<int8_t, T>>(from + part * hn::Lanes(d)),
                                  hn::Set(d8, T::kMin), hn::Set(d8, T::kMax));
    auto words = hn::BitCast(d, hn::And(values, hn::Set(d8, T::kMax - T::kMin)));
    words = hn::Or(words, hn::ShiftRight<8 - T::kBits>(words));
    if constexpr (T::kBits == 2) words = hn::Or(words, hn::ShiftRight<12>(words));
    return hn::And(words, hn::Set(d, 0xFF));
  }

  HWY_INLINE void Group(const Word* from, uint8_t* to) const {
    if constexpr (T::kBits == 4) {
      StoreBytes(RestoreOrder<2>(Demote2<uint8_t>(Packed(from, 0), Packed(from, 1))), to);
    } else {
      const auto low = Demote2<int16_t>(Packed(from, 0), Packed(from, 1));
      const auto high = Demote2<int16_t>(Packed(from, 2), Packed(from, 3));
      StoreBytes(RestoreOrder<4>(Demote2<uint8_t>(low, high)), to);
    }
  }
};

// Rounds floats that are not NaN to nearest even, so that their last kDropped bits are 0.
template <int kDropped, class V>
HWY_INLINE V DropBits(V v) {
  const hn::RebindToUnsigned<hn::DFromV<V>> d;
  const auto bits = hn::BitCast(d, v);
  const auto odd = hn::And(hn::ShiftRight<kDropped>(bits), hn::Set(d, 1));
  const auto raised = hn::Add(hn::Add(bits, odd), hn::Set(d, (1U << (kDropped - 1)) - 1));
  return hn::BitCast(hn::DFromV<V>(), hn::And(raised, hn::Set(d, ~0U << kDropped)));
}

// The lane that holds a T.
template <class T>
using StoredLane = std::conditional_t<std::is_class_v<T>, uint16_t, T>;

// Between a 32-bit type and another. An f32 that becomes a BFloat16 is not NaN.
template <class To, class From>
struct Recoder : WithArgs<RecodeArgs> {
  using Wider = std::conditional_t<sizeof(To) == 8 || sizeof(From) == 8, double, float>;
  using DFrom = hn::Rebind<StoredLane<From>, DOf<Wider>>;
  using DTo = hn::Rebind<StoredLane<To>, DOf<Wider>>;

  static HWY_INLINE hn::Vec<DTo> Recoded(hn::Vec<DFrom> v) {
    const DTo d;
    const hn::Rebind<hwy::float16_t, DTo> halves;
    const hn::Rebind<uint32_t, DTo> words;
    if constexpr (std::is_same_v<From, Float16>) {
      const auto wide = hn::PromoteTo(d, hn::BitCast(halves, Fence(v)));
      if (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2) return wide;
      // Where Highway emulates the conversion, infinities and NaNs come out as large numbers.
      const auto special = hn::BitCast(d, hn::Set(words, kExponentBits));
      return hn::IfThenElse(hn::Ge(hn::Abs(wide), hn::Set(d, 0x1p16F)),
                            hn::Or(wide, Fence(special)), wide);
    } else if constexpr (std::is_same_v<To, Float16>) {
      return hn::BitCast(d, hn::DemoteTo(halves, v));
    } else if constexpr (std::is_same_v<From, BFloat16>) {
      return hn::BitCast(d, hn::ShiftLeft<16>(hn::PromoteTo(words, v)));
    } else if constexpr (std::is_same_v<To, BFloat16>) {
      return hn::TruncateTo(d, hn::ShiftRight<16>(hn::BitCast(words, DropBits<16>(v))));
    } else if constexpr (sizeof(To) > sizeof(From)) {
      return hn::PromoteTo(d, v);
    } else if constexpr (sizeof(To) < sizeof(From)) {
      return hn::DemoteTo(d, v);
    } else {
      return v;
    }
  }

  HWY_INLINE void Group(const StoredLane<From>* from, StoredLane<To>* to) const {
    HWY_UNROLL(8)
    for (size_t i = 0; i < sizeof(Wider); ++i) {
      const size_t at = i * hn::Lanes(DTo());
      hn::StoreU(Recoded(hn::LoadU(DFrom(), from + at)), DTo(), to + at);
    }
  }
};

template <class To, class From>
inline constexpr RecodeKernel kRecode =
    &ElementLoop<Recoder<To, From>, StoredLane<To>, StoredLane<From>>::Run;

template <class Dot, class T>
RecodeKernel MakeKernel(DecodeFor<T> /*key*/) {
  if constexpr (IsSubByte<T>) {
    return &ElementLoop<SubByteDecoder<T>, UnpackedWord<T>, uint8_t>::Run;
  } else {
    return kRecode<float, T>;
  }
}

template <class Dot, class T>
RecodeKernel MakeKernel(EncodeFor<T> /*key*/) {
  if constexpr (IsSubByte<T>) {
    return &ElementLoop<SubByteEncoder<T>, uint8_t, UnpackedWord<T>>::Run;
  } else {
    return kRecode<T, float>;
  }
}
