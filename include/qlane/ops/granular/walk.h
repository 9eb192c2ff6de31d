// Converts a stretch of a tensor. It recodes the other types through buffers that stay in the
// first-level cache, and gives each part of a row to the cheapest kernel that can take it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "qlane/ops/granular/scale_window.h"
#include "qlane/ops/parallel.h"

namespace qlane::detail {

class GranularWalk {
 public:
  GranularWalk(const GranularPlan& plan, const GranularTensors& tensors) noexcept
      : window_(plan, tensors),
        cursor_(tensors.layout),
        plan_(plan),
        tensors_(tensors),
        layout_(tensors.layout) {
    // If all rows have the same scales, they are spread once.
    if (layout_.block > 1 && layout_.block * layout_.row == layout_.values &&
        layout_.row <= kSpread && layout_.run < kLong) {
      period_ = min_of(kSpread / layout_.row, div_up(layout_.block, kLeastReuse)) * layout_.row;
      spread(period_);
      cursor_.seek(0);
    }
  }

  // The range starts on a whole byte, and ends on one or with the tensor.
  void run(Interval range) noexcept {
    if (layout_.block > 1 && layout_.run == 1 && layout_.row > ScaleWindow::kSize)
      return run_in_strips(range);
    run_in_order(range);
  }

 private:
  static constexpr size_t kChunk = 2048;
  static constexpr size_t kSpread = 1008;
  static_assert(kSpread <= ScaleWindow::kMostWanted);
  // A row or a run of this many values pays for a call of its own.
  static constexpr size_t kLong = 128;
  static constexpr size_t kLeastReuse = 4;

  // Takes several rows at a time across the tensor, so that they share each load of the window.
  void run_in_strips(Interval range) noexcept {
    constexpr size_t kBandRows = 32;
    const size_t row = layout_.row;
    const size_t strip = even_step(row, kSpread, 16);
    const auto cut = [&](size_t index) {
      return index >= range.end ? range.end : max_of(range.begin, index - index % kByteOfValues);
    };
    for (size_t band = range.begin - range.begin % row; band < range.end; band += kBandRows * row) {
      const size_t band_end = min_of(band + kBandRows * row, range.end + kByteOfValues);
      for (size_t column = 0; column < row; column += strip) {
        for (size_t start = band; start < band_end; start += row) {
          run_in_order({cut(start + column), cut(start + min_of(column + strip, row))});
        }
      }
    }
  }

  void run_in_order(Interval range) noexcept {
    if (range.size() == 0) return;
    if (range.begin != 0) cursor_.seek(range.begin);
    const Recoding& input = plan_.input;
    const Recoding& output = plan_.output;
    const size_t chunk = plan_.recodes() ? kChunk : range.size();
    alignas(kCacheLine) std::byte reals[kChunk * sizeof(float)];
    alignas(kCacheLine) std::byte integers[kChunk + kByteOfValues];
    std::byte* const staged = plan_.quantizes ? integers : reals;
    for (size_t first = range.begin; first < range.end; first += chunk) {
      const size_t count = min_of(chunk, range.end - first);
      const std::byte* from =
          input.decoded(tensors_.input, first, count, plan_.quantizes ? reals : integers);
      std::byte* to = tensors_.output + output.bytes(first);
      convert(from, count, output.kernel != nullptr ? staged : to);
      if (output.kernel == nullptr) continue;
      if (plan_.quantizes) std::memset(staged + count, 0, kByteOfValues);
      output.run(staged, count, to);
    }
  }

  // From and to the working types.
  void convert(const std::byte* from, size_t count, std::byte* to) noexcept {
    while (count != 0) {
      const size_t done = convert_some(from, count, to);
      from += done * plan_.input.working_bytes;
      to += done * plan_.output.working_bytes;
      count -= done;
    }
  }

  size_t convert_some(const std::byte* from, size_t count, std::byte* to) noexcept {
    if (period_ != 0) {
      const size_t column = cursor_.column();
      count = min_of(count, period_ - column);
      cursor_.seek((column + count) % layout_.row);
      return per_value(from, scales_ + column, zero_points_ + column, count, to);
    }
    if (layout_.row < kLong && layout_.row != layout_.values) return by_spreading(from, count, to);
    const GranularArgs args = window_.at(cursor_);
    count = min_of(count, min_of(cursor_.left_in_row(), window_.reach(cursor_)));
    const size_t lanes = plan_.kernels.lanes;  // a power of two
    const size_t left_in_run = args.run - args.offset;
    const bool whole_vectors = (args.run & (lanes - 1)) == 0 && args.run <= kMostVectorRun;
    if (args.run == 1) {
      per_value(from, args.scales, args.zero_points, count, to);
    } else if (whole_vectors && (args.offset & (lanes - 1)) == 0 && count >= 4 * lanes) {
      count &= ~(4 * lanes - 1);
      plan_.kernels.per_vector(args, from, count, to);
    } else if (whole_vectors || args.run >= kLong || count <= left_in_run) {
      count = min_of(count, left_in_run);
      plan_.kernels.uniform(args, from, count, to);
    } else {
      return by_spreading(from, count, to);
    }
    cursor_.advance(count);
    return count;
  }

  size_t by_spreading(const std::byte* from, size_t count, std::byte* to) noexcept {
    count = min_of(count, kSpread);
    spread(count);
    return per_value(from, scales_, zero_points_, count, to);
  }

  // Writes out the scales and zero points of the next `count` values, and passes those.
  void spread(size_t count) noexcept {
    for (size_t done = 0; done < count;) {
      const size_t length = min_of(count - done, cursor_.left_in_row());
      size_t rows = length == layout_.row ? cursor_.rows_left_in_block() : 1;
      if (rows * length > count - done) rows = (count - done) / length;
      const size_t wanted = length == cursor_.left_in_row()
                                ? cursor_.scales_left_in_row()
                                : div_up(cursor_.offset_in_run() + length, layout_.run);
      plan_.kernels.spread(window_.at(cursor_, wanted), length, rows, scales_ + done,
                           zero_points_ + done);
      cursor_.advance(length, rows);
      done += rows * length;
    }
  }

  size_t per_value(const std::byte* from, const float* scales, const int32_t* zero_points,
                   size_t count, std::byte* to) const noexcept {
    plan_.kernels.per_value(plan_.use, from, reinterpret_cast<const std::byte*>(scales),
                            reinterpret_cast<const std::byte*>(zero_points), count, to);
    return count;
  }

  alignas(kCacheLine) float scales_[kSpread + kSpreadSlack];
  alignas(kCacheLine) int32_t zero_points_[kSpread + kSpreadSlack];
  ScaleWindow window_;
  ScaleCursor cursor_;
  const GranularPlan& plan_;
  const GranularTensors& tensors_;
  const ScaleLayout& layout_;
  size_t period_ = 0;  // the values that are spread for good, if any are
};

}  // namespace qlane::detail
