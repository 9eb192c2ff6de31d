#include "ops/linear.h"

#include "ops/product_variant.h"
#include "qlane/compat/cadence/linear.h"
#include "qlane/reference/linear.h"
#include "qlane/variants/all.h"

namespace qlane::bench {

ProductSize LinearGeometry::size() const {
  return {.input = {m, k},
          .weights = {n, k},
          .output = {m, n},
          .channels = n,
          .terms = k,
          .multiply_adds = static_cast<double>(m * k * n)};
}

ConvProblem LinearProblem::as_conv() const {
  ConvProblem conv = {*this,
                      {.in_channels = input.shape()[1],
                       .out_channels = weights.shape()[0],
                       .in_w = input.shape()[0]}};
  const ProductSize shapes = conv.size();
  conv.input = input.reshaped(shapes.input);
  conv.weights = weights.reshaped(shapes.weights);
  conv.output_shape = shapes.output;
  return conv;
}

namespace {

using Variant = ProductVariant<LinearProblem>;

template <class W, class Out>
WithBias<LinearParams<W, Out>> params_of(const LinearProblem& problem,
                                         Target target = Target::kBest) {
  auto params = layer_params<LinearParams, W, Out>(problem, 0, problem.n, target);
  params.weights = problem.weights.view<const StorageOf<W>>();
  return params;
}

template <class In, class W, class Out>
Tensor reference_row(const LinearProblem& problem, size_t row) {
  Tensor output(problem.output.as(type_of<StorageOf<Out>>()), {problem.n});
  const auto* input = problem.input.data<const StorageOf<In>>() + (row * problem.k);
  reference::linear<In, W, Out>(params_of<W, Out>(problem), {input, {problem.k}},
                                output.view<StorageOf<Out>>());
  return output;
}

template <class V, class In = typename V::InputFormat, class W = typename V::WeightFormat,
          class Out = typename V::OutputFormat>
struct Calls {
  static void expect(const LinearProblem& problem) {
    for (const size_t row : rows_to_check(problem.m, problem.k * problem.n)) {
      problem.expected->add(row * problem.n, reference_row<In, W, Out>(problem, row),
                            reference_row<In, W, f32>(problem, row));
    }
  }

  static Call run(const LinearProblem& problem, const Options& options) {
    return call_variant(create<V>(params_of<W, Out>(problem, options.target)), problem.input,
                        problem.new_output(), options.threads);
  }

  static Call pack(const LinearProblem& problem, const Options& options) {
    return call_create<V>(problem, problem.weights, params_of<W, Out>(problem, options.target));
  }
};

template <class T, class W>
Call cadence_linear(const LinearProblem& problem, const Options& options) {
  const cadence::QuantizedLinearAttributes attributes = {
      .in_zero_point = problem.input.zero_point(),
      .out_multiplier = cadence_multiplier(problem),
      .out_zero_point = problem.output.zero_point};
  const size_t bytes = cadence::quantized_linear_workspace_bytes<T, W>(
      problem.input.shape(), problem.weights.shape(), options.target);
  return call_compatible<T, W>(
      "quantized_linear_per_tensor", problem, problem.weights, bytes, options.target,
      [attributes, zero_point = problem.weights.zero_point()](
          const auto& src, const auto& weight, const auto& bias, const auto&... rest) {
        return cadence::quantized_linear_per_tensor<T, W>(src, weight, bias, zero_point, attributes,
                                                          rest...);
      });
}

struct Describe {
  template <class V>
  static Variant of() {
    Variant variant = Variant::of<V>(Calls<V>::expect, Calls<V>::run);
    variant.create = Calls<V>::pack;
    if constexpr (kHasCadenceTypes<V>) {
      variant.cadence =
          cadence_linear<StorageOf<typename V::InputFormat>, StorageOf<typename V::WeightFormat>>;
    }
    return variant;
  }
};

Plan plan_linear(const Row& row) {
  const Shape input = row.shape({"m", "k"});
  const Shape weights = row.shape({"n", "k"});
  row.shape({"m", "n"});  // the output must fit too
  return plan_product(table_of<Describe, LinearVariants>(), row,
                      {.m = static_cast<size_t>(input[0]),
                       .k = static_cast<size_t>(input[1]),
                       .n = static_cast<size_t>(weights[0])});
}

void add_linear_variants(Registry& registry) {
  for (const Variant& variant : table_of<Describe, LinearVariants>()) {
    variant.add_alone("small", {.m = 1, .k = 256, .n = 64}, true, registry);
    variant.add_alone("large", {.m = 128, .k = 512, .n = 512}, true, registry);
  }
}

const Operator kLinear("linear", {.plan = plan_linear, .add_variants = add_linear_variants});

}  // namespace
}  // namespace qlane::bench
