// The plain-weights functions with a bias that is added after scaling.
#include <doctest/doctest.h>

#include <vector>

#include "conv/problem.h"
#include "qlane/ops/conv.h"
#include "qlane/reference/conv.h"
#include "qlane/reference/quantize.h"
#include "support/checks.h"
#include "support/targets.h"
#include "support/variant_list.h"

namespace qlane::test::conv_late_bias_test {
namespace {

template <Layout L>
void check_late_bias(std::string_view name, const ConvSize& size) {
  const LayerVariant& variant = find_variant(conv_variants(), name);
  Random random(name);
  const LayerProblem problem = random_problem(variant, size, random);
  const LayerArguments& drawn = problem.arguments;
  INFO(name, ": ", problem.description());
  const detail::LateBias late = {.enabled = true, .scale = drawn.output.scale / 37};
  const auto bias =
      random.list<int32_t>(problem.channels, [&] { return random.integer(-999, 999); });
  const auto input = typed<const int8_t>(problem.input.view());
  ConvParams<sym8s, asym8s> params = {.weights = typed<const int8_t>(drawn.weights),
                                      .weight_scales = drawn.weight_scales,
                                      .bias = bias,
                                      .window = size.window,
                                      .groups = size.groups,
                                      .input = drawn.input,
                                      .output = drawn.output,
                                      .clamp = typed<int8_t>(drawn.clamp)};

  // The same as a float output with a real bias, which is then quantized.
  std::vector<float> real_bias;
  real_bias.reserve(bias.size());
  for (const int32_t value : bias) real_bias.push_back(static_cast<float>(value) * late.scale);
  const Tensor real(kFormat<f32>, problem.expected.shape());
  reference::conv<L, asym8s, sym8s, f32>({.weights = params.weights,
                                          .weight_scales = params.weight_scales,
                                          .bias = real_bias,
                                          .window = params.window,
                                          .groups = params.groups,
                                          .input = params.input},
                                         input, typed<float>(real.view()));
  reference::quantize<asym8s>({.output = params.output, .clamp = params.clamp},
                              typed<float>(real.view()), typed<int8_t>(problem.expected.view()));

  for_each_target([&](Target target) {
    params.target = target;
    const auto call = [&](const AnyView& output, std::span<std::byte> workspace) {
      return conv<L, asym8s>(params, input, typed<int8_t>(output), workspace, late);
    };
    check_call(call, conv_workspace_bytes<L, asym8s>(params, input.shape(), late), problem.expected,
               random);
  });
}

TEST_CASE("conv: a late bias is scaled apart from the sum") {
  const Window window = {.pad_begin = 1, .pad_end = 1};
  for (const ConvSize& size :
       {ConvSize{.image = {9, 11}, .kernel = {3, 3}, .inputs = 7, .outputs = 37, .window = window},
        ConvSize{.image = {9, 11}, .kernel = {3, 3}, .groups = 37, .window = window},
        ConvSize{.image = 70, .kernel = 4, .groups = 9, .inputs = 4, .outputs = 4},
        ConvSize{.image = 70, .kernel = 4, .groups = 9, .outputs = 3}}) {
    check_late_bias<Layout::kChannelsLast>("conv2d_nhwc_asym8sxsym8s_asym8s", size);
    check_late_bias<Layout::kChannelsFirst>("conv2d_nchw_asym8sxsym8s_asym8s", size);
  }
}

}  // namespace
}  // namespace qlane::test::conv_late_bias_test
