#include <doctest/doctest.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "conv/problem.h"
#include "qlane/dispatch/find.h"
#include "streaming/variants.h"
#include "support/allocations.h"
#include "support/checks.h"
#include "support/executors.h"
#include "support/targets.h"
#include "support/variant_list.h"

namespace qlane::test::streaming_test {
namespace {

struct StreamSize {
  int64_t streams = 1;
  int64_t frames = 1;  // of output
  int64_t taps = 3;
  int64_t groups = 1;
  int64_t inputs = 1;  // channels in each group
  int64_t outputs = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
};

// The convolution with left padding that a stream must equal.
LayerProblem padded_problem(const StreamVariant& variant, const StreamSize& size, Random& random) {
  LayerProblem problem =
      conv_problem(variant, {.batch = size.streams,
                             .image = size.frames * size.stride,
                             .kernel = size.taps,
                             .groups = size.groups,
                             .inputs = size.inputs,
                             .outputs = size.outputs,
                             .window = {.stride = size.stride,
                                        .dilation = size.dilation,
                                        .pad_begin = (size.taps - 1) * size.dilation}});
  problem.draw(random);
  return problem;
}

LayerArguments unpadded(const LayerProblem& problem, Target target = Target::kBest) {
  LayerArguments arguments = problem.arguments;
  arguments.window.pad_begin = {};
  arguments.target = target;
  return arguments;
}

AnyStream create(const StreamVariant& variant, const LayerArguments& arguments,
                 std::span<std::byte> packed = {}) {
  const Result<AnyStream> op = variant.create_stream(arguments, packed);
  require_ok(op.status());
  return *op;
}

// Copies `count` frames of each stream.
void copy_frames(const Tensor& from, int64_t from_frame, const Tensor& to, int64_t to_frame,
                 int64_t count) {
  const int64_t bytes = from.shape()[2] * static_cast<int64_t>(from.format().bytes);
  const auto at = [&](const Tensor& tensor, int64_t stream, int64_t frame) {
    return tensor.memory().bytes().data() + (((stream * tensor.shape()[1]) + frame) * bytes);
  };
  for (int64_t n = 0; n < from.shape()[0]; ++n) {
    std::copy_n(at(from, n, from_frame), count * bytes, at(to, n, to_frame));
  }
}

// Feeds the whole input in chunks of next_length() output frames, through one workspace.
Tensor stream(const AnyStream& op, const LayerProblem& problem,
              const std::function<int64_t()>& next_length, Random& random,
              const AnyExecutor& executor = kSerial) {
  const Shape& shape = problem.expected.shape();
  const int64_t stride = problem.arguments.window.stride[0];
  const Tensor history(problem.input.format(), op.history_shape(shape[0]), random.layout());
  const GuardedMemory workspace(op.workspace_bytes(problem.input.shape(), executor.workers()),
                                random.placement());
  require_ok(op.reset(history.view()));
  Tensor whole = problem.expected.blank_copy();
  for (int64_t done = 0, length = 0; done < shape[1]; done += length) {
    length = std::min(next_length(), shape[1] - done);
    const Tensor input(problem.input.format(),
                       with_extent(problem.input.shape(), 1, length * stride),
                       {.placement = random.placement()});
    const Tensor output(whole.format(), with_extent(shape, 1, length));
    copy_frames(problem.input, done * stride, input, 0, length * stride);
    REQUIRE(*op.output_shape(input.shape()) == output.shape());
    const size_t before = allocation_count();
    const Status status =
        op.run(input.view(), history.view(), output.view(), workspace.bytes(), executor);
    const size_t allocations = allocation_count() - before;
    require_ok(status);
    REQUIRE(allocations == 0);
    copy_frames(output, 0, whole, done, length);
  }
  REQUIRE(workspace.margins_untouched());
  REQUIRE(history.memory().margins_untouched());
  return whole;
}

void check_any_cut(const StreamVariant& variant, const StreamSize& size, int64_t longest_chunk,
                   Random& random) {
  const LayerProblem problem = padded_problem(variant, size, random);
  INFO(problem.description());
  for_each_target([&](Target target) {
    const AnyStream op = create(variant, unpadded(problem, target));
    Tensor whole = stream(op, problem, [&] { return size.frames; }, random);
    const auto ragged = [&] { return random.one_in(2) ? 1 : random.integer(0, longest_chunk); };
    CHECK(stream(op, problem, ragged, random).difference_from(whole) == "");
    whole.forgive_errors(problem.expected);
    CHECK(whole.difference_from(problem.expected) == "");
  });
}

TEST_CASE("streaming conv: any cut equals the convolution with left padding") {
  for_each_variant(stream_variants(), [](const StreamVariant& variant, Random& random) {
    for (int round = 0; round < 18; ++round) {
      const int kind = round % 3;  // dense, depthwise, grouped
      check_any_cut(variant,
                    {.streams = random.pick({1, 1, 3}),
                     .frames = random.integer(1, 24),
                     .taps = random.integer(1, 6),
                     .groups = kind == 0 ? 1 : random.integer(2, kind == 1 ? 70 : 3),
                     .inputs = kind == 1 ? 1 : random.integer(1, 20),
                     .outputs = random.integer(1, kind == 1 ? 2 : 12),
                     .stride = random.pick({1, 1, 1, 2, 5}),
                     .dilation = random.pick({1, 1, 2, 7})},
                    9, random);
    }
  });
}

TEST_CASE("streaming conv: long chunks and large batches take several blocks") {
  for_each_variant(stream_variants(), [](const StreamVariant& variant, Random& random) {
    for (const StreamSize& size : {StreamSize{.streams = 2, .frames = 900, .dilation = 500},
                                   {.frames = 900, .groups = 2, .stride = 2},
                                   {.streams = 3, .frames = 300, .groups = 2, .dilation = 3}}) {
      check_any_cut(variant, size, size.frames, random);
    }
  });
}

TEST_CASE("streaming conv: every executor gives the same bits, from the caller's packed memory") {
  Random random("executors");
  const StreamVariant& variant = stream_variants().front();
  for (const int64_t groups : {1, 2}) {
    LayerProblem problem = conv_problem(variant, {.image = 200,
                                                  .kernel = 3,
                                                  .groups = groups,
                                                  .inputs = 96,
                                                  .outputs = 96,
                                                  .window = {.stride = 1, .pad_begin = 2}});
    problem.draw_operands(Values::kUniform, random);
    problem.draw_output_stage(random);
    const GuardedMemory packed(*variant.packed_bytes(unpadded(problem)), Placement::kOdd);
    const AnyStream op = create(variant, unpadded(problem), packed.bytes());
    const Tensor serial = stream(op, problem, [] { return 200; }, random);
    check_run(*problem.create(supported_targets().front()), problem.input, serial, random);
    for (const AnyExecutor& executor : parallel_executors()) {
      CHECK(
          stream(op, problem, [] { return 200; }, random, executor).difference_from(serial) == "");
      CHECK(executor.tasks_seen > 1);
    }
    CHECK(packed.margins_untouched());
  }
}

TEST_CASE("streaming conv: bad parameters are refused") {
  for_each_variant(stream_variants(), [](const StreamVariant& variant, Random& random) {
    const LayerProblem problem = padded_problem(variant, {.inputs = 4, .outputs = 6}, random);
    const auto refuses = [&](std::string_view argument, const Spoil& spoil) {
      LayerArguments arguments = unpadded(problem);
      spoil(arguments);
      check_refused(variant.packed_bytes(arguments).status(), argument);
      check_refused(variant.create_stream(arguments, {}).status(), argument);
    };
    for (const BadView& bad : spoil(problem.weights.view())) {
      refuses("weights", [&](LayerArguments& given) { given.weights = bad.view; });
    }
    refuses("window.pad_begin", [](LayerArguments& given) { given.window.pad_begin = 2; });
    refuses("window.pad_end", [](LayerArguments& given) { given.window.pad_end = 1; });
    refuses("window.stride", [](LayerArguments& given) { given.window.stride = 0; });
    refuses("window.dilation", [](LayerArguments& given) {
      given.weights = {given.weights.data(), {1, 1 << 20, 1}};
      given.window.dilation = 1 << 30;
    });
    refuses("groups", [](LayerArguments& given) { given.groups = 4; });
    refuses("weight_scales", [](LayerArguments& given) { given.weight_scales = {1, 1}; });
    refuses("target", [](LayerArguments& given) { given.target = unsupported_target(); });
    const GuardedMemory packed(*variant.packed_bytes(unpadded(problem)) - 1, Placement::kAtEnd);
    check_refused(variant.create_stream(unpadded(problem), packed.bytes()).status(), "packed");
  });
}

TEST_CASE("streaming conv: a refused call changes neither history nor output") {
  for_each_variant(stream_variants(), [](const StreamVariant& variant, Random& random) {
    const LayerProblem problem = padded_problem(
        variant, {.streams = 2, .frames = 2, .inputs = 4, .outputs = 6, .stride = 2}, random);
    const GuardedMemory packed(*variant.packed_bytes(unpadded(problem)), Placement::kAtStart);
    const AnyStream op = create(variant, unpadded(problem), packed.bytes());
    const Tensor history(problem.input.format(), op.history_shape(2));
    const Tensor output = problem.expected.blank_copy();
    const GuardedMemory memory(op.workspace_bytes(problem.input.shape(), 1), Placement::kAtStart);
    const AnyView& x = problem.input.view();
    const AnyView& h = history.view();
    const AnyView& y = output.view();
    const auto run = [&](const AnyView& from, const AnyView& past, const AnyView& to) {
      return op.run(from, past, to, memory.bytes(), kSerial);
    };
    check_refused(run(x, h, y), "history", Code::kInvalidValue);
    const Tensor fresh = history.blank_copy();
    require_ok(op.reset(h));
    require_ok(op.reset(fresh.view()));

    for (const BadView& bad : spoil(x)) check_refused(run(bad.view, h, y), "input");
    for (const BadView& bad : spoil(y)) check_refused(run(x, h, bad.view), "output");
    for (const BadView& bad : spoil(h)) {
      check_refused(run(x, bad.view, y), "history");
      check_refused(op.reset(bad.view), "history");
    }
    check_refused(run({x.data(), {2, 3, 4}}, h, y), "input", Code::kWrongExtent);
    check_refused(run(x, {h.data(), op.history_shape(1)}, y), "history", Code::kWrongExtent);
    check_refused(run({h.data(), x.shape()}, h, y), "history", Code::kOverlap);
    check_refused(run({y.data(), x.shape()}, h, y), "output", Code::kOverlap);
    check_refused(run(x, {packed.bytes().data(), h.shape()}, y), "history", Code::kOverlap);
    check_refused(run(x, h, {packed.bytes().data(), y.shape()}), "output", Code::kOverlap);
    check_refused(run(x, {memory.bytes().data(), h.shape()}, y), "workspace", Code::kOverlap);
    check_refused(op.run(x, h, y, memory.bytes().first(64), kSerial), "workspace");
    CHECK(history.difference_from(fresh) == "");
    CHECK(output.memory().untouched());
  });
}

}  // namespace
}  // namespace qlane::test::streaming_test
