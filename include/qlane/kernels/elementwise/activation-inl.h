// Functions of one float.

template <class T, Function kFunction>
struct Activator {
  static HWY_INLINE VOf<T> Apply(VOf<T> x) {
    if constexpr (kFunction == Function::kSigmoid) return Sigmoid(x);
    if constexpr (kFunction == Function::kTanh) return Tanh(x);
    if constexpr (kFunction == Function::kExp) return Exp(x);
  }

  static HWY_INLINE void Group(const ConvertArgs& /*args*/, const T* from, size_t count, T* to) {
    HWY_UNROLL(4)
    for (size_t part = 0; part < 4; ++part) StorePart(Apply(LoadNext(from)), part, count, to);
  }
};

template <class T>
ConvertKernel FindActivation(Function function) {
  switch (function) {
    case Function::kSigmoid:
      return &ForEachGroup<Activator<T, Function::kSigmoid>, T, T>;
    case Function::kTanh:
      return &ForEachGroup<Activator<T, Function::kTanh>, T, T>;
    case Function::kExp:
      return &ForEachGroup<Activator<T, Function::kExp>, T, T>;
  }
  return nullptr;
}

template <class Dot, class T>
auto MakeKernel(ActivationFor<T> /*key*/) {
  return &FindActivation<T>;
}
