// A problem whose choices come from a fuzzer's bytes, and whose arguments may be anything.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <vector>

#include "fuzz/placed_tensor.h"
#include "qlane/trial/problem.h"
#include "support/random.h"

namespace qlane::test {

// Ends a problem that would take too much time or memory.
struct TooLarge {};

// Each choice reads a byte or two, and 0 is the tamest.
class Script {
 public:
  explicit Script(std::span<const uint8_t> bytes) : bytes_(bytes) {}

  int64_t choose(int64_t min, int64_t max);
  // True for `odds` of the 256 values of a byte.
  bool rarely(int64_t odds) { return choose(0, 255) > 255 - odds; }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[choose(0, std::ssize(choices) - 1)];
  }

 private:
  std::span<const uint8_t> bytes_;
};

class WildProblem final : public trial::Problem {
 public:
  WildProblem(Script& script, Target target);

  // Whether an operator may refuse it.
  bool spoiled() const { return spoiled_; }

  int64_t extent(int64_t most, int64_t small, int64_t large) override;
  int64_t parameter(int64_t valid) override;
  float parameter(float valid) override;
  std::span<std::byte> buffer(size_t bytes) override;
  trial::Argument argument(const trial::Tensor& tensor) override;
  Status run(const trial::Call& call) override;
  void spend(double steps) override;

 private:
  static constexpr size_t kMostBytes = size_t{1} << 24;

  int64_t choose(int64_t min, int64_t max) override { return script_.choose(min, max); }
  trial::Tensor allocate(const trial::Coding& coding, const Shape& shape) override;
  void after_filling(const trial::Tensor& tensor) override;
  bool bounds_apply() const override { return !extreme_; }

  bool spoil(int64_t odds);
  int64_t wild_integer(int64_t valid);
  float wild_float(float valid);
  Shape wild_shape(Shape shape);
  Shape draw_strides(const trial::Tensor& tensor);
  PlacedTensor place(const trial::Tensor& tensor);
  View<void> maybe_invalid(const View<void>& view);
  bool maybe_overlap(const trial::Call& call, std::vector<PlacedTensor>& placed);

  void fail(const std::string& failure);

  Script& script_;
  Random random_;
  bool spoiled_ = false;
  bool extreme_ = false;
  std::deque<GuardedMemory> buffers_;
  std::vector<PlacedTensor> constants_;
};

// Runs the operator and the problem that `bytes` choose. Empty unless something is wrong: a result
// that is not the reference's, a valid call that is refused, or a refusal that writes.
std::string fuzz(std::span<const uint8_t> bytes);

}  // namespace qlane::test
