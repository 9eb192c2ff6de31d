// Every quantize and dequantize variant against the reference, and their edge cases.
#include <doctest/doctest.h>

#include <cfloat>
#include <cmath>
#include <numeric>

#include "quantize/variants.h"
#include "support/checks.h"
#include "support/targets.h"
#include "support/variant_list.h"

namespace qlane::test::quantize_test {
namespace {

using Variant = ConversionVariant;

// Enough values for several workers.
constexpr size_t kSplitSize = 270001;

void for_both_directions(const std::function<void(const Variant&, Random&)>& test) {
  for_each_variant(quantize_variants(), test);
  for_each_variant(dequantize_variants(), test);
}

// On every target, through the class, its executors and the plain function.
void check_conversion(const Variant& variant, ConversionArguments arguments, const Tensor& input,
                      const Tensor& expected, Random& random) {
  INFO("scale ", arguments.quantization.scale, ", zero point ", arguments.quantization.zero_point);
  for_each_target([&](Target target) {
    arguments.target = target;
    const Created op = variant.create(arguments);
    require_ok(op.status());
    CHECK((*op)->target() == target);
    CHECK((*op)->workspace_bytes(input.shape(), 4) == 0);
    check_run(**op, input, expected, random);
    if (input.size() >= kSplitSize) check_parallel_runs(**op, input, expected, random);
    const auto call = [&](const AnyView& output, std::span<std::byte>) {
      return variant.call(arguments, input.view(), output);
    };
    check_call(call, 0, expected, random);
  });
}

// Mostly near the range of `format`, with many ties, and sometimes not finite.
double draw_real(const FormatInfo& format, const Quantization& quantization, Random& random) {
  if (random.one_in(10)) {
    return random.pick({INFINITY, -INFINITY, NAN, -NAN, FLT_MAX, -FLT_MAX, -0.0F, 1e-40F});
  }
  const double stored =
      random.value(format, random.pick({Values::kUniform, Values::kExtremes, Values::kNearZero}),
                   quantization.zero_point);
  const double offset = random.one_in(2) ? 0.5 : random.real(-300, 300);
  return (stored - quantization.zero_point + offset) * quantization.scale;
}

void check_random(const Variant& variant, const Shape& shape, Random& random) {
  const bool quantizes = variant.input->is_float;
  const FormatInfo& format = quantizes ? *variant.output : *variant.input;
  const double exponent = random.real(-30, 30);
  const ConversionArguments arguments = {
      .quantization = {.scale = static_cast<float>(
                           std::exp2(random.one_in(2) ? std::round(exponent) : exponent)),
                       .zero_point = random.zero_point(format)},
      .clamp = random.clamp(format.min, format.max)};
  Tensor input(*variant.input, shape, random.layout());
  input.generate([&](size_t) {
    return quantizes
               ? draw_real(format, arguments.quantization, random)
               : random.value(format,
                              random.pick({Values::kUniform, Values::kExtremes, Values::kNearZero}),
                              arguments.quantization.zero_point);
  });
  const Tensor expected(*variant.output, shape, random.layout());
  variant.reference(arguments, input.view(), expected.view());
  check_conversion(variant, arguments, input, expected, random);
}

// 67 copies of each value, so that it meets both whole vectors and a tail.
void check_example(std::span<const Variant> variants, std::string_view name,
                   const ConversionArguments& arguments,
                   const std::vector<std::pair<double, double>>& inputs_and_outputs) {
  Random random(name);
  const Variant& variant = find_variant(variants, name);
  for (const auto& [from, to] : inputs_and_outputs) {
    Tensor input(*variant.input, {67});
    Tensor expected(*variant.output, {67});
    input.repeat({from});
    expected.repeat({to});
    check_conversion(variant, arguments, input, expected, random);
    const Tensor by_reference = expected.blank_copy();
    variant.reference(arguments, input.view(), by_reference.view());
    CHECK(by_reference.difference_from(expected) == "");
  }
}

void check_create_refuses(const Variant& variant, std::string_view argument,
                          const ConversionArguments& arguments) {
  const Tensor input(*variant.input, {3});
  const Tensor output(*variant.output, {3});
  check_refused(variant.create(arguments).status(), argument);
  check_refused(variant.call(arguments, input.view(), output.view()), argument);
  CHECK(output.memory().untouched());
}

TEST_CASE("quantize, dequantize: every length up to 69") {
  for_both_directions([](const Variant& variant, Random& random) {
    for (int64_t length = 1; length <= 69; ++length) {
      check_random(variant, random.shape(random.pick({1, 1, 6}), length), random);
    }
  });
}

TEST_CASE("quantize, dequantize: scalar, empty and large tensors" * doctest::test_suite("large")) {
  for_both_directions([](const Variant& variant, Random& random) {
    for (const Shape& shape :
         {Shape{}, Shape{0}, Shape{0, 5}, Shape{5, 0}, Shape{1, 2, 1, 2, 1, 2, 1, 3}, Shape{257},
          Shape{kSplitSize}, Shape{3, 701, 131}}) {
      check_random(variant, shape, random);
    }
  });
}

TEST_CASE("quantize: huge values saturate and NaN gives the zero point") {
  check_example(quantize_variants(), "quantize_f32_asym8u", {.quantization = {.zero_point = 133}},
                {{INFINITY, 255}, {0x1p32, 255}, {-INFINITY, 0}, {NAN, 133}});
  check_example(quantize_variants(), "quantize_f32_asym8u",
                {.quantization = {.zero_point = 133}, .clamp = Bounds{.min = 3, .max = 100}},
                {{INFINITY, 100}, {-INFINITY, 3}, {NAN, 100}});
}

TEST_CASE("quantize: ties go to even before the zero point is added") {
  check_example(quantize_variants(), "quantize_f32_asym8s",
                {.quantization = {.scale = 2, .zero_point = 101}},
                {{1, 101}, {3, 103}, {5, 103}, {-1, 101}, {-3, 99}, {-5, 99}});
}

TEST_CASE("quantize: a 32-bit output saturates after its zero point is added") {
  check_example(quantize_variants(), "quantize_f32_asym32s", {.quantization = {.zero_point = -5}},
                {{0x1p31, INT32_MAX - 4}, {0x1p32, INT32_MAX}, {-0x1p31, INT32_MIN}, {NAN, -5}});
}

TEST_CASE("dequantize: the subtraction does not wrap") {
  check_example(dequantize_variants(), "dequantize_asym8s_f32",
                {.quantization = {.zero_point = -128}}, {{127, 255}});
  check_example(dequantize_variants(), "dequantize_asym32s_f32",
                {.quantization = {.zero_point = INT32_MAX}},
                {{INT32_MIN, -0x1p32}, {INT32_MAX - 1, -1}});
}

TEST_CASE("dequantize: a scale may be negative or zero, and a subnormal one counts as zero") {
  const auto check_scale = [](float scale, double result) {
    check_example(dequantize_variants(), "dequantize_asym8u_f32",
                  {.quantization = {.scale = scale}}, {{200, result}});
  };
  check_scale(-0.5F, -100);
  check_scale(0.0F, 0);
  check_scale(1e-39F, 0);
}

TEST_CASE("quantize: refuses bad parameters") {
  for_each_variant(quantize_variants(), [](const Variant& variant, Random&) {
    for (const float scale : kBadDivisors) {
      check_create_refuses(variant, "output.scale", {.quantization = {.scale = scale}});
    }
    for (const int32_t bad : bad_zero_points(*variant.output)) {
      check_create_refuses(variant, "output.zero_point", {.quantization = {.zero_point = bad}});
    }
    check_create_refuses(variant, "clamp", {.clamp = Bounds{.min = 2, .max = 1}});
  });
}

TEST_CASE("dequantize: refuses bad parameters") {
  for_each_variant(dequantize_variants(), [](const Variant& variant, Random&) {
    for (const float scale : {INFINITY, NAN}) {
      check_create_refuses(variant, "input.scale", {.quantization = {.scale = scale}});
    }
    for (const int32_t bad : bad_zero_points(*variant.input)) {
      check_create_refuses(variant, "input.zero_point", {.quantization = {.zero_point = bad}});
    }
  });
}

TEST_CASE("quantize, dequantize: refuse bad views and targets") {
  for_both_directions([](const Variant& variant, Random&) {
    check_create_refuses(variant, "target", {.target = unsupported_target()});
    const Created op = variant.create({});
    require_ok(op.status());
    check_refuses_bad_views(**op, Tensor(*variant.input, {4, 5}), Tensor(*variant.output, {4, 5}),
                            "input", variant.input->bytes == variant.output->bytes);
  });
}

// Needs 11 GB of memory: qlane-tests --no-skip --test-case='*32-bit index*'
TEST_CASE("quantize: more values than a 32-bit index can count" * doctest::skip()) {
  constexpr int64_t kTail = 64;
  constexpr int64_t kCount = (int64_t{1} << 31) + kTail;
  const Variant& variant = find_variant(quantize_variants(), "quantize_f32_asym8u");
  const Tensor input(*variant.input, {kCount});
  const std::span tail(typed<float>(input.view()).data() + kCount - kTail, kTail);
  std::iota(tail.begin(), tail.end(), 1.0F);
  for_each_target([&](Target target) {
    const Tensor output(*variant.output, {kCount});
    require_ok(variant.call({.target = target}, input.view(), output.view()));
    for (size_t index = kCount - (2 * kTail); index < kCount; ++index) {
      CHECK(output[index] == std::round(input[index]));
    }
  });
}

}  // namespace
}  // namespace qlane::test::quantize_test
