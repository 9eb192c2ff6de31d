// The rules on integers, and their agreement with the same rules on symbols.
#include "qlane/shape/infer.h"

#include <doctest/doctest.h>

#include <array>
#include <string>

#include "qlane/shape/symbolic/dims.h"
#include "support/allocations.h"
#include "support/checks.h"
#include "support/random.h"

namespace qlane::test::shape_infer_test {
namespace {

using symbolic::Dims;

constexpr std::array<int64_t, 2> kAxes = {-1, 2};
constexpr Window kHalving = {.stride = 2, .pad_begin = 1, .pad_end = 1};

constexpr detail::ConvGeometry with_taps(int64_t taps) {
  detail::ConvGeometry geometry = {};
  geometry.axes[2].taps = taps;
  return geometry;
}

// g++ 12 once made this stride 0.
TEST_CASE("shapes: a constant expression leaves a window's defaults as they are") {
  static_assert(with_taps(3).axes[2].stride == 1);
  const volatile int64_t taps = 3;
  CHECK(with_taps(taps).axes[2].stride == 1);
}

constexpr bool rules_hold(int64_t n) {
  return *infer::broadcast({n, 1, 5}, {4, 1}) == Shape{n, 4, 5} &&
         *infer::reduce({n, 4, 5}, kAxes) == Shape{n, 4} &&
         *infer::reduce({n, 4}, {}, true) == Shape{1, 1} &&
         *infer::linear({n, 7, 16}, {10, 16}) == Shape{n, 7, 10} &&
         *infer::matmul({n, 1, 3, 4}, {5, 6, 4}, {.transpose_b = true}) == Shape{n, 5, 3, 6} &&
         *infer::conv({n, 9, 8, 3}, {16, 3, 3, 3}, {.window = kHalving}) == Shape{n, 5, 4, 16} &&
         *infer::conv({n, 5, 3}, {3, 4, 8}, {.transposed = true, .window = kHalving}) ==
             Shape{n, 10, 8} &&
         *infer::pool({n, 3, 8}, {.kernel = 2, .window = {.stride = 2}, .ceil_mode = true}) ==
             Shape{n, 2, 8} &&
         infer::lstm({7, n, 3}, {1, 20, 3})->y == Shape{7, 1, n, 5};
}

static_assert(rules_hold(2));
static_assert(infer::broadcast({5}, {3}).status().code() == Code::kWrongExtent);
static_assert(infer::reduce({3, 4}, kAxes).status().code() == Code::kWrongRank);
static_assert(infer::conv({1, 2, 2, 1}, {1, 3, 3, 1}).status().code() == Code::kWrongExtent);

TEST_CASE("shape rules: integers allocate nothing") {
  const size_t before = allocation_count();
  const bool hold = rules_hold(static_cast<int64_t>(before % 5));
  CHECK(allocation_count() == before);
  CHECK(hold);
}

TEST_CASE("shape rules: pooling counts windows as its definition does") {
  Random random("pool windows");
  for (int trial = 0; trial < 500; ++trial) {
    const int64_t length = random.integer(1, 12);
    const int64_t kernel = random.integer(1, 4);
    const int64_t stride = random.integer(1, 5);
    const int64_t dilation = random.integer(1, 2);
    const int64_t reach = (kernel - 1) * dilation + 1;
    const int64_t begin = random.integer(0, reach - 1);
    const int64_t end = random.integer(0, reach - 1);
    const bool ceil_mode = random.one_in(2);
    const int64_t limit = length + end + (ceil_mode ? stride - 1 : 0);
    int64_t count = 0;
    for (int64_t at = -begin; at < length && at + reach <= limit; at += stride) ++count;
    const Result<Shape> shape =
        infer::pool({1, length, 1}, {kernel, {stride, dilation, begin, end}, ceil_mode});
    CHECK((shape ? (*shape)[1] : 0) == count);
  }
}

// Draws shapes, and hides some of their extents behind symbols.
struct Trial {
  Shape draw(int64_t rank, std::initializer_list<int64_t> extents) const {
    Shape shape;
    for (int64_t axis = 0; axis < rank; ++axis) shape.push_back(random.pick(extents));
    return shape;
  }

  Dims hide(const Shape& shape) {
    Dims dims;
    for (const int64_t extent : shape) {
      const std::string name = random.pick({"a", "b"}) + std::to_string(extent);
      bindings[name] = extent;
      bindings[name + "_less"] = extent - 1;
      dims.push_back(random.pick<symbolic::Dim>({extent, name, symbolic::Dim(name + "_less") + 1}));
    }
    return dims;
  }

