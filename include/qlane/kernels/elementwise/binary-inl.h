// Add and mul, in floats.

template <Arithmetic kOperation, class In, class Out>
struct Combiner : WithArgs<BinaryArgs> {
  HWY_INLINE void Group(const In* a, const In* b, Out* to) const {
    StoreScaled(Scaled(a, b, 0), Scaled(a, b, 1), Scaled(a, b, 2), Scaled(a, b, 3),
                args.output.range, to);
  }

 private:
  HWY_INLINE VF32 Scaled(const In* a, const In* b, size_t part) const {
    const hn::Vec<DOf<Lazy<float, In>>> x = Fence(LoadReal(a, part, args.a));
    const hn::Vec<DOf<Lazy<float, In>>> y = Fence(LoadReal(b, part, args.b));
    const auto real = kOperation == Arithmetic::kAdd ? hn::Add(x, y) : hn::Mul(x, y);
    if constexpr (std::is_same_v<Out, float>) return real;
    return hn::Mul(Fence(real), hn::Set(DOf<float>(), args.output.factor));
  }
};
