#include "support/layer_problem.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <sstream>
#include <utility>

#include "support/checks.h"
#include "support/scales.h"
#include "support/targets.h"

namespace qlane::test {
namespace {

double typical_sum(const LayerProblem& problem) {
  double largest = 4;
  if (problem.input.size() == 0) return largest;
  for (size_t channel = 0; channel < std::min<size_t>(problem.channels, 4); ++channel) {
    largest = std::max(largest, std::abs(static_cast<double>(problem.sum(0, channel))));
  }
  return largest;
}

// `unit` is the real value of one step of a sum.
void draw_bias(LayerProblem& problem, double typical, double unit, Random& random) {
  const auto draw = [&] { return random.real(-typical, typical) / 2; };
  auto& bias = problem.arguments.bias;
  const int64_t kind = problem.variant->input->is_float
                           ? random.pick({0, 3, 3})
                           : random.integer(0, problem.variant->output->is_raw_sum() ? 2 : 3);
  if (kind == 1) {
    bias = random.list<int32_t>(problem.channels,
                                [&] { return std::clamp<double>(draw(), INT32_MIN, INT32_MAX); });
  } else if (kind == 2) {
    bias = random.list<int64_t>(problem.channels, draw);
  } else if (kind == 3) {
    bias = random.list<float>(problem.channels, [&] { return draw() * unit; });
  }
}

Tensor magnitudes_of(const Tensor& tensor) {
  Tensor magnitudes(tensor.format(), tensor.shape());
  magnitudes.generate([&](size_t index) { return std::abs(tensor[index]); });
  return magnitudes;
}

// The outputs for |input|, |scales| and |bias|, with every weight that is on the other side of its
// zero point than `sign` set to that zero point.
Tensor one_sided_outputs(const LayerProblem& problem, double sign) {
  Tensor weights(problem.weights.format(), problem.weights.shape());
  weights.generate([&](size_t index) {
    const double zero = problem.weight_zero_point(index);
    return (problem.weights[index] - zero) * sign > 0 ? problem.weights[index] : zero;
  });
  LayerArguments arguments = problem.arguments;
  arguments.weights = weights.view();
  arguments.clamp.reset();
  for (float& scale : arguments.weight_scales) scale = std::abs(scale);
  if (auto* bias = std::get_if<std::vector<float>>(&arguments.bias)) {
    for (float& value : *bias) value = sign > 0 ? std::abs(value) : 0;
  }
  Tensor sums(problem.expected.format(), problem.expected.shape());
  problem.variant->reference(arguments, magnitudes_of(problem.input).view(), sums.view());
  return sums;
}

// roundings * 2^-24 * (the sum of |scaled products| + |bias|) for each output. Beyond the terms,
// the bias and the reference round once each, and so does a scale.
std::vector<double> float_error_bounds(const LayerProblem& problem) {
  const size_t roundings = problem.terms + (problem.weights.format().is_float ? 2 : 3);
  const Tensor positive = one_sided_outputs(problem, 1);
  const Tensor negative = one_sided_outputs(problem, -1);
  std::vector<double> bounds(positive.size());
  for (size_t index = 0; index < bounds.size(); ++index) {
    bounds[index] = static_cast<double>(roundings) * 0x1p-24 * (positive[index] - negative[index]);
  }
  return bounds;
}

LayerArguments on_target(LayerArguments arguments, Target target) {
  arguments.target = target;
  return arguments;
}

}  // namespace

LayerProblem::LayerProblem(const LayerVariant& layer, Tensor weight_tensor, Tensor input_tensor,
                           Tensor output_tensor, int64_t output_channels)
    : variant(&layer),
      weights(std::move(weight_tensor)),
      input(std::move(input_tensor)),
      expected(std::move(output_tensor)),
      arguments{.weights = weights.view(),
                .input = {.zero_point = layer.input->fixed_zero_point},
                .output = {.zero_point = layer.output->fixed_zero_point}},
      channels(static_cast<size_t>(output_channels)),
      terms(channels == 0 ? 0 : weights.size() / channels),
      channel_of([length = terms](size_t index) { return index / length; }) {}

void LayerProblem::draw_operands(Values kind, Random& random) {
  arguments.input.zero_point = random.zero_point(input.format());
  if (weights.format().has_zero_point()) {
    arguments.weight_zero_points =
        random.list<int32_t>(random.pick<size_t>({0, 1, channels, channels}),
                             [&] { return random.zero_point(weights.format()); });
  }
  input.generate(
      [&](size_t) { return random.value(input.format(), kind, arguments.input.zero_point); });
  weights.generate(
      [&](size_t index) { return random.value(weights.format(), kind, weight_zero_point(index)); });
}

void LayerProblem::draw_output_stage(Random& random) {
  const double typical = typical_sum(*this);
  const Scales scales(weights.format(), expected.format(), typical, random);
  arguments.input.scale = scales.input();
  arguments.weight_scales = random.list<float>(
      random.pick<size_t>({1, channels}), [&] {  // Float input has no scale of its own.
        return scales.weight() * (input.format().is_float ? arguments.input.scale : 1);
      });
  draw_bias(*this, typical, scales.unit(), random);
  arguments.output = scales.output();
  arguments.clamp = scales.clamp();
}

void LayerProblem::draw(Random& random) {
  draw_operands(random.kind(), random);
  draw_output_stage(random);
  expect_reference();
}

void LayerProblem::expect_reference() {
  variant->reference(arguments, input.view(), expected.view());
  if (input.format().is_float) expected.error_bounds = float_error_bounds(*this);
}

int64_t LayerProblem::sum(size_t row, size_t channel) const {
  const size_t inputs = input.size();
  int64_t total = 0;
  for (size_t k = 0; k < terms; ++k) {
    const size_t weight = (channel * terms) + k;
    total +=
        static_cast<int64_t>((input[((row * terms) + k) % inputs] - arguments.input.zero_point) *
                             (weights[weight] - weight_zero_point(weight)));
  }
  return total;
}

int32_t LayerProblem::weight_zero_point(size_t weight_index) const {
  const std::vector<int32_t>& given = arguments.weight_zero_points;
  if (given.empty()) return variant->weights->fixed_zero_point;
  return given[given.size() == 1 ? 0 : channel_of(weight_index)];
}

std::unique_ptr<AnyOperator> LayerProblem::create(Target target) const {
  Created op = variant->create(on_target(arguments, target));
  require_ok(op.status());
  REQUIRE((*op)->target() == target);
  return *std::move(op);
}

size_t LayerProblem::packed_bytes() const {
  const Result<size_t> bytes = variant->packed_bytes(arguments);
  require_ok(bytes.status());
  return *bytes;
}

void LayerProblem::check(Random& random) const {
  INFO(description());
  for_each_target([&](Target target) {
    check_run(*create(target), input, expected, random);
    if (variant->plain == nullptr) return;
    INFO("plain weights");
    const LayerArguments targeted = on_target(arguments, target);
    const auto call = [&](const AnyView& output, std::span<std::byte> workspace) {
      return variant->plain(targeted, input.view(), output, workspace);
    };
    check_call(call, variant->plain_workspace_bytes(targeted, input.shape()), expected, random);
  });
}

void LayerProblem::check_with_reference(Random& random) const {
  check(random);
  const Tensor by_reference = expected.blank_copy();
  variant->reference(arguments, input.view(), by_reference.view());
  CHECK(by_reference.difference_from(expected) == "");
}

void LayerProblem::check_parallel(Random& random) const {
  INFO(description());
  for_each_target(
      [&](Target target) { check_parallel_runs(*create(target), input, expected, random); });
}

void LayerProblem::check_non_finite(Random& random) {
  draw_operands(Values::kUniform, random);
  const int64_t rarity = (static_cast<int64_t>(input.size()) / 3) + 1;
  input.generate([&](size_t index) {
    return random.one_in(rarity) ? random.pick({HUGE_VAL, -HUGE_VAL, std::nan("")}) : input[index];
  });
  expect_reference();
  check(random);
}

std::string LayerProblem::description() const {
  constexpr const char* kBiasTypes[] = {"int32", "int64", "float"};
  std::ostringstream text;
  text << "input " << describe(input.shape()) << " with zero point " << arguments.input.zero_point
       << ", weights " << describe(weights.shape()) << " with strides "
       << describe(arguments.weights.strides()) << ", " << arguments.weight_scales.size()
       << " scales and " << arguments.weight_zero_points.size() << " zero points, "
       << std::visit([](const auto& values) { return values.size(); }, arguments.bias) << ' '
       << kBiasTypes[arguments.bias.index()] << " biases" << (arguments.clamp ? ", a clamp" : "");
  if (weights.shape().rank() > 2) {
    const Window& window = arguments.window;
    text << ", " << arguments.groups << " groups, stride " << describe(window.stride)
         << ", dilation " << describe(window.dilation) << ", padding " << describe(window.pad_begin)
         << " and " << describe(window.pad_end) << ", output padding "
         << describe(window.output_padding);
  }
  return text.str();
}

void check_create_refuses(const LayerProblem& problem, std::string_view argument,
                          const Spoil& spoil) {
  const LayerVariant& variant = *problem.variant;
  const GuardedMemory packed(problem.packed_bytes(), Placement::kAtEnd);
  LayerArguments spoiled = problem.arguments;
  spoil(spoiled);
  check_refused(variant.packed_bytes(spoiled).status(), argument);
  check_refused(variant.create(spoiled).status(), argument);
  check_refused(variant.create_in(spoiled, packed.bytes()).status(), argument);
  CHECK(packed.untouched());
  if (variant.plain == nullptr) return;
  const GuardedMemory workspace(
      variant.plain_workspace_bytes(problem.arguments, problem.input.shape()), Placement::kAtEnd);
  check_refused(
      variant.plain(spoiled, problem.input.view(), problem.expected.view(), workspace.bytes()),
      argument);
  CHECK(problem.expected.memory().untouched());
}

}  // namespace qlane::test
