// What the Cadence quantize entry points add to the native ones: bounds and argument names.
#include <doctest/doctest.h>

#include <array>
#include <cmath>
#include <cstdint>

#include "qlane/compat/cadence/quantize.h"
#include "support/checks.h"
#include "support/targets.h"

namespace qlane::test::cadence_quantize_test {
namespace {

using Bytes = std::array<int8_t, 4>;
using Floats = std::array<float, 4>;

constexpr Floats kReals = {-1000, -3, 5, 1000};
constexpr Bytes kStored = {-128, -1, 3, 127};

cadence::QuantizeAttributes with_bounds(int64_t min, int64_t max) {
  return {.scale = 2, .zero_point = 1, .quant_min = min, .quant_max = max};
}

TEST_CASE("cadence quantize: clamps to the bounds, which may be wider than the type") {
  for_each_target([](Target target) {
    const auto quantized = [&](int64_t min, int64_t max) {
      Bytes output = {};
      require_ok(cadence::quantize_per_tensor<int8_t>({kReals.data(), {4}}, with_bounds(min, max),
                                                      {output.data(), {4}}, {.target = target}));
      return output;
    };
    CHECK(quantized(-7, 2) == Bytes{-7, -1, 2, 2});
    CHECK(quantized(INT64_MIN, INT64_MAX) == kStored);
  });
}

TEST_CASE("cadence dequantize: ignores the bounds") {
  for_each_target([](Target target) {
    Floats output = {};
    require_ok(cadence::dequantize_per_tensor<int8_t>({kStored.data(), {4}}, with_bounds(1, 0),
                                                      {output.data(), {4}}, {.target = target}));
    CHECK(output == Floats{-258, -4, 4, 252});
  });
}

TEST_CASE("cadence quantize, dequantize: refuse bad arguments by their upstream names") {
  Bytes bytes = kStored;
  Floats floats = kReals;
  cadence::QuantizeAttributes attributes = with_bounds(-128, 127);
  cadence::Context context;
  Shape input = {4};
  Shape output = {4};
  const auto quantize = [&] {
    return cadence::quantize_per_tensor<int8_t>({floats.data(), input}, attributes,
                                                {bytes.data(), output}, context);
  };
  const auto both_refuse = [&](std::string_view argument) {
    check_refused(quantize(), argument);
    check_refused(cadence::dequantize_per_tensor<int8_t>({bytes.data(), input}, attributes,
                                                         {floats.data(), output}, context),
                  argument);
  };

  SUBCASE("scale") {
    attributes.scale = NAN;
    both_refuse("scale");
    for (const float scale : kBadDivisors) {
      attributes.scale = scale;
      check_refused(quantize(), "scale");
    }
  }
  SUBCASE("zero point") {
    attributes.zero_point = 128;
    both_refuse("zero_point");
  }
  SUBCASE("bounds") {
    attributes = with_bounds(2, 1);
    check_refused(quantize(), "quant_max");
    attributes = with_bounds(200, 300);
    check_refused(quantize(), "quant_min");
  }
  SUBCASE("input") {
    input = {-4};
    both_refuse("input");
  }
  SUBCASE("output") {
    output = {3};
    both_refuse("output");
  }
  SUBCASE("target") {
    context.target = unsupported_target();
    both_refuse("target");
  }
  CHECK(bytes == kStored);
  CHECK(floats == kReals);
}

}  // namespace
}  // namespace qlane::test::cadence_quantize_test
