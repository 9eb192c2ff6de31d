#include "qlane/reference/activation.h"

#include <doctest/doctest.h>

#include <bit>
#include <cfloat>
#include <cmath>
#include <vector>

#include "qlane/variants/activation_f32_f32.h"
#include "support/compat.h"

namespace qlane::test::elementwise_activation_test {
namespace {

struct Bound {
  Function function;
  double relative_error;
  double (*exact)(double);
};

constexpr Bound kBounds[] = {{Function::kSigmoid, 5e-7, reference::sigmoid},
                             {Function::kTanh, 5e-7, [](double x) { return std::tanh(x); }},
                             {Function::kExp, 3e-7, [](double x) { return std::exp(x); }}};

std::vector<float> apply(Function function, const std::vector<float>& input, Target target) {
  std::vector<float> output(input.size());
  require_ok(activation({input.data(), {input.size()}}, {output.data(), {output.size()}},
                        {.function = function, .target = target}));
  return output;
}

std::unique_ptr<AnyOperator> create(Function function, Target target = Target::kBest) {
  Created op = erase_type(activation_f32_f32::create({.function = function, .target = target}));
  require_ok(op.status());
  return *std::move(op);
}

TEST_CASE("activation: the error bounds hold") {
  // Every binade thinly, and those in which the functions bend densely.
  std::vector<float> input = {-87.3F, 88.7F};
  for (float x = FLT_MIN; x < 87.3F;) {
    input.insert(input.end(), {x, -x});
    x = std::bit_cast<float>(std::bit_cast<uint32_t>(x) + (x < 0x1p-6F ? 1000003U : 10007U));
  }
  for (const Bound& bound : kBounds) {
    for_each_target([&](Target target) {
      const std::vector<float> output = apply(bound.function, input, target);
      size_t at = 0;
      while (at < input.size() &&
             std::abs((output[at] / bound.exact(input[at])) - 1) <= bound.relative_error)
        ++at;
      CHECK_MESSAGE(at == input.size(), "function ", static_cast<int>(bound.function), " of ",
                    input[at % input.size()]);
    });
  }
}

TEST_CASE("activation: the gated functions are within 4e-7 of the larger of 1 and the input") {
  std::vector<float> input = {-FLT_MAX, -1e20F, -100, 100, 1e20F, FLT_MAX};
  for (int i = -2000; i <= 2000; ++i) input.push_back(static_cast<float>(i) * 0.00607F);
  for (const Function function :
       {Function::kGelu, Function::kGeluTanh, Function::kSilu, Function::kHardSwish}) {
    INFO("function ", static_cast<int>(function));
    for_each_target([&](Target target) {
      const std::vector<float> output = apply(function, input, target);
      double worst = 0;
      for (size_t i = 0; i < input.size(); ++i) {
        const double error = std::abs(output[i] - reference::apply(function, input[i]));
        REQUIRE(std::isfinite(error));
        worst = std::max(worst, error / std::max(1.0F, std::abs(input[i])));
      }
      CHECK(worst <= 4e-7);
      CHECK(apply(function, {-INFINITY, -FLT_MAX, 0, INFINITY}, target) ==
            std::vector<float>{0, 0, 0, INFINITY});
      CHECK(std::isnan(apply(function, {NAN}, target)[0]));
    });
  }
}

TEST_CASE("activation: square roots") {
  for_each_target([&](Target target) {
    CHECK(apply(Function::kSqrt, {0, 2, 0x1p-140F, 6.25F, INFINITY}, target) ==
          std::vector<float>{0, 1.41421354F, 0x1p-70F, 2.5F, INFINITY});
    for (const float value : apply(Function::kSqrt, {-1, NAN}, target)) CHECK(std::isnan(value));
  });
}

TEST_CASE("activation: special values") {
  const std::vector<float> input = {-INFINITY, -FLT_MAX, -88, 0, 89, FLT_MAX, INFINITY};
  for_each_target([&](Target target) {
    CHECK(apply(Function::kSigmoid, input, target) == std::vector<float>{0, 0, 0, 0.5, 1, 1, 1});
    CHECK(apply(Function::kTanh, input, target) == std::vector<float>{-1, -1, -1, 0, 1, 1, 1});
    CHECK(apply(Function::kExp, input, target) ==
          std::vector<float>{0, 0, 0, 1, INFINITY, INFINITY, INFINITY});
    CHECK(std::signbit(apply(Function::kTanh, {-0.0F}, target)[0]));
    for (const Bound& bound : kBounds) {
      for (const float value : apply(bound.function, {NAN, -NAN}, target)) CHECK(std::isnan(value));
    }
  });
}

TEST_CASE("activation: any length and layout gives the reference's values") {
  Random random("activation");
  for (int64_t length = 0; length < 70; length += random.integer(1, 3)) {
    const Bound& bound = kBounds[length % 3];
    const Shape shape = random.shape(random.integer(1, 4), length);
    Tensor input(kFormat<f32>, shape, random.layout());
    Tensor expected(kFormat<f32>, shape, random.layout());
    input.generate([&](size_t) { return random.real(-10, 10); });
    reference::activation({.function = bound.function}, typed<const float>(input.view()),
                          typed<float>(expected.view()));
    for (size_t i = 0; i < expected.size(); ++i) {
      expected.error_bounds.push_back(std::abs(expected[i]) * (bound.relative_error + 0x1p-24));
    }
    for_each_target([&](Target target) {
      check_run(*create(bound.function, target), input, expected, random);
    });
  }
}

TEST_CASE("activation: bad arguments are refused") {
  check_refused(Activation::create({.function = static_cast<Function>(9)}).status(), "function");
  check_refused(Activation::create({.target = unsupported_target()}).status(), "target");
  const Dense<float> input({3, 4});
  const Dense<float> output({3, 4});
  check_refused(activation(input.in(), {output.out().data(), {4, 3}}, {}), "output");
  check_refused(activation({nullptr, {3, 4}}, output.out(), {}), "input");
  CHECK(output.memory().untouched());
}

}  // namespace
}  // namespace qlane::test::elementwise_activation_test
