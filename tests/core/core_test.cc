// The value types of qlane/core, and the list of targets.
#include <doctest/doctest.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "qlane/core/executor.h"
#include "qlane/core/params.h"
#include "qlane/core/status.h"
#include "qlane/dispatch/cpu.h"
#include "qlane/dispatch/find.h"
#include "qlane/ops/quantize.h"
#include "support/executors.h"

namespace qlane::test::core_test {
namespace {

static_assert(Executor<SerialExecutor> && Executor<const AnyExecutor&> && !Executor<int>);
static_assert(std::is_convertible_v<View<int>, View<const int>> &&
              !std::is_convertible_v<View<const int>, View<int>>);
static_assert(sym8u::kFixedZeroPoint == 128 && sym8s::kFixedZeroPoint == 0 && !s32::kQuantized);

#if defined(__x86_64__) || defined(__i386__)
TEST_CASE("an x86 CPU gets the targets of its features") {
  const auto names = [](const detail::X86Features& cpu) {
    std::string text;
    for (const Target target : detail::x86_targets(cpu))
      text.append(target_name(target)).append(" ");
    return text;
  };
  // The bits that matter, of Cascade Lake (which lacks VBMI) and of Alder Lake.
  detail::X86Features server = {0x38001000, 0x04000000, 0xD0030128, 0x800, 0, 0xE7};
  detail::X86Features client = {0x38001000, 0x04000000, 0x00000128, 0, 0x10, 0x07};
  CHECK(names(server) == "avx512_vnni avx512 avx2 sse2 ");
  CHECK(names(client) == "avx_vnni avx2 sse2 ");
  server.leaf7_ecx = 0;
  CHECK(names(server) == "avx512 avx2 sse2 ");
  // The operating system must keep the registers.
  server.saved_state = 0x07;
  client.saved_state = 0x03;
  CHECK(names(server) == "avx2 sse2 ");
  CHECK(names(client) == "sse2 ");
}
#endif

TEST_CASE("core: Shape") {
  CHECK(Shape{}.elements() == 1);
  CHECK(Shape{2, 0}.elements() == 0);
  CHECK(Shape{2, 3, 4}.elements() == 24);
  CHECK(Shape{2, 3, 4}.back() == 4);
  CHECK(Shape{2, 3} == Shape(std::vector<int64_t>{2, 3}));
  CHECK(Shape{2, 3} != Shape{2, 3, 0});

  const Shape too_long(std::vector<int64_t>(kMaxRank + 2, 1));
  CHECK(too_long.rank() == kMaxRank + 2);
  CHECK(std::ranges::size(too_long) == kMaxRank);
}

TEST_CASE("core: an absent View differs from an empty one and from a scalar") {
  int value = 0;
  CHECK(View<int>().absent());
  CHECK_FALSE(View<int>(nullptr, {0}).absent());
  CHECK_FALSE(View<int>(&value, {}).absent());
}

TEST_CASE("core: PerChannel repeats a single value") {
  const std::vector<int32_t> one = {7};
  const int32_t three[] = {4, 5, 6};
  CHECK(PerChannel<int32_t>()[2] == 0);
  CHECK(PerChannel<int32_t>(7)[2] == 7);
  CHECK(PerChannel<int32_t>(one)[2] == 7);
  CHECK(PerChannel<int32_t>(three)[2] == 6);
  CHECK(PerChannel<int32_t>(three).size() == 3);
}

TEST_CASE("core: a Bias is either integer or real") {
  const int64_t integers[] = {1, INT64_MAX};
  const float reals[] = {0.5F};
  CHECK(Bias().size() == 0);
  CHECK(Bias(integers).integer(1) == INT64_MAX);
  CHECK(Bias(integers).real(1) == 0);
  CHECK(Bias(reals).is_real());
  CHECK(Bias(reals).real(0) == 0.5F);
  CHECK(Bias(reals).integer(0) == 0);
}

TEST_CASE("core: Status messages") {
  CHECK(Status().message() == "ok");
  CHECK(Status(Code::kMissing, "input", "is null").message() == "input: is null");
  CHECK(Status(Code::kWrongExtent, "bias", "length", 10, 12).message() ==
        "bias: length (expected 10, got 12)");
  CHECK(Status(Code::kOutOfRange, "shift", "too big", 7, 9).message() ==
        "shift: too big (limit 7, got 9)");
}

TEST_CASE("core: a Result holds a move-only value or a failure") {
  Result<std::unique_ptr<int>> value = std::make_unique<int>(3);
  REQUIRE(value.ok());
  CHECK(value.status().ok());
  CHECK(**std::move(value) == 3);

  const Result<int> failure = Status(Code::kOverlap, "output", "overlaps");
  CHECK_FALSE(failure.ok());
  CHECK(failure.status().code() == Code::kOverlap);
}

TEST_CASE("core: target names") {
  for (size_t index = 0; index < kTargetCount; ++index) {
    const auto target = static_cast<Target>(index);
    CHECK(parse_target(target_name(target)) == target);
  }
  CHECK(target_name(Target::kPortable) == "portable");
  CHECK(parse_target("AVX512_Vnni") == Target::kAvx512Vnni);
  CHECK_FALSE(parse_target("avx").has_value());
}

TEST_CASE("dispatch: targets are distinct and best first, and the best is the default") {
  const TargetList targets = supported_targets();
  CHECK(std::ranges::adjacent_find(targets, std::ranges::greater_equal()) == targets.end());
  CHECK_FALSE(targets.contains(Target::kBest));
  CHECK(Quantize<asym8s>::create({})->target() == targets.front());
}

}  // namespace
}  // namespace qlane::test::core_test
