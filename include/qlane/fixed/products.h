// What the formats of a product imply for its memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "qlane/fixed/layer.h"
#include "qlane/fixed/machines.h"
#include "qlane/ops/gemm/layer.h"

namespace qlane::detail {

struct MemoryBound {
  size_t packed = 0;
  size_t scratch = 0;

  constexpr void cover(const MemoryBound& other) noexcept {
    packed = max_of(packed, other.packed);
    scratch = max_of(scratch, other.scratch);
  }
};

// The most that bound(machine, wide) gives.
template <class F>
constexpr Result<FixedSizes> largest_sizes(const Shape& output, std::span<const Machine> machines,
                                           bool may_be_wide, const F& bound) noexcept {
  MemoryBound most;
  for (const Machine& machine : machines) {
    most.cover(bound(machine, false));
    if (may_be_wide) most.cover(bound(machine, true));
  }
  if (most.packed >= kMaxBytes) return Status{Code::kTooLarge, "weights", "too large"};
  if (most.scratch >= kMaxBytes) return Status{Code::kTooLarge, "input", "too large"};
  return FixedSizes{output, most.packed == 0 ? 0 : kCacheLine + most.packed,
                    workspace_for(most.scratch, 1)};
}

// What a product's formats leave open.
template <class In, class W, class Out>
struct ProductBounds {
  using Plan = LayerPlan<In, W, Out>;
  using Formats = typename Plan::Formats;
  static constexpr bool kInteger = !Formats::kReal && !Formats::kMixed;

  static constexpr GemmKernel kernel(const Machine& machine) noexcept {
    return kernel_sizes(typename Formats::Key{}, machine);
  }

  static constexpr Status check_terms(size_t terms) noexcept {
    return Plan::kDynamic ? check_dynamic_terms(terms) : check_term_count("weights", terms);
  }

  // Whether sums may pass int32. Wide sums go fewer columns at a time, so either kind can need
  // more.
  static constexpr bool may_be_wide(size_t terms, int64_t max_bias) noexcept {
    constexpr int64_t kProduct = reach_of<typename Plan::Multiplied>() * reach_of<W>();
    return kInteger &&
           (terms > static_cast<size_t>(Formats::kInt32Terms) ||
            (!Plan::kDynamic && max_bias > INT32_MAX - kProduct * static_cast<int64_t>(terms)));
  }

  // Every other feature only adds memory.
  static constexpr WeightFeatures features(bool wide) noexcept {
    constexpr bool kCentered =
        W::kEncoding == Encoding::kSymmetric && kValueBits<StorageOf<W>> == 8;
    return {.wide = wide,
            .pattern_planes = kInteger && !kCentered ? 1U : 0U,
            .offsets = !Formats::kReal && !Formats::kRaw,
            .row_zero_points = Plan::kDynamic};
  }

  static constexpr typename Plan::Matrix matrix(const Machine& machine, size_t columns,
                                                size_t terms, bool wide) noexcept {
    const MatrixSource source = {.columns = columns, .terms = terms};
    if constexpr (Plan::kDynamic) {
      return {{}, kernel(machine), source, features(wide), {}};
    } else {
      return {kernel(machine), source, features(wide), {}};
    }
  }
};

}  // namespace qlane::detail
