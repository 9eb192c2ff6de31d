// What generated variants use to honour a spec's activation, granularity and shapes.
#include <doctest/doctest.h>

#include <cstdint>
#include <string_view>

#include "qlane/core/fused_activation.h"
#include "qlane/core/variant_checks.h"

namespace qlane::test::spec_options_test {
namespace {

template <class Out>
bool bounds_are(FusedActivation activation, Quantization output, double min, double max) {
  const Clamp<StorageOf<Out>> clamp = fused_clamp<Out>(activation, output);
  return static_cast<double>(clamp.min) == min && static_cast<double>(clamp.max) == max;
}

TEST_CASE("fused activations: the bounds follow the output's quantization") {
  using enum FusedActivation;
  CHECK(bounds_are<asym8s>(kRelu, {0.1F, -7}, -7, 127));
  CHECK(bounds_are<asym8s>(kRelu6, {0.1F, -7}, -7, 53));
  CHECK(bounds_are<sym8u>(kReluN1To1, {0.03F, 128}, 95, 161));
  CHECK(bounds_are<f32>(kRelu6, {}, 0, 6));
  CHECK(bounds_are<f32>(kReluN1To1, {}, -1, 1));
  CHECK(bounds_are<s32>(kRelu, {}, 0, INT32_MAX));
  // Ties go to the even step.
  CHECK(bounds_are<asym16u>(kRelu6, {4.0F, 1}, 1, 3));
  CHECK(bounds_are<asym16u>(kRelu6, {12.0F, 1}, 1, 1));
  // Bounds beyond the format saturate, and an invalid scale is left for the operator to refuse.
  CHECK(bounds_are<asym8u>(kRelu6, {0.01F, 3}, 3, 255));
  CHECK(bounds_are<asym32s>(kReluN1To1, {1e-37F, 5}, INT32_MIN, INT32_MAX));
  CHECK(bounds_are<asym8s>(kRelu6, {0.0F, 0}, -128, 127));
}

TEST_CASE("variant checks: parameters that break the spec's promise are named") {
  const auto culprit = [](const Status& status) {
    return std::string_view(status.ok() ? "" : status.argument());
  };
  const float values[6] = {};
  CHECK(detail::check_per_tensor<float>("scales", 1.0F).ok());
  CHECK(culprit(detail::check_per_tensor<float>("scales", values)) == "scales");

  const View<const float> weights = {values, {2, 3}};
  CHECK(detail::check_weight_shape("weights", weights, {2, 3}).ok());
  CHECK(culprit(detail::check_weight_shape("weights", weights, {3, 2})) == "weights");
  CHECK(culprit(detail::check_weight_shape("weights", View<float>{}, {2, 3})) == "weights");

  CHECK(detail::check_depthwise(Layout::kChannelsLast, {8, 3, 3, 1}).ok());
  CHECK(detail::check_depthwise(Layout::kChannelsFirst, {8, 1, 3, 3}).ok());
  CHECK(culprit(detail::check_depthwise(Layout::kChannelsFirst, {8, 3, 3, 1})) == "weights");
}

}  // namespace
}  // namespace qlane::test::spec_options_test
