// Built with -ffast-math and contraction: the kernels and the reference still give the same bits.
#include <array>
#include <bit>
#include <cstdint>
#include <iostream>
#include <vector>

#include "qlane/reference/linear.h"
#include "qlane/reference/quantize.h"
#include "qlane/variants/linear_asym8sxsym8s_f32.h"
#include "qlane/variants/quantize_f32_asym8u.h"

namespace {

using namespace qlane;

bool bias_is_not_fused(Target target) {
  // 3 * (1 + 2^-23) rounds to 3 + 2^-21. A fused multiply-add would leave 3 * 2^-23.
  const int8_t input[] = {3};
  const int8_t weights[] = {1};
  const float bias[] = {-3};
  const LinearParams<sym8s, f32> params = {
      .weights = {weights, {1, 1}}, .weight_scales = 1 + 0x1p-23F, .bias = bias, .target = target};
  const auto layer = linear_asym8sxsym8s_f32::Op::create(params);
  if (!layer) return false;
  std::vector<std::byte> workspace(layer->workspace_bytes({1}));
  float by_kernel = 0;
  float by_reference = 0;
  reference::linear<asym8s>(params, {input, {1}}, {&by_reference, {1}});
  return layer->run({input, {1}}, {&by_kernel, {1}}, workspace) && by_kernel == 0x1p-21F &&
         by_reference == 0x1p-21F;
}

bool non_finite_values_are_handled(Target target) {
  // +inf, 2^32, -inf and NaN, hidden from the compiler.
  const volatile uint32_t bits[] = {0x7F800000, 0x4F800000, 0xFF800000, 0x7FC00000};
  std::array<float, 4> input = {};
  for (size_t i = 0; i < input.size(); ++i) input[i] = std::bit_cast<float>(uint32_t{bits[i]});
  const QuantizeParams<asym8u> params = {.output = {.zero_point = 133}, .target = target};
  const std::array<uint8_t, 4> expected = {255, 255, 0, 133};
  std::array<uint8_t, 4> by_kernel = {};
  std::array<uint8_t, 4> by_reference = {};
  reference::quantize(params, {input.data(), {4}}, {by_reference.data(), {4}});
  return quantize({input.data(), {4}}, {by_kernel.data(), {4}}, params) && by_kernel == expected &&
         by_reference == expected &&
         !quantize_f32_asym8u::create({.output = {.scale = input[0]}}) &&
         !quantize_f32_asym8u::create({.output = {.scale = input[3]}});
}

bool wide_outputs_are_rounded(Target target) {
  const std::array<float, 4> input = {0.5F, 1.5F, -2.5F, 2.75F};
  std::array<int32_t, 4> output = {};
  return quantize<asym32s>({input.data(), {4}}, {output.data(), {4}},
                           {.output = {.zero_point = 1}, .target = target}) &&
         output == std::array<int32_t, 4>{1, 3, -1, 4};
}

}  // namespace

int main() {
  int failures = 0;
  for (const Target target : supported_targets()) {
    const auto check = [&](bool passed, const char* rule) {
      if (passed) return;
      std::cout << target_name(target) << ": " << rule << '\n';
      ++failures;
    };
    check(bias_is_not_fused(target), "wrong float output");
    check(wide_outputs_are_rounded(target), "wrong rounding of a 32-bit output");
    check(non_finite_values_are_handled(target), "wrong result for a non-finite value");
  }
  return failures == 0 ? 0 : 1;
}
