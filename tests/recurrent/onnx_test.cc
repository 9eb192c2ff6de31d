// The conformance vectors check the values. These tests relate calls to one another, at sizes that
// the vectors do not reach.
#include <doctest/doctest.h>

#include <cmath>
#include <cstring>
#include <vector>

#include "qlane/compat/onnx/lstm.h"
#include "support/allocations.h"
#include "support/compat.h"
#include "support/executors.h"

namespace qlane::test::recurrent_onnx_test {
namespace {

Dense<float> random_floats(const Shape& shape, double min, double max, Random& random) {
  Dense<float> tensor(shape);
  tensor.generate([&](size_t) { return random.real(min, max); });
  return tensor;
}

struct Results {
  explicit Results(const onnx::LstmShapes& shapes)
      : y(shapes.y), y_h(shapes.state), y_c(shapes.state) {}

  onnx::LstmOutputs views() const { return {.y = y.out(), .y_h = y_h.out(), .y_c = y_c.out()}; }

  void check_state_equals(const Results& expected) const {
    CHECK(y_h.difference_from(expected.y_h) == "");
    CHECK(y_c.difference_from(expected.y_c) == "");
  }
  void check_equals(const Results& expected) const {
    CHECK(y.difference_from(expected.y) == "");
    check_state_equals(expected);
  }

  Dense<float> y;
  Dense<float> y_h;
  Dense<float> y_c;
};

template <class W>
struct Node {
  Node(const Shape& size, int64_t units, std::string_view direction, Random& source)
      : random(source),
        attributes{.hidden_size = units, .direction = direction, .input_forget = source.one_in(3)},
        shapes(*onnx::dynamic_quantize_lstm_output_shapes(size, attributes)),
        directions(shapes.state[0]),
        x(random_floats(size, -1, 1, random)),
        lengths({size[1]}, random, 0, size[0]),
        initial_h(random_floats(shapes.state, -1, 1, random)),
        initial_c(random_floats(shapes.state, -1, 1, random)),
        w({directions, size[2], 4 * units}, random),
        r({directions, units, 4 * units}, random),
        b(random_floats({directions, 8 * units}, -1, 1, random)),
        p(random_floats({directions, 3 * units}, -1, 1, random)),
        w_scale(random_scales()),
        r_scale(random_scales()),
        w_zero_point(w_scale.shape(), random),
        r_zero_point(r_scale.shape(), random) {}

  Dense<float> random_scales() const {
    const Shape shape =
        random.one_in(2) ? Shape{directions} : Shape{directions, 4 * attributes.hidden_size};
    return random_floats(shape, 0.001, 0.003, random);
  }

  Result<onnx::DynamicQuantizeLstm<W>> create(Target target = Target::kBest) const {
    return onnx::DynamicQuantizeLstm<W>::create(weights, attributes, target);
  }

  void call(size_t bytes, const std::function<Status(std::span<std::byte>)>& with_workspace) const {
    const GuardedMemory workspace(bytes, random.placement());
    const size_t before = allocation_count();
    const Status status = with_workspace(workspace.bytes());
    const size_t allocations = allocation_count() - before;
    require_ok(status);
    REQUIRE(allocations == 0);
    REQUIRE(workspace.margins_untouched());
  }

  void run_plain(const onnx::LstmOutputs& outputs, Target target = Target::kBest) const {
    call(onnx::dynamic_quantize_lstm_workspace_bytes<W>(x.shape(), attributes, target),
         [&](std::span<std::byte> workspace) {
           return onnx::dynamic_quantize_lstm(inputs, weights, attributes, outputs,
                                              {.workspace = workspace, .target = target});
         });
  }

  Results plain(Target target = Target::kBest) const {
    Results results(shapes);
    run_plain(results.views(), target);
    return results;
  }

  Results prepared(Target target, const AnyExecutor& executor = kSerial) const {
    const auto op = create(target);
    require_ok(op.status());
    Results results(shapes);
    call(op->workspace_bytes(x.shape(), executor.workers()), [&](std::span<std::byte> workspace) {
      return op->run(inputs, results.views(), workspace, executor);
    });
    return results;
  }

