// Splits integers into planes of a dot product's operand type, and feeds input rows.

template <class T, class Operand>
struct PlaneSplit {
  using Bits = std::make_unsigned_t<T>;
  static constexpr int kBits = 8 * sizeof(Operand);
  static constexpr bool kWidened = sizeof(T) < sizeof(Operand);
  static constexpr size_t kCount = kWidened ? 1 : sizeof(T) / sizeof(Operand);

  // Flipping a top bit adds or removes half the range. T is made unsigned that way, and then each
  // of its digits is made signed if the operand is.
  static constexpr Bits kTopBit = std::is_signed_v<T> ? Bits{1} << (8 * sizeof(T) - 1) : 0;
  static constexpr Bits kDigitTops =
      std::is_signed_v<Operand> && !kWidened
          ? static_cast<Bits>(static_cast<Bits>(-1) / ((1U << kBits) - 1) << (kBits - 1))
          : 0;
  static constexpr Planes kPlanes = {kCount, kBits,
                                     kWidened ? 0 : int64_t{kDigitTops} - int64_t{kTopBit}};

  // One plane of a vector of T, with as many lanes.
  template <class D>
  static HWY_INLINE hn::Vec<hn::Rebind<Operand, D>> Plane(D /*d*/, hn::Vec<D> values,
                                                          size_t plane) {
    const hn::Rebind<Operand, D> d_operand;
    if constexpr (kWidened) {
      return hn::PromoteTo(d_operand, values);
    } else {
      const hn::RebindToUnsigned<D> du;
      auto digits = hn::BitCast(du, values);
      if constexpr (kTopBit != kDigitTops) {
        digits = hn::Xor(digits, hn::Set(du, static_cast<Bits>(kTopBit ^ kDigitTops)));
      }
      if constexpr (kCount == 1) {
        return hn::BitCast(d_operand, digits);
      } else {
        const hn::RebindToUnsigned<decltype(d_operand)> d_digit;
        digits = hn::ShiftRightSame(digits, static_cast<int>(plane) * kBits);
        return hn::BitCast(d_operand, hn::TruncateTo(d_digit, digits));
      }
    }
  }
};

// Subnormal floats become 0, as some CPUs take a hundred times as long to multiply them.
template <>
struct PlaneSplit<float, float> {
  static constexpr bool kWidened = false;
  static constexpr size_t kCount = 1;

  template <class D>
  static HWY_INLINE hn::Vec<D> Plane(D d, hn::Vec<D> values, size_t /*plane*/) {
    const hn::RebindToSigned<D> di;
    const auto bits = hn::BitCast(di, values);
    const auto exponent = hn::And(bits, hn::Set(di, hwy::ExponentMask<float>()));
    return hn::BitCast(d, hn::IfThenZeroElse(hn::Eq(exponent, hn::Zero(di)), bits));
  }
};

template <class T, class Fed>
using FeedTag = hn::Rebind<T, DOf<std::conditional_t<PlaneSplit<T, Fed>::kWidened, Fed, T>>>;

template <class T, class Fed>
HWY_INLINE void FeedRow(const T* from, size_t terms, size_t plane, Fed* to) {
  using Split = PlaneSplit<T, Fed>;
  const FeedTag<T, Fed> d;
  const hn::Rebind<Fed, decltype(d)> d_fed;
  const size_t lanes = hn::Lanes(d);
  hwy::ZeroBytes<kStepTerms * sizeof(Fed)>(to + terms);
  if (HWY_UNLIKELY(terms < lanes)) {
    return hn::StoreU(Split::Plane(d, LoadFirst(d, from, terms), plane), d_fed, to);
  }
  const size_t last = terms - lanes;
  for (size_t i = 0; i < last; i += lanes) {
    hn::StoreU(Split::Plane(d, hn::LoadU(d, from + i), plane), d_fed, to + i);
  }
  hn::StoreU(Split::Plane(d, hn::LoadU(d, from + last), plane), d_fed, to + last);
}

template <class T, class Fed>
void Feed(const FeedArgs& shared) {
  using Split = PlaneSplit<T, Fed>;
  const FeedArgs args = shared;  // stores of bytes could alias the original
  const FeedTag<T, Fed> d;
  const size_t lanes = hn::Lanes(d);
  const std::byte* from = args.source;
  std::byte* to = args.fed;
  size_t rows = args.rows;
  if (!HWY_NATIVE_MASK && Split::kCount == 1 && args.terms != 0 && args.terms < lanes) {
    // A short row loads a whole vector, as long as that ends before the last row does.
    const auto wanted = hn::FirstN(d, args.terms);
    const size_t excess = (lanes - args.terms) * sizeof(T);
    for (; rows > 1 && (rows - 1) * args.source_stride >= excess;
         --rows, from += args.source_stride, to += args.fed_stride) {
      const auto values = hn::IfThenElseZero(wanted, hn::LoadU(d, part_at<T>(from, 0)));
      hwy::ZeroBytes<kStepTerms * sizeof(Fed)>(part_at<Fed>(to, 0) + args.terms);
      hn::StoreU(Split::Plane(d, values, 0), hn::Rebind<Fed, decltype(d)>(), part_at<Fed>(to, 0));
    }
  }
  for (; rows != 0; --rows, from += args.source_stride, to += args.fed_stride) {
    for (size_t plane = 0; plane < Split::kCount; ++plane) {
      FeedRow(part_at<T>(from, 0), args.terms, plane, part_at<Fed>(to, plane * args.plane_stride));
    }
  }
}
