// Rows that are known to break dynamic quantization, or their neighbours in a batch.
#include <doctest/doctest.h>

#include <bit>
#include <cmath>
#include <cstdint>
#include <vector>

#include "qlane/ops/dynamic_quantize.h"
#include "qlane/variants/linear_dyn8xsym8s_f32.h"
#include "support/checks.h"
#include "support/targets.h"

namespace qlane::test::edge_cases_dynamic_test {
namespace {

// Whole vectors and a tail.
constexpr size_t kLength = 67;

TEST_CASE("dynamic quantization: each degenerate row gets a finite, normal, positive scale") {
  std::vector<float> input;
  for (const float size : {0.0F, 1e-44F, 3e38F}) {
    for (size_t i = 0; i < kLength; ++i) input.push_back(i % 2 == 0 ? size : -size);
  }
  for_each_target([&](Target target) {
    std::vector<int8_t> output(input.size());
    float scales[3] = {};
    int8_t zero_points[3] = {};
    require_ok(dynamic_quantize<asym8s>({input.data(), {3, kLength}}, {output.data(), {3, kLength}},
                                        {scales, {3}}, {zero_points, {3}}, {.target = target}));
    for (const float scale : scales) CHECK((std::isnormal(scale) && scale > 0));
  });
}

TEST_CASE("dynamic linear: a row's bits ignore a neighbour that is larger, or not finite") {
  constexpr size_t kChannels = 19;
  Random random("neighbours");
  const auto weights =
      random.list<int8_t>(kChannels * kLength, [&] { return random.integer(-127, 127); });
  const auto row = random.list<float>(kLength, [&] { return random.real(-1, 1); });
  for_each_target([&](Target target) {
    const auto op =
        linear_dyn8xsym8s_f32::create({.weights = {weights.data(), {kChannels, kLength}},
                                       .weight_scales = 0.01F,
                                       .target = target});
    require_ok(op.status());
    const auto bits_of_first_row = [&](const std::vector<float>& input) {
      const size_t rows = input.size() / kLength;
      std::vector<float> output(rows * kChannels);
      std::vector<std::byte> workspace(op->workspace_bytes({rows, kLength}));
      require_ok(
          op->run({input.data(), {rows, kLength}}, {output.data(), {rows, kChannels}}, workspace));
      std::vector<uint32_t> bits(kChannels);
      for (size_t i = 0; i < kChannels; ++i) bits[i] = std::bit_cast<uint32_t>(output[i]);
      return bits;
    };
    for (const float factor : {100.0F, INFINITY, NAN}) {
      std::vector<float> batch = row;
      for (const float value : row) batch.push_back(value * factor);
      CHECK(bits_of_first_row(batch) == bits_of_first_row(row));
    }
  });
}

}  // namespace
}  // namespace qlane::test::edge_cases_dynamic_test
