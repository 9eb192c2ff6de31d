#include <doctest/doctest.h>

#include <cfloat>
#include <cmath>
#include <vector>

#include "normalization/problem.h"
#include "qlane/compat/cadence/normalization.h"
#include "qlane/reference/normalization.h"
#include "support/compat.h"

namespace qlane::test::normalization_softmax_test {
namespace {

struct Problem {
  SoftmaxVariant variant;
  SoftmaxParams params;
  Tensor input;
  Tensor expected;

  Problem(const SoftmaxVariant& chosen, const Shape& shape, int64_t axis, Random& random)
      : variant(chosen),
        params{.axis = axis},
        input(*chosen.input, shape, random.layout()),
        expected(*chosen.output, shape, random.layout()) {
    const FormatInfo& from = *chosen.input;
    const FormatInfo& to = *chosen.output;
    if (!from.is_float) {
      const double range = random.pick({0.0, 2.0, 12.0, 30.0, -12.0, 60.0, -400.0});
      params.input = {static_cast<float>(range / (from.max - from.min)), random.zero_point(from)};
    }
    if (!to.is_float) {
      params.output = {
          static_cast<float>(random.pick({1.0, 0.05, 0.002, 1e-9}) / (to.max - to.min)),
          random.zero_point(to)};
    }
    const Values kind = random.kind();
    input.generate([&](size_t) {
      return from.is_float ? random.real(-20, 20)
                           : random.value(from, kind, params.input.zero_point);
    });
  }

  // The bounds of docs/operators/normalization.md. `largest` bounds |real input| + |mask|.
  void expect(const View<const float>& mask = {}, double largest = 0) {
    const std::vector<double> results =
        reference::softmax(params, input.shape(), real_values(input, params.input), mask);
    expect_near(expected, results, params.output, [&](size_t i) {
      const double p = results[i];
      return p == 0 ? 0 : (p * (4e-6 + (0x1p-23 * -std::log(p)) + (0x1p-22 * largest))) + 1e-14;
    });
  }

