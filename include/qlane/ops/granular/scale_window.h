// The scales and zero points near the current position, in the form that the kernels take.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "qlane/core/elements.h"

#include "qlane/ops/granular/plan.h"

namespace qlane::detail {

class ScaleWindow {
 public:
  static constexpr size_t kSize = kMostVectorRun;
  // So many always fit, though the window starts on a whole byte of zero points.
  static constexpr size_t kMostWanted = kSize - kByteOfValues;

  ScaleWindow(const GranularPlan& plan, const GranularTensors& tensors) noexcept
      : plan_(plan), tensors_(tensors) {
    if (tensors.scale_count == 1) {
      scales_[0] = plan.prepared(tensors.first.scale);
      zero_points_[0] = tensors.first.zero_point;
      end_ = 1;
    } else if (tensors.zero_points == nullptr) {
      fill_elements(reinterpret_cast<std::byte*>(zero_points_), min_of(kSize, tensors.scale_count),
                    sizeof(int32_t), tensors.first.zero_point);
    }
  }

  // Makes at least `wanted` scales ready from the cursor on.
  GranularArgs at(const ScaleCursor& cursor, size_t wanted = 1) noexcept {
    const size_t index = cursor.scale_index();
    if (index < begin_ || index + wanted > end_) load(index - index % kByteOfValues);
    return {plan_.use, scales_ + (index - begin_), zero_points_ + (index - begin_),
            tensors_.layout.run, cursor.offset_in_run()};
  }

  // After at(): how many values have their scales ready, if the row is that long.
  size_t reach(const ScaleCursor& cursor) const noexcept {
    return (end_ - cursor.scale_index()) * tensors_.layout.run - cursor.offset_in_run();
  }

 private:
  void load(size_t first) noexcept {
    const size_t count = min_of(kSize, tensors_.scale_count - first);
    begin_ = first;
    end_ = first + count;
    const std::byte* scales = plan_.scale.decoded(tensors_.scales, first, count, scales_);
    auto* prepared = reinterpret_cast<std::byte*>(scales_);
    if (plan_.use == ScaleUse::kMultiply) {
      plan_.kernels.prepare_scales({}, scales, count, prepared);
    } else if (scales != prepared) {
      std::memcpy(prepared, scales, count * sizeof(float));
    }
    if (tensors_.zero_points == nullptr) return;
    alignas(kCacheLine) std::byte unpacked[kSize];
    plan_.kernels.widen_zero_points(
        {}, plan_.zero_point.decoded(tensors_.zero_points, first, count, unpacked), count,
        reinterpret_cast<std::byte*>(zero_points_));
  }

  alignas(kCacheLine) float scales_[kSize + kSpreadSlack];
  alignas(kCacheLine) int32_t zero_points_[kSize + kSpreadSlack];
  const GranularPlan& plan_;
  const GranularTensors& tensors_;
  size_t begin_ = 0;
  size_t end_ = 0;
};

}  // namespace qlane::detail
