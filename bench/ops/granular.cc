// The variants of GranularQuantize and GranularDequantize, in each granularity. No suite has them.
#include <array>
#include <boost/mp11/algorithm.hpp>
#include <cmath>
#include <cstddef>
#include <string>
#include <vector>

#include "ops/op.h"
#include "ops/variant.h"
#include "qlane/reference/granular_quantize.h"
#include "qlane/variants/all.h"

namespace qlane::bench {
namespace {

struct Case {
  const char* name;
  Shape shape;
  Shape scales;
  GranularParams params;
};

constexpr std::array<Case, 7> kCases = {{
    {"small", {16, 64}, {16}, {.axis = 0}},
    {"large", {256, 1024}, {256}, {.axis = 0}},
    {"last_axis", {256, 1024}, {1024}, {.axis = 1}},
    {"three_channels", {87381, 3}, {3}, {.axis = 1}},
    {"short_planes", {10, 512, 49}, {512}, {.axis = 1}},
    {"blocks_in_rows", {256, 1024}, {256, 32}, {.axis = 1, .block_size = 32}},
    {"blocks_of_rows", {256, 1024}, {8, 1024}, {.axis = 0, .block_size = 32}},
}};

struct GranularProblem : Problem {
  Tensor input;
  Tensor scales;
  Tensor zero_points;
};

// Any format but f32 is held as bytes.
template <class F>
Tensor random_tensor(const Shape& shape, Random& random) {
  using T = StorageOf<F>;
  if (std::is_same_v<F, f32>) return Tensor::random({}, shape, random);
  return Tensor::random({.type = Type::kU8}, {storage_size<T>(shape.elements()) * sizeof(T)},
                        random);
}

template <class V>
struct GranularBenchmark {
  using In = typename V::InputFormat;
  using Out = typename V::OutputFormat;
  using Quantized = std::conditional_t<In::kQuantized, In, Out>;

  struct Views {
    Views(const Case& given, const GranularProblem& problem, const Tensor& to)
        : input(problem.input.data<StorageOf<In>>(), given.shape),
          scales(problem.scales.view<float>()),
          output(to.data<StorageOf<Out>>(), given.shape) {
      if (Quantized::kEncoding == Encoding::kSymmetric) return;
      zero_points = {problem.zero_points.data<StorageOf<Quantized>>(), given.scales};
    }

    View<const StorageOf<In>> input;
    View<const float> scales;
    View<const StorageOf<Quantized>> zero_points;
    View<StorageOf<Out>> output;
  };

  static GranularProblem make_problem(const Case& given) {
    Random random(given.shape.elements());
    GranularProblem problem = {{},
                               random_tensor<In>(given.shape, random),
                               random_tensor<f32>(given.scales, random),
                               random_tensor<Quantized>(given.scales, random)};
    for (size_t i = 0; i < problem.scales.size(); ++i) {
      problem.scales.set_value(i, std::exp2(problem.scales.value(i) - 4));
    }
    const Tensor output = random_tensor<Out>(given.shape, random);
    const Views views(given, problem, output);
    if constexpr (In::kQuantized) {
      reference::granular_dequantize<In, Out>(given.params, views.input, views.scales,
                                              views.zero_points, views.output);
    } else {
      reference::granular_quantize<In, Out>(given.params, views.input, views.scales,
                                            views.zero_points, views.output);
    }
    problem.expected->add(0, output, output);
    return problem;
  }

  static Call make_call(const Case& given, const GranularProblem& problem, const Options& options) {
    Random random(given.shape.elements());
    const Tensor output = random_tensor<Out>(given.shape, random);
    const V op = create<V>({given.params.axis, given.params.block_size, options.target});
    return on_threads(options.threads, [&](auto executor) -> Call {
      return {.label = std::string(V::kName),
              .output = output,
              .run = [op, executor, owner = problem, views = Views(given, problem, output)] {
                require(op.run(views.input, views.scales, views.zero_points, views.output, {},
                               executor));
              }};
    });
  }

  static void add(Registry& registry) {
    for (const Case& given : kCases) {
      Lazy<GranularProblem> problem([&] { return make_problem(given); });
      registry.add_qlane(std::string(V::kName) + "/" + given.name, problem,
                         [&](const GranularProblem& made, const Options& options) {
                           return make_call(given, made, options);
                         });
    }
  }
};

void add_variants(Registry& registry) {
  using Variants = boost::mp11::mp_append<GranularQuantizeVariants, GranularDequantizeVariants>;
  boost::mp11::mp_for_each<boost::mp11::mp_transform<GranularBenchmark, Variants>>(
      [&](auto benchmark) { benchmark.add(registry); });
}

const Operator kGranular("granular",
                         {.plan = [](const Row&) { return Plan{}; }, .add_variants = add_variants});

}  // namespace
}  // namespace qlane::bench
