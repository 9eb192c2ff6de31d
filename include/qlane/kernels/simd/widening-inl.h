// Multiply-accumulates of narrow parts of 32-bit lanes, where Highway has none or a slow one. Each
// adds the exact products of a lane's parts to that lane of `sums`.

#if HWY_TARGET_IS_NEON && HWY_ARCH_ARM_A64
// The lanes' low halves, then their high ones: widening instructions take half a vector. A tile
// does this once for each operand, since compilers merge the repeats.
HWY_INLINE int16x8_t GroupHalves(VI32 v) {
  const uint8x16_t order = {0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15};
  return vreinterpretq_s16_u8(vqtbl1q_u8(vreinterpretq_u8_s32(v.raw), order));
}
#endif

// Two int16.
HWY_INLINE VI32 MulAddPairs(VI32 a, VI32 b, VI32 sums) {
#if HWY_TARGET_IS_NEON && HWY_ARCH_ARM_A64
  const int16x8_t x = GroupHalves(a);
  const int16x8_t y = GroupHalves(b);
  return VI32(vmlal_high_s16(vmlal_s16(sums.raw, vget_low_s16(x), vget_low_s16(y)), x, y));
#elif HWY_TARGET == HWY_RVV
  const size_t lanes = hn::Lanes(DI32());
  sums = __riscv_vwmacc(sums, __riscv_vnsra(a, 0, lanes), __riscv_vnsra(b, 0, lanes), lanes);
  return __riscv_vwmacc(sums, __riscv_vnsra(a, 16, lanes), __riscv_vnsra(b, 16, lanes), lanes);
#else
  const DOf<int16_t> d16;
  // Unfenced, compilers add the products of several words first, and spill.
  return Fence(
      hn::Add(sums, hn::WidenMulPairwiseAdd(DI32(), hn::BitCast(d16, a), hn::BitCast(d16, b))));
#endif
}

// The same with one pair in every lane of `a`.
HWY_INLINE VI32 MulAddPair(const std::byte* a, VI32 b, VI32 sums) {
#if HWY_TARGET == HWY_RVV
  const size_t lanes = hn::Lanes(DI32());
  const auto* pair = part_at<int16_t>(a, 0);
  sums = __riscv_vwmacc(sums, pair[0], __riscv_vnsra(b, 0, lanes), lanes);
  return __riscv_vwmacc(sums, pair[1], __riscv_vnsra(b, 16, lanes), lanes);
#else
  return MulAddPairs(BroadcastWord(a), b, sums);
#endif
}

// Four bytes of type Byte times four int8, on any CPU of the Highway target.
template <class Byte>
HWY_INLINE VI32 MulAddQuads(VI32 a, VI32 b, VI32 sums) {
#if HWY_TARGET_IS_NEON && HWY_ARCH_ARM_A64
  static_assert(std::is_signed_v<Byte>);
  const int8x16_t x = vreinterpretq_s8_s16(GroupHalves(a));
  const int8x16_t y = vreinterpretq_s8_s16(GroupHalves(b));
  sums = VI32(vpadalq_s16(sums.raw, vmull_s8(vget_low_s8(x), vget_low_s8(y))));
  return Fence(VI32(vpadalq_s16(sums.raw, vmull_high_s8(x, y))));
#else
  return hn::SumOfMulQuadAccumulate(DI32(), hn::BitCast(DOf<Byte>(), a),
                                    hn::BitCast(DOf<int8_t>(), b), sums);
#endif
}

// The same in one instruction, which the CPU must have: vpdpbusd for uint8_t, sdot for int8_t.
// Highway emits these only on targets that demand much more (VBMI, BF16), hence the asm.
template <class Byte>
HWY_INLINE VI32 DotQuads(VI32 a, VI32 b, VI32 sums) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  static_assert(std::is_unsigned_v<Byte>);
  asm("vpdpbusd {%2, %1, %0|%0, %1, %2}" : "+v"(sums.raw) : "v"(a.raw), "v"(b.raw));
  return sums;
#elif HWY_ARCH_X86 && HWY_TARGET == HWY_AVX2 && !defined(QLANE_EMULATE_AVX_VNNI)
  static_assert(std::is_unsigned_v<Byte>);
  asm("%{vex%} vpdpbusd {%2, %1, %0|%0, %1, %2}" : "+x"(sums.raw) : "x"(a.raw), "x"(b.raw));
  return sums;
#elif HWY_TARGET_IS_NEON && HWY_ARCH_ARM_A64 && !defined(__ARM_FEATURE_DOTPROD)
  static_assert(std::is_signed_v<Byte>);
  // GNU as 2.40 takes the extension only on top of Armv8.2. Armv8.4 has it, and covers every
  // baseline that does not.
#if HWY_COMPILER_CLANG
#define QLANE_ENABLE_SDOT ".arch_extension dotprod\n\t"
#else
#define QLANE_ENABLE_SDOT ".arch armv8.4-a+crypto+fp16\n\t"
#endif
  asm(QLANE_ENABLE_SDOT "sdot %0.4s, %1.16b, %2.16b" : "+w"(sums.raw) : "w"(a.raw), "w"(b.raw));
#undef QLANE_ENABLE_SDOT
  return sums;
#else
  return hn::SumOfMulQuadAccumulate(DI32(), hn::BitCast(DOf<Byte>(), a),
                                    hn::BitCast(DOf<int8_t>(), b), sums);
#endif
}