  // Symbols may hide an error, but never cause one or change a result.
  template <class Rule, class... Shapes>
  void check(const Rule& rule, const Shapes&... inputs) {
    const Result<Shape> expected = rule(inputs...);
    const Result<Dims> constant = rule(Dims(inputs)...);
    CHECK(constant.status().message() == expected.status().message());
    if (!expected || !constant) return;
    CHECK(constant->constant() == *expected);
    const Result<Dims> hidden = rule(hide(inputs)...);
    require_ok(hidden.status());
    INFO(hidden->to_string());
    const Result<Shape> bound = hidden->evaluate(bindings);
    require_ok(bound.status());
    CHECK(*bound == *expected);
    ++accepted;
  }

  Random& random;
  symbolic::Bindings bindings = {};
  int accepted = 0;
};

void for_each_trial(std::string_view seed, void (*test)(Trial&, Random&)) {
  INFO(std::string(seed));
  Random random(seed);
  Trial trial = {random};
  for (int i = 0; i < 150; ++i) test(trial, random);
  CHECK(trial.accepted >= 30);
}

Layout draw_layout(Random& random) {
  return random.pick({Layout::kChannelsFirst, Layout::kChannelsLast});
}

Window draw_window(const Trial& trial, int64_t axes) {
  return {trial.draw(axes, {1, 2, 3}), trial.draw(axes, {1, 2}), trial.draw(axes, {0, 0, 1}),
          trial.draw(axes, {0, 1, 2})};
}

TEST_CASE("shape rules: symbolic results, once bound, equal the integer ones") {
  for_each_trial("broadcast", [](Trial& trial, Random& random) {
    const Shape first = trial.draw(random.integer(0, 4), {0, 1, 1, 3, 3});
    trial.check([](const auto& a, const auto& b) { return infer::broadcast(a, b); }, first,
                trial.draw(random.integer(0, 4), {0, 1, 1, 3, 3}));
  });
  for_each_trial("reduce", [](Trial& trial, Random& random) {
    const Shape axes = trial.draw(random.integer(0, 3), {-3, -1, 0, 1, 2});
    const bool keep = random.one_in(2);
    trial.check([&](const auto& input) { return infer::reduce(input, axes, keep); },
                trial.draw(random.integer(0, 4), {0, 1, 2, 5}));
  });
  for_each_trial("linear", [](Trial& trial, Random& random) {
    const Shape weights = trial.draw(2, {2, 5});
    trial.check([](const auto& x, const auto& w) { return infer::linear(x, w); },
                trial.draw(random.integer(0, 4), {2, 5}), weights);
  });
  for_each_trial("matmul", [](Trial& trial, Random& random) {
    const infer::MatmulOptions options = {random.one_in(2), random.one_in(2)};
    const Shape first = trial.draw(random.integer(1, 5), {1, 3});
    trial.check([&](const auto& a, const auto& b) { return infer::matmul(a, b, options); }, first,
                trial.draw(random.integer(2, 4), {1, 3}));
  });
  for_each_trial("conv", [](Trial& trial, Random& random) {
    const int64_t axes = random.integer(1, 3);
    const infer::ConvOptions options = {draw_layout(random), random.one_in(2),
                                        draw_window(trial, axes), random.integer(1, 2)};
    Shape weights = trial.draw(axes + 2, {1, 2, 3});
    weights[0] = 4;
    Shape input = trial.draw(axes + 2, {1, 4, 7, 12});
    const size_t channels = detail::channel_axis(options.layout, input.rank());
    input[channels] = options.transposed ? 4 : weights[channels] * options.groups;
    trial.check([&](const auto& x) { return infer::conv(x, weights, options); }, input);
  });
  for_each_trial("pool", [](Trial& trial, Random& random) {
    const int64_t axes = random.integer(0, 2);
    const infer::PoolOptions options = {trial.draw(axes, {2, 3}), draw_window(trial, axes),
                                        random.one_in(2), draw_layout(random)};
    trial.check([&](const auto& x) { return infer::pool(x, options); },
                trial.draw(axes == 0 ? 4 : axes + 2, {0, 1, 4, 7, 12}));
  });
  for_each_trial("lstm", [](Trial& trial, Random& random) {
    const infer::LstmOptions options = {random.pick({"forward", "bidirectional"}),
                                        random.one_in(2)};
    const Shape weights = trial.draw(3, {4, 8, 20});
    trial.check(
        [&]<class S>(const S& x, const S& w) {
          const auto shapes = infer::lstm(x, w, options);
          return shapes ? Result<S>(shapes->y) : shapes.status();
        },
        trial.draw(random.integer(2, 3), {0, 1, 6}), weights);
  });
}

}  // namespace
}  // namespace qlane::test::shape_infer_test
