// Assembles a GemmKernel from the stages.

template <class Output, size_t kPlanes, int kPlaneBits>
WideKernel MakeWideKernel() {
  return {{&AddOuter<int64_t>, &Accumulate<int64_t, kPlanes, kPlaneBits>},
          &Narrow<std::conditional_t<Finisher<Output>::kRaw, int32_t, float>>};
}

template <class Weight>
constexpr Planes WeightPlanes() {
  if constexpr (IsSubByte<Weight>) {
    return {1, 4, Weight::kMin};
  } else {
    return PlaneSplit<Weight, int8_t>::kPlanes;
  }
}

template <class Base, class Input, class Weight, class Output>
GemmKernel MakeKernel(GemmFor<Input, Weight, Output> /*key*/) {
  using Dot = DotFor<Base, Input, Weight>;
  constexpr size_t kTerms = Dot::kStepWords * Dot::kWordTerms;  // of a step
  using Fed = typename Dot::Fed;
  using InputSplit = PlaneSplit<Input, Fed>;
  using Finish = Finisher<Output>;
  constexpr bool kOnePlaneEach = InputSplit::kCount == 1 && sizeof(Weight) == 1;

  // No fed value is larger than this, and no weight plane is below -128.
  constexpr size_t kLargestFed = sizeof(Input) == 1 || sizeof(Fed) == 1 ? 255 : 32768;
  constexpr size_t kInt32Steps = INT32_MAX / (kLargestFed * 128 * kTerms);

  // Packed weights should stay in the second-level cache.
  const size_t lanes = hn::Lanes(DI32());
  const size_t widened_step_bytes = kTilePanels<Dot> * lanes * kTerms * sizeof(Fed);
  const size_t chunk_steps = Dot::kWidens       ? kept_steps(widened_step_bytes)
                             : kTakesSigns<Dot> ? kSplitTerms / kTerms / 4
                                                : 512;

  GemmKernel kernel = {
      .lanes = lanes,
      .tile_rows = kTileRows<Dot>,
      .step_terms = kTerms,
      .real = false,
      .splits = kTakesSigns<Dot>,
      .chunk_steps = chunk_steps,
      .int32_steps = kInt32Steps,
      .widened_bytes = Dot::kWidens && kTunedTarget ? chunk_steps * widened_step_bytes : 0,
      .input_bytes = sizeof(Input),
      .fed_bytes = sizeof(Fed),
      .weight_bytes = sizeof(Weight),
      .output_bytes = sizeof(typename Finish::T),
      .input = InputSplit::kPlanes,
      .weight = WeightPlanes<Weight>(),
      .pack = &Pack<std::conditional_t<IsSubByte<Weight>, int8_t, Weight>, Dot::kWordTerms,
                    IsSubByte<Weight>>,
      .feed = &Feed<Input, Fed>,
      .multiply = &Multiply<Dot>,
      .dot_rows = &DotRows<Dot>,
      .totals = {&AddOuter<int32_t>, nullptr},
      .wide = {},
      .finish = &Finish::Run,
      .multiply_vector = nullptr,
      .multiply_fused = nullptr,
  };
  if constexpr (kFuses<Dot> && kOnePlaneEach && sizeof(typename Finish::T) == 1)
    kernel.multiply_fused = &MultiplyFused<Dot, Output>;
  if constexpr (kTakesSigns<Dot>) kernel.multiply = &MultiplySplit<Dot>;
  if constexpr (sizeof(Input) + sizeof(Weight) == 2) {
    kernel.wide = baseline_wide_kernel<Output>();
  } else {
    kernel.wide = MakeWideKernel<Output, InputSplit::kCount, InputSplit::kBits>();
  }
  if constexpr (kOnePlaneEach && kTunedTarget) {
    kernel.multiply_vector = &MultiplyVector<Dot, Input, Output>;
  } else if constexpr (!kOnePlaneEach) {
    kernel.totals.accumulate = &Accumulate<int32_t, InputSplit::kCount, InputSplit::kBits>;
  }
  return kernel;
}

// Runs a stage that moves bytes on floats.
template <auto kStage, class Args>
void OnFloats(const Args& args) {
  Args bytes = args;
  bytes.terms *= sizeof(float);
  kStage(bytes);
}

template <class Dot, class Weight>
GemmKernel MakeKernel(GemmFor<float, Weight, float> /*key*/) {
  using Real = Lazy<FloatDot, Dot>;
  using Byte = typename Real::Fed;
  using Float = typename Real::Sum;
  GemmKernel kernel = {};
  kernel.lanes = hn::Lanes(DI32());
  kernel.tile_rows = kTileRows<Real>;
  kernel.step_terms = 1;
  kernel.real = true;
  kernel.input_bytes = kernel.fed_bytes = kernel.output_bytes = sizeof(float);
  kernel.weight_bytes = sizeof(Weight);
  kernel.input = {1, 32, 0};
  kernel.finish = &Finisher<Float>::Run;
  if constexpr (std::is_same_v<Weight, float>) {
    kernel.chunk_steps = 512;
    kernel.weight = kernel.input;
    kernel.pack = &OnFloats<&Pack<std::make_signed_t<Byte>, Real::kWordTerms>, PackArgs>;
    kernel.feed = &OnFloats<&Feed<Byte, Byte>, FeedArgs>;
    kernel.multiply = &Multiply<Real>;
    kernel.multiply_vector = &MultiplyVector<Real, Float, Float>;
    if constexpr (kFuses<Real>) kernel.multiply_fused = &MultiplyFused<Real, Float>;
  } else {
    // The baseline makes do with the general policy.
    using Mixed = Lazy<MixedDot<!kTunedTarget>, Dot>;
    using ZeroPointMixed = Lazy<MixedDot<true>, Dot>;
    const size_t widened_step_bytes = kTilePanels<Mixed> * kernel.lanes * sizeof(float);
    kernel.chunk_steps = kept_steps(widened_step_bytes);
    kernel.widened_bytes = kTunedTarget ? kernel.chunk_steps * widened_step_bytes : 0;
    kernel.weight = PlaneSplit<Weight, int8_t>::kPlanes;
    kernel.pack = &Pack<Weight, Mixed::kWordTerms>;
    kernel.feed = &Feed<Float, Float>;
    kernel.multiply = &MultiplyMixed<Mixed, ZeroPointMixed>;
    if constexpr (kTunedTarget)
      kernel.multiply_vector = &MultiplyMixedVector<Mixed, ZeroPointMixed>;
  }
  return kernel;
}
