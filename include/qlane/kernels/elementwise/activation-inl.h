// Functions of one float.

// The functions of the form x * gate(x), where the gate rises from 0 to 1. `x` is replaced by 0
// where the gate is, so that -infinity gives 0.
template <class V>
HWY_INLINE V Gated(V x, V gate) {
  return hn::Mul(hn::IfThenZeroElse(hn::Eq(gate, hn::Zero(hn::DFromV<V>())), x), gate);
}

// The normal distribution's tail is the exponential of nearly a polynomial.
template <class V>
HWY_INLINE V Gelu(V x) {
  const hn::DFromV<V> d;
  const V limit = hn::Set(d, 6.0F);
  const V size = hn::Min(hn::Abs(x), limit);
  const V tail =
      ExpInRange(Polynomial(size, -0.693147181F, -0.797890821F, -0.3182391F, -0.0365956181F,
                            5.22269902e-3F, -3.575478e-4F, -1.75207e-5F, 3.62859713e-6F));
  const V lost = hn::IfThenElseZero(hn::Lt(size, limit), hn::Mul(size, tail));
  return hn::IfThenElse(IsNotANumber(x), x, hn::Sub(hn::ZeroIfNegative(x), lost));
}

template <class T, Function kFunction>
struct Activator : WithArgs<ConvertArgs> {
  using V = VOf<T>;

  static HWY_INLINE V Apply(V x) {
    const DOf<T> d;
    if constexpr (kFunction == Function::kSigmoid) return Sigmoid(x);
    if constexpr (kFunction == Function::kTanh) return Tanh(x);
    if constexpr (kFunction == Function::kExp) return Exp(x);
    if constexpr (kFunction == Function::kGelu) return Gelu(x);
    if constexpr (kFunction == Function::kGeluTanh) {
      // (1 + tanh(y)) / 2 is sigmoid(2 * y).
      return Gated(x, Sigmoid(hn::Mul(x, Polynomial(hn::Mul(x, x), 1.59576912F, 0.0713548163F))));
    }
    if constexpr (kFunction == Function::kSilu) return Gated(x, Sigmoid(x));
    if constexpr (kFunction == Function::kSqrt) return hn::Sqrt(x);
    if constexpr (kFunction == Function::kHardSwish) {
      const V gate = hn::Mul(Fence(hn::Add(x, hn::Set(d, 3.0F))), hn::Set(d, 1.0F / 6));
      return hn::IfThenElse(IsNotANumber(x), x,
                            Gated(x, hn::Clamp(gate, hn::Zero(d), hn::Set(d, 1.0F))));
    }
  }

  HWY_INLINE void Group(const T* from, T* to) const {
    const DOf<T> d;
    for (size_t i = 0; i < GroupSize(); i += hn::Lanes(d)) {
      hn::StoreU(Apply(hn::LoadU(d, from + i)), d, to + i);
    }
  }
};

template <class T, size_t... kIndex>
ConvertKernel FindActivation(Function function) {
  constexpr ConvertKernel kKernels[] = {
      &ElementLoop<Activator<T, static_cast<Function>(kIndex)>, T, T>::Run...};
  return kKernels[static_cast<size_t>(function)];
}

template <class T, size_t... kIndex>
auto ActivationFinder(std::index_sequence<kIndex...> /*functions*/) {
  return &FindActivation<T, kIndex...>;
}

template <class Dot, class T>
auto MakeKernel(ActivationFor<T> /*key*/) {
  return ActivationFinder<T>(std::make_index_sequence<kFunctionCount>());
}
