// Pooling against the reference, its edge cases and its refusals.
#include "qlane/ops/pool.h"

#include <cmath>
#include <limits>
#include <vector>

#include "qlane/compat/cadence/pool.h"
#include "qlane/reference/pool.h"
#include "support/compat.h"

namespace qlane::test::pool_test {
namespace {

constexpr Layout kLayouts[] = {Layout::kChannelsFirst, Layout::kChannelsLast};

template <class T, class Params>
using PoolOf = std::conditional_t<std::is_same_v<Params, AvgPoolParams>,
                                  AvgPool<detail::FormatOf<T>>, MaxPool<detail::FormatOf<T>>>;

Shape input_shape(Layout layout, int64_t items, int64_t channels, const Shape& image) {
  Shape shape = {items};
  if (layout == Layout::kChannelsFirst) shape.push_back(channels);
  for (const int64_t extent : image) shape.push_back(extent);
  if (layout == Layout::kChannelsLast) shape.push_back(channels);
  return shape;
}

// The integers of T, or floats whose sums are exact.
template <class T>
constexpr detail::Range kValues = detail::kRangeOf<std::conditional_t<sizeof(T) == 4, int8_t, T>>;

// Returns false if the window leaves no output.
template <class T, class Params>
bool check_pool(Params params, const Dense<T>& input, Random& random, bool parallel = false) {
  using Op = PoolOf<T, Params>;
  INFO("input ", describe(input.shape()), ", kernel ", describe(params.kernel));
  const Result<Op> best = Op::create(params);
  require_ok(best.status());
  const Result<Shape> shape = best->output_shape(input.shape());
  if (!shape) return false;
  const Dense<T> expected(*shape);
  if constexpr (std::is_same_v<Params, AvgPoolParams>) {
    reference::avg_pool(params, input.in(), expected.out());
  } else {
    reference::max_pool(params, input.in(), expected.out());
  }
  const auto check = [&](const Op& op, const auto& executor) {
    const auto call = [&](const AnyView& output, std::span<std::byte> workspace) {
      return op.run(input.in(), typed<T>(output), workspace, executor);
    };
    check_call(call, op.workspace_bytes(input.shape(), executor.workers()), expected, random);
  };
  for_each_target([&](Target target) {
    params.target = target;
    check(*Op::create(params), SerialExecutor{});
  });
  if (!parallel) return true;
  for (const AnyExecutor& executor : parallel_executors()) {
    check(*best, executor);
    CHECK(executor.tasks_seen > 1);
  }
  return true;
}

// Gives the shape of an input.
template <class Params>
Shape draw_windows(Params& params, bool dilates, Random& random) {
  params.layout = kLayouts[random.integer(0, 1)];
  params.ceil_mode = random.one_in(2);
  const int64_t axes = random.pick({1, 2, 2});
  const int64_t channels = random.pick({0, 1, 1, 1, 2, 3, 5, 8, 17, 33, 70, 131});
  const bool global = random.one_in(8);
  Shape image;
  for (int64_t axis = 0; axis < axes; ++axis) {
    image.push_back(random.integer(1, axis + 1 == axes ? 4 + (140 / (channels + 1)) : 7));
    if (global) continue;
    const int64_t taps = random.pick({1, 2, 2, 3, 3, 4, 5, 7});
    const int64_t dilation = dilates ? random.pick({1, 1, 2, 3}) : 1;
    const auto pad = [&] {
      return random.one_in(2) ? 0 : random.integer(0, (taps - 1) * dilation);
    };
    params.kernel.push_back(taps);
    params.window.stride.push_back(random.pick({1, 1, 2, 2, 3, 4}));
    params.window.dilation.push_back(dilation);
    params.window.pad_begin.push_back(pad());
    params.window.pad_end.push_back(pad());
  }
  return input_shape(params.layout, random.pick({1, 1, 1, 2}), channels, image);
}

template <class T>
AvgPoolParams draw_averaging(Random& random) {
  AvgPoolParams params = {.count_include_pad = random.one_in(2)};
  if (random.one_in(4)) params.divisor_override = random.pick({1, 2, 6, 64, -3, 1 << 24});
  if constexpr (std::is_integral_v<T>) {
    const auto zero_point = [&] { return random.zero_point(kFormat<detail::FormatOf<T>>); };
    params.input = params.output = {0.5F, zero_point()};
    if (random.one_in(4)) params.output = {random.pick({0.5F, 0.37F, 1e-9F}), zero_point()};
  }
  return params;
}

TEST_CASE_TEMPLATE("pool: random windows", T, int8_t, uint8_t, int16_t, float) {
  Random random("pool");
  const auto check = [&](auto params, bool dilates) {
    const Shape shape = draw_windows(params, dilates, random);
    return check_pool(params, Dense<T>(shape, random, kValues<T>.min, kValues<T>.max), random);
  };
  for (int done = 0; done < 60;) done += check(MaxPoolParams{}, true) ? 1 : 0;
  for (int done = 0; done < 90;) done += check(draw_averaging<T>(random), false) ? 1 : 0;
}

TEST_CASE_TEMPLATE("pool: sums at the limits of their types", T, int8_t, uint8_t, int16_t, float) {
  Random random("pool limits");
  for (const int64_t pixels : {128, 129, 256, 257, 530, 16385, 32768, 32769}) {
    for (const int64_t end : {kValues<T>.min, kValues<T>.max - 1}) {
      AvgPoolParams params = draw_averaging<T>(random);
      params.layout = kLayouts[random.integer(0, 1)];
      const Shape shape = input_shape(params.layout, 1, pixels > 2048 ? 1 : 3, {pixels});
      const Dense<T> input(shape, random, end, end + 1);
      CHECK(check_pool(params, input, random));
      CHECK(check_pool(MaxPoolParams{.layout = params.layout}, input, random));
    }
  }
}

TEST_CASE_TEMPLATE("pool: large windows", T, int8_t, uint8_t, int16_t, float) {
  Random random("pool large windows");
  for (const Layout layout : kLayouts) {
    const auto check = [&](int64_t channels, const Shape& image, const Shape& kernel) {
      const Dense<T> input(input_shape(layout, 2, channels, image), random, kValues<T>.min,
                           kValues<T>.max);
      AvgPoolParams params = draw_averaging<T>(random);
      params.kernel = kernel;
      params.layout = layout;
      CHECK(check_pool(params, input, random));
      CHECK(check_pool(MaxPoolParams{.kernel = kernel, .layout = layout}, input, random));
    };
    check(5, {23, 25}, {});
    check(33, {17, 17}, {});
    check(2, {19, 21}, {17, 18});
    check(2, {259, 3}, {257, 2});
  }
}

TEST_CASE("pool: many blocks, on every executor" * doctest::test_suite("large")) {
  Random random("pool blocks");
  for (const Layout layout : kLayouts) {
    const auto check = [&](int64_t channels, const Shape& image, const Shape& kernel, int stride) {
      const Dense<int16_t> input(input_shape(layout, 1, channels, image), random);
      const Window window = {.stride = stride, .pad_begin = 1};
      CHECK(check_pool(MaxPoolParams{kernel, window, true, layout}, input, random, true));
      CHECK(check_pool(AvgPoolParams{.kernel = kernel, .window = window, .layout = layout}, input,
                       random, true));
    };
    check(37, {83, 85}, {3, 3}, 2);
    check(1001, {13, 14}, {4, 4}, 1);
    check(1, {250000}, {2}, 2);
  }
}

template <class T, class Op>
std::vector<T> pooled(const Result<Op>& op, const std::vector<T>& values) {
  require_ok(op.status());
  const Shape shape = {1, values.size(), 1};
  std::vector<std::byte> workspace(op->workspace_bytes(shape));
  const Shape output_shape = *op->output_shape(shape);
  std::vector<T> output(output_shape.elements());
  require_ok(op->run({values.data(), shape}, {output.data(), output_shape}, workspace));
  return output;
}

TEST_CASE("pool: the overhang of ceil mode is not counted") {
  const auto op = AvgPool<asym8s>::create(
      {.kernel = 2, .window = {.stride = 2}, .ceil_mode = true, .count_include_pad = true});
  CHECK(pooled<int8_t>(op, {100, 100, 100}) == std::vector<int8_t>{100, 100});
}

TEST_CASE("pool: ties go to the even stored value, whatever the zero point") {
  const Quantization odd = {0.1F, 3};
  const auto op = AvgPool<asym8s>::create({.kernel = 2, .input = odd, .output = odd});
  CHECK(pooled<int8_t>(op, {0, 1, 2, -3, -4}) == std::vector<int8_t>{0, 2, 0, -4});
}

TEST_CASE("pool: a NaN wins, and padding does not") {
  constexpr float kLow = -std::numeric_limits<float>::infinity();
  const auto op = MaxPool<f32>::create({.kernel = 2, .window = {.pad_begin = 1}});
  const auto output = pooled<float>(op, {kLow, std::nanf(""), 1.0F, -2.0F});
  CHECK(output[0] == kLow);
  CHECK(std::isnan(output[1]));
  CHECK(std::isnan(output[2]));
  CHECK(output[3] == 1.0F);
}

TEST_CASE("pool: bad parameters") {
  const auto refuses = [](std::string_view argument, const AvgPoolParams& params) {
    check_refused(AvgPool<asym8s>::create(params).status(), argument);
  };
  refuses("kernel", {.kernel = {2, 2, 2}});
  refuses("kernel", {.kernel = {2, 0}});
  refuses("kernel", {.kernel = {1 << 30, 1 << 30}});
  refuses("window", {.window = {.stride = 2}});
  refuses("window.stride", {.kernel = 2, .window = {.stride = 0}});
  refuses("window.dilation", {.kernel = 2, .window = {.dilation = 2}});
  refuses("window.pad_end", {.kernel = 2, .window = {.pad_end = 2}});
  refuses("divisor_override", {.divisor_override = int64_t{1} << 31});
  refuses("input.zero_point", {.input = {.zero_point = 128}});
  refuses("output.scale", {.output = {.scale = 0.0F}});
  refuses("output.scale", {.input = {.scale = 1e30F}, .output = {.scale = 1e-30F}});
  refuses("target", {.target = unsupported_target()});
}

struct CadenceCall {
  View<const int8_t> input;
  cadence::AvgPool2dAttributes attributes = {.kernel_size = {2, 2}};
  View<int8_t> output = {};
  compat::Context context = {};

