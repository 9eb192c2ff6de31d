// What every consumer runs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

// Whether a linear layer with 8-bit weights, and signed 8-bit input, gives the known result.
template <class Variant, class Output = int8_t>
bool linear_works() {
  const int8_t weights[] = {1, 2, 3, -4, 5, -6};
  const int32_t bias[] = {10, -10};
  const auto layer = Variant::create({.weights = {weights, {2, 3}},
                                      .weight_scales = 0.25F,
                                      .bias = bias,
                                      .input = {.scale = 0.5F},
                                      .output = {.scale = 1.25F, .zero_point = 5}});
  if (!layer) return false;
  const int8_t input[] = {10, 20, 30};
  Output output[2] = {};
  std::vector<std::byte> workspace(layer->workspace_bytes({1, 3}));
  return layer->run({input, {1, 3}}, {output, {1, 2}}, workspace) && output[0] == 20 &&
         output[1] == -8;
}
