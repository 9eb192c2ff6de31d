// The vector types that kernels share, and partial loads and stores.

// Every header-only file pays to compile a baseline that few CPUs run, so it gets only the general
// kernels.
inline constexpr bool kTunedTarget = HWY_TARGET != HWY_SSE2 && HWY_TARGET != HWY_EMU128;

// Names T through a template parameter, so that a template is compiled only where it is used.
template <class T, class Parameter>
using Lazy = std::conditional_t<sizeof(Parameter) != 0, T, void>;

// The cap matters only on RISC-V, where it bounds buffers on the stack.
inline constexpr size_t kMaxLanes32 = 64;
using DI32 = hn::CappedTag<int32_t, kMaxLanes32>;

// Fills the same register with lanes of type T.
template <class T>
using DOf = hn::Repartition<T, DI32>;
template <class T>
using VOf = hn::Vec<DOf<T>>;
using VI32 = VOf<int32_t>;
using VF32 = VOf<float>;

template <class T>
HWY_INLINE VOf<T> LoadBytes(const void* from) {
  const DOf<uint8_t> du8;
  return hn::BitCast(DOf<T>(), hn::LoadU(du8, static_cast<const uint8_t*>(from)));
}

template <class V>
HWY_INLINE void StoreBytes(V v, void* to) {
  const DOf<uint8_t> du8;
  hn::StoreU(hn::BitCast(du8, v), du8, static_cast<uint8_t*>(to));
}

HWY_INLINE VI32 AsBits(VF32 v) { return hn::BitCast(DI32(), v); }
HWY_INLINE VF32 AsFloats(VI32 bits) { return hn::BitCast(DOf<float>(), bits); }

// Loads elements of type T, which may be narrower than the lanes.
template <class D, class T>
HWY_INLINE hn::Vec<D> LoadWidened([[maybe_unused]] D d, const T* from) {
  const auto values = hn::LoadU(hn::Rebind<T, D>(), from);
  if constexpr (sizeof(T) < sizeof(hn::TFromD<D>)) {
    return hn::PromoteTo(d, values);
  } else {
    return values;
  }
}

// Loads a vector and steps past it.
template <class T>
HWY_INLINE VOf<T> LoadNext(const T*& from) {
  return hn::LoadU(DOf<T>(), std::exchange(from, from + hn::Lanes(DOf<T>())));
}

// Stores whole vectors one after another.
template <class... V>
HWY_INLINE void StoreVectors(std::byte* to, V... vectors) {
  ((StoreBytes(vectors, to), to += hn::Lanes(DOf<uint8_t>())), ...);
}

// Indexes a parameter pack, because scalable vectors cannot form arrays.
template <size_t kIndex, class V, class... Rest>
HWY_INLINE V& Nth(V& first, Rest&... rest) {
  if constexpr (kIndex == 0) {
    return first;
  } else {
    return Nth<kIndex - 1>(rest...);
  }
}

// Four bytes in every lane. RISC-V loads them one by one unless it knows their alignment.
template <size_t kAlignment = 1>
HWY_INLINE VI32 BroadcastWord(const std::byte* from) {
  int32_t word = 0;
  hwy::CopyBytes<4>(static_cast<const std::byte*>(__builtin_assume_aligned(from, kAlignment)),
                    &word);
  return hn::Set(DI32(), word);
}

// Stores the first `bytes` of v, or all of it. Without masked stores, Highway's StoreN takes far
// longer to compile than this copy and is no faster.
template <class V>
HWY_INLINE void StoreFirstBytes(V v, size_t bytes, void* to) {
  const DOf<uint8_t> du8;
  if (HWY_LIKELY(bytes >= hn::Lanes(du8))) return StoreBytes(v, to);
#if HWY_NATIVE_MASK
  hn::StoreN(hn::BitCast(du8, v), du8, static_cast<uint8_t*>(to), bytes);
#else
  HWY_ALIGN uint8_t staged[hn::MaxLanes(du8)];
  StoreBytes(v, staged);
  copy_few(staged, bytes, to);
#endif
}

// Loads the first `count` lanes, which without native masks are fewer than all, and zeros the rest.
template <class D>
HWY_INLINE hn::Vec<D> LoadFirst(D d, const hn::TFromD<D>* from, size_t count) {
#if HWY_NATIVE_MASK
  return hn::LoadN(d, from, count);
#else
  HWY_ALIGN hn::TFromD<D> staged[hn::MaxLanes(d)] = {};
  copy_few(from, count * sizeof(*from), staged);
  return hn::Load(d, staged);
#endif
}

// The sum of a vector's 128-bit blocks. Not for scalable vectors.
template <class D>
HWY_INLINE auto AddBlocks(D /*d*/, hn::Vec<D> v) {
  if constexpr (D().MaxBytes() <= 16) {
    return v;
  } else {
    const hn::Half<D> half;
    return AddBlocks(half, hn::Add(hn::LowerHalf(half, v), hn::UpperHalf(half, v)));
  }
}

// Hides a value from the optimizer: it can then neither fuse nor reorder the operations on either
// side, and keeps the value in a register.
template <class V>
HWY_INLINE V Fence(V v) {
#if HWY_TARGET == HWY_EMU128
  asm("" : "+m"(v.raw));
#elif HWY_ARCH_X86
  asm("" : "+v"(v.raw));
#elif HWY_TARGET_IS_NEON
  asm("" : "+w"(v.raw));
#elif HWY_TARGET_IS_SVE
  asm("" : "+w"(v));
#elif HWY_TARGET == HWY_RVV
  asm("" : "+vr"(v));
#else
  asm("" : "+m"(v));
#endif
  return v;
}
