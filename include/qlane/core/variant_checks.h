// How a generated variant checks that its parameters are what its spec promised.
#pragma once

#include <cstdint>

#include "qlane/core/conv_params.h"
#include "qlane/core/quantization.h"
#include "qlane/core/rows.h"
#include "qlane/core/status.h"
#include "qlane/core/view.h"

namespace qlane::detail {

template <class T>
constexpr Status check_weight_shape(const char* name, const View<T>& weights,
                                    const Shape& fixed) noexcept {
  if (weights.absent()) return {Code::kMissing, name, "required"};
  return check_same_shape(name, weights.shape(), fixed);
}

template <class T>
constexpr Status check_per_tensor(const char* name, const PerChannel<T>& values) noexcept {
  if (values.size() <= 1) return {};
  return {Code::kWrongExtent, name, "a per_tensor variant takes one value", 1,
          static_cast<int64_t>(values.size())};
}

// Leaves a wrong rank for the operator to report.
constexpr Status check_depthwise(Layout layout, const Shape& weights) noexcept {
  if (weights.rank() < 3) return {};
  const int64_t channels = layout == Layout::kChannelsFirst ? weights[1] : weights.back();
  if (channels == 1) return {};
  return {Code::kWrongExtent, "weights", "a depthwise filter reads one channel", 1, channels};
}

}  // namespace qlane::detail
