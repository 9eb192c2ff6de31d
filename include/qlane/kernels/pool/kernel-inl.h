// The pooling kernels.

// clang-format off
#include "qlane/kernels/pool/reduce-inl.h"
#include "qlane/kernels/pool/average-inl.h"
// clang-format on

template <class Op, class T, class LineOp>
constexpr LineKernel MakeLineKernel() {
  using Line = typename LineOp::Total;
  return {sizeof(Line), &WindowReducer<LineOp, T>::Run, &WindowReducer<Op, Line>::Run};
}

template <class Op, class T, class ShortOp = Op>
constexpr PoolKernel MakePoolKernel(void (*average)(const AverageArgs&)) {
  return {sizeof(typename Op::Total),       &WindowReducer<Op, T>::Run, MakeLineKernel<Op, T, Op>(),
          MakeLineKernel<Op, T, ShortOp>(), &HalveTotals<Op>,           average};
}

// 32-bit sums leave room to subtract the zero points.
template <class T, class Sum, class ShortSum = Sum>
constexpr AvgPoolKernel::Choice MakeSumChoice() {
  constexpr int kBits = sizeof(Sum) == 2 ? 16 : 8 * sizeof(Sum) - 1;
  return {int64_t{1} << (sizeof(Sum) == sizeof(T) ? 62 : kBits - 8 * sizeof(T)),
          MakePoolKernel<Summed<Sum>, T, Summed<ShortSum>>(&Averager<T, Sum>::Run)};
}

template <class Dot, class T>
const PoolKernel* MakeKernel(MaxPoolFor<T> /*key*/) {
  static constexpr PoolKernel kKernel = MakePoolKernel<Largest<T>, T>(nullptr);
  return &kKernel;
}

template <class Dot, class T>
const AvgPoolKernel* MakeKernel(AvgPoolFor<T> /*key*/) {
  constexpr bool kReal = std::is_floating_point_v<T>;
  using Sum = std::conditional_t<kReal, T, int32_t>;
  using Narrow = std::conditional_t<sizeof(T) == 1 && kTunedTarget, hwy::MakeWide<T>, Sum>;
  using Wide = std::conditional_t<kReal, T, int64_t>;
  static constexpr AvgPoolKernel kKernel = {
      {MakeSumChoice<T, Narrow>(), MakeSumChoice<T, Sum, Narrow>(), MakeSumChoice<T, Wide>()}};
  return &kKernel;
}
