// Layers that cross the cache blocks and are split among workers, on a few variants each.
#include <doctest/doctest.h>

#include <string>

#include "conv/problem.h"

namespace qlane::test::conv_large_test {
namespace {

constexpr Window kSame3 = {.pad_begin = 1, .pad_end = 1};

enum class Executors : uint8_t { kDefault, kAll };

void check_large(std::span<const LayerVariant> variants, const ConvSize& size,
                 Executors executors = Executors::kDefault) {
  const std::string seed = describe(size.image) + describe(size.kernel);
  for_a_few(variants, seed, [&](const LayerVariant& variant, Random& random) {
    const LayerProblem problem = random_problem(variant, size, random);
    if (executors == Executors::kAll) {
      problem.check_parallel(random);
    } else {
      problem.check(random);
    }
  });
}

TEST_CASE("conv: large images" * doctest::test_suite("large")) {
  check_large(conv_variants(),
              {.image = {101, 97}, .kernel = {3, 3}, .inputs = 48, .outputs = 2, .window = kSame3});
  check_large(conv_variants(), {.image = {260, 301},
                                .kernel = {3, 3},
                                .inputs = 3,
                                .outputs = 2,
                                .window = {.stride = 2, .pad_end = 1}});
  check_large(conv_variants(), {.image = {3, 2100},
                                .kernel = {3, 2},
                                .inputs = 70,
                                .outputs = 2,
                                .window = {.dilation = {1, 3}, .pad_begin = 1}});
  check_large(conv_variants(), {.image = {13, 19, 23},
                                .kernel = {3, 2, 2},
                                .inputs = 67,
                                .outputs = 2,
                                .window = {.stride = {1, 2, 1}, .pad_begin = 1}});
  check_large(conv_variants(), {.image = {47, 53}, .kernel = {1, 1}, .inputs = 210, .outputs = 5});
}

TEST_CASE("conv: long signals" * doctest::test_suite("large")) {
  check_large(conv_variants(), {.image = 20011,
                                .kernel = 3,
                                .inputs = 24,
                                .outputs = 2,
                                .window = {.dilation = 512, .pad_begin = 1024}});
  check_large(conv_variants(),
              {.image = 400003, .kernel = 400, .outputs = 3, .window = {.stride = 320}});
}

TEST_CASE("conv: hundreds of channels" * doctest::test_suite("large")) {
  check_large(conv_variants(),
              {.image = {2, 5}, .kernel = {3, 3}, .inputs = 301, .outputs = 270, .window = kSame3});
  check_large(conv_variants(), {.image = {11, 19}, .kernel = {1, 1}, .inputs = 20, .outputs = 530});
  check_large(conv_variants(), {.image = {7, 8},
                                .kernel = {3, 3},
                                .groups = 131,
                                .inputs = 4,
                                .outputs = 4,
                                .window = kSame3});
}

TEST_CASE("conv: large depthwise layers" * doctest::test_suite("large")) {
  check_large(conv_variants(), {.image = {150, 171},
                                .kernel = {3, 3},
                                .groups = 17,
                                .window = {.stride = 2, .pad_begin = 1, .pad_end = 1}});
  check_large(conv_variants(), {.image = {7, 7},
                                .kernel = {5, 5},
                                .groups = 1030,
                                .window = {.pad_begin = 2, .pad_end = 2}});
  for (const int64_t taps : {1024, 1025}) {
    check_large(conv_variants(), {.image = 1040, .kernel = taps, .groups = 9, .window = kSame3});
  }
  check_large(conv_variants(), {.image = 70001, .kernel = 4, .groups = 2, .window = kSame3});
  check_large(conv_variants(),
              {.image = {3, 1500}, .kernel = {3, 3}, .groups = 40, .window = {.pad_end = {0, 1}}});
}

TEST_CASE("conv: large transposed layers" * doctest::test_suite("large")) {
  check_large(
      transposed_conv_variants(),
      {.image = {61, 67}, .kernel = {2, 2}, .inputs = 100, .outputs = 2, .window = {.stride = 2}});
  check_large(transposed_conv_variants(), {.image = {2, 3},
                                           .kernel = {4, 4},
                                           .inputs = 130,
                                           .outputs = 270,
                                           .window = {.stride = 2, .pad_begin = 1, .pad_end = 1}});
  check_large(transposed_conv_variants(), {.image = 3001,
                                           .kernel = 16,
                                           .inputs = 130,
                                           .window = {.stride = 8, .pad_begin = 4, .pad_end = 3}});
}

TEST_CASE("conv: any executor gives the same bits" * doctest::test_suite("large")) {
  // Work that can be split by pixels, by channels, by images and by groups.
  const ConvSize sizes[] = {
      {.image = {29, 31}, .kernel = {3, 3}, .inputs = 24, .outputs = 25, .window = kSame3},
      {.image = 3, .kernel = 3, .inputs = 200, .outputs = 700, .window = kSame3},
      {.batch = 67, .image = {3, 5}, .kernel = {1, 1}, .inputs = 130, .outputs = 35},
      {.image = 60, .kernel = 5, .groups = 13, .inputs = 36, .outputs = 33},
  };
  for (const ConvSize& size : sizes) check_large(conv_variants(), size, Executors::kAll);
  check_large(conv_variants(),
              {.image = {61, 67}, .kernel = {3, 3}, .groups = 88, .window = kSame3},
              Executors::kAll);
  check_large(transposed_conv_variants(),
              {.batch = 2,
               .image = {11, 13},
               .kernel = {3, 3},
               .inputs = 130,
               .outputs = 25,
               .window = {.stride = 2}},
              Executors::kAll);
}

}  // namespace
}  // namespace qlane::test::conv_large_test
