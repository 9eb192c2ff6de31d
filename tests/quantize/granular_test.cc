#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <span>
#include <vector>

#include "qlane/compat/onnx/quantize.h"
#include "qlane/ops/granular_quantize.h"
#include "qlane/reference/granular_quantize.h"
#include "support/allocations.h"
#include "support/checks.h"
#include "support/executors.h"
#include "support/guarded_memory.h"
#include "support/random.h"
#include "support/targets.h"

namespace qlane::test::quantize_granular_test {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

struct Problem {
  Shape shape;
  GranularParams params;
  Shape scale_shape = {};
  std::byte* input = nullptr;
  std::byte* scales = nullptr;
  std::byte* zero_points = nullptr;

  template <class T>
  View<const T> view(const std::byte* data, const Shape& extents) const {
    return data == nullptr ? View<const T>() : View(reinterpret_cast<const T*>(data), extents);
  }
};

struct ElementType {
  size_t bits;
  void (*set_real)(float value, std::byte* data, size_t index);  // null for integers

  GuardedMemory allocate(const Shape& shape, Random& random) const {
    return {((shape.elements() * bits) + 7) / 8, random.placement(), (bits + 7) / 8};
  }
};

template <class F>
constexpr ElementType type_of() {
  using T = StorageOf<F>;
  if constexpr (F::kQuantized) {
    return {kValueBits<T>, nullptr};
  } else {
    return {kValueBits<T>, [](float value, std::byte* data, size_t index) {
              T* to = reinterpret_cast<T*>(data) + index;
              if (std::isnan(value)) {
                std::memset(static_cast<void*>(to), 0xFF, sizeof(T));
              } else {
                *to = reference::nearest<T>(value);
              }
            }};
  }
}

struct Conversion {
  ElementType input;
  ElementType scale;
  ElementType output;
  bool symmetric;
  // Without an executor, it runs the reference.
  Status (*run)(const Problem&, std::byte* output, const AnyExecutor*);
};

template <class In, class Out, class Scale, bool kOnnx = false>
constexpr Conversion conversion() {
  using Quantized = std::conditional_t<In::kQuantized, In, Out>;
  const auto run = [](const Problem& p, std::byte* to, const AnyExecutor* executor) -> Status {
    const auto input = p.view<StorageOf<In>>(p.input, p.shape);
    const auto scales = p.view<StorageOf<Scale>>(p.scales, p.scale_shape);
    const auto zero_points = p.view<StorageOf<Quantized>>(p.zero_points, p.scale_shape);
    const View output(reinterpret_cast<StorageOf<Out>*>(to), p.shape);
    if (executor == nullptr) {
      if constexpr (In::kQuantized) {
        reference::granular_dequantize<In, Out, Scale>(p.params, input, scales, zero_points,
                                                       output);
      } else {
        reference::granular_quantize<In, Out, Scale>(p.params, input, scales, zero_points, output,
                                                     kOnnx);
      }
      return {};
    }
    if constexpr (kOnnx) {
      return onnx::quantize_linear<StorageOf<In>>(
          {input, scales, zero_points},
          {p.params.axis, p.params.block_size, onnx::kDataType<StorageOf<Out>>}, output,
          {.target = p.params.target});
    } else {
      using Op = std::conditional_t<In::kQuantized, GranularDequantize<In, Out, Scale>,
                                    GranularQuantize<In, Out, Scale>>;
      const Result<Op> op = Op::create(p.params);
      return op ? op->run(input, scales, zero_points, output, {}, *executor) : op.status();
    }
  };
  return {type_of<In>(), type_of<Scale>(), type_of<Out>(),
          Quantized::kEncoding == Encoding::kSymmetric, run};
}

// Every kernel, though not every pair of them.
constexpr std::array kConversions = {
    conversion<f32, asym4u, f32>(),        conversion<asym4s, f32, f16>(),
    conversion<f32, asym8s, f32>(),        conversion<f16, sym8u, f16>(),
    conversion<bf16, asym16s, bf16>(),     conversion<f64, asym16u, f32>(),
    conversion<f32, asym32s, f32>(),       conversion<f16, sym4s, f32>(),
    conversion<f32, asym2s, f32>(),        conversion<bf16, asym2u, f16>(),
    conversion<asym8s, f32, f32>(),        conversion<sym8u, bf16, bf16>(),
    conversion<asym16s, f16, f32>(),       conversion<asym16u, f64, f32>(),
    conversion<asym32s, f32, f32>(),       conversion<asym4u, f16, f16>(),
    conversion<asym2s, bf16, f32>(),       conversion<asym2u, f32, f32>(),
    conversion<f32, asym8u, f32, true>(),  conversion<f16, asym16s, f16, true>(),
    conversion<f16, asym16u, f16, true>(), conversion<f32, asym4s, f32, true>()};

constexpr int64_t kPerTensor = 99;  // an axis that must be ignored

Shape scale_shape(const Shape& shape, const GranularParams& params) {
  if (params.axis == kPerTensor) return {};
  const auto rank = static_cast<int64_t>(shape.rank());
  const auto axis = static_cast<size_t>((params.axis + rank) % rank);
  if (params.block_size == 0) return {shape[axis]};
  Shape scales = shape;
  scales[axis] = (shape[axis] + params.block_size - 1) / params.block_size;
  return scales;
}

// Reals are often ties, and sometimes no ordinary number.
void fill(const ElementType& type, std::span<std::byte> bytes, Random& random) {
  if (type.set_real == nullptr) {
    for (std::byte& byte : bytes) byte = static_cast<std::byte>(random.integer(0, 255));
    return;
  }
  for (size_t i = 0; i < bytes.size() * 8 / type.bits; ++i) {
    const int64_t draw = random.integer(0, 1 << 20);
    float value =
        std::ldexp(static_cast<float>((draw % 127) - 63), static_cast<int>(draw / 127 % 12) - 4);
    if (draw % 32 == 0)
      value = random.pick({kNan, kInfinity, -kInfinity, 3e9F, -1e30F, 65504.0F, 1e-6F});
    type.set_real(value, bytes.data(), i);
  }
}

// Long tensors repeat their first values, which take long to draw.
void fill_by_repeating(const ElementType& type, std::span<std::byte> bytes, Random& random) {
  constexpr size_t kPeriod = size_t{8} * 67;
  fill(type, bytes.first(std::min(kPeriod, bytes.size())), random);
  for (size_t at = kPeriod; at < bytes.size(); at += kPeriod) {
    std::memcpy(&bytes[at], bytes.data(), std::min(kPeriod, bytes.size() - at));
  }
}

void check_against_reference(const Conversion& conversion, Problem problem,
                             const AnyExecutor& executor, Random& random) {
  problem.scale_shape = scale_shape(problem.shape, problem.params);
  const ElementType& integer =
      conversion.input.set_real == nullptr ? conversion.input : conversion.output;
  const GuardedMemory input = conversion.input.allocate(problem.shape, random);
  const GuardedMemory scales = conversion.scale.allocate(problem.scale_shape, random);
  const GuardedMemory zero_points = integer.allocate(problem.scale_shape, random);
  problem.input = input.bytes().data();
  problem.scales = scales.bytes().data();
  if (!conversion.symmetric && !random.one_in(4)) problem.zero_points = zero_points.bytes().data();
  fill_by_repeating(conversion.input, input.bytes(), random);
  fill_by_repeating(integer, zero_points.bytes(), random);
  for (size_t i = 0; i < problem.scale_shape.elements(); ++i) {
    const auto scale = static_cast<float>(i % 3 == 1 ? 2 : std::exp2(random.real(-22, 8)));
    conversion.scale.set_real(scale, problem.scales, i);
  }
  const GuardedMemory expected = conversion.output.allocate(problem.shape, random);
  require_ok(conversion.run(problem, expected.bytes().data(), nullptr));
  for_each_target([&](Target target) {
    problem.params.target = target;
    const GuardedMemory output = conversion.output.allocate(problem.shape, random);
    const size_t allocations = allocation_count();
    const Status status = conversion.run(problem, output.bytes().data(), &executor);
    CHECK((executor.workers() > 1 || allocation_count() == allocations));
    require_ok(status);
    CHECK(std::ranges::equal(output.bytes(), expected.bytes()));
    CHECK(output.margins_untouched());
  });
}

constexpr AnyExecutor serial_executor() { return {"serial", 1, nullptr}; }

TEST_CASE("granular: every type and granularity matches the reference") {
  const std::vector<Problem> problems = {
      {{}, {kPerTensor}},     {{0, 3}, {1}},        {{2501}, {kPerTensor}}, {{701, 3}, {-1}},
      {{3, 5, 7}, {1}},       {{3, 1031}, {1}},     {{2, 45, 49}, {1}},     {{3, 333}, {0}},
      {{2, 9, 128}, {1}},     {{1101, 2}, {0}},     {{5, 512}, {1, 16}},    {{7, 480}, {1, 96}},
      {{9, 301}, {1, 32}},    {{19, 21}, {1, 16}},  {{2, 1500}, {1, 7}},    {{5, 3}, {0, 1}},
      {{2, 37, 3}, {1, 16}},  {{18, 131}, {0, 16}}, {{5, 1027}, {0, 2}},    {{3, 50}, {0, 1000}},
      {{2, 4, 5}, {-1, 1000}}};
  Random random("granular");
  for (size_t i = 0; i < problems.size(); ++i) {
    // The walk knows only the sizes of the types, so some for each problem are enough.
    for (size_t k = i % 4; k < kConversions.size(); k += 4) {
      INFO("problem ", i, ", conversion ", k);
      check_against_reference(kConversions[k], problems[i], serial_executor(), random);
    }
  }
}

TEST_CASE("granular: tasks share no byte of packed rows of odd length") {
  Random random("granular tasks");
  const AnyExecutor executor = parallel_executors().front();
  check_against_reference(kConversions[0], {{129, 2037}, {0, 48}}, executor, random);
  CHECK(executor.tasks_seen > 1);
}

TEST_CASE("granular: sub-byte values are packed across the ends of rows") {
  const std::array<float, 9> input = {1, -2, 100, -100, 2.5F, 7, kNan, 6, -8};
  const std::array<float, 3> scales = {1, 1, 2};
  std::array<Int4x2, storage_size<Int4x2>(9)> output = {{{0xFF}, {0xFF}, {0xFF}, {0xFF}, {0xFF}}};
  require_ok(granular_quantize<f32, sym4s>({input.data(), {3, 3}}, {scales.data(), {3}}, {},
                                           {output.data(), {3, 3}}));
  CHECK(std::bit_cast<std::array<uint8_t, 5>>(output) ==
        std::array<uint8_t, 5>{0xE1, 0x87, 0x72, 0x30, 0x0C});
}

TEST_CASE("granular: a refusal names its argument and writes nothing") {
  const std::vector<float> input(400, 1.0F);
  std::vector<float> scales(200, 1.0F);
  std::vector<int8_t> output(400, 5);
  const std::vector<int8_t> zero_points(200);
  const View<const float> from = {input.data(), {200, 2}};
  const View<const float> by = {scales.data(), {200}};
  const View<int8_t> to = {output.data(), {200, 2}};
  const auto quantize = granular_quantize<f32, asym8s>;
  check_refused(quantize(from, by, {}, to, {.axis = 2}), "axis");
  check_refused(quantize(from, by, {}, to, {.block_size = -1}), "block_size");
  check_refused(quantize(from, by, {}, to, {.target = unsupported_target()}), "target");
  check_refused(quantize({input.data(), {200, 2}, {1, 200}}, by, {}, to, {}), "input");
  check_refused(quantize(from, {}, {}, to, {}), "scales", Code::kMissing);
  check_refused(quantize(from, by, {}, to, {.axis = 1}), "scales");
  check_refused(quantize(from, by, {}, to, {.block_size = INT64_MAX}), "scales");
  check_refused(quantize(from, by, {zero_points.data(), {1}}, to, {}), "zero_points");
  check_refused(quantize(from, by, {}, {output.data(), {400}}, {}), "output");
  check_refused(quantize(from, by, {output.data(), {200}}, to, {}), "output", Code::kOverlap);
  check_refused(granular_quantize<f32, sym8s>(from, by, {zero_points.data(), {200}}, to),
                "zero_points");
  check_refused(onnx::quantize_linear<float>({from, by}, {.axis = 0}, to), "y", Code::kWrongType);
  for (const size_t index : {size_t{70}, size_t{199}}) {
    for (const float bad : {0.0F, -1.0F, 1e-40F, kInfinity, kNan}) {
      scales[index] = bad;
      check_refused(quantize(from, by, {}, to, {}), "scales", Code::kInvalidValue);
    }
    scales[index] = 1;
  }
  CHECK(std::ranges::count(output, 5) == 400);
}

TEST_CASE("granular: dequantize takes any finite scale, and a subnormal one as 0") {
  const std::array<int8_t, 3> input = {100, 100, 100};
  std::array<float, 3> scales = {0, -2, 1e-40F};
  std::array<float, 3> output = {};
  const auto dequantize = [&] {
    return granular_dequantize<sym8s, f32>({input.data(), {3}}, {scales.data(), {3}}, {},
                                           {output.data(), {3}});
  };
  require_ok(dequantize());
  scales[0] = kInfinity;
  check_refused(dequantize(), "scales");
  CHECK(output == std::array<float, 3>{0, -200, 0});
}

// Needs 5 GB of memory: qlane-tests --no-skip --test-case='*32-bit index*'
TEST_CASE("granular: more values than a 32-bit index can count" * doctest::skip()) {
  constexpr size_t kBlock = 64;
  constexpr size_t kCount = (size_t{1} << 31) + kBlock;
  std::vector<BFloat16> input(kCount);
  std::vector<float> scales(kCount / kBlock, 1.0F);
  std::fill(input.end() - (2 * kBlock), input.end(), reference::nearest<BFloat16>(6));
  scales.back() = 2;
  for_each_target([&](Target target) {
    std::vector<Int4x2> output(storage_size<Int4x2>(kCount));
    require_ok(granular_quantize<bf16, sym4s>(
        {input.data(), {kCount}}, {scales.data(), {scales.size()}}, {}, {output.data(), {kCount}},
        {.block_size = kBlock, .target = target}));
    for (size_t back = 1; back <= 2 * kBlock; ++back) {
      CHECK(Int4x2::get(output.data(), kCount - back) == (back <= kBlock ? 3 : 6));
    }
  });
}

}  // namespace
}  // namespace qlane::test::quantize_granular_test
