#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "recurrent/problem.h"
#include "support/checks.h"
#include "support/variant_list.h"

namespace qlane::test::recurrent_property_test {
namespace {

// A float is within a few roundings of a gate's sum. That may tip a quantized value over, but only
// now and then.
void check_close(const Tensor& actual, const Tensor& expected) {
  double worst = 0;
  size_t different = 0;
  for (size_t i = 0; i < actual.size(); ++i) {
    const double error = std::abs(actual[i] - expected[i]);
    worst = std::isnan(error) ? HUGE_VAL : std::max(worst, error);
    different += error != 0 ? 1 : 0;
  }
  CHECK(worst <= (actual.format().is_float ? 3e-6 : 1));
  if (!actual.format().is_float) CHECK(different <= 2 + (actual.size() / 8));
}

AnyView without_time(const AnyView& step) {
  return {step.data(), {step.shape()[1], step.shape()[2]}, {step.strides()[1], 1}};
}

bool all_of(const Tensor& tensor, bool (*holds)(double)) {
  for (size_t i = 0; i < tensor.size(); ++i) {
    if (!holds(tensor[i])) return false;
  }
  return true;
}

// Each step starts from the kernel's own state, so that errors do not add up.
TEST_CASE("recurrent: each step is the reference's") {
  for_each_variant(recurrent_variants(), [](const RecurrentVariant& variant, Random& random) {
    for (const int64_t units : {1, 2, 3, 5, 7, 8, 9, 15, 16, 17, 33, 65}) {
      const RecurrentProblem problem(variant, units == 5 ? 0 : random.integer(1, 40), units,
                                     random);
      const RecurrentCall start = problem.draw_call(1, units > 17 ? 1 : random.pick({1, 2, 7}));
      problem.for_each_operator([&](const AnyRecurrent& op) {
        const RecurrentCall actual = start.copy();
        REQUIRE(*op.output_shape(actual.input.shape()) == actual.output.shape());
        for (int step = 0; step < 2; ++step) {
          const RecurrentCall expected = actual.copy();
          variant.reference(problem.arguments, expected.views());
          problem.run(op, actual.views());
          check_close(actual.hidden, expected.hidden);
          check_close(actual.cell, expected.cell);
          check_close(actual.output, expected.output);
        }
      });
    }
  });
}

TEST_CASE("recurrent: the reference takes steps in the operator's order") {
  for_each_variant(recurrent_variants(), [](const RecurrentVariant& variant, Random& random) {
    if (variant.input->encoding != Encoding::kPlain) return;
    for (const bool reverse : {false, true}) {
      RecurrentProblem problem(variant, 5, 6, random);
      problem.arguments.reverse = reverse;
      const RecurrentCall actual = problem.draw_call(4, 2);
      const RecurrentCall expected = actual.copy();
      variant.reference(problem.arguments, expected.views());
      problem.run(problem.create(Target::kBest), actual.views());
      check_close(actual.output, expected.output);
    }
  });
}

// Runs `call` in pieces of at most `longest` steps.
void run_in_pieces(const RecurrentProblem& problem, const AnyRecurrent& op,
                   const RecurrentCall& call, int64_t longest, Random& random) {
  const int64_t steps = call.input.shape()[0];
  for (int64_t done = 0, count = 0; done < steps; done += count) {
    count = std::min(random.integer(longest == 1 ? 1 : 0, longest), steps - done);
    const int64_t first = problem.arguments.reverse ? steps - done - count : done;
    RecurrentViews views = call.views();
    views.input = steps_of(call.input, first, count);
    views.output = steps_of(call.output, first, count);
    if (count == 1 && random.one_in(2)) {
      views.input = without_time(views.input);
      views.output = without_time(views.output);
    }
    problem.run(op, views);
  }
}

TEST_CASE("recurrent: the bits do not depend on how a stream is cut") {
  for_each_variant(recurrent_variants(), [](const RecurrentVariant& variant, Random& random) {
    // The longer stream spans several of the operator's own chunks.
    for (const auto& [steps, batch, longest] : {std::array<int64_t, 3>{50, 1, 1}, {210, 3, 90}}) {
      const RecurrentProblem problem(variant, random.integer(1, 24), random.integer(3, 20), random);
      const RecurrentCall start = problem.draw_call(steps, batch);
      problem.for_each_operator([&, most = longest](const AnyRecurrent& op) {
        const RecurrentCall whole = start.copy();
        problem.run(op, whole.views());
        const RecurrentCall cut = start.copy();
        run_in_pieces(problem, op, cut, most, random);
        cut.check_equals(whole);

        const RecurrentCall silent = start.copy();
        problem.run(op, {silent.input.view(), silent.hidden.view(), silent.cell.view(), {}});
        CHECK(silent.hidden.difference_from(whole.hidden) == "");
        CHECK(silent.cell.difference_from(whole.cell) == "");
      });
    }
  });
}

TEST_CASE("recurrent: the bits do not depend on the rest of the batch") {
  for_each_variant(recurrent_variants(), [](const RecurrentVariant& variant, Random& random) {
    for (const int64_t batch : {2, 13}) {
      const RecurrentProblem problem(variant, 37, random.integer(9, 40), random);
      RecurrentCall start = problem.draw_call(3, batch);
      if (variant.input->is_float) {
        start.input.generate(
            [&](size_t i) { return start.input[i] * (i / 37 % 2 == 0 ? 1 : 100); });
      }
      problem.for_each_operator([&](const AnyRecurrent& op) {
        const RecurrentCall together = start.copy();
        problem.run(op, together.views());
        const RecurrentCall alone = start.copy();
        for (int64_t n = 0; n < batch; ++n) {
          problem.run(op, {stream_of(alone.input, n), stream_of(alone.hidden, n),
                           stream_of(alone.cell, n), stream_of(alone.output, n)});
        }
        alone.check_equals(together);
      });
    }
  });
}

TEST_CASE("recurrent: the bits do not depend on the executor") {
  for (const char* name : {"lstm_dyn8xsym8s_f32", "gru_f32xsym8s_f32", "gru_asym8sxsym8s_asym8s"}) {
    Random random(name);
    const RecurrentProblem problem(find_variant(recurrent_variants(), name), 200, 100, random);
    const RecurrentCall start = problem.draw_call(2, 40);
    const AnyRecurrent op = problem.create(Target::kBest);
    const RecurrentCall serial = start.copy();
    problem.run(op, serial.views());
    for (const AnyExecutor& executor : parallel_executors()) {
      const RecurrentCall parallel = start.copy();
      problem.run(op, parallel.views(), executor);
      parallel.check_equals(serial);
      CHECK_MESSAGE(executor.tasks_seen > 1, "the work was not split, so this tested nothing");
    }
  }
}

TEST_CASE("recurrent: a bad sample stays in its row, and a dynamic state stays finite") {
  for_each_variant(recurrent_variants(), [](const RecurrentVariant& variant, Random& random) {
    if (!variant.input->is_float) return;
    for (const double bad : {std::nan(""), HUGE_VAL, -HUGE_VAL, 3e38, 1e-44}) {
      constexpr size_t kInputs = 11;
      const RecurrentProblem problem(variant, kInputs, 9, random);
      const RecurrentCall start = problem.draw_call(3, 2);
      problem.for_each_operator([&](const AnyRecurrent& op) {
        const RecurrentCall clean = start.copy();
        problem.run(op, clean.views());
        // In stream 0: one sample of the first step, and then a whole step.
        RecurrentCall spoiled = start.copy();
        spoiled.input.generate([&](size_t i) {
          return i == 3 || i / kInputs == 2 ? (i % 2 == 0 ? -bad : bad) : start.input[i];
        });
        problem.run(op, spoiled.views());
        for (size_t i = 9; i < 18; ++i) CHECK(spoiled.hidden[i] == clean.hidden[i]);
        if (variant.input->encoding != Encoding::kDynamic) return;
        for (const Tensor* tensor : {&spoiled.hidden, &spoiled.cell, &spoiled.output}) {
          CHECK(all_of(*tensor, [](double value) { return std::isfinite(value); }));
        }
      });
    }
  });
}

TEST_CASE("recurrent: in silence the state reaches 0, and is never subnormal") {
  for_each_variant(recurrent_variants(), [](const RecurrentVariant& variant, Random& random) {
    if (!variant.input->is_float) return;
    RecurrentProblem problem(variant, 4, 9, random);
    problem.arguments.from_input.bias.clear();
    problem.arguments.from_state.bias.clear();
    for (float& scale : problem.arguments.from_state.scales) scale /= 16;
    RecurrentCall start = problem.draw_call(90, 1);
    start.input.repeat({0});
    problem.for_each_operator([&](const AnyRecurrent& op) {
      const RecurrentCall call = start.copy();
      problem.run(op, call.views());
      CHECK(all_of(call.output,
                   [](double value) { return value == 0 || std::abs(value) >= 0x1p-40; }));
      CHECK(all_of(call.hidden, [](double value) { return value == 0; }));
      if (variant.is_lstm) CHECK(all_of(call.cell, [](double value) { return value == 0; }));
    });
  });
}

}  // namespace
}  // namespace qlane::test::recurrent_property_test
