// The one loop of the elementwise kernels. It hands an Op groups of four vectors' worth of
// elements:
//   op.Group(const In*... inputs, Out* output)
// The tail takes the same code as the body, so it gives the same bits. The output may be one of the
// inputs.

inline constexpr size_t kMaxGroup = 4 * hn::MaxLanes(DI32());
HWY_INLINE size_t GroupSize() { return 4 * hn::Lanes(DI32()); }

// For a loop over groups: g++ 12 crashes if it considers vectorizing some of those for SVE.
HWY_INLINE void NeverVectorize() {
#if HWY_COMPILER_GCC_ACTUAL && HWY_TARGET_IS_SVE
  asm volatile("" :);
#endif
}

// A whole group that ends with the last element, or starts with the first if there are too few.
template <class T>
class LastGroup {
 public:
  HWY_INLINE LastGroup(const T* from, size_t count) : data_(staged_) {
    if (HWY_LIKELY(count >= GroupSize())) {
      data_ = from + count - GroupSize();
      return;
    }
    for (size_t i = 0; i < sizeof(T); ++i)
      StoreBytes(hn::Zero(DI32()), staged_ + i * GroupSize() / sizeof(T));
    copy_few(from, count * sizeof(T), staged_);
  }

  HWY_INLINE const T* data() const { return data_; }

 private:
  HWY_ALIGN T staged_[kMaxGroup];
  const T* data_;
};

template <class T>
HWY_INLINE void CopyGroup(const T* from, T* to) {
  const size_t lanes = GroupSize() / sizeof(T);
  HWY_UNROLL(8)
  for (size_t i = 0; i < sizeof(T); ++i)
    StoreBytes(LoadBytes<uint8_t>(from + i * lanes), to + i * lanes);
}

template <class Op, class Out, class... In>
struct ElementLoop {
  static void Run(const typename Op::Args& args, Lazy<const std::byte*, In>... inputs, size_t count,
                  std::byte* output) {
    const Op op = {{args}};
    Out* to = part_at<Out>(output, 0);
    // The last group may overlap the one before it, so it is read before any is written.
    HWY_ALIGN Out last[kMaxGroup];
    op.Group(LastGroup<In>(part_at<In>(inputs, 0), count).data()..., last);
    if (HWY_UNLIKELY(count < GroupSize())) return copy_few(last, count * sizeof(Out), to);
    const size_t end = count - GroupSize();
    for (size_t i = 0; i < end; i += GroupSize()) {
      NeverVectorize();
      op.Group(part_at<In>(inputs, 0) + i..., to + i);
    }
    CopyGroup(last, to + end);
  }
};

// The base of every Op. It copies the arguments, since stores could alias the original.
template <class A>
struct WithArgs {
  using Args = A;

  const Args args;
};
