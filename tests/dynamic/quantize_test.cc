#include <doctest/doctest.h>

#include <boost/mp11/algorithm.hpp>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <type_traits>

#include "dynamic/samples.h"
#include "qlane/compat/onnx/dynamic.h"
#include "qlane/reference/dynamic.h"
#include "qlane/variants/all.h"
#include "support/compat.h"

namespace qlane::test::dynamic_quantize_test {
namespace {

template <class V>
void check_quantize(Granularity granularity, const Shape& shape, Random& random,
                    const AnyExecutor* executor = nullptr) {
  using Out = V::OutputFormat;
  using T = StorageOf<Out>;
  INFO(describe(shape), granularity == Granularity::kPerRow ? " per row" : " per tensor");
  const auto layout = [&] { return shape.rank() == 0 ? TensorLayout{} : random.layout(); };
  Tensor input(kFormat<f32>, shape, layout());
  draw_samples(input, static_cast<size_t>(reference::row_length(shape)), random);
  const auto from = typed<const float>(input.view());
  const Tensor expected(kFormat<Out>, shape, layout());
  const Dense<float> scales(*V::create({.granularity = granularity})->scales_shape(shape));
  const Dense<T> zero_points(scales.shape());
  reference::dynamic_quantize<Out>({.granularity = granularity}, from, typed<T>(expected.view()),
                                   scales.out(), zero_points.out());
  for_each_target([&](Target target) {
    const Result<V> op = V::create({.granularity = granularity, .target = target});
    require_ok(op.status());
    const Dense<float> found_scales(scales.shape());
    const Dense<T> found_zero_points(scales.shape());
    const auto call = [&](const AnyView& output, std::span<std::byte> workspace) {
      return executor == nullptr
                 ? dynamic_quantize<Out>(from, typed<T>(output), found_scales.out(),
                                         found_zero_points.out(),
                                         {.granularity = granularity, .target = target})
                 : op->run(from, typed<T>(output), found_scales.out(), found_zero_points.out(),
                           workspace, *executor);
    };
    check_call(call, op->workspace_bytes(shape), expected, random);
    CHECK(found_scales.difference_from(scales) == "");
    CHECK(found_zero_points.difference_from(zero_points) == "");
  });
}

TEST_CASE("dynamic quantization equals the reference") {
  Random random("dynamic quantize");
  boost::mp11::mp_for_each<boost::mp11::mp_transform<std::type_identity, DynamicQuantizeVariants>>(
      [&]<class V>(std::type_identity<V>) {
        for (const Granularity granularity : {Granularity::kPerRow, Granularity::kPerTensor}) {
          for (const Shape& shape : {Shape{}, Shape{0}, Shape{0, 3}, Shape{3, 0}}) {
            check_quantize<V>(granularity, shape, random);
          }
          for (int i = 0; i < 15; ++i) {
            check_quantize<V>(granularity,
                              random.shape(random.integer(1, 6), random.integer(1, 150)), random);
          }
        }
      });
}

TEST_CASE("dynamic quantization gives the same bits with any executor") {
  Random random("executors");
  const AnyExecutor executor = parallel_executors().front();
  check_quantize<dynamic_quantize_f32_asym8s>(Granularity::kPerRow, {1, 175000}, random, &executor);
  check_quantize<dynamic_quantize_f32_asym8u>(Granularity::kPerTensor, {5, 35000}, random,
                                              &executor);
  CHECK(executor.tasks_seen > 1);
}

TEST_CASE("degenerate ranges give a finite, normal scale") {
  const struct {
    float values[2];
    Quantization expected;
  } cases[] = {{{0.0F, -0.0F}, {1, 0}},
               {{1e-44F, -1e-44F}, {1, 0}},
               {{NAN, -INFINITY}, {1, 0}},
               {{-FLT_MIN, 0}, {FLT_MIN, 1}},
               {{-255 * 0x1p120F, 255 * 0x1p120F}, {0x1p121F, 128}},
               {{INFINITY, -510}, {2, 255}}};
  for_each_target([&](Target target) {
    for (const auto& [values, expected] : cases) {
      uint8_t y[2] = {};
      float scales[2] = {};
      uint8_t zeros[2] = {};
      require_ok(dynamic_quantize<asym8u>({values, {2}}, {y, {2}}, {scales, {}}, {zeros, {}},
                                          {.target = target}));
      require_ok(onnx::dynamic_quantize_linear(
          {values, {2}}, {{y, {2}}, {scales + 1, {}}, {zeros + 1, {}}}, {.target = target}));
      for (size_t i = 0; i < 2; ++i) {
        CHECK(scales[i] == expected.scale);
        CHECK(zeros[i] == expected.zero_point);
      }
    }
  });
}

TEST_CASE("dynamic quantization refuses bad arguments") {
  const Dense<float> x({2, 3});
  const Dense<uint8_t> y({2, 3});
  const Dense<float> scales(Shape{2});
  const Dense<uint8_t> zeros(Shape{2});
  const auto run = dynamic_quantize<asym8u>;
  check_refused(run({nullptr, {2, 3}}, y.out(), scales.out(), zeros.out(), {}), "input");
  check_refused(run(x.in(), zeros.out(), scales.out(), zeros.out(), {}), "output");
  check_refused(run(x.in(), y.out(), {}, zeros.out(), {}), "scales");
  check_refused(run(x.in(), y.out(), {scales.out().data(), {1}}, zeros.out(), {}), "scales");
  check_refused(run(x.in(), y.out(), {x.out().data(), {2}}, zeros.out(), {}), "scales",
                Code::kOverlap);
  check_refused(run(x.in(), y.out(), scales.out(), {y.out().data(), {2}}, {}), "zero_points",
                Code::kOverlap);
  check_refused(run(x.in(), y.out(), scales.out(), {zeros.out().data(), {2}, {2}}, {}),
                "zero_points");
  check_refused(run(x.in(), y.out(), {}, {}, {.granularity = Granularity::kPerTensor}), "scales",
                Code::kMissing);
  check_refused(run(x.in(), y.out(), scales.out(), zeros.out(), {.target = unsupported_target()}),
                "target");

  const View<float> scale = {scales.out().data(), {}};
  check_refused(onnx::dynamic_quantize_linear({}, {y.out(), scale, {}}), "x");
  check_refused(onnx::dynamic_quantize_linear(x.in(), {zeros.out(), scale, {}}), "y");
  check_refused(onnx::dynamic_quantize_linear(x.in(), {y.out(), scales.out(), {}}), "y_scale");
  check_refused(onnx::dynamic_quantize_linear(x.in(), {y.out(), scale, {y.out().data(), {}}}),
                "y_zero_point");
  CHECK((y.memory().untouched() && scales.memory().untouched() && zeros.memory().untouched()));
}

// The specification's own definition: DynamicQuantizeLinear, and then an integer product.
template <class W>
void check_matmul(int64_t rows, int64_t terms, int64_t columns, Random& random) {
  Dense<float> a({rows, terms});
  draw_samples(a, a.size(), random, 1e30);
  const Dense<W> b({terms, columns}, random);
  const Dense<float> b_scale({random.pick<int64_t>({1, columns})}, random, 1, 9);
  const Dense<W> b_zero({random.pick<int64_t>({1, columns})}, random);
  const Dense<float> bias({columns}, random, -9, 9);
  const Dense<uint8_t> q(a.shape());
  float scale = 0;
  uint8_t zero = 0;
  require_ok(onnx::dynamic_quantize_linear(a.in(), {q.out(), {&scale, {}}, {&zero, {}}}));
  Dense<float> expected({rows, columns});
  const auto width = static_cast<size_t>(columns);
  const auto depth = static_cast<size_t>(terms);
  expected.generate([&](size_t index) {
    const size_t n = index % width;
    double sum = 0;
    for (size_t k = 0; k < depth; ++k) {
      sum += (q[(index / width * depth) + k] - zero) *
             (b[(k * width) + n] - b_zero[n % b_zero.size()]);
    }
    const float factor = reference::multiply(scale, b_scale.values()[n % b_scale.size()]);
    return reference::add(reference::multiply(static_cast<float>(sum), factor), bias.values()[n]);
  });
  check_entry_point<float>(
      expected, onnx::dynamic_quantize_matmul_output_shape(a.shape(), b.shape()),
      [&](Target target) {
        return onnx::dynamic_quantize_matmul_workspace_bytes<W>(a.shape(), b.shape(), target);
      },
      [&](const View<float>& y, const compat::Context& context) {
        return onnx::dynamic_quantize_matmul<W>(
            {a.in(), b.in(), b_scale.in(), b_zero.in(), bias.in()}, y, context);
      },
      random);
}

TEST_CASE("DynamicQuantizeMatMul follows its definition") {
  Random random("dynamic matmul");
  for (const Shape& size : {Shape{0, 3, 4}, Shape{2, 0, 4}, Shape{2, 3, 0}, Shape{1, 70, 300},
                            Shape{20, 9, 17}, Shape{1, 34000, 1}}) {
    check_matmul<int8_t>(size[0], size[1], size[2], random);
    check_matmul<uint8_t>(size[0], size[1], size[2], random);
  }
}

struct MatmulCall : onnx::DynamicQuantizeMatMulInputs<int8_t> {
  View<float> output = {};
  compat::Context context = {};

