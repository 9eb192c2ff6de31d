// The kernels and tensors of one conversion, without their types.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "qlane/core/floats.h"
#include "qlane/core/quantization.h"
#include "qlane/dispatch/find.h"
#include "qlane/kernels/granular/kernel.h"
#include "qlane/ops/granular/layout.h"

namespace qlane::detail {

// A multiple of this many values is a whole number of bytes in any type.
inline constexpr size_t kByteOfValues = 4;

// What the conversion kernels take in place of a T.
template <class T>
using WorkingType =
    std::conditional_t<IsSubByte<T>, int8_t, std::conditional_t<std::is_integral_v<T>, T, float>>;

// One storage type, and the way from or to its working type.
struct Recoding {
  size_t bits;
  size_t working_bytes;
  RecodeKernel kernel;  // null if they are the same

  template <template <class> class Key, class T>
  static Recoding find([[maybe_unused]] Target target) noexcept {
    Recoding found = {kValueBits<T>, sizeof(WorkingType<T>), nullptr};
    if constexpr (!std::is_same_v<T, WorkingType<T>>) found.kernel = find_kernel<Key<T>>(target);
    return found;
  }

  size_t bytes(size_t values) const noexcept { return div_up(values * bits, 8); }

  void run(const std::byte* from, size_t values, void* to) const noexcept {
    kernel({}, from, bits < 8 ? bytes(values) : values, static_cast<std::byte*>(to));
  }

  // Values from `first` on, in the working type: in `buffer`, or where they are.
  const std::byte* decoded(const std::byte* data, size_t first, size_t values,
                           void* buffer) const noexcept {
    if (kernel == nullptr) return data + bytes(first);
    run(data + bytes(first), values, buffer);
    return static_cast<const std::byte*>(buffer);
  }
};

struct GranularPlan {
  GranularKernels kernels;
  Recoding input;
  Recoding output;
  Recoding scale;
  Recoding zero_point;
  ScaleUse use;
  bool quantizes;

  bool recodes() const noexcept { return input.kernel != nullptr || output.kernel != nullptr; }

  // One scale as the kernels take it. prepare_scales would take longer than a small tensor does.
  float prepared(float one) const noexcept {
    return quantizes && use == ScaleUse::kMultiply ? 1.0F / opaque(one) : flush_subnormal(one);
  }

  // Real, Integer and Scale are storage types, and the target is resolved.
  template <bool kQuantizes, class Real, class Integer, class Scale>
  static GranularPlan find(Target target, ScaleUse use = ScaleUse::kMultiply) noexcept {
    using Working = WorkingType<Integer>;
    using Key = std::conditional_t<kQuantizes, GranularQuantizeFor<Working>,
                                   GranularDequantizeFor<Working>>;
    return {
        .kernels = find_kernel<Key>(target),
        .input = Recoding::find<DecodeFor, std::conditional_t<kQuantizes, Real, Integer>>(target),
        .output = Recoding::find<EncodeFor, std::conditional_t<kQuantizes, Integer, Real>>(target),
        .scale = Recoding::find<DecodeFor, Scale>(target),
        .zero_point = Recoding::find<DecodeFor, Integer>(target),
        .use = use,
        .quantizes = kQuantizes};
  }
};

struct GranularTensors {
  ScaleLayout layout;
  const std::byte* input = nullptr;
  const std::byte* scales = nullptr;
  const std::byte* zero_points = nullptr;  // null if all are that of `first`
  std::byte* output = nullptr;
  size_t scale_count = 0;
  Quantization first;
};

}  // namespace qlane::detail
