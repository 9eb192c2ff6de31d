// Reads a block of packed weights, and applies its scales.

// kShared: all lanes have the same weights.
template <class Dot, class Output, bool kShared>
struct WeightBlock {
  using T = typename Finisher<Output>::T;
  using D = DOf<Lazy<int32_t, Output>>;

  static HWY_INLINE size_t VectorBytes() { return hn::Lanes(D()) * kWordBytes; }
  static HWY_INLINE size_t EntryBytes() {
    return kShared ? kWordBytes : kChunkVectors * VectorBytes();
  }

  static HWY_INLINE VI32 Load(const std::byte* block, size_t entry, size_t vector = 0) {
    if constexpr (kShared) return BroadcastWord<kWordBytes>(block + entry * EntryBytes());
    return LoadBytes<hn::TFromD<D>>(block + entry * EntryBytes() + vector * VectorBytes());
  }

  // Replaces whole chunks of sums with what StoreOutput takes.
  template <class... V>
  static HWY_INLINE void Finish(const DepthwiseEpilogue& epilogue, const std::byte* block,
                                V&... sums) {
    const OutputRange& range = epilogue.range;
    if constexpr (Finisher<Output>::kRaw) {
      ((sums = hn::Clamp(sums, hn::Set(D(), range.min), hn::Set(D(), range.max))), ...);
    } else {
      if constexpr (!std::is_same_v<Dot, FloatDot>) {
        Scale(epilogue, block, std::index_sequence_for<V...>(), sums...);
      }
      if (sizeof(T) == 1 && HWY_LIKELY(!epilogue.capped)) {
        ((sums = RoundBelowLimit(AsFloats(sums))), ...);
      } else {
        ((sums = ToOutputLanes<T>(AsFloats(sums), range)), ...);
      }
    }
  }

 private:
  template <size_t... S, class... V>
  static HWY_INLINE void Scale(const DepthwiseEpilogue& epilogue, const std::byte* block,
                               std::index_sequence<S...> /*sums*/, V&... v) {
    const hn::RebindToFloat<D> df;
    ((v = AsBits(hn::ConvertTo(df, v))), ...);
    if (HWY_LIKELY(!epilogue.offsets)) {
      ((v = AsBits(hn::Mul(AsFloats(v), Real<S>(block, kFactorEntry)))), ...);
    } else if (epilogue.offsets_first) {
      ((v = AsBits(hn::Mul(FencedAdd(AsFloats(v), Real<S>(block, kOffsetEntry)),
                           Real<S>(block, kFactorEntry)))),
       ...);
    } else {
      const auto late = hn::Set(df, epilogue.late_factor);
      ((v = AsBits(hn::Mul(AsFloats(v), Real<S>(block, kFactorEntry)))), ...);
      if constexpr (std::is_same_v<T, float>)
        ((v = AsBits(hn::Mul(Fence(AsFloats(v)), late))), ...);
      ((v = AsBits(FencedAdd(AsFloats(v), Real<S>(block, kOffsetEntry)))), ...);
      if constexpr (!std::is_same_v<T, float>) ((v = AsBits(hn::Mul(AsFloats(v), late))), ...);
    }
  }

  template <size_t kSum>
  static HWY_INLINE VF32 Real(const std::byte* block, size_t entry) {
    return AsFloats(Load(block, entry, kSum % kChunkVectors));
  }
};
