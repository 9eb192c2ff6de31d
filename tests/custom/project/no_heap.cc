// Runs a fixed-shape layer in a program whose operator new aborts.
#include <array>
#include <cstdlib>
#include <new>

#include "net/blur.h"

void* operator new(size_t) { std::abort(); }
void* operator new(size_t, const std::nothrow_t&) noexcept { std::abort(); }

int main() {
  static std::array<std::byte, net::blur::kPackedBytes> packed;
  static std::array<std::byte, net::blur::kWorkspaceBytes> workspace;
  std::array<int8_t, 18> weights = {};
  for (size_t i = 0; i < weights.size(); ++i) weights[i] = i < 9 ? 1 : -1;
  std::array<int8_t, 18> input = {};
  input.fill(2);
  std::array<int8_t, 2> output = {1, 1};
  const auto layer = net::blur::create(
      {.weights = {weights.data(), net::blur::kWeightShape}, .weight_scales = 1.0F}, packed);
  if (!layer || !layer->run(input, output, workspace)) return 1;
  return output[0] == 18 && output[1] == 0 ? 0 : 1;  // the ReLU takes -18 to 0
}
