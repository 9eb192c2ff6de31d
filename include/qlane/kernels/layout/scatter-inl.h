// Spreads runs of bytes out.

// The source bytes for each block of a vector.
template <class D>
HWY_INLINE hn::Vec<D> LoadBlocks(D d, const std::byte* source, const uint16_t* offsets) {
  if constexpr (D().MaxBytes() == BlendPattern::kBlock) {
    return hn::LoadU(d, part_at<hn::TFromD<D>>(source, offsets[0]));
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, LoadBlocks(half, source, offsets + 1), LoadBlocks(half, source, offsets));
  }
}

template <class T>
void BlendBlocks(const BlendPattern& pattern, const std::byte* source, const std::byte* kept,
                 size_t blocks, std::byte* target) {
  constexpr size_t kBlock = BlendPattern::kBlock;
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  const hn::FixedTag<T, 2 * kBlock> d;
#else
  const hn::FixedTag<T, kBlock> d;
#endif
  while (blocks != 0) {
    const size_t count = min_of(blocks, pattern.blocks);
    HWY_UNROLL(2)
    for (size_t i = 0; i < count; i += hn::Lanes(d) / kBlock) {
      const auto indices = hn::LoadU(d, pattern.indices + i * kBlock);
      const auto bytes = LoadBlocks(d, source, pattern.offsets + i);
      hn::StoreU(hn::IfNegativeThenElse(indices, hn::LoadU(d, part_at<T>(kept, i * kBlock)),
                                        hn::TableLookupBytesOr0(bytes, indices)),
                 d, part_at<T>(target, i * kBlock));
    }
    source += pattern.offsets[count];
    kept += count * kBlock;
    target += count * kBlock;
    blocks -= count;
  }
}

// kBytes is the size of a run, or 0 for any size.
template <class T, size_t kBytes>
void ScatterRuns(const ScatterArgs& shared) {
  constexpr size_t kLeastForMemcpy = 48;
  const ScatterArgs args = shared;  // stores of bytes could alias the original
  for (size_t line = 0; line < args.lines; ++line) {
    const std::byte* from = args.source + line * args.count * args.run_bytes;
    std::byte* to = args.target + line * args.line_bytes;
    for (size_t run = 0; run < args.count; ++run) {
      if constexpr (kBytes != 0) {
        hwy::CopyBytes<kBytes>(from + run * kBytes, to + run * args.pitch);
      } else if (args.run_bytes < kLeastForMemcpy) {
        copy_few(from + run * args.run_bytes, args.run_bytes, to + run * args.pitch);
      } else {
        hwy::CopyBytes(from + run * args.run_bytes, to + run * args.pitch, args.run_bytes);
      }
    }
  }
}

template <class T>
void Scatter(const ScatterArgs& args) {
  if (args.run_bytes == 1) return ScatterRuns<T, 1>(args);
  if (args.run_bytes == 2) return ScatterRuns<T, 2>(args);
  if (args.run_bytes == 4) return ScatterRuns<T, 4>(args);
  if (args.run_bytes == 8) return ScatterRuns<T, 8>(args);
  ScatterRuns<T, 0>(args);
}

template <class Dot, class T>
ScatterKernel MakeKernel(ScatterFor<T> /*key*/) {
  if constexpr (kTunedTarget) return {&Scatter<T>, &BlendBlocks<T>};
  return {&Scatter<T>, nullptr};
}
