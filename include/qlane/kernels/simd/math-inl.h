// Float functions of a vector. Highway's own are accurate to the last bits, which costs several
// times as much, and its fast ones err by more than a recurrent layer bears. The coefficients are
// minimax fits of the relative error; docs/operators/elementwise.md has the bounds.

// Correctly rounded. Under -ffast-math, compilers turn Div into a reciprocal estimate.
template <class V>
HWY_INLINE V ExactQuotient(V a, V b) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  asm("vdivps {%2, %1, %0|%0, %1, %2}" : "=v"(a.raw) : "v"(a.raw), "v"(b.raw));
  return a;
#elif HWY_ARCH_X86 && HWY_TARGET != HWY_EMU128
  asm("divps {%1, %0|%0, %1}" : "+x"(a.raw) : "x"(b.raw));
  return a;
#else
  return Fence(hn::Div(Fence(a), Fence(b)));
#endif
}

// All ones in the lanes that hold a NaN. -ffast-math would fold IsNaN away.
template <class V>
HWY_INLINE auto IsNotANumber(V v) {
#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
  const hn::RebindToSigned<hn::DFromV<V>> d;
  const auto magnitude = hn::And(hn::BitCast(d, Fence(v)), hn::Set(d, kMagnitudeBits));
  return hn::RebindMask(hn::DFromV<V>(), hn::Gt(magnitude, hn::Set(d, kExponentBits)));
#else
  return hn::IsNaN(v);
#endif
}

// The coefficients start with the constant term.
template <class V, class... Higher>
HWY_INLINE V Polynomial(V x, float lowest, Higher... higher) {
  const V constant = hn::Set(hn::DFromV<V>(), lowest);
  if constexpr (sizeof...(Higher) == 0) {
    return constant;
  } else {
    return hn::MulAdd(Polynomial(x, higher...), x, constant);
  }
}

// Between these, exp is a normal float.
inline constexpr float kLowestExpArgument = -87.33654F;
inline constexpr float kHighestExpArgument = 88.72283F;

template <class V>
HWY_INLINE V ExpInRange(V x) {
  const hn::DFromV<V> d;
  const hn::RebindToSigned<decltype(d)> di;
  // x = n * ln 2 + r. Adding 1.5 * 2^23 rounds n into the low bits.
  const V rounder = hn::Set(d, 0x1.8p23F);
  const V shifted = Fence(hn::MulAdd(x, hn::Set(d, 1.44269504F), rounder));
  const V n = Fence(hn::Sub(shifted, rounder));
  // The first part of ln 2 is short enough for an exact product.
  const V coarse = Fence(hn::NegMulAdd(n, hn::Set(d, 0.693359375F), x));
  const V r = hn::NegMulAdd(n, hn::Set(d, -2.12194440e-4F), coarse);
  const V power =
      Polynomial(r, 1.0F, 0.999999705F, 0.499991461F, 0.166676401F, 0.0418983911F, 0.00829022961F);
  return hn::BitCast(d,
                     hn::Add(hn::BitCast(di, power), hn::ShiftLeft<23>(hn::BitCast(di, shifted))));
}

// sigmoid(x clamped to [-limit, limit]), for a limit of at most -kLowestExpArgument.
template <class V>
HWY_INLINE V ClippedSigmoid(V x, V limit) {
  const V one = hn::Set(hn::DFromV<V>(), 1.0F);
  const V exp = ExpInRange(hn::Clamp(hn::Neg(x), hn::Neg(limit), limit));
  return ExactQuotient(one, hn::Add(one, exp));
}

// From here on, tanh rounds to 1.
inline constexpr float kTanhLimit = 9.02F;

// tanh(x clamped to [-limit, limit]), for a limit of at most kTanhLimit.
template <class V>
HWY_INLINE V ClippedTanh(V x, V limit) {
  const hn::DFromV<V> d;
  const V size = hn::Min(hn::Abs(x), limit);
  const V square = hn::MulAdd(size, size, hn::Set(d, 0x1p-64F));  // never subnormal
  const V odd =
      Polynomial(square, 1.0F, 0.133839804F, 3.4989962e-3F, 2.06612647e-5F, 1.34198249e-8F);
  const V even =
      Polynomial(square, 1.0F, 0.467173019F, 0.0258902068F, 3.29103858e-4F, 7.80473059e-7F);
  return hn::CopySignToAbs(hn::Min(ExactQuotient(hn::Mul(size, odd), even), hn::Set(d, 1.0F)), x);
}

// These three take any float, and give NaN for NaN.

template <class V>
HWY_INLINE V Exp(V x) {
  const hn::DFromV<V> d;
  const auto infinity = hn::BitCast(d, hn::Set(hn::RebindToUnsigned<decltype(d)>(), kExponentBits));
  V y = hn::IfThenZeroElse(hn::Lt(x, hn::Set(d, kLowestExpArgument)), ExpInRange(x));
  y = hn::IfThenElse(hn::Gt(x, hn::Set(d, kHighestExpArgument)), Fence(infinity), y);
  return hn::IfThenElse(IsNotANumber(x), x, y);
}

template <class V>
HWY_INLINE V Sigmoid(V x) {
  const V lowest = hn::Set(hn::DFromV<V>(), kLowestExpArgument);
  const V y = hn::IfThenZeroElse(hn::Lt(x, lowest), ClippedSigmoid(x, hn::Neg(lowest)));
  return hn::IfThenElse(IsNotANumber(x), x, y);
}

template <class V>
HWY_INLINE V Tanh(V x) {
  return hn::IfThenElse(IsNotANumber(x), x, ClippedTanh(x, hn::Set(hn::DFromV<V>(), kTanhLimit)));
}
