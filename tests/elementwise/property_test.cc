// Requantize, relu, lookup, add, mul and where against the reference, and their edge cases.
#include <doctest/doctest.h>

#include <cmath>

#include "elementwise/variants.h"
#include "qlane/ops/lookup.h"
#include "qlane/reference/elementwise.h"
#include "qlane/variants/add_asym8sxasym8s_asym8s.h"
#include "qlane/variants/where_asym8s.h"
#include "qlane/variants/where_f32.h"
#include "support/compat.h"
#include "support/variant_list.h"

namespace qlane::test::elementwise_property_test {
namespace {

using Variant = ElementVariant;

Quantization draw_quantization(const FormatInfo& format, double typical, Random& random) {
  if (format.is_float) return {};
  const double scale = typical * 256 / (format.max - format.min) * random.real(0.4, 2.5);
  // Powers of two make ties common.
  return {static_cast<float>(random.one_in(4) ? std::exp2(std::round(std::log2(scale))) : scale),
          random.zero_point(format)};
}

ElementCall draw_call(const Variant& variant, Random& random) {
  ElementCall call = {.a = draw_quantization(*variant.input, 0.03, random),
                      .b = draw_quantization(*variant.input, 0.03, random),
                      .output = draw_quantization(*variant.output, 0.05, random),
                      .clamp = variant.output->is_float
                                   ? random.clamp(-1, 1)
                                   : random.clamp(variant.output->min, variant.output->max),
                      .function = static_cast<Function>(random.integer(0, 7))};
  if (variant.input == variant.output && random.one_in(3)) call.output = call.a;
  return call;
}

Tensor draw_tensor(const FormatInfo& format, const Shape& shape, Random& random) {
  Tensor tensor(format, shape, random.layout());
  tensor.generate([&](size_t) { return random.value(format, Values::kUniform); });
  return tensor;
}

// A shape that broadcasts to `shape`.
Shape narrowed(const Shape& shape, Random& random) {
  Shape result;
  for (auto axis = static_cast<size_t>(
           random.pick<int64_t>({0, 0, random.integer(0, static_cast<int64_t>(shape.rank()))}));
       axis < shape.rank(); ++axis) {
    result.push_back(random.one_in(3) ? 1 : shape[axis]);
  }
  return result;
}

void check_against(const Variant& variant, ElementCall call, const Tensor& expected, Random& random,
                   const AnyExecutor* executor = nullptr) {
  INFO(describe(call.first.shape()), " and ", describe(call.second.shape()));
  for_each_target([&](Target target) {
    call.target = target;
    check_call([&](const AnyView& output, auto) { return variant.run(call, output, executor); }, 0,
               expected, random);
  });
}

void check_random(const Variant& variant, const Shape& shape, bool broadcasts, Random& random,
                  const AnyExecutor* executor = nullptr) {
  ElementCall call = draw_call(variant, random);
  const Shape other = broadcasts ? narrowed(shape, random) : shape;
  const bool swapped = variant.binary && random.one_in(2);
  const Tensor first = draw_tensor(*variant.input, swapped ? other : shape, random);
  const Tensor second = draw_tensor(*variant.input, swapped ? shape : other, random);
  call.first = first.view();
  call.second = second.view();
  const Tensor expected(*variant.output, shape, random.layout());
  variant.reference(call, expected.view());
  check_against(variant, call, expected, random, executor);
}

TEST_CASE("elementwise: lengths up to 69, and a few beyond") {
  for_each_variant(element_variants(), [](const Variant& variant, Random& random) {
    for (int64_t length = 0; length <= 69; length += random.integer(1, 4)) {
      check_random(variant, random.shape(random.pick({1, 1, 4}), length), false, random);
    }
    for (const Shape& shape : {Shape{}, Shape{0, 5}, Shape{256}, Shape{2100}}) {
      check_random(variant, shape, false, random);
    }
  });
}

TEST_CASE("elementwise: broadcasting") {
  for_each_variant(element_variants(), [](const Variant& variant, Random& random) {
    for (int trial = 0; variant.binary && trial < 24; ++trial) {
      Shape shape;
      for (int64_t axis = random.integer(1, 5); axis > 0; --axis) {
        shape.push_back(shape.elements() > 100 ? random.integer(1, 3)
                                               : random.pick({1, 2, 3, 7, 20}));
      }
      if (trial % 8 == 0) shape = random.pick<Shape>({{2, 4200}, {700, 7}, {3, 2, 300}});
      check_random(variant, shape, true, random);
    }
  });
}

TEST_CASE("elementwise: any executor gives the same bits" * doctest::test_suite("large")) {
  Random random("executors");
  for (const AnyExecutor& executor : parallel_executors()) {
    check_random(find_variant(element_variants(), "add_asym8sxasym8s_asym8s"), {3, 701, 131}, true,
                 random, &executor);
    check_random(find_variant(element_variants(), "requantize_asym16s_asym8s"), {270001}, false,
                 random, &executor);
    CHECK(executor.tasks_seen > 2);
  }
}

TEST_CASE("elementwise: the output may be an input") {
  for_each_variant(element_variants(), [](const Variant& variant, Random& random) {
    if (variant.input != variant.output) return;
    for_each_target([&](Target target) {
      for (const Shape& shape : {Shape{5}, Shape{301}, Shape{3, 70}}) {
        ElementCall call = draw_call(variant, random);
        const Tensor both = draw_tensor(*variant.input, shape, random);
        const Tensor other = draw_tensor(*variant.input, narrowed(shape, random), random);
        const Tensor expected = both.blank_copy();
        call.first = both.view();
        call.second = other.view();
        call.target = target;
        variant.reference(call, expected.view());
        require_ok(variant.run(call, both.view(), nullptr));
        CHECK(both.difference_from(expected) == "");
      }
    });
  });
}

// A sum that is wrong for one pair in 65,536 would escape random data.
TEST_CASE("add: every pair of bytes is exact, for many scales" * doctest::test_suite("large")) {
  for (const char* name : {"add_asym8sxasym8s_asym8s", "add_asym8uxasym8u_asym8u"}) {
    const Variant& variant = find_variant(element_variants(), name);
    Random random(name);
    Tensor first(*variant.input, {65536});
    Tensor second(*variant.input, {65536});
    first.generate([&](size_t i) { return variant.input->min + static_cast<double>(i % 256); });
    second.generate([&](size_t i) { return variant.input->min + static_cast<double>(i >> 8); });
    const Tensor expected(*variant.output, {65536});
    for (int trial = 0; trial < 60; ++trial) {
      ElementCall call = draw_call(variant, random);
      call.a.scale *= random.pick({1.0F, 1.0F, -1.0F, 4.0F, 1e-3F, 0.0F});
      call.first = first.view();
      call.second = second.view();
      variant.reference(call, expected.view());
      check_against(variant, call, expected, random);
    }
  }
}

TEST_CASE("add: extreme ratios of scales are computed, then saturated") {
  const Variant& variant = find_variant(element_variants(), "add_asym8sxasym8s_asym8s");
  Random random("ratios");
  Dense<int8_t> first(Shape{67});
  Dense<int8_t> second(Shape{67});
  Dense<int8_t> expected(Shape{67});
  first.repeat({100, 0, 0, -1});
  second.repeat({127, 1, 0, 127});
  ElementCall call = {.a = {1}, .b = {1e-5F}, .first = first.view(), .second = second.view()};
  expected.repeat({100, 0, 0, -1});
  check_against(variant, call, expected, random);
  call.output.scale = 1e-8F;
  expected.repeat({127, 127, 0, -128});
  check_against(variant, call, expected, random);
}

TEST_CASE("elementwise: bad arguments are refused") {
  for_each_variant(element_variants(), [](const Variant& variant, Random&) {
    const Tensor input(*variant.input, {4, 5});
    const Tensor output(*variant.output, {4, 5});
    const auto refuses = [&](const std::string& argument, const auto& spoil_call) {
      ElementCall call = {.first = input.view(), .second = input.view()};
      spoil_call(call);
      check_refused(variant.run(call, output.view(), nullptr), argument);
    };
    const std::string first = variant.binary ? "a" : "input";
    refuses(first + ".scale", [](ElementCall& call) { call.a.scale = NAN; });
    refuses("output.scale", [](ElementCall& call) { call.output.scale = 0; });
    refuses("clamp", [](ElementCall& call) { call.clamp = Bounds{.min = 2, .max = 1}; });
    refuses("target", [](ElementCall& call) { call.target = unsupported_target(); });
    for (const BadView& bad : spoil(input.view())) {
      refuses(first, [&](ElementCall& call) { call.first = bad.view; });
    }
    refuses("output",
            [&](ElementCall& call) { call.first = call.second = {input.view().data(), {5}}; });
    refuses("output", [&](ElementCall& call) {
      call.first = {output.memory().bytes().data() + variant.input->bytes, {4, 5}};
    });
    if (variant.binary) {
      refuses("b.scale", [](ElementCall& call) { call.b.scale = INFINITY; });
      refuses("b", [&](ElementCall& call) { call.second = {input.view().data(), {5, 4}}; });
      // A broadcast input is read again after the output has been written.
      refuses("output", [&](ElementCall& call) { call.second = {output.view().data(), {5}}; });
    }
    CHECK(output.memory().untouched());
  });
}

static_assert(*Add<asym8s>::output_shape({4, 1}, {5}) == Shape{4, 5});

TEST_CASE("lookup: takes the user's own function") {
  const int8_t input[] = {-128, -3, 0, 4, 127};
  const double offset = 2;
  const auto shifted_square = [&](double x) { return (x * x) + offset; };
  std::vector<int8_t> output(5);
  require_ok(lookup<asym8s>({input, {5}}, {output.data(), {5}}, {.custom = shifted_square}));
  CHECK(output == std::vector<int8_t>{127, 11, 2, 18, 127});
  require_ok(lookup<asym8s>({input, {5}}, {output.data(), {5}},
                            {.custom = [](double x) { return std::sqrt(x); }, .output = {1, -7}}));
  CHECK(output == std::vector<int8_t>{-7, -7, -7, -5, 4});  // NaN gives the zero point
}

template <class V, class T = StorageOf<typename V::OutputFormat>>
void check_where(Random& random) {
  const FormatInfo& format = kFormat<typename V::OutputFormat>;
  for (int64_t length = 1; length <= 140; length += random.integer(1, 9)) {
    const Shape shape = random.shape(random.pick({1, 6}), length);
    const Dense<uint8_t> flags(shape, random, 0, 1);
    const View<const bool> condition = typed<const bool>(flags.view());
    const Tensor first = draw_tensor(format, narrowed(shape, random), random);
    const Tensor second = draw_tensor(format, narrowed(shape, random), random);
    const View<const T> if_true = typed<const T>(first.view());
    const View<const T> if_false = typed<const T>(second.view());
    const Tensor expected(format, shape, random.layout());
    reference::where(condition, if_true, if_false, typed<T>(expected.view()));
    for_each_target([&](Target target) {
      const Result<V> op = V::create({.target = target});
      CHECK(*op->output_shape(shape, first.shape(), second.shape()) == shape);
      check_call([&](const AnyView& output,
                     auto) { return op->run(condition, if_true, if_false, typed<T>(output)); },
                 0, expected, random);
    });
  }
}

TEST_CASE("where: any length and broadcast") {
  Random random("where");
  check_where<where_asym8s>(random);
  check_where<where_f32>(random);
}

}  // namespace
}  // namespace qlane::test::elementwise_property_test
