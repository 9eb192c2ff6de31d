// A convolution that leaves out fast paths still computes every layer.
#include <doctest/doctest.h>

#include <cstddef>
#include <cstdint>
#include <vector>

#include "qlane/ops/conv.h"
#include "qlane/reference/conv.h"
#include "support/random.h"

namespace qlane::test::conv_kernel_choice_test {
namespace {

constexpr int64_t kChannels = 40;
constexpr int64_t kSide = 9;

std::vector<int8_t> random_values(int64_t count, Random& random) {
  std::vector<int8_t> values(static_cast<size_t>(count));
  for (int8_t& value : values) value = static_cast<int8_t>(random.integer(-128, 127));
  return values;
}

template <Layout kLayout>
Shape square(int64_t count, int64_t channels, int64_t side) {
  if (kLayout == Layout::kChannelsLast) return {count, side, side, channels};
  return {count, channels, side, side};
}

template <Layout kLayout, ConvKernels kKernels>
void check_layer(int64_t groups, int64_t taps) {
  using Op = Conv<kLayout, asym8s, sym8s, asym8s, kKernels>;
  Random random("conv kernel choice");
  const Shape image = square<kLayout>(1, kChannels, kSide);
  const Shape kernel = square<kLayout>(kChannels, kChannels / groups, taps);
  const std::vector<int8_t> input = random_values(kChannels * kSide * kSide, random);
  const std::vector<int8_t> weights = random_values(kChannels * kChannels * taps * taps, random);
  typename Op::Params params = {.weights = {weights.data(), kernel},
                                .weight_scales = 0.001F,
                                .window = {.pad_begin = taps / 2, .pad_end = taps / 2},
                                .groups = groups,
                                .input = {1, -5},
                                .output = {1, 3}};
  std::vector<int8_t> expected(input.size());
  reference::conv<kLayout, asym8s>(params, {input.data(), image}, {expected.data(), image});

  for (const Target target : supported_targets()) {
    params.target = target;
    const Result<Op> op = Op::create(params);
    REQUIRE(op.status().ok());
    std::vector<int8_t> output(input.size());
    std::vector<std::byte> workspace(op->workspace_bytes(image));
    REQUIRE(op->run({input.data(), image}, {output.data(), image}, workspace).ok());
    CHECK(output == expected);
  }
}

template <Layout kLayout, ConvKernels kKernels>
void check_layers() {
  check_layer<kLayout, kKernels>(1, 3);
  check_layer<kLayout, kKernels>(kChannels, 3);
  check_layer<kLayout, kKernels>(kChannels, 7);
}

TEST_CASE("conv: every choice of kernels takes dense and depthwise layers") {
  check_layers<Layout::kChannelsLast, ConvKernels::kGeneral>();
  check_layers<Layout::kChannelsLast, ConvKernels::kDense>();
  check_layers<Layout::kChannelsLast, ConvKernels::kDepthwise>();
  check_layers<Layout::kChannelsFirst, ConvKernels::kDepthwise>();
}

}  // namespace
}  // namespace qlane::test::conv_kernel_choice_test