  Status operator()() const { return cadence::avg_pool2d(input, attributes, output, context); }
};

TEST_CASE("pool: a refused call writes nothing") {
  Random random("pool refusals");
  const Dense<int8_t> input({1, 3, 4, 6}, random);
  const CadenceCall good = {input.in()};
  const Refusals<CadenceCall, int8_t> refuses(
      good, {1, 3, 2, 3},
      cadence::avg_pool2d_workspace_bytes<int8_t>(input.shape(), good.attributes));
  refuses("kernel_size", [](CadenceCall& call) { call.attributes.kernel_size = {2}; });
  refuses("padding", [](CadenceCall& call) { call.attributes.padding = {0, 2}; });
  refuses("divisor_override", [](CadenceCall& call) { call.attributes.divisor_override = 0; });
  refuses("in_zero_point", [](CadenceCall& call) { call.attributes.in_zero_point = 128; });
  refuses("output", [&](CadenceCall& call) { call.output = {input.out().data(), {1, 3, 2, 3}}; });
  refuses.view("input", &CadenceCall::input, {{3, 4, 6}, {1, 3, 1, 6}, {1, 3, 0, 6}});
  refuses.output_and_context("output");
}

TEST_CASE("pool: Cadence's names fix the layout") {
  const int8_t input[] = {1, 2, 4, 3};
  int8_t output[2] = {};
  std::vector<std::byte> workspace(1 << 16);
  require_ok(cadence::quantized_max_pool2d_nhwc<int8_t>(
      {input, {1, 1, 2, 2}}, {.kernel_size = {1, 2}}, {output, {1, 1, 1, 2}}, {workspace}));
  CHECK(std::vector(output, output + 2) == std::vector<int8_t>{4, 3});
  require_ok(cadence::quantized_max_pool2d_nchw<int8_t>(
      {input, {1, 2, 1, 2}}, {.kernel_size = {1, 2}, .channel_last = true}, {output, {1, 2, 1, 1}},
      {workspace}));
  CHECK(std::vector(output, output + 2) == std::vector<int8_t>{2, 4});
}

}  // namespace
}  // namespace qlane::test::pool_test
