#include "qlane/reference/data.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <vector>

#include "qlane/compat/cadence/data.h"
#include "qlane/ops/transpose.h"
#include "support/allocations.h"
#include "support/checks.h"
#include "support/executors.h"
#include "support/targets.h"

namespace qlane::test::data_movement_data_test {
namespace {

// Random bits of any type, between guard pages.
template <class T>
struct Dense {
  Dense(const Shape& shape, Random& random)
      : memory(shape.elements() * sizeof(T), random.placement(), alignof(T)),
        view(reinterpret_cast<T*>(memory.bytes().data()), shape) {
    auto state = static_cast<uint32_t>(random.integer(0, INT32_MAX));
    for (std::byte& byte : memory.bytes()) {
      state = (state * 1664525) + 1013904223;
      byte = static_cast<std::byte>(state >> 24);
    }
  }

  std::span<T> values() const { return {view.data(), view.shape().elements()}; }

  GuardedMemory memory;
  View<T> view;
};

const AnyExecutor kExecutor = parallel_executors().front();

// `run` makes `actual` equal `expected`, writes nothing else and allocates nothing.
void check_writes(const std::function<Status()>& run, const GuardedMemory& actual,
                  const GuardedMemory& expected) {
  const size_t allocations = allocation_count();
  const Status status = run();
  CHECK(allocation_count() == allocations);
  require_ok(status);
  CHECK(std::memcmp(actual.bytes().data(), expected.bytes().data(), actual.bytes().size()) == 0);
  CHECK(actual.margins_untouched());
}

template <class W>
void check_embedding(int64_t groups, int64_t group_size, int64_t count, Random& random) {
  using T = StorageOf<W>;
  INFO(groups, " groups of ", group_size);
  const int64_t rows = random.integer(1, 4);
  const Shape per_group = groups == 1 && random.one_in(2) ? Shape{rows} : Shape{rows, groups};
  const Dense<T> weights({rows, groups * group_size}, random);
  const Dense<T> centers(per_group, random);
  const View<const T> zero_points = random.one_in(3) ? View<T>() : centers.view;
  const Dense<float> scales(per_group, random);
  for (float& scale : scales.values())
    scale = random.one_in(9) ? 1e-39F : static_cast<float>(random.real(-2, 2));
  const Dense<int64_t> indices({count}, random);
  for (int64_t& index : indices.values()) index = random.integer(0, rows - 1);
  const Dense<float> expected({count, groups * group_size}, random);
  reference::embedding<W>(weights.view, indices.view, scales.view, zero_points, expected.view);
  for_each_target([&](Target target) {
    const auto op = *Embedding<W>::create({target});
    const Dense<float> output(*op.output_shape(weights.view.shape(), {count}), random);
    check_writes(
        [&] {
          return op.run(weights.view, indices.view, scales.view, zero_points, output.view, {},
                        kExecutor);
        },
        output.memory, expected.memory);
  });
}

template <class T>
void check_scatter(const Shape& shape, size_t axis, int64_t start, int64_t count, int64_t step,
                   Random& random) {
  INFO(describe(shape), " axis ", axis, " start ", start, " count ", count, " step ", step);
  const Slice slice = {static_cast<int64_t>(axis), start, start + (count * step), step};
  const Dense<T> input(shape, random);
  const Dense<T> source(with_extent(shape, axis, count), random);
  const Dense<T> expected(shape, random);
  reference::slice_scatter<T>({slice}, input.view, source.view, expected.view);
  for_each_target([&](Target target) {
    const auto op = *SliceScatter<T>::create({slice, target});
    const Dense<T> output(shape, random);
    for (const View<T>& from : {input.view, output.view}) {
      check_writes([&] { return op.run(from, source.view, output.view, {}, kExecutor); },
                   output.memory, expected.memory);
      std::ranges::copy(input.values(), output.view.data());
    }
  });
}

template <class T>
void check_transpose(const Shape& shape, Layout to, Random& random) {
  INFO(describe(shape), " of ", sizeof(T), " bytes, to layout ", static_cast<int>(to));
  const Dense<T> input(shape, random);
  const Dense<T> expected(*Transpose<T>::create({to})->output_shape(shape), random);
  reference::transpose<T>({to}, input.view, expected.view);
  for_each_target([&](Target target) {
    const auto op = *Transpose<T>::create({to, target});
    const Dense<T> output(expected.view.shape(), random);
    check_writes([&] { return op.run(input.view, output.view, {}, kExecutor); }, output.memory,
                 expected.memory);
  });
}

TEST_CASE("embedding: groups of any size match the reference") {
  Random random("embedding");
  for (const int64_t groups : {1, 3, 5, 8, 19, 65}) {
    for (const int64_t size : {0, 1, 2, 3, 4, 7, 8, 15, 33}) {
      random.pick<decltype(&check_embedding<asym8s>)>(
          {&check_embedding<asym8s>, &check_embedding<asym8u>})(groups, size, random.integer(1, 3),
                                                                random);
    }
  }
  check_embedding<asym8s>(2, 4, 0, random);
}

TEST_CASE("embedding: a refusal names its argument and writes nothing") {
  const int8_t weights[12] = {};
  float scales[] = {1, 1, 1, 1, 1, 1};
  std::array<float, 12> output = {7};
  const auto run = [&](int64_t index, const Shape& per_group, const View<const int8_t>& centers) {
    const int64_t indices[] = {0, index};
    return cadence::quantized_embedding_byte<int8_t>(
        {weights, {2, 6}}, {scales, per_group}, centers, {indices, {2}}, {output.data(), {2, 6}});
  };
  for (const int64_t index : {int64_t{-1}, int64_t{2}, INT64_MIN})
    check_refused(run(index, {2}, {}), "indices", Code::kOutOfRange);
  for (const Shape& shape : {Shape{3}, Shape{2, 0}, Shape{2, 4}, Shape{}})
    check_refused(run(1, shape, {}), "weight_scales");
  check_refused(run(1, {2, 3}, {weights, {2}}), "weight_zero_points");
  for (float& scale : scales) {
    scale = INFINITY;
    check_refused(run(1, {2, 3}, {}), "weight_scales", Code::kInvalidValue);
    scale = 1;
  }
  CHECK(output[0] == 7);
}

TEST_CASE("embedding: a NaN among many scales is found") {
  Random random("scales");
  const Dense<int8_t> weights({1, 130}, random);
  const Dense<float> output({130}, random);
  std::vector<float> scales(130, 1);
  scales[70] = NAN;
  const int64_t index = 0;
  for_each_target([&](Target target) {
    check_refused(embedding<asym8s>(weights.view, {&index, {}}, {scales.data(), {1, 130}}, {},
                                    output.view, {target}),
                  "scales");
  });
}

TEST_CASE("slice_scatter: any slice and element size matches the reference") {
  Random random("slice_scatter");
  for (int i = 0; i < 100; ++i) {
    const int64_t step = random.integer(1, 4);
    const int64_t count = random.pick({0, 1, 2, 5, 140});
    const int64_t start = random.integer(0, 2);
    const int64_t extent =
        std::max<int64_t>(start + ((count - 1) * step) + random.integer(1, step), 0);
    const int64_t inner = count > 5 ? random.pick({1, 1, 2}) : random.pick({1, 3, 130});
    random.pick<decltype(&check_scatter<uint8_t>)>(
        {&check_scatter<uint8_t>, &check_scatter<uint16_t>, &check_scatter<uint64_t>,
         &check_scatter<std::array<char, 3>>})({random.integer(1, 3), extent, inner}, 1, start,
                                               count, step, random);
  }
  // Enough runs to be blended, within long lines and across short ones.
  for (const int64_t step : {2, 3, 5}) {
    check_scatter<uint8_t>({7, 1001}, 1, step - 1, 1001 / step, step, random);
    check_scatter<uint16_t>({501, 7}, 1, 1, 2, step, random);
    check_scatter<uint8_t>({2100, 3}, 0, 0, 2100 / step, step, random);
  }
}

TEST_CASE("slice_scatter: bounds follow Python, and bad arguments are refused") {
  std::vector<int64_t> self = {0, 1, 2, 3};
  const int64_t src[] = {8, 9};
  const View<int64_t> view(self.data(), {4});
  const auto run = [&](const int64_t* from, int64_t count,
                       const cadence::SliceScatterAttributes& attributes) {
    return cadence::slice_scatter_<int64_t>(view, {from, {count}}, attributes);
  };
  check_refused(run(src, 2, {.step = 0}), "step");
  check_refused(run(src, 2, {.dim = 1}), "dim");
  check_refused(run(src, 2, {}), "src");
  check_refused(run(self.data(), 2, {.start = 2}), "self", Code::kOverlap);
  check_refused(
      cadence::slice_scatter<int64_t>({self.data(), {2}}, {src, {2}}, {}, {&self[1], {2}}),
      "output", Code::kOverlap);
  CHECK(self == std::vector<int64_t>{0, 1, 2, 3});
  require_ok(run(src, 2, {.dim = -1, .start = -3, .step = 2}));
  require_ok(run(src, 1, {.start = INT64_MIN, .step = INT64_MAX}));
  CHECK(self == std::vector<int64_t>{8, 8, 2, 9});
}

TEST_CASE("transpose: any channel count and element size matches the reference") {
  Random random("transpose");
  for (const auto check : {check_transpose<uint8_t>, check_transpose<uint16_t>,
                           check_transpose<uint32_t>, check_transpose<uint64_t>}) {
    for (const int64_t channels : {0, 1, 2, 3, 4, 5, 7, 15, 17}) {
      for (const int64_t pixels : {3, 35, 277}) {
        const int64_t batch = pixels > 35 ? 1 : 2;
        check({batch, channels, 1, pixels}, Layout::kChannelsLast, random);
        check({batch, pixels, channels}, Layout::kChannelsFirst, random);
      }
    }
  }
}

TEST_CASE("transpose: bad views are refused") {
  float memory[12] = {};
  const View<const float> input(memory, {1, 2, 3});
  check_refused(transpose<float>({memory, {6}}, {memory + 6, {6}}, {}), "input", Code::kWrongRank);
  check_refused(transpose<float>(input, {memory + 6, {1, 2, 3}}, {}), "output", Code::kWrongExtent);
  check_refused(transpose<float>(input, {memory + 5, {1, 3, 2}}, {}), "output", Code::kOverlap);
  check_refused(transpose<float>(input, {memory + 6, {1, 3, 2}, {6, 1, 3}}, {}), "output",
                Code::kWrongStride);
}

TEST_CASE("data movement: large tensors are tiled and split" * doctest::test_suite("large")) {
  Random random("large");
  const size_t tasks = kExecutor.tasks_seen;
  check_embedding<asym8u>(8, 32, 601, random);
  check_scatter<uint64_t>({7, 10001}, 1, 1, 5000, 2, random);
  check_scatter<uint64_t>({3, 300, 100}, 1, 2, 99, 3, random);
  check_scatter<uint32_t>({20001, 7}, 1, 2, 3, 2, random);
  check_scatter<uint64_t>({90000}, 0, 5, 80000, 1, random);
  check_transpose<uint32_t>({2, 131, 530}, Layout::kChannelsLast, random);
  check_transpose<uint8_t>({1, 2048, 70}, Layout::kChannelsFirst, random);
  check_transpose<uint64_t>({1, 70, 512}, Layout::kChannelsLast, random);
  check_transpose<uint8_t>({1, 30001, 3}, Layout::kChannelsFirst, random);
  CHECK(kExecutor.tasks_seen > tasks);
}

}  // namespace
}  // namespace qlane::test::data_movement_data_test
