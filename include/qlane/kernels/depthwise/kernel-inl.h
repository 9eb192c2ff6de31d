// Assembles a DepthwiseKernel from the stages.

template <class Dot, class Output, DepthwiseUse kUse, size_t kTaps, size_t kStride>
void AddSliders(DepthwiseStages& stages) {
  if constexpr (kUse.channels_last) {
    stages.slide_channels[kTaps / 2 - 1][kStride - 1] =
        &ChannelSlider<Dot, Output, kTaps, kStride>::Run;
  }
  if constexpr (kUse.channels_first) {
    stages.slide_pixels[kTaps / 2 - 1][kStride - 1] =
        &PixelSlider<Dot, Output, kTaps, kStride>::Run;
  }
}

template <class Dot, class Input, class Output, DepthwiseUse kUse>
DepthwiseStages MakeDepthwiseStages() {
  using Element = hwy::UnsignedFromSize<sizeof(Input)>;
  using Fed = typename Dot::Fed;
  constexpr size_t kTerms = std::is_same_v<Dot, FloatDot> ? 1 : Dot::kWordTerms;
  DepthwiseStages stages = {};
  stages.word_terms = kTerms;
  // Bytes are widened with zeros.
  stages.signed_input = std::is_signed_v<Fed> && sizeof(Fed) == sizeof(Input);
  if constexpr (kUse.channels_last) {
    stages.interleave = &Interleaver<Element, kTerms>::Run;
    stages.multiply_channels = &MultiplyWords<Dot, Output, TileLanes::kChannels>;
  }
  if constexpr (kUse.channels_first) {
    stages.shuffle = &Shuffler<Element, kTerms>::Run;
    stages.multiply_pixels = &MultiplyWords<Dot, Output, TileLanes::kPixels>;
    if constexpr (kTunedTarget && kTerms > 1) {
      stages.multiply_phases = &MultiplyWords<Dot, Output, TileLanes::kPhases>;
    }
  }
  if constexpr (kTunedTarget && sizeof(Input) == 1 && sizeof(typename Finisher<Output>::T) == 1) {
    stages.slides = true;
    AddSliders<Dot, Output, kUse, 3, 1>(stages);
    AddSliders<Dot, Output, kUse, 3, 2>(stages);
    AddSliders<Dot, Output, kUse, 5, 1>(stages);
    AddSliders<Dot, Output, kUse, 5, 2>(stages);
  }
  return stages;
}

template <class Dot, class Input, class Weight, class Output, DepthwiseUse kUse>
DepthwiseKernel MakeKernel(DepthwiseFor<Input, Weight, Output, kUse> /*key*/) {
  const size_t lanes = hn::Lanes(DI32());
  DepthwiseKernel kernel = {{lanes, kTileChunks, kZipsInBlocks ? 4 : lanes}, {}, {}};
  if constexpr (std::is_same_v<Input, float>) {
    kernel.general = MakeDepthwiseStages<Lazy<FloatDot, Dot>, Input, Output, kUse>();
  } else if constexpr (sizeof(Input) <= 2 && sizeof(Weight) == 1) {
    constexpr bool kTakesBytes = sizeof(Input) == 1 && Dot::kWordTerms == 4;
    if constexpr (kUse.zero_points || !kTakesBytes) {
      kernel.general = MakeDepthwiseStages<PairDot, Input, Output, kUse>();
    }
    if constexpr (kTakesBytes) {
      kernel.bytes = MakeDepthwiseStages<Dot, Input, Output, kUse>();
    }
  }
  return kernel;
}
