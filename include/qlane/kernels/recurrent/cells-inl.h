// The LSTM and GRU cells.

template <class D>
struct Cells {
  using V = hn::Vec<D>;

  static HWY_INLINE V Sum(Gate gate, size_t i) {
    return hn::Add(hn::LoadU(D(), gate.from_input + i), hn::LoadU(D(), gate.from_state + i));
  }

  // Subnormals are up to a hundred times slower, and a state decays into them during silence. So a
  // gate never closes beyond 1e-13, and a state below 1e-12 is dropped: no product of the two is
  // subnormal.
  static HWY_INLINE V GateLimit(float clip) { return hn::Set(D(), min_of(clip, 30.0F)); }
  static HWY_INLINE V Settled(V state) {
    return hn::IfThenZeroElse(hn::Lt(hn::Abs(state), hn::Set(D(), 0x1p-40F)), state);
  }

  static HWY_INLINE V Peeped(const LstmCellArgs& args, Gate gate, size_t peephole, size_t i,
                             V cell) {
    if (HWY_LIKELY(args.peepholes == nullptr)) return Sum(gate, i);
    return hn::MulAdd(hn::LoadU(D(), args.peepholes + peephole * args.size + i), cell,
                      Sum(gate, i));
  }

  // One loop would be too long a chain for the CPU to overlap its iterations.
  static void Lstm(const LstmCellArgs& shared) {
    const LstmCellArgs args = shared;
    const D d;
    const V limit = GateLimit(args.clip);
    const V tanh_limit = hn::Set(d, min_of(args.clip, kTanhLimit));
    for (size_t i = 0; i < args.size; i += hn::Lanes(d)) {
      const V cell = hn::Load(d, args.cell + i);
      const V admit = ClippedSigmoid(Peeped(args, args.input, 0, i, cell), limit);
      const V keep = args.coupled ? hn::Sub(hn::Set(d, 1.0F), admit)
                                  : ClippedSigmoid(Peeped(args, args.forget, 2, i, cell), limit);
      const V candidate = ClippedTanh(Sum(args.candidate, i), tanh_limit);
      hn::Store(Settled(hn::MulAdd(keep, cell, hn::Mul(admit, candidate))), d, args.cell + i);
    }
    for (size_t i = 0; i < args.size; i += hn::Lanes(d)) {
      const V cell = hn::Load(d, args.cell + i);
      const V expose = ClippedSigmoid(Peeped(args, args.output, 1, i, cell), limit);
      hn::Store(Settled(hn::Mul(expose, ClippedTanh(cell, hn::Set(d, kTanhLimit)))), d,
                args.hidden + i);
    }
  }

  static void GruReset(size_t size, float clip, Gate reset, const float* values, float* gated) {
    const D d;
    for (size_t i = 0; i < size; i += hn::Lanes(d)) {
      const V pass = ClippedSigmoid(Sum(reset, i), GateLimit(clip));
      hn::Store(hn::Mul(pass, hn::LoadU(d, values + i)), d, gated + i);
    }
  }

  static void GruUpdate(size_t size, float clip, Gate update, Gate candidate, float* hidden) {
    const D d;
    for (size_t i = 0; i < size; i += hn::Lanes(d)) {
      const V keep = ClippedSigmoid(Sum(update, i), GateLimit(clip));
      const V next = ClippedTanh(Sum(candidate, i), hn::Set(d, min_of(clip, kTanhLimit)));
      const V old = hn::Load(d, hidden + i);
      hn::Store(Settled(hn::MulAdd(keep, hn::Sub(old, next), next)), d, hidden + i);
    }
  }
};

template <class Dot, class T>
CellKernels MakeKernel(CellsFor<T> /*key*/) {
  using Kernels = Cells<DOf<T>>;
  return {hn::Lanes(DI32()), &Kernels::Lstm, &Kernels::GruReset, &Kernels::GruUpdate};
}
