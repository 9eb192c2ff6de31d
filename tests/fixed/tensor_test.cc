// What converts to a FixedView, and a layer that runs without the heap.
#include "qlane/fixed/tensor.h"

#include <doctest/doctest.h>

#include <vector>

#include "qlane/fixed/sizes.h"
#include "support/allocations.h"
#include "support/checks.h"
#include "support/targets.h"

namespace qlane::test::tensor_test {
namespace {

using Input = FixedView<const int8_t, 2, 3>;
using Output = FixedView<int8_t, 2, 3>;

static_assert(Input::kAccepts<const int8_t (&)[2][3]> && Output::kAccepts<int8_t (&)[2][3]>);
static_assert(Input::kAccepts<std::array<int8_t, 6>> && Output::kAccepts<std::array<int8_t, 6>&>);
static_assert(Input::kAccepts<std::span<const int8_t, 6>> && Input::kAccepts<std::span<int8_t, 6>>);
static_assert(Input::kAccepts<Output> && !Output::kAccepts<Input>);
static_assert(!Input::kAccepts<int8_t (&)[3][2]> && !Input::kAccepts<uint8_t (&)[2][3]>);
static_assert(!Input::kAccepts<std::array<int8_t, 7>&> && !Input::kAccepts<std::span<int8_t>>);
static_assert(!Input::kAccepts<int8_t*> && !Input::kAccepts<std::vector<int8_t>&>);
static_assert(!Output::kAccepts<const int8_t (&)[2][3]> &&
              !Output::kAccepts<std::array<int8_t, 6>>);
static_assert(!Output::kAccepts<const std::array<int8_t, 6>&> &&
              !Output::kAccepts<std::span<const int8_t, 6>>);
static_assert(FixedView<const Int4x2, 3, 3>::kAccepts<Int4x2 (&)[5]>);

TEST_CASE("a fixed layer is created and run without the heap") {
  using Op = Linear<asym8s, sym8s, asym8s>;
  using Weights = FixedView<const int8_t, 3, 3>;
  static constexpr FixedSizes kSizes = fixed_sizes<Op>({Input::kShape, Weights::kShape});
  static_assert(kSizes.output == Output::kShape);
  for_each_target([](Target target) {
    const int8_t weights[3][3] = {{1, 1, 1}, {0, 0, 2}, {-1, 0, 0}};
    const int8_t input[2][3] = {{1, 2, 3}, {4, 5, 6}};
    std::array<int8_t, 6> output = {};
    std::byte packed[kSizes.packed_bytes];
    std::byte workspace[kSizes.workspace_bytes];
    const size_t allocations = allocation_count();
    const Result<Op> op =
        Op::create({.weights = Weights(weights), .weight_scales = 1.0F, .target = target}, packed);
    const Status status = op ? op->run(Input(input), Output(output), workspace) : op.status();
    CHECK(allocation_count() == allocations);
    require_ok(status);
    CHECK(output == std::array<int8_t, 6>{6, 6, -1, 15, 12, -4});
  });
}

}  // namespace
}  // namespace qlane::test::tensor_test
