// The kernels that work row by row.

template <class Dot, class In, class Out>
SoftmaxKernels MakeKernel(SoftmaxFor<In, Out> /*key*/) {
  // Only floats are quick enough to notice the tests for a mask.
  constexpr bool kOneKernel = !kTunedTarget || !std::is_same_v<In, float>;
  SoftmaxKernels kernels = {&ReduceRows<RowSoftmax<In, Out, true>, In, Out>,
                            &ReduceRows<RowSoftmax<In, Out, kOneKernel>, In, Out>,
                            &ColumnSoftmax<In, Out>::Run, nullptr};
  if constexpr (kHasByteSoftmax && sizeof(In) == 1 && sizeof(Out) == 1) {
    kernels.bytes = &ReduceRows<ByteSoftmax<Out>, uint8_t, Out>;
  }
  return kernels;
}

template <class Dot, class In, class Out>
NormKernel MakeKernel(NormFor<In, Out> /*key*/) {
  // Only one kind of dot product changes the kernel.
  using Moments =
      std::conditional_t<sizeof(In) == 1 && std::is_same_v<Dot, QuadDot<uint8_t>>, Dot, PairDot>;
  return &ReduceRows<RowNorm<Moments, In, Out>, In, Out>;
}

template <class Dot, class T>
RopeKernel MakeKernel(RopeFor<T> /*key*/) {
  return &Rotation<T>::Run;
}
