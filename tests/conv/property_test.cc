// Every convolution variant against the reference, on small random geometries.
#include <doctest/doctest.h>

#include <algorithm>
#include <vector>

#include "conv/problem.h"
#include "support/checks.h"
#include "support/targets.h"
#include "support/variant_list.h"

namespace qlane::test::conv_property_test {
namespace {

using Draw = ConvSize (*)(const LayerVariant&, Random&);

ConvTest sizes(int count, Draw draw) {
  return [=](const LayerVariant& variant, Random& random) {
    for (int i = 0; i < count; ++i) {
      random_problem(variant, fitted(variant, draw(variant, random)), random).check(random);
    }
  };
}

int64_t few_images(Random& random) { return random.pick({1, 1, 2, 3}); }
size_t any_axes(Random& random) { return random.pick<size_t>({1, 2, 2, 3}); }

// One group of one channel, with any window.
ConvSize any_geometry(const LayerVariant& variant, Random& random) {
  const size_t axes = any_axes(random);
  return with_random_window(variant,
                            {.batch = few_images(random),
                             .image = random_extents(axes, variant.transposed ? 24 : 64, random),
                             .kernel = random_extents(axes, axes == 1 ? 7 : 16, random)},
                            random);
}

ConvSize with_channels(ConvSize size, int64_t groups, int64_t inputs, int64_t outputs) {
  size.groups = groups;
  size.inputs = inputs;
  size.outputs = outputs;
  return size;
}

// The usual paddings of an odd kernel: none, the same on both sides, or one less at the start.
Window usual_window(int64_t taps, Random& random) {
  const int64_t pad = random.one_in(4) ? 0 : taps / 2;
  return {.stride = random.pick({1, 1, 2}),
          .pad_begin = pad > 0 && random.one_in(4) ? pad - 1 : pad,
          .pad_end = pad};
}

TEST_CASE("conv: one group") {
  for_each_convolution(sizes(12, [](const LayerVariant& variant, Random& random) {
    const ConvSize size = any_geometry(variant, random);
    const int64_t inputs = random.one_in(3) ? random.pick({4, 8, 16, 32}) : random.integer(1, 37);
    return with_channels(size, 1, inputs, random.integer(1, random.one_in(3) ? 70 : 20));
  }));
}

TEST_CASE("conv: a few groups of odd sizes") {
  for_each_convolution(sizes(5, [](const LayerVariant& variant, Random& random) {
    ConvSize size = any_geometry(variant, random);
    size.groups = random.integer(2, 4);
    size.inputs = random.integer(2, 19);
    size.outputs = random.integer(1, 19);
    return size;
  }));
}

TEST_CASE("conv: many small groups") {
  for_each_convolution(sizes(6, [](const LayerVariant& variant, Random& random) {
    ConvSize size = any_geometry(variant, random);
    size.batch = 1;
    size.groups = random.integer(3, 19);
    size.inputs = random.pick({1, 2, 3, 4, 4, 8});
    size.outputs = random.one_in(2) ? size.inputs : random.integer(1, 5);
    return size;
  }));
}

TEST_CASE("conv: pointwise") {
  for_each_convolution(sizes(5, [](const LayerVariant&, Random& random) {
    const size_t axes = any_axes(random);
    return ConvSize{.batch = few_images(random),
                    .image = random_extents(axes, 80, random),
                    .kernel = random_extents(axes, 1, random),
                    .groups = random.pick({1, 1, 1, 2}),
                    .inputs = random.integer(1, 70),
                    .outputs = random.integer(1, 40),
                    .window = {.stride = random.pick({1, 1, 2})}};
  }));
}

// The input may be read in place, where a partial step must not pass its end.
TEST_CASE("conv: unpadded rows of a few channels") {
  for_each_variant(conv_variants(), sizes(8, [](const LayerVariant&, Random& random) {
                     return ConvSize{.batch = few_images(random),
                                     .image = {random.integer(1, 3), random.integer(1, 20)},
                                     .kernel = {1, random.integer(1, 3)},
                                     .inputs = random.integer(1, 7),
                                     .outputs = random.integer(2, 70)};
                   }));
}

TEST_CASE("conv: stems with few channels") {
  for_each_variant(conv_variants(), sizes(4, [](const LayerVariant&, Random& random) {
                     const int64_t taps = random.pick({3, 3, 5, 7});
                     return ConvSize{.image = {random.integer(1, 8), random.integer(1, 24)},
                                     .kernel = {taps, taps},
                                     .inputs = random.pick({1, 2, 3, 3, 4}),
                                     .outputs = random.integer(2, 33),
                                     .window = usual_window(taps, random)};
                   }));
}

TEST_CASE("conv: depthwise with any window and multiplier") {
  for_each_variant(conv_variants(), sizes(12, [](const LayerVariant& variant, Random& random) {
                     const ConvSize size = any_geometry(variant, random);
                     const int64_t multiplier = random.pick({1, 1, 1, 2, 3, 8});
                     return with_channels(size, random.integer(1, 70 / multiplier), 1, multiplier);
                   }));
}

TEST_CASE("conv: depthwise 3x3 and 5x5") {
  for_each_variant(
      conv_variants(), sizes(12, [](const LayerVariant&, Random& random) {
        const int64_t taps = random.pick({3, 3, 5});
        const bool wide = random.one_in(3);
        return ConvSize{
            .batch = random.pick({1, 1, 1, 2}),
            .image = {random.integer(1, 9), random.integer(1, wide ? 70 : 15)},
            .kernel = {taps, taps},
            .groups = wide ? random.integer(1, 9) : random.pick({7, 16, 24, 32, 33, 72}),
            .window = usual_window(taps, random)};
      }));
}

TEST_CASE("conv: depthwise with a long 1-D kernel") {
  for_each_variant(conv_variants(), sizes(4, [](const LayerVariant&, Random& random) {
                     const int64_t taps = random.integer(4, 65);
                     const bool causal = random.one_in(3);
                     return ConvSize{.image = random.integer(1, 100),
                                     .kernel = taps,
                                     .groups = random.integer(1, 35),
                                     .window = causal ? Window{.pad_begin = taps - 1}
                                                      : usual_window(taps, random)};
                   }));
}

TEST_CASE("conv: padding far beyond the kernel") {
  for_each_variant(conv_variants(), sizes(4, [](const LayerVariant&, Random& random) {
                     const bool depthwise = random.one_in(2);
                     ConvSize size = {.image = random_extents(2, 9, random),
                                      .kernel = random_extents(2, 9, random),
                                      .groups = depthwise ? 5 : 1,
                                      .inputs = depthwise ? 1 : 6,
                                      .outputs = depthwise ? 1 : 3,
                                      .window = {.pad_begin = {0, 1}, .pad_end = {1, 0}}};
                     const auto axis = random.pick<size_t>({0, 1});
                     size.window.pad_begin[axis] = random.pick({0, 9, 150});
                     size.window.pad_end[axis] = random.pick({11, 170});
                     return size;
                   }));
}

TEST_CASE("conv: the largest strides, dilations and paddings") {
  constexpr int64_t kMost = INT32_MAX;
  for_each_convolution([](const LayerVariant& variant, Random& random) {
    const std::vector<Window> plain = {
        {.stride = kMost, .pad_begin = kMost, .pad_end = kMost},
        {.stride = {1, kMost}, .pad_begin = {0, kMost - 1}},
        {.dilation = kMost, .pad_begin = kMost},
        {.dilation = {100000, 1}, .pad_begin = {50000, 0}, .pad_end = {50001, 0}}};
    const std::vector<Window> transposed = {
        {.stride = {kMost, 1}, .pad_begin = {kMost, 0}},
        {.stride = 100000, .pad_begin = 99998, .pad_end = {1, 100000}},
        {.dilation = kMost, .pad_end = kMost}};
    for (const Window& window : variant.transposed ? transposed : plain) {
      const ConvSize size = {.image = {2, 3}, .kernel = {2, 2}, .window = window};
      random_problem(variant, with_channels(size, 1, 5, 3), random).check(random);
      random_problem(variant, with_channels(size, 5, 1, 1), random).check(random);
    }
  });
}

TEST_CASE("conv: transposed, with strides up to and above the kernel size") {
  for_each_variant(transposed_conv_variants(), sizes(10, [](const LayerVariant&, Random& random) {
                     const auto axes = random.pick<size_t>({1, 2});
                     const int64_t stride = random.integer(2, axes == 1 ? 9 : 4);
                     const int64_t taps = random.pick({stride - 1, stride, stride, 2 * stride});
                     return ConvSize{.batch = few_images(random),
                                     .image = random_extents(axes, 16, random),
                                     .kernel = axes == 1 ? Shape{taps} : Shape{taps, taps},
                                     .inputs = random.integer(1, 20),
                                     .outputs = random.integer(1, 20),
                                     .window = {.stride = stride,
                                                .dilation = random.pick({1, 1, 2, 3}),
                                                .pad_begin = random.integer(0, stride),
                                                .pad_end = random.integer(0, stride),
                                                .output_padding = random.integer(0, stride + 1)}};
                   }));
}

// The bias cancels all but a small rest of each sum that has every tap, so an error of 1 shows.
void check_extreme_sums(const LayerVariant& variant, const ConvSize& size, Random& random) {
  LayerProblem problem = conv_problem(variant, size);
  const auto fill = [&](Tensor& tensor) {
    const FormatInfo& format = tensor.format();
    const bool high = format.has_zero_point() && random.one_in(2);
    tensor.repeat({high ? format.max : format.min});
    if (!format.has_zero_point()) return format.fixed_zero_point;
    return static_cast<int32_t>(high ? format.min : format.max);
  };
  problem.arguments.input.zero_point = fill(problem.input);
  problem.arguments.weight_zero_points = {fill(problem.weights)};
  const int64_t sum = problem.sum(0, 0);

  // Without a bias first, since a large one may itself select the wide path.
  problem.arguments.output.scale = static_cast<float>(0x1p33 / variant.output->max);
  problem.expect_reference();
  problem.check(random);
  problem.arguments.output.scale = 1;
  problem.arguments.bias =
      random.list<int64_t>(problem.channels, [&] { return random.integer(1, 100) - sum; });
  problem.expect_reference();
  problem.check(random);
}

TEST_CASE("conv: the largest sums are exact on both sides of kInt32Terms") {
  for_each_convolution([](const LayerVariant& variant, Random& random) {
    if (variant.input->is_float) return;
    const int64_t third = variant.int32_terms / 3;
    for (const int64_t inputs : {std::max<int64_t>(third, 2), third + 3}) {
      const Window window = {.pad_begin = variant.transposed ? 2 : 1,
                             .pad_end = variant.transposed ? 1 : 0};
      check_extreme_sums(variant, {.image = 3, .kernel = 3, .inputs = inputs, .window = window},
                         random);
    }
  });
}

TEST_CASE("conv: the largest depthwise sums are exact") {
  for_each_variant(conv_variants(), [](const LayerVariant& variant, Random& random) {
    if (variant.input->is_float) return;
    check_extreme_sums(
        variant,
        {.image = {5, 6}, .kernel = {5, 5}, .groups = 17, .window = {.pad_begin = 1, .pad_end = 1}},
        random);
    if (variant.int32_terms > 1000) return;
    for (const int64_t taps :
         {variant.int32_terms + 1, std::max<int64_t>(variant.int32_terms, 1)}) {
      check_extreme_sums(variant, {.image = taps + 2, .kernel = taps, .groups = 3}, random);
    }
  });
}

TEST_CASE("conv: an infinite or NaN input reaches only the outputs that read it") {
  for_each_convolution([](const LayerVariant& variant, Random& random) {
    if (!variant.input->is_float) return;
    for (int i = 0; i < 40; ++i) {
      ConvSize size = any_geometry(variant, random);
      size.groups = random.pick({1, 1, 2, 9});
      size.inputs = random.integer(1, 5);
      size.outputs = random.integer(1, 5);
      conv_problem(variant, size, &random).check_non_finite(random);
    }
  });
}

TEST_CASE("conv: one operator serves any image") {
  for_each_convolution([](const LayerVariant& variant, Random& random) {
    for (const int64_t groups : {1, 11}) {
      ConvSize size = {.image = {3, 4},
                       .kernel = {3, 3},
                       .groups = groups,
                       .inputs = 11 / groups,
                       .outputs = 11 / groups,
                       .window = {.pad_begin = 1, .pad_end = 1}};
      const LayerProblem first = random_problem(variant, size, random);
      size.batch = 2;
      size.image = {1, 19};
      LayerProblem second = conv_problem(variant, size);
      second.draw_operands(Values::kUniform, random);
      second.weights.generate([&](size_t index) { return first.weights[index]; });
      second.arguments = first.arguments;
      second.expect_reference();
      for_each_target([&](Target target) {
        const auto op = first.create(target);
        check_run(*op, second.input, second.expected, random);
        check_run(*op, first.input, first.expected, random);
      });
    }
  });
}

}  // namespace
}  // namespace qlane::test::conv_property_test