  Random& random;
  onnx::LstmAttributes attributes;
  onnx::LstmShapes shapes;
  int64_t directions;
  Dense<float> x;
  Dense<int32_t> lengths;
  Dense<float> initial_h, initial_c;
  Dense<W> w, r;
  Dense<float> b, p, w_scale, r_scale;
  Dense<W> w_zero_point, r_zero_point;
  onnx::LstmInputs inputs = {x.in(), lengths.in(), initial_h.in(), initial_c.in()};
  onnx::LstmWeights<W> weights = {w.in(),       r.in(),           b.in(),
                                  p.in(),       w_scale.in(),     w_zero_point.in(),
                                  r_scale.in(), r_zero_point.in()};
};

TEST_CASE_TEMPLATE("DynamicQuantizeLSTM: prepared and plain agree", W, int8_t, uint8_t) {
  Random random("prepared");
  for (int round = 0; round < 18; ++round) {
    Node<W> node({random.integer(0, 9), random.integer(0, 5), random.integer(0, 40)},
                 random.integer(1, 35), random.pick({"forward", "reverse", "bidirectional"}),
                 random);
    if (random.one_in(2)) node.inputs = {.x = node.x.in()};
    if (random.one_in(3)) node.weights.w_zero_point = node.weights.r_zero_point = {};
    if (random.one_in(3)) node.weights.b = node.weights.p = {};
    INFO(describe(node.shapes.y));
    for_each_target([&](Target target) { node.prepared(target).check_equals(node.plain(target)); });
  }
}

TEST_CASE("DynamicQuantizeLSTM: every executor gives the same bits") {
  Random random("executors");
  const Node<int8_t> node({2, 40, 200}, 100, "forward", random);
  const Results serial = node.plain();
  for (const AnyExecutor& executor : parallel_executors()) {
    node.prepared(Target::kBest, executor).check_equals(serial);
    CHECK(executor.tasks_seen > 1);
  }
}

TEST_CASE("DynamicQuantizeLSTM: reverse is forward on each row's own steps, reversed") {
  constexpr size_t kBatch = 3;
  constexpr size_t kWidth = 6;
  Random random("reverse");
  for (const auto& lengths : {std::vector<double>{290, 0, 171}, {280}, {300}}) {
    Node<uint8_t> node({300, kBatch, kWidth}, kWidth, "reverse", random);
    node.lengths.repeat(lengths);
    const auto mirrored = [&](const Tensor& tensor) {
      Dense<float> copy(tensor.shape());
      copy.generate([&](size_t i) {
        constexpr size_t kStep = kBatch * kWidth;
        const auto length = static_cast<size_t>(node.lengths[i / kWidth % kBatch]);
        return tensor[i / kStep < length ? ((length - 1 - (i / kStep)) * kStep) + (i % kStep) : i];
      });
      return copy;
    };
    const Results reverse = node.plain();
    const Dense<float> x = mirrored(node.x);
    node.inputs.x = x.in();
    node.attributes.direction = "forward";
    const Results forward = node.plain();
    forward.check_state_equals(reverse);
    CHECK(mirrored(forward.y).difference_from(reverse.y) == "");
    CHECK(forward.y[forward.y.size() - 1] == (lengths[0] == 300 ? forward.y_h[17] : 0));
  }
}

TEST_CASE("DynamicQuantizeLSTM: outputs may be absent, and a state may be updated in place") {
  Random random("in place");
  const Node<int8_t> node({5, 4, 7}, 9, "bidirectional", random);
  const Results expected = node.plain();
  const Results only_y(node.shapes);
  node.run_plain({.y = only_y.y.out()});
  CHECK(only_y.y.difference_from(expected.y) == "");
  node.run_plain({.y_h = node.initial_h.out(), .y_c = node.initial_c.out()});
  CHECK(node.initial_h.difference_from(expected.y_h) == "");
  CHECK(node.initial_c.difference_from(expected.y_c) == "");
}

TEST_CASE("DynamicQuantizeLSTM: bad samples leave the state finite") {
  Random random("bad samples");
  Node<int8_t> node({4, 2, 7}, 9, "bidirectional", random);
  node.lengths.repeat({4});
  for (const double bad : {std::nan(""), HUGE_VAL, 3e38}) {
    node.x.repeat({0.5, bad, -0.25, -bad, 1});
    for_each_target([&](Target target) {
      const Results results = node.plain(target);
      for (size_t i = 0; i < results.y_c.size(); ++i) {
        CHECK(std::isfinite(results.y_h[i] + results.y_c[i]));
      }
    });
  }
}

TEST_CASE("DynamicQuantizeLSTM: bad attributes, outputs and workspaces are refused") {
  Random random("refusals");
  Node<int8_t> node({3, 2, 7}, 5, "forward", random);
  const Results results(node.shapes);
  const auto op = node.create();
  const GuardedMemory memory(
      onnx::dynamic_quantize_lstm_workspace_bytes<int8_t>(node.x.shape(), node.attributes),
      Placement::kAtStart);
  const auto plain = [&](const onnx::LstmAttributes& attributes, const onnx::LstmOutputs& outputs,
                         std::span<std::byte> workspace) {
    return onnx::dynamic_quantize_lstm(node.inputs, node.weights, attributes, outputs,
                                       {.workspace = workspace});
  };
  const auto refuses = [&](const char* name, const onnx::LstmOutputs& outputs,
                           size_t bytes = SIZE_MAX) {
    const std::span<std::byte> workspace =
        memory.bytes().first(std::min(bytes, memory.bytes().size()));
    check_refused(plain(node.attributes, outputs, workspace), name);
    check_refused(op->run(node.inputs, outputs, workspace), name);
  };
  const auto [y, y_h, y_c] = results.views();
  refuses("Y", {.y = y_h});
  refuses("Y", {.y = {nullptr, y.shape()}});
  refuses("Y", {.y = {node.x.out().data(), y.shape()}});
  refuses("Y_h", {.y = y, .y_h = {y.data(), y_h.shape()}});
  refuses("Y_h", {.y_h = node.initial_c.out()});
  refuses("Y_c", {.y_h = y_c, .y_c = y_c});
  refuses("workspace", {.y = y}, 100);
  refuses("workspace", {.y = {reinterpret_cast<float*>(memory.bytes().data()), y.shape()}});
  check_refused(plain({}, results.views(), memory.bytes()), "hidden_size");
  check_refused(plain({.hidden_size = 5, .direction = "up"}, results.views(), memory.bytes()),
                "direction");
  check_refused(plain({.hidden_size = 5, .clip = 0.0F}, results.views(), memory.bytes()), "clip");
  check_refused(node.create(unsupported_target()).status(), "target");
  for (const Tensor* output : {&results.y, &results.y_h, &results.y_c}) {
    CHECK(output->memory().untouched());
  }
}

}  // namespace
}  // namespace qlane::test::recurrent_onnx_test
