// The arguments of a wild problem. wild_call.cc makes its calls.
#include "fuzz/wild_problem.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <memory>

#include "fuzz/entries.h"
#include "qlane/core/rows.h"
#include "qlane/dispatch/find.h"
#include "qlane/reference/positions.h"

namespace qlane::test {
namespace {

constexpr size_t kMostElements = size_t{1} << 17;

constexpr double kMostSteps = 1 << 20;

}  // namespace

int64_t Script::choose(int64_t min, int64_t max) {
  const auto range = static_cast<uint64_t>(max - min);
  uint64_t bits = 0;
  for (uint64_t rest = range; rest != 0 && !bytes_.empty(); rest >>= 8) {
    bits = (bits << 8) + bytes_.front();
    bytes_ = bytes_.subspan(1);
  }
  return min + static_cast<int64_t>(bits % (range + 1));
}

WildProblem::WildProblem(Script& script, Target target)
    : Problem(trial::Size::kRandom, static_cast<uint64_t>(script.choose(0, 255)), target),
      script_(script),
      random_(std::to_string(script.choose(0, 255))) {}

bool WildProblem::spoil(int64_t odds) {
  const bool spoils = script_.rarely(odds);
  spoiled_ = spoiled_ || spoils;
  return spoils;
}

// Long ones reach the blocking of each dimension.
int64_t WildProblem::extent(int64_t most, int64_t small, int64_t large) {
  if (!spoil(24)) return Problem::extent(most, small, large);
  return choose(0, script_.pick<int64_t>({0, 4 * most, 4 * most, 300, 9000}));
}

int64_t WildProblem::wild_integer(int64_t valid) {
  const int64_t power = int64_t{1} << script_.pick({3, 4, 7, 8, 15, 16, 24, 31, 31, 32, 48, 62});
  const int64_t near = choose(-2, 2);
  return script_.pick<int64_t>({near, std::clamp(valid, -power, power) + near, choose(0, 40),
                                power + near, near - power, INT64_MAX, INT64_MIN});
}

float WildProblem::wild_float(float valid) {
  if (script_.rarely(96)) return valid * script_.pick({0.0F, -1.0F, 0.25F, 4.0F});
  extreme_ = true;
  if (script_.rarely(128))
    return std::bit_cast<float>(static_cast<uint32_t>(choose(0, UINT32_MAX)));
  const auto bits = script_.pick<uint32_t>(
      {0, 1, 0x007FFFFF, 0x00800000, 0x4F000000, 0x7F7FFFFF, 0x7F800000, 0x7FC00000});
  return std::bit_cast<float>(bits | (script_.rarely(96) ? 0x80000000 : 0));
}

int64_t WildProblem::parameter(int64_t valid) { return spoil(8) ? wild_integer(valid) : valid; }

float WildProblem::parameter(float valid) { return spoil(24) ? wild_float(valid) : valid; }

Shape WildProblem::wild_shape(Shape shape) {
  const size_t rank = shape.rank();
  const auto axis =
      static_cast<size_t>(choose(0, std::max<int64_t>(static_cast<int64_t>(rank) - 1, 0)));
  switch (rank == 0 ? 0 : choose(0, 3)) {
    case 0:
      if (rank < kMaxRank) shape.push_back(choose(0, 2));
      return shape;
    case 1:
      return Shape(std::span(shape.begin(), rank).subspan(axis, rank - std::max<size_t>(axis, 1)));
    case 2:
      std::swap(shape[axis], shape[rank - 1]);
      return shape;
    default:
      return with_extent(shape, axis,
                         script_.pick<int64_t>({0, 1, shape[axis] - 1, shape[axis] + 1}));
  }
}

trial::Tensor WildProblem::allocate(const trial::Coding& coding, const Shape& shape) {
  if (!detail::check_shape("", shape)) throw TooLarge();
  const Shape made = spoil(3) ? wild_shape(shape) : shape;
  if (!detail::check_shape("", made) || made.elements() > kMostElements) throw TooLarge();
  for (const int64_t extent : made) {
    if (extent > int64_t{kMostElements}) throw TooLarge();
  }
  const auto memory = std::make_shared<GuardedMemory>(coding.bytes(made.elements()),
                                                      random_.placement(), coding.bytes(1));
  std::ranges::fill(memory->bytes(), std::byte{0});  // a packed tensor's spare bits stay so
  return {coding, made, {memory, memory->bytes().data()}};
}

void WildProblem::after_filling(const trial::Tensor& tensor) {
  if (tensor.size() == 0 || !spoil(12)) return;
  const trial::Coding& coding = tensor.coding();
  const auto last = static_cast<int64_t>(tensor.size()) - 1;
  constexpr int64_t kMostInDouble = int64_t{1} << 62;
  const double value = coding.is_float()
                           ? wild_float(static_cast<float>(tensor[0]))
                           : static_cast<double>(std::clamp(wild_integer(0), coding.min,
                                                            std::min(coding.max, kMostInDouble)));
  const int64_t step = script_.pick<int64_t>({last + 1, 1, 7});
  for (int64_t at = random_.integer(0, std::min(last, step - 1)); at <= last; at += step) {
    tensor.set(static_cast<size_t>(at), value);
  }
}

std::span<std::byte> WildProblem::buffer(size_t bytes) {
  if (bytes > kMostBytes) throw TooLarge();
  if (bytes != 0 && spoil(3)) bytes -= script_.pick<size_t>({1, bytes});
  return buffers_.emplace_back(bytes, random_.placement()).bytes();
}

Shape WildProblem::draw_strides(const trial::Tensor& tensor) {
  const Shape& shape = tensor.shape();
  if (shape.rank() == 0 || !spoil(24)) return {};
  Shape strides = reference::strides_of(View<void>(nullptr, shape));
  const auto axis = static_cast<size_t>(choose(0, static_cast<int64_t>(shape.rank()) - 1));
  switch (choose(0, 3)) {
    case 0:
      return strides;
    case 1:
      return strides_of(shape, {.row_gap = choose(1, 70)});
    case 2:
      return random_.scattered_layout(shape).strides;
    default:
      return with_extent(
          strides, axis,
          script_.pick<int64_t>({0, strides[axis] - 1, -strides[axis], choose(0, 255)}));
  }
}

PlacedTensor WildProblem::place(const trial::Tensor& tensor) {
  const Shape strides = draw_strides(tensor);
  if (PlacedTensor::reach(tensor, strides) > kMostBytes) throw TooLarge();
  return {tensor, strides, random_.placement()};
}

// Such a view describes no memory, so it must be refused unless nothing depends on its fault.
View<void> WildProblem::maybe_invalid(const View<void>& view) {
  const Shape& shape = view.shape();
  if (shape.rank() == 0 || !spoil(3)) return view;
  const auto axis = static_cast<size_t>(choose(0, static_cast<int64_t>(shape.rank()) - 1));
  const auto vast =
      script_.pick<int64_t>({INT64_MAX, INT64_MIN, int64_t{1} << 62, int64_t{1} << 49});
  const Shape strides = reference::strides_of(view);
  Shape longer = strides;
  longer.push_back(1);
  Shape too_many = shape;
  while (too_many.rank() <= kMaxRank) too_many.push_back(1);
  return script_.pick<View<void>>({{nullptr, shape, view.strides()},
                                   {view.data(), with_extent(shape, axis, -1)},
                                   {view.data(), with_extent(shape, axis, vast)},
                                   {view.data(), too_many},
                                   {view.data(), shape, longer},
                                   {view.data(), shape, with_extent(strides, axis, vast)}});
}

trial::Argument WildProblem::argument(const trial::Tensor& tensor) {
  return {maybe_invalid(constants_.emplace_back(place(tensor)).view())};
}

void WildProblem::spend(double steps) {
  if (steps > kMostSteps) throw TooLarge();
}

std::string fuzz(std::span<const uint8_t> bytes) {
  Script script(bytes);
  const Entries& entries = all_entries();
  const TargetList targets = supported_targets();
  const trial::Entry& entry =
      entries[static_cast<size_t>(script.choose(0, std::ssize(entries) - 1))];
  const Target target = targets.begin()[script.choose(0, std::ssize(targets) - 1)];
  WildProblem problem(script, target);
  std::string& failure = problem.outcome().failure;
  try {
    const Status status = entry.solve(problem);
    if (!status && (!problem.spoiled() || *status.argument() == '\0'))
      failure += "refused: " + status.message();
  } catch (const TooLarge&) {  // NOLINT(bugprone-empty-catch): what has run so far still counts
  }
  if (failure.empty()) return {};
  return entry.name + " on " + std::string(target_name(target)) + ", shapes " +
         problem.outcome().shapes + ": " + failure;
}

}  // namespace qlane::test
