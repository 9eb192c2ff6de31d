// im2row and transposed im2row against the reference, and their refusals.
#include "qlane/ops/im2row.h"

#include <vector>

#include "qlane/reference/im2row.h"
#include "support/compat.h"

namespace qlane::test::im2row_test {
namespace {

constexpr Layout kLayouts[] = {Layout::kChannelsFirst, Layout::kChannelsLast};

Shape input_shape(Layout layout, int64_t items, int64_t channels, const Shape& image) {
  Shape shape = {items};
  if (layout == Layout::kChannelsFirst) shape.push_back(channels);
  for (const int64_t extent : image) shape.push_back(extent);
  if (layout == Layout::kChannelsLast) shape.push_back(channels);
  return shape;
}

// Returns false if the window leaves no output.
template <class T, bool kTransposed>
bool check_rows(Im2RowParams params, const Shape& shape, Random& random, bool parallel = false) {
  using Op = detail::RowGatherer<T, kTransposed>;
  INFO("input ", describe(shape), ", kernel ", describe(params.kernel));
  const Result<Op> best = Op::create(params);
  require_ok(best.status());
  const Result<Shape> rows = best->output_shape(shape);
  if (!rows) return false;

  const Dense<T> input(shape, random, -128, 127);
  const Dense<int32_t> zero_points({random.pick<int64_t>({0, 1, shape[0]})}, random, -128, 127);
  const Dense<T> expected(*rows);
  reference::gather_rows(params, kTransposed, input.in(), zero_points.values(), expected.out());
  const auto check = [&](const Op& op, const auto& executor) {
    const auto call = [&](const AnyView& output, std::span<std::byte> workspace) {
      return op.run(input.in(), zero_points.values(), typed<T>(output), workspace, executor);
    };
    check_call(call, op.workspace_bytes(shape, executor.workers()), expected, random);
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

template <class T, bool kTransposed>
bool check_random_rows(Random& random) {
  Im2RowParams params = {.layout = kLayouts[random.integer(0, 1)],
                         .order = kLayouts[random.integer(0, 1)]};
  Shape image;
  const int64_t axes = random.integer(1, 3);
  for (int64_t axis = 0; axis < axes; ++axis) {
    image.push_back(random.integer(1, axis + 1 == axes ? 40 / axes : 4));
    params.kernel.push_back(random.integer(1, axes == 3 ? 2 : 5));
    params.window.stride.push_back(random.pick({1, 1, 2, 3}));
    params.window.dilation.push_back(random.pick({1, 1, 1, 2, 3}));
    params.window.pad_begin.push_back(random.pick({0, 0, 1, 2, 6}));
    params.window.pad_end.push_back(random.pick({0, 0, 1, 3}));
    if (kTransposed) params.window.output_padding.push_back(random.pick({0, 0, 1, 2}));
  }
  const int64_t channels = random.pick({0, 1, 2, 3, 3, 5, 8, 17, 35});
  return check_rows<T, kTransposed>(
      params, input_shape(params.layout, random.pick({0, 1, 1, 1, 2, 3}), channels, image), random);
}

TEST_CASE_TEMPLATE("im2row: random geometries", T, int8_t, int16_t, float, double) {
  Random random("im2row");
  for (int done = 0; done < 150;) done += check_random_rows<T, false>(random) ? 1 : 0;
  for (int done = 0; done < 100;) done += check_random_rows<T, true>(random) ? 1 : 0;
}

TEST_CASE("im2row: many blocks, on every executor" * doctest::test_suite("large")) {
  Random random("im2row blocks");
  for (const Layout layout : kLayouts) {
    for (const Layout order : kLayouts) {
      Im2RowParams params = {
          .kernel = {3, 3}, .window = {.pad_begin = 1}, .layout = layout, .order = order};
      CHECK(check_rows<int8_t, false>(params, input_shape(layout, 2, 37, {29, 35}), random, true));
      params.window.stride = 2;
      CHECK(check_rows<float, true>(params, input_shape(layout, 1, 19, {15, 16}), random, true));
    }
  }
}

TEST_CASE("im2row: the taps of both forms") {
  const int8_t input[] = {1, 2};
  std::vector<int8_t> rows(6);
  require_ok(im2row<int8_t>({.kernel = 2, .window = {.pad_begin = 1, .pad_end = 1}},
                            {input, {1, 2, 1}}, 9, {rows.data(), {1, 3, 2}}, {}));
  CHECK(rows == std::vector<int8_t>{9, 1, 1, 2, 2, 9});
  rows.resize(8);
  require_ok(transposed_im2row<int8_t>({.kernel = 2, .window = {.stride = 2}}, {input, {1, 2, 1}},
                                       9, {rows.data(), {1, 4, 2}}, {}));
  CHECK(rows == std::vector<int8_t>{9, 1, 1, 9, 9, 2, 2, 9});
}

struct NativeCall {
  Im2RowParams params;
  View<const int8_t> input;
  PerChannel<int32_t> zero_points = {};
  View<int8_t> output = {};
  compat::Context context = {};

  Status operator()() {
    params.target = context.target;
    return im2row(params, input, zero_points, output, context.workspace);
  }
};

TEST_CASE("im2row: refuses bad arguments") {
  using Call = NativeCall;
  const Dense<int8_t> input({2, 3, 4, 5});
  const Im2RowParams params = {.kernel = {2, 3}, .layout = Layout::kChannelsFirst};
  const Refusals<Call, int8_t> refuses(
      {params, input.in()}, {2, 9, 18},
      Im2Row<int8_t>::create(params)->workspace_bytes(input.shape()));
  for (const Shape& kernel :
       {Shape{}, Shape{1, 1, 1, 1}, Shape{2, 0}, Shape{-1, 2}, Shape{1 << 30, 1 << 30}}) {
    refuses("kernel", [&](Call& c) { c.params.kernel = kernel; });
  }
  refuses("window.stride", [](Call& c) { c.params.window.stride = 0; });
  refuses("window.dilation", [](Call& c) { c.params.window.dilation = {1, 1, 1}; });
  refuses("window.pad_begin", [](Call& c) { c.params.window.pad_begin = -1; });
  refuses("window.output_padding", [](Call& c) { c.params.window.output_padding = 1; });
  refuses("output", [](Call& c) { c.params.window.pad_end = INT32_MAX; });
  refuses.view("input", &Call::input, {{2, 3, 20}, {2, 3, 1, 5}, {2, -3, 4, 5}});
  refuses("input", [](Call& c) { c.input = {c.input.data(), {2, 3, 4, 4}, {60, 20, 5, 1}}; });
  refuses("zero_points", [](Call& c) { c.zero_points = 128; });
  const int32_t three[3] = {};
  refuses("zero_points", [&](Call& c) { c.zero_points = three; });
  refuses("output", [](Call& c) { c.input = {c.output.data(), c.input.shape()}; });
  refuses.output_and_context("output");
}

}  // namespace
}  // namespace qlane::test::im2row_test
