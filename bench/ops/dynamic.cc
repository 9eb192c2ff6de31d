// The variants that quantize on the fly. No peer attempts them.
#include <cstdint>
#include <span>
#include <string>

#include "ops/op.h"
#include "ops/variant.h"
#include "qlane/reference/dynamic.h"
#include "qlane/reference/linear.h"
#include "qlane/variants/all.h"

namespace qlane::bench {
namespace {

// A square image with as many output channels as input channels. Linear takes its pixels as rows.
struct LayerSize {
  const char* label;
  int64_t side;
  int64_t channels;
  int64_t kernel = 1;
  int64_t groups = 1;
};

constexpr LayerSize kLinearSizes[] = {{.label = "small", .side = 1, .channels = 64},
                                      {.label = "large", .side = 8, .channels = 512}};
constexpr LayerSize kConvSizes[] = {
    {.label = "small", .side = 8, .channels = 16, .kernel = 3},
    {.label = "large", .side = 28, .channels = 64, .kernel = 3},
    {.label = "depthwise", .side = 28, .channels = 128, .kernel = 3, .groups = 128}};

struct DynamicProblem : Problem {
  Tensor input;
  Tensor weights = {{}, {0}};
  Tensor bias = {{}, {0}};
};

DynamicProblem random_layer(const LayerSize& size, const Shape& input, Coding coding,
                            const Shape& weights) {
  Random random(input.elements());
  const auto uses = static_cast<double>(size.side * size.side);
  return {{.multiply_adds = uses * static_cast<double>(weights.elements())},
          Tensor::random({}, input, random),
          Tensor::random(coding, weights, random),
          Tensor::random({}, {size.channels}, random)};
}

template <class V>
constexpr bool kConvolves = requires { V::kLayout; };

template <class V>
Shape shape_of(int64_t outer, int64_t side, int64_t channels) {
  if constexpr (kConvolves<V>) {
    return V::kLayout == Layout::kChannelsLast ? Shape{outer, side, side, channels}
                                               : Shape{outer, channels, side, side};
  } else {
    return {outer * side * side, channels};
  }
}

template <class V>
V::Op::Params params_of(const DynamicProblem& problem, [[maybe_unused]] const LayerSize& size,
                        Target target) {
  typename V::Op::Params params = {
      .weights = problem.weights.view<const StorageOf<typename V::WeightFormat>>(),
      .weight_scales = 0.001F,
      .weight_zero_points = problem.weights.zero_point(),
      .bias = problem.bias.span<float>(),
      .target = target};
  if constexpr (kConvolves<V>) {
    params.window = {.pad_begin = size.kernel / 2, .pad_end = size.kernel / 2};
    params.groups = size.groups;
  }
  return params;
}

template <class V>
void add_layer(const LayerSize& size, Registry& registry) {
  Lazy<DynamicProblem> problem([&] {
    DynamicProblem made =
        random_layer(size, shape_of<V>(1, size.side, size.channels),
                     info_of<typename V::WeightFormat>().typical(),
                     shape_of<V>(size.channels, size.kernel, size.channels / size.groups));
    const auto params = params_of<V>(made, size, Target::kBest);
    const Tensor output({}, made.input.shape());
    if constexpr (kConvolves<V>) {
      reference::dynamic_conv<V::kLayout>(params, made.input.view<const float>(),
                                          output.view<float>());
    } else {
      reference::linear<dyn8>(params, made.input.view<const float>(), output.view<float>());
    }
    made.expected->add(0, output, output);
    return made;
  });
  registry.add_qlane(std::string(V::kName) + "/" + size.label, problem,
                     [&](const DynamicProblem& given, const Options& options) {
                       return call_variant(create<V>(params_of<V>(given, size, options.target)),
                                           given.input, {{}, given.input.shape()}, options.threads);
                     });
}

template <class V, class T = StorageOf<typename V::OutputFormat>>
void add_quantize(const std::string& name, int64_t rows, int64_t length, Registry& registry) {
  const Coding coding = {.type = type_of<T>()};
  const Tensor scales({}, {rows});
  const Tensor zero_points(coding, {rows});
  Lazy<DynamicProblem> problem([&] {
    Random random(static_cast<size_t>(length));
    DynamicProblem made = {{}, Tensor::random({}, {rows, length}, random)};
    const Tensor output(coding, made.input.shape());
    reference::dynamic_quantize<typename V::OutputFormat>({}, made.input.view<const float>(),
                                                          output.view<T>(), scales.view<float>(),
                                                          zero_points.view<T>());
    made.expected->add(0, output, output);
    return made;
  });
  registry.add_qlane(name, problem, [&](const DynamicProblem& given, const Options& options) {
    const Tensor output(coding, given.input.shape());
    return on_threads(options.threads, [&](auto executor) -> Call {
      return {.label = std::string(V::kName),
              .output = output,
              .run = [op = create<V>({.target = options.target}), given, scales, zero_points,
                      executor, from = given.input.view<const float>(), to = output.view<T>(),
                      scales_view = scales.view<float>(), zeros_view = zero_points.view<T>()] {
                require(op.run(from, to, scales_view, zeros_view, {}, executor));
              }};
    });
  });
}

template <class... V>
void add_layers(boost::mp11::mp_list<V...> /*variants*/, std::span<const LayerSize> sizes,
                Registry& registry) {
  for (const LayerSize& size : sizes) (add_layer<V>(size, registry), ...);
}

void add_variants(Registry& registry) {
  add_layers(DynamicLinearVariants{}, kLinearSizes, registry);
  add_layers(DynamicConvVariants{}, kConvSizes, registry);
  [&]<class... V>(boost::mp11::mp_list<V...>) {
    (add_quantize<V>(std::string(V::kName) + "/small", 4, 256, registry), ...);
    (add_quantize<V>(std::string(V::kName) + "/large", 256, 1024, registry), ...);
  }(DynamicQuantizeVariants{});
}

// `rows` rows of `elements` floats, each quantized to u8 by its own range.
Plan plan(const Row& row) {
  return [shape = row.shape({"rows", "elements"})](const std::string& name, Registry& registry) {
    add_quantize<dynamic_quantize_f32_asym8u>(name + "/qlane", shape[0], shape[1], registry);
  };
}

const Operator kDynamic("dynamic_quantize", {.plan = plan, .add_variants = add_variants});

}  // namespace
}  // namespace qlane::bench