  Status operator()() const { return onnx::dynamic_quantize_matmul(*this, output, context); }
};

TEST_CASE("DynamicQuantizeMatMul names the argument at fault") {
  Random random("refusals");
  const Dense<float> a({2, 3}, random, -9, 9);
  const Dense<int8_t> b({3, 4}, random);
  const Dense<float> reals({4}, random, 1, 9);
  const Dense<int8_t> zeros({4}, random);
  const Refusals<MatmulCall, float> refuses(
      {{a.in(), b.in(), reals.in(), zeros.in(), reals.in()}}, {2, 4},
      onnx::dynamic_quantize_matmul_workspace_bytes<int8_t>(a.shape(), b.shape()));
  refuses.view("A", &MatmulCall::A, {{}, {-1, 3}});
  refuses.view("B", &MatmulCall::B, {{3}, {2, 4}, {1, 3, 4}});
  refuses.view("b_scale", &MatmulCall::b_scale, {{3}, {1, 4}});
  refuses.view("b_zero_point", &MatmulCall::b_zero_point, {{3}});
  refuses.view("bias", &MatmulCall::bias, {{}, {1}});
  const float infinite = INFINITY;
  refuses("b_scale", [&](MatmulCall& call) { call.b_scale = {&infinite, {}}; });
  refuses.output_and_context("Y");
}

}  // namespace
}  // namespace qlane::test::dynamic_quantize_test
