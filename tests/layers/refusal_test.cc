// Every layer refuses bad parameters by name, and writes nothing.
#include <doctest/doctest.h>

#include <cmath>

#include "layers/layers.h"
#include "support/checks.h"
#include "support/targets.h"

namespace qlane::test::layers_refusal_test {
namespace {

constexpr LinearSize kSize = {.rows = 4, .channels = 3, .depth = 5};

void check_refuses(const Layer& layer, std::string_view argument, const Spoil& spoil) {
  check_create_refuses(layer.problem(kSize), argument, spoil);
}

TEST_CASE("layers: refuse bad scales") {
  for_each_layer([](const Layer& layer, Random&) {
    if (layer.variant.output->is_raw_sum() || layer.variant.weights->is_float) return;
    for (const std::vector<float>& scales :
         {std::vector<float>{}, {1, 1}, {1, 1, 1, 1}, {1, 1, NAN}, {INFINITY}}) {
      check_refuses(layer, "weight_scales", [&](auto& a) { a.weight_scales = scales; });
    }
    if (layer.variant.input->is_float) return;
    for (const float scale : {NAN, -INFINITY}) {
      check_refuses(layer, "input.scale", [&](auto& a) { a.input.scale = scale; });
    }
    check_refuses(layer, "weight_scales", [](auto& a) {
      a.input.scale = 1e30F;
      a.weight_scales = {1, 1e30F, 1};
    });
    if (!layer.variant.output->is_quantized()) return;
    for (const float scale : kBadDivisors) {
      check_refuses(layer, "output.scale", [&](auto& a) { a.output.scale = scale; });
    }
    check_refuses(layer, "output.scale", [](auto& a) {
      a.weight_scales = {1e30F};
      a.output.scale = 1e-30F;
    });
  });
}

TEST_CASE("layers: refuse zero points that do not fit their format") {
  for_each_layer([](const Layer& layer, Random&) {
    for (const int32_t bad : bad_zero_points(*layer.variant.input)) {
      check_refuses(layer, "input.zero_point", [&](auto& a) { a.input.zero_point = bad; });
    }
    for (const int32_t bad : bad_zero_points(*layer.variant.output)) {
      check_refuses(layer, "output.zero_point", [&](auto& a) { a.output.zero_point = bad; });
    }
    if (!layer.variant.weights->has_zero_point()) return;
    for (const int32_t bad : bad_zero_points(*layer.variant.weights)) {
      check_refuses(layer, "weight_zero_points",
                    [&](auto& a) { a.weight_zero_points = {0, 0, bad}; });
    }
    check_refuses(layer, "weight_zero_points", [](auto& a) { a.weight_zero_points = {0, 0}; });
  });
}

TEST_CASE("layers: refuse a bad bias") {
  for_each_layer([](const Layer& layer, Random&) {
    const auto check_bias = [&](const decltype(LayerArguments::bias)& bias) {
      check_refuses(layer, "bias", [&](auto& a) { a.bias = bias; });
    };
    check_bias(std::vector<int32_t>(1));
    check_bias(std::vector<int64_t>(4));
    check_bias(std::vector<float>(2));
    check_bias(std::vector<int64_t>{0, 0, INT64_MAX});
    check_bias(std::vector<int64_t>{0, 0, INT64_MIN});
    if (layer.variant.input->is_float) check_bias(std::vector<int32_t>(3));
    if (layer.variant.weights->is_float) return;
    check_bias(std::vector<float>{0, 0, NAN});
    check_bias(std::vector<float>{0, INFINITY, 0});
    if (layer.variant.output->is_raw_sum()) check_bias(std::vector<float>(3));
  });
}

TEST_CASE("layers: refuse a bad clamp or target") {
  for_each_layer([](const Layer& layer, Random&) {
    check_refuses(layer, "clamp", [](auto& a) { a.clamp = {.min = 2, .max = 1}; });
    if (layer.variant.output->is_float) {
      check_refuses(layer, "clamp", [](auto& a) { a.clamp = {.min = 0, .max = NAN}; });
    }
    check_refuses(layer, "target", [](auto& a) { a.target = unsupported_target(); });
  });
}

TEST_CASE("layers: refuse a workspace that is short or shared") {
  for_each_layer([](const Layer& layer, Random&) {
    const LayerProblem problem = layer.problem(kSize);
    for_each_target([&](Target target) {
      const auto op = problem.create(target);
      for (const AnyExecutor& executor : parallel_executors()) {
        check_refuses_bad_workspaces(*op, problem.input, problem.expected, &executor);
      }
    });
  });
}

}  // namespace
}  // namespace qlane::test::layers_refusal_test
