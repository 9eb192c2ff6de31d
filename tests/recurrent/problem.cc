#include "recurrent/problem.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "qlane/reference/positions.h"
#include "support/allocations.h"
#include "support/checks.h"
#include "support/targets.h"

namespace qlane::test {
namespace {

Tensor copy_of(const Tensor& tensor) {
  Tensor copy = tensor.blank_copy();
  std::ranges::copy(tensor.memory().bytes(), copy.memory().bytes().begin());
  return copy;
}

AnyView slice(const Tensor& tensor, size_t axis, int64_t first, int64_t count) {
  const Shape strides = reference::strides_of(tensor.view());
  const int64_t offset = first * strides[axis] * static_cast<int64_t>(tensor.format().bytes);
  return {static_cast<std::byte*>(tensor.view().data()) + (tensor.size() == 0 ? 0 : offset),
          with_extent(tensor.shape(), axis, count), strides};
}

// Covers about [-1, 1].
Quantization draw_quantization(const FormatInfo& format, Random& random) {
  if (format.is_float) return {};
  const auto middle = static_cast<int32_t>((format.min + format.max + 1) / 2);
  return {.scale = static_cast<float>(random.real(1.5, 2.5) / (format.max - format.min)),
          .zero_point = middle + (format.has_zero_point() ? random.pick({0, -19, 7}) : 0)};
}

}  // namespace

RecurrentCall RecurrentCall::copy() const {
  return {copy_of(input), copy_of(hidden), copy_of(cell), output.blank_copy()};
}

void RecurrentCall::check_equals(const RecurrentCall& expected) const {
  CHECK(hidden.difference_from(expected.hidden) == "");
  CHECK(cell.difference_from(expected.cell) == "");
  CHECK(output.difference_from(expected.output) == "");
}

AnyView steps_of(const Tensor& tensor, int64_t first, int64_t count) {
  return slice(tensor, 0, first, count);
}

AnyView stream_of(const Tensor& tensor, int64_t stream) {
  return slice(tensor, tensor.shape().rank() - 2, stream, 1);
}

RecurrentProblem::RecurrentProblem(const RecurrentVariant& layer, int64_t inputs, int64_t units,
                                   Random& random)
    : variant(layer),
      random_(random),
      input_weights_(*layer.weights, {(layer.is_lstm ? 4 : 3) * units, inputs}, random.layout()),
      recurrent_weights_(*layer.weights, {input_weights_.shape()[0], units}, random.layout()) {
  arguments = {
      .gate_order = random.pick({GateOrder::kOnnx, GateOrder::kPyTorch}),
      .reset_gate = random.pick({ResetGate::kAfterProduct, ResetGate::kBeforeProduct}),
      .from_input = draw_weights(input_weights_),
      .from_state = draw_weights(recurrent_weights_),
      .peepholes = random.list<float>(random.one_in(2) ? 0 : static_cast<size_t>(3 * units),
                                      [&] { return random.real(-1, 1); }),
      .coupled_gates = random.one_in(3),
      .clip = random.pick<std::optional<float>>({{}, {}, 0.6F, 50.0F}),
      .reverse = random.one_in(3),
      .input = draw_quantization(*layer.input, random),
      .output = draw_quantization(*layer.output, random)};
}

GateWeights RecurrentProblem::draw_weights(Tensor& values) {
  const FormatInfo& format = values.format();
  const auto rows = static_cast<size_t>(values.shape()[0]);
  const double scale = 0.02 / std::sqrt(static_cast<double>(values.shape()[1] + 1));
  values.generate([&](size_t) { return random_.value(format, Values::kUniform); });
  return {.values = values.view(),
          .scales = random_.list<float>(random_.pick<size_t>({1, rows}),
                                        [&] { return scale * random_.real(0.5, 1.5); }),
          .zero_points = random_.list<int32_t>(random_.pick<size_t>({1, rows}),
                                               [&] { return random_.zero_point(format); }),
          .bias = random_.list<float>(random_.pick<size_t>({0, rows, rows}),
                                      [&] { return random_.real(-1, 1); })};
}

RecurrentCall RecurrentProblem::draw_call(int64_t steps, int64_t batch) const {
  const int64_t units = recurrent_weights_.shape()[1];
  RecurrentCall call = {
      .input = {*variant.input, {steps, batch, input_weights_.shape()[1]}, random_.layout()},
      .hidden = {*variant.output, {batch, units}, random_.layout()},
      .cell = {kFormat<f32>, {batch, units}, random_.layout()},
      .output = {*variant.output, {steps, batch, units}, random_.layout()}};
  for (Tensor* tensor : {&call.input, &call.hidden, &call.cell}) {
    tensor->generate([&](size_t) { return random_.value(tensor->format(), Values::kUniform); });
  }
  return call;
}

AnyRecurrent RecurrentProblem::create(Target target) const {
  RecurrentArguments targeted = arguments;
  targeted.target = target;
  const Result<AnyRecurrent> op = variant.create(targeted, {});
  require_ok(op.status());
  return *op;
}

void RecurrentProblem::for_each_operator(
    const std::function<void(const AnyRecurrent&)>& test) const {
  INFO("input weights ", describe(input_weights_.shape()));
  for_each_target([&](Target target) { test(create(target)); });
}

void RecurrentProblem::run(const AnyRecurrent& op, const RecurrentViews& views,
                           const AnyExecutor& executor) const {
  const GuardedMemory workspace(op.workspace_bytes(views.input.shape(), executor.workers()),
                                random_.placement());
  const size_t before = allocation_count();
  const Status status = op.run(views, workspace.bytes(), executor);
  const size_t allocations = allocation_count() - before;
  require_ok(status);
  REQUIRE(allocations == 0);
  REQUIRE(workspace.margins_untouched());
}

}  // namespace qlane::test
