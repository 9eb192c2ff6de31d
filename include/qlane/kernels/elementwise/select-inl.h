// Table look-up, and where.

template <class T>
struct TableReader : WithArgs<ByteTable> {
  using V = VOf<T>;

  HWY_INLINE void Group(const T* from, T* to) const {
    const DOf<T> d;
    const V bytes = hn::LoadU(d, from);
    if constexpr (kTunedTarget) {
      const V low = hn::And(bytes, hn::Set(d, 0x8F));
      hn::StoreU(Find<3>(bytes, low, hn::Xor(low, hn::Set(d, 0x80)), args.entries), d, to);
    } else {
      // These targets have no byte shuffle.
      for (size_t i = 0; i < GroupSize(); ++i) to[i] = args.entries[from[i]];
    }
  }

 private:
  // A shuffle reads 16 entries, and gives 0 where the index has its top bit. That leaves kBits
  // bits, from bit 4 up, to choose among the shuffles.
  template <int kBits>
  static HWY_INLINE V Find(V bytes, V low, V high, const T* entries) {
    const DOf<T> d;
    if constexpr (kBits == 0) {
      return hn::Or(hn::TableLookupBytesOr0(hn::LoadDup128(d, entries), low),
                    hn::TableLookupBytesOr0(hn::LoadDup128(d, entries + 128), high));
    } else {
      const hn::RebindToSigned<DOf<T>> di;
      const auto bit = hn::ShiftLeft<4 - kBits>(hn::BitCast(DOf<uint16_t>(), bytes));
      const V upper = Find<kBits - 1>(bytes, low, high, entries + (8 << kBits));
      const V lower = Find<kBits - 1>(bytes, low, high, entries);
      return hn::BitCast(d, hn::IfNegativeThenElse(hn::BitCast(di, bit), hn::BitCast(di, upper),
                                                   hn::BitCast(di, lower)));
    }
  }
};

template <class T>
struct Selector : WithArgs<WhereArgs> {
  HWY_INLINE void Group(const uint8_t* condition, const T* if_true, const T* if_false,
                        T* to) const {
    const DOf<T> d;
    HWY_UNROLL(4)
    for (size_t part = 0; part < sizeof(T); ++part) {
      const size_t i = part * hn::Lanes(d);
      const auto flags = hn::LoadU(hn::Rebind<uint8_t, DOf<T>>(), condition + i);
      VOf<T> wide;
      if constexpr (sizeof(T) == 1) {
        wide = flags;
      } else {
        wide = hn::PromoteTo(d, flags);
      }
      StoreBytes(hn::IfThenElse(hn::Eq(wide, hn::Zero(d)), LoadBytes<T>(if_false + i),
                                LoadBytes<T>(if_true + i)),
                 to + i);
    }
  }
};

template <class Dot, class T>
LookupKernel MakeKernel(LookupFor<T> /*key*/) {
  return &ElementLoop<TableReader<T>, T, T>::Run;
}

template <class Dot, size_t kBytes>
WhereKernel MakeKernel(WhereFor<kBytes> /*key*/) {
  using T = hwy::UnsignedFromSize<kBytes>;
  return &ElementLoop<Selector<T>, T, uint8_t, T, T>::Run;
}
