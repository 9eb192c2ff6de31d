// The pooling kernels.

// clang-format off
#include "qlane/kernels/pool/reduce-inl.h"
#include "qlane/kernels/pool/average-inl.h"
// clang-format on

template <class Op, class T>
constexpr PoolKernel MakePoolKernel(void (*average)(const AverageArgs&)) {
  using Total = typename Op::Total;
  return {sizeof(Total), &WindowReducer<Op, T>::Run, &WindowReducer<Op, Total>::Run,
          &HalveTotals<Op>, average};
}

// 32-bit sums leave room to subtract the zero points.
template <class T, class Sum>
constexpr AvgPoolKernel::Choice MakeSumChoice() {
  constexpr int kBits = sizeof(Sum) == 2 ? 16 : 8 * sizeof(Sum) - 1;
  return {int64_t{1} << (sizeof(Sum) == sizeof(T) ? 62 : kBits - 8 * sizeof(T)),
          MakePoolKernel<Summed<Sum>, T>(&Averager<T, Sum>::Run)};
}

template <class Dot, class T>
PoolKernel MakeKernel(MaxPoolFor<T> /*key*/) {
  return MakePoolKernel<Largest<T>, T>(nullptr);
}

template <class Dot, class T>
const AvgPoolKernel* MakeKernel(AvgPoolFor<T> /*key*/) {
  constexpr bool kReal = std::is_floating_point_v<T>;
  using Sum = std::conditional_t<kReal, T, int32_t>;
  using Narrow = std::conditional_t<sizeof(T) == 1 && kTunedTarget, hwy::MakeWide<T>, Sum>;
  using Wide = std::conditional_t<kReal, T, int64_t>;
  static constexpr AvgPoolKernel kKernel = {
      {MakeSumChoice<T, Narrow>(), MakeSumChoice<T, Sum>(), MakeSumChoice<T, Wide>()}};
  return &kKernel;
}
