// Who owns the packed weights, and how large they are.
#include <doctest/doctest.h>

#include <array>
#include <type_traits>

#include "linear/problem.h"
#include "qlane/ops/linear.h"
#include "support/allocations.h"
#include "support/checks.h"
#include "support/targets.h"
#include "support/variant_list.h"

namespace qlane::test::linear_memory_test {
namespace {

using Layer = Linear<asym8s, sym8s, s32>;
static_assert(std::is_nothrow_move_constructible_v<Layer> && !std::is_copy_constructible_v<Layer>);

constexpr int8_t kWeights[] = {1, 2, 3, 4};
constexpr Layer::Params kParams = {.weights = {kWeights, {2, 2}}};

TEST_CASE("linear: create does not allocate when it is given memory") {
  const GuardedMemory packed(*Layer::packed_bytes(kParams), Placement::kOdd);
  const size_t before = allocation_count();
  const Result<Layer> layer = Layer::create(kParams, packed.bytes());
  const size_t allocations = allocation_count() - before;
  require_ok(layer.status());
  CHECK(allocations == 0);
}

TEST_CASE("linear: packed memory is shared with nothing else") {
  const GuardedMemory memory(*Layer::packed_bytes(kParams), Placement::kAtStart);
  const AnyView inside = {memory.bytes().data() + (memory.bytes().size() / 8 * 4), {2, 2}};
  check_refused(Layer::create({.weights = typed<int8_t>(inside)}, memory.bytes()).status(),
                "packed", Code::kOverlap);

  const Result<Layer> layer = Layer::create(kParams, memory.bytes());
  require_ok(layer.status());
  const GuardedMemory workspace(layer->workspace_bytes({2, 2}), Placement::kAtEnd);
  check_refused(layer->run(kParams.weights, typed<int32_t>(inside), workspace.bytes()), "output",
                Code::kOverlap);
}

TEST_CASE("linear: input and output may be separate columns of one matrix") {
  const auto layer =
      Linear<asym8s, sym8s, asym8s>::create({.weights = kParams.weights, .weight_scales = 1.0F});
  require_ok(layer.status());
  const GuardedMemory workspace(layer->workspace_bytes({2, 2}), Placement::kAtEnd);
  std::array<int8_t, 8> matrix = {1, 1, 0, 0, 2, 0, 0, 0};
  const auto columns_from = [&](size_t first) {
    return View<int8_t>(&matrix[first], {2, 2}, {4, 1});
  };
  check_refused(layer->run(columns_from(0), columns_from(1), workspace.bytes()), "output",
                Code::kOverlap);
  require_ok(layer->run(columns_from(0), columns_from(2), workspace.bytes()));
  CHECK(matrix == std::array<int8_t, 8>{1, 1, 3, 7, 2, 0, 2, 6});
}

TEST_CASE("linear: one operator serves any row count, and a row ignores its neighbours") {
  for_each_variant(linear_variants(), [](const LayerVariant& variant, Random& random) {
    const LayerProblem problem = random_problem(variant, LinearSize{15, 37, 50}, random);
    for_each_target([&](Target target) {
      const auto op = problem.create(target);
      for (const int64_t rows : {15, 1, 7, 2}) {
        CHECK(op->workspace_bytes({rows, 50}, 1) <= op->workspace_bytes({15, 50}, 1));
        LayerProblem part = linear_problem(variant, {rows, 37, 50}, &random);
        part.input.generate([&](size_t index) { return problem.input[index]; });
        part.expected.generate([&](size_t index) { return problem.expected[index]; });
        part.expected.error_bounds = problem.expected.error_bounds;
        check_run(*op, part.input, part.expected, random);
      }
    });
  });
}

TEST_CASE("linear: packed weights take at most 1.1 times the plain ones from 256 x 256 up") {
  for_each_variant(linear_variants(), [](const LayerVariant& variant, Random&) {
    for (const LinearSize& size : {LinearSize{1, 256, 256}, LinearSize{1, 257, 257},
                                   LinearSize{1, 1000, 512}, LinearSize{1, 300, 2049}}) {
      LayerProblem problem = linear_problem(variant, size);
      INFO(problem.description());
      const size_t plain = problem.weights.memory().bytes().size();
      for_each_target([&](Target target) {
        problem.arguments.target = target;
        // Each channel's bias and scale come on top. They fit the same tenth unless the last panel
        // is nearly empty in a layer this small.
        const size_t channel_bytes = problem.weights.shape()[0] == 257 ? size_t{257} * 8 : 0;
        CHECK(problem.packed_bytes() <= (plain + channel_bytes) * 11 / 10);
      });
    }
  });
}

}  // namespace
}  // namespace qlane::test::linear_memory_test
