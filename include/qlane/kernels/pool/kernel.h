// The interface of the pooling kernels. They reduce windows to totals, which are maxima or sums,
// and turn sums into averages. Steps are in bytes, and lengths in elements.
#pragma once

#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "qlane/core/memory.h"
#include "qlane/kernels/output_range.h"

namespace qlane::detail {

struct PoolSteps {
  size_t count = 1;
  size_t step = 0;

  constexpr size_t last() const noexcept { return (count - 1) * step; }
};

// Windows of one size: at each of rows x pixels places, `length` neighbouring elements have one.
struct WindowBlock {
  const std::byte* from = nullptr;
  const std::byte* limit = nullptr;  // the kernel may read up to here
  PoolSteps rows = {};
  PoolSteps pixels = {};
  size_t length = 0;
  PoolSteps row_taps = {};  // there may be none
  PoolSteps column_taps = {};
};

// Joins the two loops over the taps where one will do, and keeps their order.
constexpr void lengthen_inner_taps(WindowBlock& block) noexcept {
  PoolSteps& inner = block.column_taps;
  if (inner.count == 1) {
    inner = std::exchange(block.row_taps, {});
  } else if (inner.count * inner.step == block.row_taps.step) {
    inner.count *= std::exchange(block.row_taps, {}).count;
  }
}

// Each row of totals is dense.
using ReduceKernel = void (*)(const WindowBlock& block, std::byte* to, size_t to_row_step);

// Keeps the first of each of `pairs` pairs of totals or, with `join`, reduces the pair. In place.
using HalveKernel = void (*)(std::byte* totals, size_t pairs, bool join);

// An integer average is (sum + offset) / divisor or, if it rescales, (sum + offset) * multiplier
// plus the zero point of `range`.
struct AverageArgs {
  const std::byte* sums;  // dense
  PoolSteps rows;         // of the output
  size_t length;
  std::byte* to;
  int64_t inputs = 0;  // in each sum
  int64_t cells = 0;   // the inputs, and the zero points in `offset`
  int64_t offset = 0;
  int64_t divisor = 0;
  bool rescales = false;
  float multiplier = 0.0F;
  const OutputRange* range = nullptr;
};

// Whether 16 bits hold the dividend of an 8-bit average, and a shift divides it.
constexpr bool divides_by_shift(const AverageArgs& args) noexcept {
  return !args.rescales && args.divisor >= max_of<int64_t>(args.inputs, 2) && args.divisor <= 128 &&
         std::has_single_bit(static_cast<uint64_t>(args.divisor)) && args.cells == args.divisor;
}

constexpr int64_t largest_dividend(const AverageArgs& args, int64_t largest_input) noexcept {
  return args.inputs * largest_input + max_of(args.offset, -args.offset);
}

// A quotient that is no tie lies at least 1 / (2 * divisor) from one. With a dividend below 2^23,
// rounding it to f32 moves it by less.
constexpr bool divides_in_floats(const AverageArgs& args, int64_t largest_input) noexcept {
  constexpr int64_t kLimit = int64_t{1} << 23;
  return largest_dividend(args, largest_input) <= kLimit &&
         max_of(args.divisor, -args.divisor) <= kLimit;
}

// An odd divisor gives no ties, so a smaller dividend also bears the error of a reciprocal.
constexpr bool divides_by_reciprocal(const AverageArgs& args, int64_t largest_input) noexcept {
  return args.divisor % 2 != 0 && largest_dividend(args, largest_input) <= int64_t{1} << 21;
}

// One average of any size. It gives what the vector code gives, where that applies.
inline int64_t integer_average(int64_t sum, const AverageArgs& args) noexcept {
  const OutputRange& range = *args.range;
  const int64_t dividend = sum + args.offset;
  if (args.rescales) {
    const float scaled = static_cast<float>(dividend) * args.multiplier;
    return std::lrint(min_of(max_of(scaled, range.real_min), range.real_max)) + range.zero_point;
  }
  const int64_t size = max_of(dividend, -dividend);
  const int64_t divisor = max_of(args.divisor, -args.divisor);
  const int64_t floor = size / divisor;
  const int64_t rounded = floor + (2 * (size % divisor) + floor % 2 > divisor ? 1 : 0);
  const int64_t quotient = (dividend < 0) == (args.divisor < 0) ? rounded : -rounded;
  return min_of<int64_t>(max_of<int64_t>(quotient, range.min), range.max);
}

// Whole vectors may be read and written this far past the totals in a scratch buffer.
inline constexpr size_t kPoolSlackBytes = 1024;

// Two passes, with lines of partial totals between them.
struct LineKernel {
  size_t total_bytes;
  ReduceKernel from_inputs;
  ReduceKernel to_totals;
};

// 16 bits hold a sum of this many bytes.
inline constexpr size_t kMostShortTaps = 256;

struct PoolKernel {
  size_t total_bytes;
  ReduceKernel reduce_inputs;
  LineKernel lines;
  LineKernel short_lines;  // for up to kMostShortTaps in the first pass
  HalveKernel halve;
  void (*average)(const AverageArgs&);  // null for maxima
};

// Wider sums are slower, so each window gets the narrowest that cannot overflow.
struct AvgPoolKernel {
  struct Choice {
    int64_t most_inputs;
    PoolKernel kernel;
  };
  Choice choices[3];

  constexpr const PoolKernel& for_window(int64_t inputs) const noexcept {
    if (inputs <= choices[0].most_inputs) return choices[0].kernel;
    return choices[inputs <= choices[1].most_inputs ? 1 : 2].kernel;
  }
};

// The keys for find_kernel.
template <class T>
struct MaxPoolFor {
  using Kernel = const PoolKernel*;
};
template <class T>
struct AvgPoolFor {
  using Kernel = const AvgPoolKernel*;
};

}  // namespace qlane::detail
