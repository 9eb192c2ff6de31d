#include "ops/matmul.h"

#include "ops/product_variant.h"
#include "qlane/compat/cadence/matmul.h"
#include "qlane/compat/onnx/matmul.h"
#include "qlane/reference/matmul.h"
#include "qlane/variants/all.h"

namespace qlane::bench {

ProductSize MatmulGeometry::size() const {
  return {.input = {batch, m, k},
          .weights = transpose_b ? Shape{batch, n, k} : Shape{batch, k, n},
          .output = {batch, m, n},
          .channels = n,
          .terms = k,
          .multiply_adds = static_cast<double>(batch * m * k * n)};
}

namespace {

using Variant = ProductVariant<MatmulProblem>;

template <class Out>
MatmulParams<Out> params_of(const MatmulProblem& problem, Target target = Target::kBest) {
  return {.transpose_b = problem.transpose_b,
          .a = {.zero_point = problem.input.zero_point()},
          .b = {.scale = static_cast<float>(problem.scale(0)),
                .zero_point = problem.weights.zero_point()},
          .output = {.zero_point = Out::kQuantized ? problem.output.zero_point : 0},
          .target = target};
}

// Rows are counted through the whole batch.
template <class A, class B, class Out>
Tensor reference_row(const MatmulProblem& problem, size_t row) {
  Tensor output(problem.output.as(type_of<StorageOf<Out>>()), {1, problem.n});
  const auto* a = problem.input.data<const StorageOf<A>>() + (row * problem.k);
  const auto* b =
      problem.weights.data<const StorageOf<B>>() + (row / problem.m * problem.k * problem.n);
  const Shape& shape = problem.weights.shape();
  reference::matmul<A, B, Out>(params_of<Out>(problem), {a, {1, problem.k}},
                               {b, {shape[1], shape[2]}}, output.view<StorageOf<Out>>());
  return output;
}

template <class A, class B, class Out>
void expect(const MatmulProblem& problem) {
  for (const size_t row : rows_to_check(problem.batch * problem.m, problem.k * problem.n)) {
    problem.expected->add(row * problem.n, reference_row<A, B, Out>(problem, row),
                          reference_row<A, B, f32>(problem, row));
  }
}

template <class V>
Call run(const MatmulProblem& problem, const Options& options) {
  return call_variant(create<V>(params_of<typename V::OutputFormat>(problem, options.target)),
                      problem.input, problem.new_output(), options.threads, problem.weights);
}

template <class T, class W>
Call cadence_matmul(const MatmulProblem& problem, const Options& options) {
  const cadence::QuantizedMatmulAttributes attributes = {
      .X_zero_point = problem.input.zero_point(),
      .Y_zero_point = problem.weights.zero_point(),
      .out_multiplier = cadence_multiplier(problem),
      .out_zero_point = problem.output.zero_point,
      .transposed = problem.transpose_b};
  const size_t bytes = cadence::quantized_matmul_workspace_bytes<T, W>(
      problem.input.shape(), problem.weights.shape(), problem.transpose_b, options.target);
  return call_compatible<T, W>(
      "quantized_matmul", problem, problem.weights, bytes, options.target,
      [=](const auto& x, const auto& y, const auto& /*bias*/, const auto&... rest) {
        return cadence::quantized_matmul<T, W>(x, y, {}, attributes, rest...);
      });
}

// ONNX has no transposed form, so that operand is transposed beforehand.
template <class T, class W>
Call onnx_matmul(const MatmulProblem& problem, const Options& options) {
  const Tensor weights =
      problem.transpose_b ? problem.weights.permuted({0, 2, 1}) : problem.weights;
  const size_t bytes = onnx::QLinearMatMul_workspace_bytes<T, W>(problem.input.shape(),
                                                                 weights.shape(), options.target);
  return call_compatible<T, W>(
      "QLinearMatMul", problem, weights, bytes, options.target,
      [scalars = OnnxScalars<T, W>(problem), scale = problem.scales.data<const float>()](
          const auto& a, const auto& b, const auto& /*bias*/, const auto&... rest) {
        return onnx::QLinearMatMul<T, W>({.a = a,
                                          .a_scale = {&scalars.one, {}},
                                          .a_zero_point = {&scalars.input_zero_point, {}},
                                          .b = b,
                                          .b_scale = {scale, {}},
                                          .b_zero_point = {&scalars.weight_zero_point, {}},
                                          .y_scale = {&scalars.one, {}},
                                          .y_zero_point = {&scalars.output_zero_point, {}}},
                                         rest...);
      });
}

struct Describe {
  template <class V, class A = typename V::InputFormat, class B = typename V::WeightFormat>
  static Variant of() {
    Variant variant = Variant::of<V>(expect<A, B, typename V::OutputFormat>, run<V>);
    if constexpr (kHasCadenceTypes<V>) variant.cadence = cadence_matmul<StorageOf<A>, StorageOf<B>>;
    if constexpr (kHasOnnxTypes<V>) variant.onnx = onnx_matmul<StorageOf<A>, StorageOf<B>>;
    return variant;
  }
};

Plan plan_matmul(const Row& row) {
  const Shape a = row.shape({"batch", "m", "k"});
  const Shape b = row.shape({"batch", "n", "k"});
  row.shape({"batch", "m", "n"});  // the output must fit too
  if (row.has("weight_scales")) row.choice("weight_scales", {"per_tensor"});
  return plan_product(table_of<Describe, MatmulVariants>(), row,
                      {.batch = static_cast<size_t>(a[0]),
                       .m = static_cast<size_t>(a[1]),
                       .k = static_cast<size_t>(a[2]),
                       .n = static_cast<size_t>(b[1]),
                       .transpose_b = row.flag("transpose_b")});
}

void add_matmul_variants(Registry& registry) {
  for (const Variant& variant : table_of<Describe, MatmulVariants>()) {
    variant.add_alone("small", {.batch = 4, .m = 1, .k = 64, .n = 128, .transpose_b = true}, false,
                      registry);
    variant.add_alone("large", {.batch = 8, .m = 128, .k = 128, .n = 64, .transpose_b = false},
                      false, registry);
  }
}

const Operator kMatmul("matmul", {.plan = plan_matmul, .add_variants = add_matmul_variants});

}  // namespace
}  // namespace qlane::bench
