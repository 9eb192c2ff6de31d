#include <doctest/doctest.h>

#include <cmath>
#include <string>
#include <utility>

#include "recurrent/problem.h"
#include "support/checks.h"
#include "support/targets.h"
#include "support/variant_list.h"

namespace qlane::test::recurrent_refusal_test {
namespace {

void check_create_refuses(const RecurrentProblem& problem, const std::string& argument,
                          const std::function<void(RecurrentArguments&)>& spoil) {
  const GuardedMemory packed(*problem.variant.packed_bytes(problem.arguments), Placement::kAtEnd);
  RecurrentArguments spoiled = problem.arguments;
  spoil(spoiled);
  check_refused(problem.variant.packed_bytes(spoiled).status(), argument);
  check_refused(problem.variant.create(spoiled, packed.bytes()).status(), argument);
  CHECK(packed.untouched());
}

void check_refuses_bad_weights(const RecurrentProblem& problem, const std::string& prefix,
                               GateWeights RecurrentArguments::* member) {
  const auto refuses = [&](const char* field, const std::function<void(GateWeights&)>& spoil) {
    check_create_refuses(problem, prefix + field,
                         [&](RecurrentArguments& given) { spoil(given.*member); });
  };
  const AnyView& good = (problem.arguments.*member).values;
  const int64_t rows = good.shape()[0];
  for (const BadView& bad : spoil({good.data(), good.shape()})) {
    INFO(bad.fault);
    refuses("_weights", [&](GateWeights& weights) { weights.values = bad.view; });
  }
  refuses("_weights", [&](GateWeights& weights) {
    weights.values = {good.data(), with_extent(good.shape(), 0, rows - 1)};
  });
  refuses("_weight_scales", [](GateWeights& weights) { weights.scales = {}; });
  refuses("_weight_scales", [](GateWeights& weights) { weights.scales = {1, 1}; });
  refuses("_weight_scales", [](GateWeights& weights) { weights.scales = {NAN}; });
  refuses("_bias", [](GateWeights& weights) { weights.bias = {1}; });
  refuses("_bias",
          [&](GateWeights& weights) { weights.bias.assign(static_cast<size_t>(rows), INFINITY); });
  if (!problem.variant.weights->has_zero_point()) return;
  refuses("_weight_zero_points", [](GateWeights& weights) { weights.zero_points = {256}; });
  refuses("_weight_zero_points", [](GateWeights& weights) { weights.zero_points = {1, 1}; });
}

TEST_CASE("recurrent: bad parameters are refused") {
  for_each_variant(recurrent_variants(), [](const RecurrentVariant& variant, Random& random) {
    const RecurrentProblem problem(variant, 6, 5, random);
    const auto refuses = std::bind_front(check_create_refuses, std::cref(problem));
    check_refuses_bad_weights(problem, "input", &RecurrentArguments::from_input);
    check_refuses_bad_weights(problem, "recurrent", &RecurrentArguments::from_state);
    refuses("gate_order", [](RecurrentArguments& given) { given.gate_order = GateOrder::kUnset; });
    refuses("target", [](RecurrentArguments& given) { given.target = unsupported_target(); });
    for (const float clip : {0.0F, -1.0F, NAN}) {
      refuses("clip", [&](RecurrentArguments& given) { given.clip = clip; });
    }
    if (variant.is_lstm) {
      refuses("peepholes", [](RecurrentArguments& given) { given.peepholes.assign(14, 1); });
      refuses("peepholes", [](RecurrentArguments& given) { given.peepholes.assign(15, NAN); });
    } else {
      refuses("reset_gate", [](RecurrentArguments& given) {
        given.gate_order = GateOrder::kOnnx;
        given.reset_gate = ResetGate::kUnset;
      });
    }
    if (variant.input->is_float) return;
    refuses("input.scale", [](RecurrentArguments& given) { given.input.scale = NAN; });
    for (const float scale : kBadDivisors) {
      refuses("output.scale", [&](RecurrentArguments& given) { given.output.scale = scale; });
    }
    for (const int32_t bad : bad_zero_points(*variant.input)) {
      refuses("input.zero_point", [&](RecurrentArguments& given) { given.input.zero_point = bad; });
      refuses("output.zero_point",
              [&](RecurrentArguments& given) { given.output.zero_point = bad; });
    }
  });
}

TEST_CASE("recurrent: the caller's packed memory serves, unless it is short or holds weights") {
  for_each_variant(recurrent_variants(), [](const RecurrentVariant& variant, Random& random) {
    const RecurrentProblem problem(variant, 6, 5, random);
    const GuardedMemory packed(*variant.packed_bytes(problem.arguments), random.placement());
    check_refused(variant.create(problem.arguments, packed.bytes().subspan(1)).status(), "packed");
    for (const auto member : {&RecurrentArguments::from_input, &RecurrentArguments::from_state}) {
      RecurrentArguments inside = problem.arguments;
      (inside.*member).values = {packed.bytes().data(), (inside.*member).values.shape()};
      check_refused(variant.create(inside, packed.bytes()).status(), "packed", Code::kOverlap);
    }
    CHECK(packed.untouched());

    const Result<AnyRecurrent> op = variant.create(problem.arguments, packed.bytes());
    require_ok(op.status());
    const RecurrentCall expected = problem.draw_call(2, 3);
    const RecurrentCall actual = expected.copy();
    problem.run(problem.create(Target::kBest), expected.views());
    problem.run(*op, actual.views());
    actual.check_equals(expected);
    CHECK(packed.margins_untouched());
  });
}

TEST_CASE("recurrent: a refused or empty call writes nothing") {
  for_each_variant(recurrent_variants(), [](const RecurrentVariant& variant, Random& random) {
    const RecurrentProblem problem(variant, 6, 5, random);
    const GuardedMemory packed(*variant.packed_bytes(problem.arguments), Placement::kAtStart);
    const AnyRecurrent op = *variant.create(problem.arguments, packed.bytes());
    const RecurrentCall call = problem.draw_call(2, 3);
    const RecurrentCall before = call.copy();
    const GuardedMemory workspace(op.workspace_bytes(call.input.shape(), 1), Placement::kAtStart);

    for (const auto& tensor : {std::pair{"input", &RecurrentViews::input},
                               {"hidden", &RecurrentViews::hidden},
                               {"cell", &RecurrentViews::cell},
                               {"output", &RecurrentViews::output}}) {
      const std::string name = tensor.first;
      if (name == "cell" && !variant.is_lstm) continue;
      const auto run_with = [&](const AnyView& view) {
        RecurrentViews views = call.views();
        views.*tensor.second = view;
        return op.run(views, workspace.bytes(), kSerial);
      };
      const AnyView good = call.views().*tensor.second;
      for (const BadView& bad : spoil({good.data(), good.shape()})) {
        INFO(bad.fault);
        if (name != "output" || !bad.view.absent()) check_refused(run_with(bad.view), name);
      }
      check_refused(run_with({good.data(), with_row_length(good.shape(), 4)}), name);
      check_refused(run_with({workspace.bytes().data(), good.shape()}), "workspace",
                    Code::kOverlap);
      if (name == "input") continue;
      check_refused(run_with({call.input.view().data(), good.shape()}), name, Code::kOverlap);
      check_refused(run_with({packed.bytes().data(), good.shape()}), name, Code::kOverlap);
      if (name == "hidden") continue;
      check_refused(run_with({call.hidden.view().data(), good.shape()}), name, Code::kOverlap);
    }
    check_refused(op.run(call.views(), workspace.bytes().subspan(1), kSerial), "workspace",
                  Code::kBufferTooSmall);

    require_ok(
        op.run({{nullptr, {0, 3, 6}}, call.hidden.view(), call.cell.view(), {}}, {}, kSerial));
    require_ok(
        op.run({{nullptr, {2, 0, 6}}, {nullptr, {0, 5}}, {nullptr, {0, 5}}, {}}, {}, kSerial));
    call.check_equals(before);
  });
}

}  // namespace
}  // namespace qlane::test::recurrent_refusal_test
