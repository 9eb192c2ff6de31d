// Inputs that are known to break convolutions, with results worked out by hand.
#include <doctest/doctest.h>

#include <vector>

#include "conv/problem.h"
#include "support/checks.h"
#include "support/targets.h"
#include "support/variant_list.h"

namespace qlane::test::conv_edge_test {
namespace {

// The values read the same in both layouts, and are repeated to fill their tensors.
struct Example {
  ConvSize size;
  std::vector<double> input;
  std::vector<double> weights = {1};
  std::vector<double> output;
};

// Every variant gives the example's values, after the input's and output's zero points are added.
ConvTest gives(const Example& example) {
  return [=](const LayerVariant& variant, Random& random) {
    LayerProblem problem = conv_problem(variant, example.size);
    if (variant.input->has_zero_point()) problem.arguments.input.zero_point = 100;
    if (variant.output->has_zero_point()) problem.arguments.output.zero_point = 64;
    const auto fill = [](Tensor& tensor, const std::vector<double>& values, int32_t zero_point) {
      tensor.generate([&](size_t index) { return values[index % values.size()] + zero_point; });
    };
    fill(problem.input, example.input, problem.arguments.input.zero_point);
    fill(problem.weights, example.weights, variant.weights->fixed_zero_point);
    fill(problem.expected, example.output, problem.arguments.output.zero_point);
    problem.check_with_reference(random);
  };
}

void check_example(const Example& example) { for_each_variant(conv_variants(), gives(example)); }

TEST_CASE("conv: padding holds the zero point") {
  const Window window = {.pad_begin = 1, .pad_end = 1};
  for (const int64_t inputs : {1, 5}) {
    check_example({.size = {.image = {1, 1}, .kernel = {3, 3}, .inputs = inputs, .window = window},
                   .input = {1},
                   .output = {static_cast<double>(inputs)}});
  }
}

TEST_CASE("conv: uneven padding, and dilation") {
  check_example({.size = {.image = 3, .kernel = 2, .window = {.pad_end = 1}},
                 .input = {1, 2, 3},
                 .output = {3, 5, 3}});
  check_example(
      {.size = {.image = 3, .kernel = 2, .window = {.dilation = 2, .pad_begin = 1, .pad_end = 1}},
       .input = {1, 2, 3},
       .output = {2, 4, 2}});
}

TEST_CASE("conv: the kernel is not flipped") {
  check_example({.size = {.image = {2, 3}, .kernel = {2, 2}},
                 .input = {1, 2, 3, 4, 5, 6},
                 .weights = {1, 2, 3, 4},
                 .output = {37, 47}});
}

TEST_CASE("conv: a depth multiplier keeps each channel's outputs together") {
  check_example({.size = {.image = {1, 1}, .kernel = {1, 1}, .groups = 2, .outputs = 2},
                 .input = {1, 2},
                 .weights = {1, 2, 3, 4},
                 .output = {1, 2, 6, 8}});
}

TEST_CASE("conv: transposed, with a padding that is no multiple of the stride") {
  for_each_variant(
      transposed_conv_variants(),
      gives(
          {.size = {.image = 2, .kernel = 4, .window = {.stride = 2, .pad_begin = 1, .pad_end = 1}},
           .input = {1, 2},
           .output = {1, 3, 3, 2}}));
}

TEST_CASE("conv: transposed, with outputs that no tap reaches") {
  for_each_variant(
      transposed_conv_variants(),
      gives({.size = {.image = 2, .kernel = 2, .window = {.stride = 3, .output_padding = 1}},
             .input = {1, 2},
             .weights = {3, 4},
             .output = {3, 4, 0, 6, 8, 0}}));
}

TEST_CASE("conv: transposed weights have the input channels first") {
  for_each_variant(transposed_conv_variants(),
                   gives({.size = {.image = 1, .kernel = 1, .groups = 2, .inputs = 2, .outputs = 2},
                          .input = {1, 2, 3, 4},
                          .weights = {1, 2, 3, 4, 5, 6, 7, 8},
                          .output = {7, 10, 43, 50}}));
}

TEST_CASE("conv: an image narrower than the kernel") {
  for_each_variant(conv_variants(), [](const LayerVariant& variant, Random& random) {
    for (const Shape& image : {Shape{9, 1}, Shape{1, 9}}) {
      const ConvSize size = {.image = image,
                             .kernel = {5, 5},
                             .groups = 32,
                             .window = {.stride = 2, .pad_begin = 2, .pad_end = 2}};
      random_problem(variant, size, random).check(random);
    }
  });
}

TEST_CASE("conv: signals of every length up to 69 stay inside their memory") {
  const ConvTest test = [](const LayerVariant& variant, Random& random) {
    for (int64_t length = 1; length <= 69; ++length) {
      const Window window = {.pad_begin = 1, .pad_end = 1};
      for (const ConvSize& size :
           {ConvSize{.image = length, .kernel = 3, .inputs = 3, .outputs = 2, .window = window},
            ConvSize{.image = length, .kernel = 3, .groups = 3, .window = window},
            ConvSize{.image = 3, .kernel = 3, .groups = length, .window = window}}) {
        LayerProblem problem = conv_problem(variant, size);
        problem.draw(random);
        problem.check(random);
      }
    }
  };
  for_a_few(conv_variants(), "lengths", test);
  for_a_few(transposed_conv_variants(), "lengths", test);
}

TEST_CASE("conv: a sum of no terms is the requantized bias") {
  for_each_convolution(
      gives({.size = {.image = {3, 4}, .kernel = {2, 2}, .inputs = 0, .outputs = 5},
             .input = {},
             .output = {0}}));
  for_each_convolution([](const LayerVariant& variant, Random& random) {
    random_problem(variant, {.image = 9, .kernel = 3, .groups = 2, .inputs = 0, .outputs = 19},
                   random)
        .check(random);
    if (variant.transposed) return;
    // An image that is all padding.
    for (const int64_t inputs : {1, 5}) {
      const ConvSize size = {.image = {0, 4},
                             .kernel = {2, 2},
                             .groups = 3,
                             .inputs = inputs,
                             .window = {.pad_begin = 1, .pad_end = 2}};
      random_problem(variant, size, random).check(random);
    }
  });
}

TEST_CASE("conv: an empty output is a success that writes nothing") {
  for_each_convolution([](const LayerVariant& variant, Random& random) {
    for (const ConvSize& size :
         {ConvSize{.batch = 0, .image = {4, 4}, .kernel = {3, 3}, .inputs = 5, .outputs = 7},
          ConvSize{.batch = 0, .image = {4, 4}, .kernel = {3, 3}, .groups = 5},
          ConvSize{.image = {4, 4}, .kernel = {3, 3}, .inputs = 5, .outputs = 0},
          ConvSize{.image = {4, 4}, .kernel = {3, 3}, .groups = 5, .outputs = 0}}) {
      const LayerProblem problem = conv_problem(variant, size);
      problem.check(random);
      if (size.batch != 0) continue;
      for_each_target([&](Target target) {
        require_ok(problem.create(target)->run({nullptr, problem.input.shape()},
                                               {nullptr, problem.expected.shape()}, {}, nullptr));
      });
    }
  });
}

}  // namespace
}  // namespace qlane::test::conv_edge_test
