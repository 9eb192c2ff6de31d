#include "harness/expected.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

namespace qlane::bench {
namespace {

// Half a step for rounding, and a little for the order of the float operations. A whole step would
// pass kernels that drop the low bit of each weight.
constexpr double kStepTolerance = 0.55;
// Of the largest element: room for sums in f32.
constexpr double kRelativeTolerance = 0x1p-16;

constexpr size_t kMultiplyAddsToCheck = size_t{1} << 25U;
constexpr size_t kMinRowsToCheck = 4;

}  // namespace

void Expected::add(size_t first, const Tensor& exact, const Tensor& real, size_t step) {
  const Range stored = range_of(exact.type());
  range_ = {.min = stored.min - exact.zero_point(), .max = stored.max - exact.zero_point()};
  if (exact.type() != Type::kF32) tolerance_ = std::max(tolerance_, kStepTolerance);
  for (size_t index = 0; index < exact.size(); ++index) {
    const double saturated = std::clamp(real.value(index), range_.min, range_.max);
    elements_.push_back(
        {.index = first + (index * step), .exact = exact.value(index), .real = saturated});
    tolerance_ = std::max(tolerance_, std::abs(saturated) * kRelativeTolerance);
  }
}

void Expected::allow(double error) { tolerance_ = std::max(tolerance_, error); }

template <class Predicate>
double Expected::share(const Tensor& output, const Predicate& counts) const {
  const auto count = std::ranges::count_if(elements_, [&](const Element& element) {
    return counts(output.value(element.index), element);
  });
  return static_cast<double>(count) / static_cast<double>(elements_.size());
}

double Expected::share_different(const Tensor& output) const {
  return share(output, [](double value, const Element& element) {
    return std::bit_cast<uint64_t>(value) != std::bit_cast<uint64_t>(element.exact);
  });
}

double Expected::share_wrong(const Tensor& output) const {
  return share(output, [&](double value, const Element& element) {
    const double error = std::clamp(value, range_.min, range_.max) - element.real;
    return std::isnan(error) || std::abs(error) > tolerance_;
  });
}

std::vector<size_t> rows_to_check(size_t rows, size_t multiply_adds) {
  const size_t count =
      std::min(rows, std::max(kMinRowsToCheck, kMultiplyAddsToCheck / multiply_adds));
  Random random(rows);
  std::vector<size_t> chosen(count);
  for (size_t index = 0; index < count; ++index) {
    chosen[index] = (index * rows / count) + (random() % (rows / count));
  }
  chosen.front() = 0;
  chosen.back() = rows - 1;
  return chosen;
}

}  // namespace qlane::bench