  void check(Random& random, const View<const float>& mask = {}, bool parallel = false) {
    INFO(variant.name, " ", describe(input.shape()), " axis ", params.axis, " causal ",
         params.causal, " scale ", params.input.scale);
    expect(mask, mask.absent() ? 0
                               : 5 + (input.format().is_float
                                          ? 20
                                          : std::abs(params.input.scale) *
                                                (input.format().max - input.format().min)));
    for_each_target([&](Target target) {
      params.target = target;
      const Created op = variant.create(params, mask);
      require_ok(op.status());
      if (parallel) return check_parallel_runs(**op, input, expected, random);
      check_run(**op, input, expected, random);
    });
  }
};

Tensor random_mask(const Shape& input, Random& random) {
  Shape shape;
  for (auto axis = static_cast<size_t>(random.integer(0, static_cast<int64_t>(input.rank())));
       axis < input.rank(); ++axis) {
    shape.push_back(random.one_in(3) ? 1 : input[axis]);
  }
  Tensor mask(kFormat<f32>, shape, shape.rank() == 0 ? TensorLayout{} : random.layout());
  mask.generate([&](size_t) { return random.one_in(4) ? -HUGE_VAL : random.real(-5, 5); });
  return mask;
}

TEST_CASE("softmax: any axis, mask and layout gives the reference's values") {
  Random random("softmax");
  for (const SoftmaxVariant& variant : softmax_variants()) {
    for (int round = 0; round < 30; ++round) {
      const Shape shape =
          random.shape(random.pick({0, 1, 2, 6, 12}), random.integer(0, random.pick({3, 40, 140})));
      const auto rank = static_cast<int64_t>(shape.rank());
      Problem problem(variant, shape, round % 2 == 0 ? -1 : random.integer(-rank, rank - 1),
                      random);
      problem.params.causal = round % 4 == 0;
      const Tensor mask = random_mask(shape, random);
      problem.check(random, round % 3 == 0 ? typed<const float>(mask.view()) : View<const float>());
    }
  }
}

TEST_CASE("softmax: rows and columns too long to keep, and several strips") {
  Random random("long softmax");
  for (const SoftmaxVariant& variant : softmax_variants()) {
    Problem(variant, {4333}, 0, random).check(random);
    Problem(variant, {67, 67}, 0, random).check(random);
    Problem(variant, {2, 300}, 0, random).check(random);
  }
}

TEST_CASE("softmax: workers share rows and strips") {
  Random random("parallel softmax");
  const SoftmaxVariant variant = softmax_variants().front();
  Problem causal(variant, {5, 103, 257}, -1, random);
  causal.params.causal = true;
  causal.check(random, {}, true);
  Problem(variant, {3, 43700}, 0, random).check(random, {}, true);
}

TEST_CASE("softmax: it runs in place") {
  Random random("softmax in place");
  for (const Shape& shape : {Shape{3, 4200}, Shape{70, 37}}) {
    for (const int64_t axis : {0, 1}) {
      const Dense<float> input(shape, random, -9, 9);
      for_each_target([&](Target target) {
        const Dense<float> apart(shape);
        Dense<float> same(shape);
        same.generate([&](size_t i) { return input[i]; });
        require_ok(cadence::softmax(input.in(), {axis}, apart.out(), {.target = target}));
        require_ok(cadence::softmax(same.in(), {axis}, same.out(), {.target = target}));
        CHECK(same.difference_from(apart) == "");
      });
    }
  }
}

TEST_CASE("softmax: a probability of 1 saturates, and special values") {
  for_each_target([&](Target target) {
    const std::vector<int8_t> dominant = {-128, 127, -128};
    std::vector<int8_t> bytes(3);
    require_ok(
        softmax<asym8s>({dominant.data(), {3}}, {bytes.data(), {3}},
                        {.input = {0.1F, 0}, .output = {1.0F / 256, -128}, .target = target}));
    CHECK(bytes == dominant);

    // Symmetric, so that both axes give the same.
    const float hidden = -INFINITY;
    for (const int64_t axis : {0, 1}) {
      const auto apply = [&](std::vector<float> values) {
        require_ok(softmax<f32>({values.data(), {2, 2}}, {values.data(), {2, 2}},
                                {.axis = axis, .target = target}));
        return values;
      };
      CHECK(apply({hidden, hidden, hidden, -FLT_MAX}) == std::vector<float>{0, 0, 0, 1});
      for (const float bad : {NAN, INFINITY}) {
        const std::vector<float> results = apply({bad, 0, 0, 0});
        CHECK(std::isnan(results[0]));
        CHECK(std::isnan(results[axis == 0 ? 2 : 1]));
        CHECK(results[3] == 0.5F);
      }
    }
  });
}

TEST_CASE("softmax: bad arguments are refused") {
  const Dense<int8_t> input({3, 4});
  const Dense<int8_t> output({3, 4});
  const Dense<float> floats({3, 4});
  const auto call = [&](const SoftmaxParams& params, const View<const float>& mask = {}) {
    return softmax<asym8s>(input.in(), mask, output.out(), params);
  };
  check_refused(call({.axis = 2}), "axis");
  check_refused(call({.axis = INT64_MIN}), "axis");
  check_refused(call({.axis = 0, .causal = true}), "causal");
  check_refused(call({.input = {NAN, 0}}), "input.scale");
  check_refused(call({.output = {0, 0}}), "output.scale");
  check_refused(call({.output = {1, 128}}), "output.zero_point");
  check_refused(call({.target = unsupported_target()}), "target");
  for (const Shape& shape : {Shape{3}, Shape{2, 4}, Shape{1, 3, 4}})
    check_refused(call({}, {floats.in().data(), shape}), "mask");
  check_refused(call({}, {nullptr, {4}}), "mask");
  check_refused(cadence::quantized_softmax(input.in(), {.out_scale = -1}, output.out()),
                "out_scale");
  check_refused(softmax<asym8s, f32>(input.in(), floats.in(), floats.out(), {}), "output");
  check_refuses_bad_views(**softmax_variants().front().create({}, {}), input, output, "input",
                          true);
  CHECK(output.memory().untouched());
  CHECK(floats.memory().untouched());
}

}  // namespace
}  // namespace qlane::test::normalization_softmax_test
