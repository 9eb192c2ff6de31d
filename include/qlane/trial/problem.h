// One seeded problem on one target: its random choices, its tensors and its outcome.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "qlane/core/status.h"
#include "qlane/core/target.h"
#include "qlane/trial/expected.h"

namespace qlane::trial {

// A random problem is compared with the reference. The others are timed.
enum class Size : uint8_t { kRandom, kSmall, kLarge };

struct Outcome {
  std::string shapes;  // of the operands
  Shape output;
  std::string failure;
  double seconds = 0;        // of one call
  double multiply_adds = 0;  // 0 unless the operator is a product
};

class Problem {
 public:
  Problem(Size size, uint64_t seed, Target target) : size_(size), state_(seed), target_(target) {}

  Target target() const { return target_; }
  bool timed() const { return size_ != Size::kRandom; }
  Outcome& outcome() { return outcome_; }

  // Both bounds are included. Every standard library gives the same values.
  int64_t integer(int64_t min, int64_t max) {
    return min + static_cast<int64_t>(next() % static_cast<uint64_t>(max - min + 1));
  }
  double real(double min, double max) {
    return min + ((max - min) * static_cast<double>(next() >> 11) * 0x1p-53);
  }

  // A timed problem takes no rare option, and the usual value of each choice.
  bool one_in(int64_t count) { return !timed() && integer(1, count) == 1; }
  int64_t choice(int64_t min, int64_t max, int64_t usual) {
    return timed() ? usual : integer(min, max);
  }
  int64_t extent(int64_t most, int64_t small, int64_t large) {
    return choice(1, most, size_ == Size::kSmall ? small : large);
  }
  // Rows that end inside a vector.
  Shape rows() { return {extent(5, 1, 256), extent(300, 256, 1024)}; }

  int32_t zero_point(const Coding& coding) {
    if (coding.encoding != Encoding::kAsymmetric) return coding.fixed_zero_point;
    if (one_in(8)) return static_cast<int32_t>(one_in(2) ? coding.min : coding.max);
    const int64_t spread = (coding.max - coding.min + 1) / 16;
    return static_cast<int32_t>(((coding.min + coding.max + 1) / 2) + choice(-spread, spread, -1));
  }
  // Maps the format's values to about [-reach, reach].
  float scale(const Coding& coding, double reach) {
    return static_cast<float>(real(1.5, 2.5) * reach /
                              static_cast<double>(coding.max - coding.min));
  }
  Quantization quantization(const Coding& coding, double reach = kReach) {
    if (coding.is_float()) return {};
    return {scale(coding, reach), zero_point(coding)};
  }

  // Its elements live as long as the problem, so parameters may point to them.
  template <class F>
  Tensor tensor(const Coding& coding, const Shape& shape, const F& value) {
    return kept_.emplace_back(coding, shape).fill([&](size_t) { return value(); });
  }
  Tensor reals(const Shape& shape, double min, double max) {
    return tensor(kCoding<f32>, shape, [&] { return real(min, max); });
  }
  // Integers of the whole range, often its ends, or floats up to `reach`.
  Tensor values(const Coding& coding, const Shape& shape, double reach = kReach) {
    if (coding.is_float()) return tensor(coding, shape, [&] { return real(-reach, reach); });
    return tensor(coding, shape, [&] {
      if (one_in(8)) return one_in(2) ? coding.min : coding.max;
      return integer(coding.min, coding.max);
    });
  }
  // The same, for a tensor whose shape the report shows.
  Tensor operand(const Coding& coding, const Shape& shape, double reach = kReach) {
    outcome_.shapes.append(outcome_.shapes.empty() ? "" : " ").append(to_string(shape));
    return values(coding, shape, reach);
  }
  // Not zeroed, since an operator must not count on that.
  std::span<std::byte> buffer(size_t bytes) {
    return tensor(kPlain<uint8_t>, {bytes}, [] { return 0xA5; }).bytes();
  }

  // Makes the call once, or else times it.
  template <class Call>
  Status run(const Call& call) {
    QLANE_RETURN_IF_ERROR(call());
    if (!timed()) return {};
    // The fastest of several batches, each long enough to hide the clock.
    constexpr double kBatchSeconds = 0.002;
    constexpr double kSlowSeconds = 0.03;  // a batch counts once more for each of these
    constexpr int kBatches = 15;
    outcome_.seconds = HUGE_VAL;
    for (int calls = 1, batches = 0; batches < kBatches;) {
      const auto start = std::chrono::steady_clock::now();
      for (int i = 0; i < calls; ++i) QLANE_RETURN_IF_ERROR(call());
      const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
      if (took.count() < kBatchSeconds) {
        calls *= 2;
      } else {
        outcome_.seconds = std::min(outcome_.seconds, took.count() / calls);
        batches += 1 + static_cast<int>(took.count() / kSlowSeconds);
      }
    }
    return {};
  }

  // `expect(Expected&)` calls the reference.
  template <class Expect>
  void compare(const char* name, const Tensor& actual, const Expect& expect) {
    if (timed() || !outcome_.failure.empty()) return;
    Expected expected(actual);
    expect(expected);
    const std::string difference = expected.first_difference(actual);
    if (!difference.empty()) outcome_.failure = name + difference;
  }

 private:
  static constexpr double kReach = 4;

  // SplitMix64.
  uint64_t next() {
    uint64_t bits = state_ += 0x9E3779B97F4A7C15;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
    return bits ^ (bits >> 31);
  }

  Size size_;
  uint64_t state_;
  Target target_;
  Outcome outcome_;
  std::vector<Tensor> kept_;
};

}  // namespace qlane::trial
