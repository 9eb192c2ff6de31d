// One seeded problem on one target: its random choices, its tensors and its outcome.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "qlane/core/conv_params.h"
#include "qlane/core/status.h"
#include "qlane/core/target.h"
#include "qlane/trial/call.h"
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
  uint64_t hash = 0;         // of the outputs that have no error bound
};

// SplitMix64's.
constexpr uint64_t mix_bits(uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31);
}

// Some axis of the shape, even if `axis` is none.
inline size_t axis_index(int64_t axis, const Shape& shape) {
  const auto rank = static_cast<int64_t>(shape.rank());
  return static_cast<size_t>(((axis % rank) + rank) % rank);
}

// Everything that it draws is valid. A fuzzer overrides the virtual members to change that.
class Problem {
 public:
  Problem(Size size, uint64_t seed, Target target) : size_(size), state_(seed), target_(target) {}
  virtual ~Problem() = default;

  Target target() const { return target_; }
  bool timed() const { return size_ != Size::kRandom; }
  Outcome& outcome() { return outcome_; }

  // Both bounds are included. Every standard library gives the same values.
  int64_t integer(int64_t min, int64_t max) {
    return filling_ ? random_integer(min, max) : choose(min, max);
  }
  double real(double min, double max) {
    return min + ((max - min) * static_cast<double>(next() >> 11) * 0x1p-53);
  }

  // A timed problem takes no rare option, and the usual value of each choice.
  bool one_in(int64_t count) { return !timed() && integer(1, count) == count; }
  int64_t choice(int64_t min, int64_t max, int64_t usual) {
    return timed() ? usual : integer(min, max);
  }
  virtual int64_t extent(int64_t most, int64_t small, int64_t large) {
    return choice(1, most, size_ == Size::kSmall ? small : large);
  }
  // Rows that end inside a vector, with up to four axes.
  Shape rows() {
    Shape shape;
    for (int64_t more = one_in(3) ? integer(0, 3) : 1; more > 0; --more) {
      shape.push_back(extent(more > 1 ? 3 : 5, 1, 256));
    }
    shape.push_back(extent(shape.rank() > 1 ? 40 : 300, 256, 1024));
    return shape;
  }
  // Often `shape` itself, and else one that broadcasts to it.
  Shape broadcasting_to(const Shape& shape) {
    if (!one_in(3)) return shape;
    Shape part;
    for (const int64_t extent : shape) {
      if (part.rank() != 0 || one_in(2)) part.push_back(one_in(3) ? 1 : extent);
    }
    return part;
  }
  // Counted from either end.
  int64_t axis(const Shape& shape, int64_t usual) {
    const auto rank = static_cast<int64_t>(shape.rank());
    return parameter(choice(-rank, rank - 1, usual));
  }
  Layout layout() { return parameter(one_in(2) ? Layout::kChannelsFirst : Layout::kChannelsLast); }

  // Each of an operator's numeric parameters passes through these.
  virtual int64_t parameter(int64_t valid) { return valid; }
  virtual float parameter(float valid) { return valid; }
  template <class Enum>
    requires std::is_enum_v<Enum>
  Enum parameter(Enum valid) {
    return static_cast<Enum>(parameter(static_cast<int64_t>(valid)));
  }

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
    return {parameter(scale(coding, reach)),
            static_cast<int32_t>(parameter(int64_t{zero_point(coding)}))};
  }

  // Its elements live as long as the problem, so parameters may point to them.
  template <class F>
  Tensor tensor(const Coding& coding, const Shape& shape, const F& value) {
    return make_tensor(coding, shape, [&] { return static_cast<double>(value()); });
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
    Tensor made = values(coding, shape, reach);
    outcome_.shapes.append(outcome_.shapes.empty() ? "" : " ").append(to_string(made.shape()));
    return made;
  }
  // Not zeroed, since an operator must not count on that.
  virtual std::span<std::byte> buffer(size_t bytes) {
    const std::span<std::byte> memory = kept_.emplace_back(kPlain<uint8_t>, Shape{bytes}).bytes();
    std::fill(memory.begin(), memory.end(), std::byte{0xA5});
    return memory;
  }

  virtual Argument argument(const Tensor& tensor) {
    return {{tensor.bytes().data(), tensor.shape()}};
  }

  // Makes the call once, or else times it.
  virtual Status run(const Call& call) {
    std::vector<Argument> arguments;
    arguments.reserve(call.tensors.size());
    for (const Tensor& tensor : call.tensors) arguments.push_back(argument(tensor));
    const std::span<std::byte> workspace = buffer(call.workspace_bytes(1));
    const AnyExecutor serial;
    QLANE_RETURN_IF_ERROR(call.run(arguments.data(), workspace, serial));
    if (!timed()) return {};
    // The fastest of several batches, each long enough to hide the clock.
    constexpr double kBatchSeconds = 0.002;
    constexpr double kSlowSeconds = 0.03;  // a batch counts once more for each of these
    constexpr int kBatches = 15;
    outcome_.seconds = std::numeric_limits<double>::max();
    for (int calls = 1, batches = 0; batches < kBatches;) {
      const auto start = std::chrono::steady_clock::now();
      for (int i = 0; i < calls; ++i)
        QLANE_RETURN_IF_ERROR(call.run(arguments.data(), workspace, serial));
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

  // Announces that the reference is about to take this many steps.
  virtual void spend(double /*steps*/) {}

  // `expect(Expected&)` calls the reference.
  void compare(const char* name, const Tensor& actual,
               const std::function<void(Expected&)>& expect) {
    if (timed() || !outcome_.failure.empty()) return;
    spend(outcome_.multiply_adds);
    Expected expected(actual);
    expect(expected);
    if (!expected.exact() && !bounds_apply()) return;
    const std::string difference = expected.first_difference(actual);
    if (!difference.empty()) outcome_.failure = name + difference;
    if (!expected.exact()) return;
    for (const std::byte byte : actual.bytes()) {
      outcome_.hash = mix_bits(outcome_.hash + 1 + static_cast<uint64_t>(byte));
    }
  }

 protected:
  int64_t random_integer(int64_t min, int64_t max) {
    return min + static_cast<int64_t>(next() % static_cast<uint64_t>(max - min + 1));
  }
  // Decides everything but the elements of tensors.
  virtual int64_t choose(int64_t min, int64_t max) { return random_integer(min, max); }
  virtual Tensor allocate(const Coding& coding, const Shape& shape) { return {coding, shape}; }
  virtual void after_filling(const Tensor& /*tensor*/) {}
  // Whether the floats are of the sizes for which error bounds are stated.
  virtual bool bounds_apply() const { return true; }

 private:
  static constexpr double kReach = 4;

  uint64_t next() { return mix_bits(state_ += 0x9E3779B97F4A7C15); }

  Tensor make_tensor(const Coding& coding, const Shape& shape,
                     const std::function<double()>& value) {
    const Tensor& made = kept_.emplace_back(allocate(coding, shape));
    filling_ = true;
    made.fill([&](size_t) { return value(); });
    filling_ = false;
    after_filling(made);
    return made;
  }

  Size size_;
  uint64_t state_;
  Target target_;
  bool filling_ = false;
  Outcome outcome_;
  std::vector<Tensor> kept_;
};

}  // namespace qlane::trial
