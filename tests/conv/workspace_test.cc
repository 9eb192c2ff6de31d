// A convolution's workspace is at most its input's size plus 512 KiB for each worker.
#include <doctest/doctest.h>

#include <vector>

#include "conv/problem.h"
#include "qlane/dispatch/find.h"
#include "qlane/kernels/gemm/kernel.h"
#include "support/targets.h"

namespace qlane::test::conv_workspace_test {
namespace {

// Plain weights are packed one panel at a time at least. One above 128 KiB comes on top.
size_t oversized_panel_bytes(const LayerProblem& problem) {
  using Key = detail::GemmFor<int8_t, int8_t, int8_t>;
  const size_t lanes = detail::find_kernel<Key>(problem.arguments.target).lanes;
  const size_t bytes = lanes * problem.terms * problem.variant->weights->bytes;
  return bytes > (size_t{128} << 10) ? bytes : 0;
}

// Only asks, so the images can be of any size.
void check_workspaces(const LayerVariant& variant, ConvSize size,
                      const std::vector<Shape>& images) {
  constexpr size_t kWorkerBytes = size_t{512} << 10;
  size.batch = 0;
  size.image = images.front();
  LayerProblem problem = conv_problem(variant, fitted(variant, size));
  INFO(problem.description());
  for_each_target([&](Target target) {
    problem.arguments.target = target;
    const auto op = problem.create(target);
    for (const Shape& image : images) {
      size.image = image;
      size.batch = 1;
      const Shape input = input_shape(variant, fitted(variant, size));
      INFO("for ", describe(input));
      REQUIRE(op->output_shape(input).status().ok());
      const size_t input_bytes = input.elements() * variant.input->bytes;
      CHECK(variant.plain_workspace_bytes(problem.arguments, input) <=
            input_bytes + kWorkerBytes + oversized_panel_bytes(problem));
      for (const size_t workers : {1U, 2U, 64U}) {
        CHECK(op->workspace_bytes(input, workers) <= input_bytes + (workers * kWorkerBytes));
      }
    }
  });
}

std::vector<Shape> images_with(size_t axes) {
  if (axes == 1) return {1, 100, 3000, 48000, 1000000000};
  if (axes == 2)
    return {{1, 1}, {7, 7}, {56, 56}, {224, 224}, {1, 90000}, {90000, 1}, {50000, 50000}};
  return {{1, 1, 1}, {8, 28, 28}, {1, 300, 300}, {3000, 2, 2}, {1000, 1000, 1000}};
}

TEST_CASE("conv: the workspace is bounded for random layers") {
  for_each_convolution([](const LayerVariant& variant, Random& random) {
    for (int i = 0; i < 12; ++i) {
      const auto axes = random.pick<size_t>({1, 2, 2, 3});
      const bool depthwise = random.one_in(3);
      const ConvSize size = {.image = random_extents(axes, 1, random),
                             .kernel = random_extents(axes, 27, random),
                             .groups = depthwise ? random.integer(1, 600) : random.pick({1, 1, 8}),
                             .inputs = depthwise ? 1 : random.pick({1, 3, 4, 16, 70}),
                             .outputs = random.integer(1, depthwise ? 2 : 20)};
      check_workspaces(variant, with_random_window(variant, size, random), images_with(axes));
    }
  });
}

TEST_CASE("conv: the workspace is bounded for heavy layers and wide windows" *
          doctest::test_suite("large")) {
  const Window same = {.pad_begin = 1, .pad_end = 1};
  const ConvSize sizes[] = {
      {.kernel = {3, 3}, .inputs = 256, .outputs = 300, .window = same},
      {.kernel = {3, 3}, .inputs = 2048, .outputs = 17, .window = same},
      {.kernel = {3, 3, 3}, .inputs = 512, .outputs = 17, .window = same},
      {.kernel = {1, 1}, .inputs = 16, .outputs = 8192},
      {.kernel = {16, 16}, .inputs = 3, .outputs = 192, .window = {.stride = 16}},
      {.kernel = {3, 3},
       .inputs = 320,
       .outputs = 17,
       .window = {.dilation = 36, .pad_begin = 36, .pad_end = 36}},
      {.kernel = 2, .inputs = 256, .outputs = 17, .window = {.dilation = 4096, .pad_begin = 4096}},
      {.kernel = {3, 3}, .inputs = 64, .outputs = 17, .window = {.pad_begin = 900, .pad_end = 900}},
      {.kernel = {7, 7}, .groups = 2048, .window = {.pad_begin = 3, .pad_end = 3}},
      {.kernel = {31, 31}, .groups = 128, .window = {.pad_begin = 15, .pad_end = 15}},
      {.kernel = {3, 3},
       .groups = 96,
       .window = {.dilation = 500, .pad_begin = 500, .pad_end = 500}},
  };
  for (const ConvSize& size : sizes) {
    const ConvTest test = [&](const LayerVariant& variant, Random&) {
      check_workspaces(variant, size, images_with(size.kernel.rank()));
    };
    const std::string seed = describe({size.groups, size.inputs, size.outputs});
    for_a_few(conv_variants(), seed, test);
    for_a_few(transposed_conv_variants(), seed, test);
  }
}

}  // namespace
}  // namespace qlane::test::conv_workspace_test
