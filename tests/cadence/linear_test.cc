// The Cadence linear entry points against the reference, and their refusals.
#include <doctest/doctest.h>

#include <cmath>
#include <vector>

#include "qlane/compat/cadence/linear.h"
#include "qlane/reference/linear.h"
#include "support/checks.h"
#include "support/targets.h"
#include "support/variant_list.h"

namespace qlane::test::cadence_linear_test {
namespace {

using cadence::Multiplier;

struct Arguments {
  AnyView src;
  AnyView weight;
  AnyView bias;
  AnyView weight_zero_point;
  cadence::QuantizedLinearAttributes attributes;
  AnyView output = {};
  cadence::Context context = {};
  bool fully_connected = false;
};

// A scalar weight zero point goes to the per-tensor overloads.
template <class T, class W>
Status call(const Arguments& a) {
  const auto with = [&](auto* entry_point, const auto& zero_point) {
    return entry_point(typed<const T>(a.src), typed<const W>(a.weight),
                       typed<const int32_t>(a.bias), zero_point, a.attributes, typed<T>(a.output),
                       a.context);
  };
  const auto zero_points = typed<const int32_t>(a.weight_zero_point);
  if (!zero_points.absent() && zero_points.shape().rank() == 0) {
    return with(a.fully_connected ? cadence::quantized_fully_connected_per_tensor<T, W>
                                  : cadence::quantized_linear_per_tensor<T, W>,
                *zero_points.data());
  }
  return with(a.fully_connected ? cadence::quantized_fully_connected<T, W>
                                : cadence::quantized_linear<T, W>,
              zero_points);
}

// The weights of `a` are int32, with their zero points already subtracted.
template <class F>
void call_reference(const Arguments& a, float multiplier) {
  const std::span bias(typed<const int32_t>(a.bias).data(), a.bias.shape().elements());
  reference::linear<F, asym32s, F>({.weights = typed<const int32_t>(a.weight),
                                    .weight_scales = multiplier,
                                    .bias = bias,
                                    .input = {.zero_point = a.attributes.in_zero_point},
                                    .output = {.zero_point = a.attributes.out_zero_point}},
                                   typed<const StorageOf<F>>(a.src), typed<StorageOf<F>>(a.output));
}

struct TypePair {
  std::string_view name;
  const FormatInfo* src;
  const FormatInfo* weight;
  size_t (*workspace_bytes)(const Shape&, const Shape&, Target);
  Status (*call)(const Arguments&);
  void (*reference)(const Arguments&, float multiplier);
};

template <class F, class W>
constexpr TypePair type_pair(std::string_view name) {
  return {.name = name,
          .src = &kFormat<F>,
          .weight = &kFormat<W>,
          .workspace_bytes = cadence::quantized_linear_workspace_bytes<StorageOf<F>, StorageOf<W>>,
          .call = call<StorageOf<F>, StorageOf<W>>,
          .reference = call_reference<F>};
}

constexpr TypePair kPairs[] = {
    type_pair<asym8s, asym8s>("int8 x int8"),   type_pair<asym8u, asym8u>("uint8 x uint8"),
    type_pair<asym8u, asym8s>("uint8 x int8"),  type_pair<asym8s, asym8u>("int8 x uint8"),
    type_pair<asym16s, asym8s>("int16 x int8"), type_pair<asym16s, asym16s>("int16 x int16"),
    type_pair<asym32s, asym8s>("int32 x int8")};

struct Operands {
  Operands(const TypePair& pair, const Shape& src_shape, int64_t channels,
           const Shape& zero_point_shape, Random& random)
      : src(*pair.src, src_shape, {.placement = random.placement()}),
        weight(*pair.weight, {channels, src_shape.back()}, {.placement = random.placement()}),
        bias(kFormat<s32>, {channels}),
        zero_points(kFormat<s32>, zero_point_shape),
        output(*pair.src, with_row_length(src_shape, channels), {.placement = random.placement()}) {
    zero_points.generate([&](size_t) { return random.zero_point(*pair.weight); });
  }

  Arguments arguments(const cadence::QuantizedLinearAttributes& attributes) const {
    return {.src = src.view(),
            .weight = weight.view(),
            .bias = bias.view(),
            .weight_zero_point = zero_points.view(),
            .attributes = attributes,
            .output = output.view()};
  }

  Tensor src;
  Tensor weight;
  Tensor bias;
  Tensor zero_points;
  Tensor output;
};

// Draws the operands, and returns the weights less their zero points.
Tensor draw_operands(Operands& operands, int32_t in_zero_point, Values kind, Random& random) {
  const auto zero_point_at = [&](size_t index) {
    return operands.zero_points[index % operands.zero_points.size()];
  };
  operands.src.generate(
      [&](size_t) { return random.value(operands.src.format(), kind, in_zero_point); });
  operands.weight.generate([&](size_t index) {
    return random.value(operands.weight.format(), kind, static_cast<int32_t>(zero_point_at(index)));
  });
  Tensor centred(kFormat<asym32s>, operands.weight.shape());
  centred.generate([&](size_t index) { return operands.weight[index] - zero_point_at(index); });
  return centred;
}

void check_random(const TypePair& pair, const Shape& src, int64_t channels,
                  const Shape& zero_points, Random& random) {
  INFO("src ", describe(src), ", ", channels, " channels, zero points ", describe(zero_points));
  Operands operands(pair, src, channels, zero_points, random);
  const int32_t in_zero_point = random.zero_point(*pair.src);
  const Values kind = random.pick({Values::kUniform, Values::kExtremes, Values::kNearZero});
  const Tensor centred = draw_operands(operands, in_zero_point, kind, random);
  const bool small = kind == Values::kNearZero;
  operands.bias.generate(
      [&](size_t) { return small ? random.real(-50, 50) : random.real(-3e4, 3e4); });

  // A multiplier that keeps most outputs inside their range.
  const double gain = small ? 1 : pair.weight->max * std::pow(src.back() + 1, 0.75);
  const auto shift = static_cast<int32_t>(1 - std::log2(gain));
  const auto mantissa =
      static_cast<int32_t>(random.pick({-1, 1}) * random.integer(1 << 30, INT32_MAX));
  const bool exported = random.one_in(2);
  Arguments arguments = operands.arguments(
      {.in_zero_point = in_zero_point,
       .out_multiplier = exported ? Multiplier::from_exported_model(mantissa, shift)
                                  : Multiplier::from_reference(mantissa, shift),
       .out_zero_point = random.zero_point(*pair.src)});
  arguments.fully_connected = random.one_in(2);

  Arguments for_reference = arguments;
  for_reference.weight = centred.view();
  pair.reference(for_reference,
                 static_cast<float>(std::ldexp(exported ? mantissa : -mantissa, shift - 31)));

  for_each_target([&](Target target) {
    const auto run = [&](const AnyView& output, std::span<std::byte> workspace) {
      arguments.output = output;
      arguments.context = {.workspace = workspace, .target = target};
      return pair.call(arguments);
    };
    check_call(run, pair.workspace_bytes(src, operands.weight.shape(), target), operands.output,
               random);
  });
}

TEST_CASE("cadence linear: each form of the weight zero point") {
  for_each_variant(kPairs, [](const TypePair& pair, Random& random) {
    for (int64_t depth = 0; depth <= 69; ++depth) {
      const Shape src = random.shape(random.pick({1, 1, 2, 5, 13}), depth);
      check_random(pair, src, random.integer(1, 70), random.pick({Shape{}, Shape{1}, Shape{depth}}),
                   random);
    }
    check_random(pair, {0, 4}, 3, {4}, random);
  });
}

TEST_CASE("cadence linear: large shapes, with one weight zero point and with one for each term" *
          doctest::test_suite("large")) {
  for_each_variant(kPairs, [](const TypePair& pair, Random& random) {
    for (const Shape& size :
         {Shape{1, 300, 1031}, Shape{301, 37, 70}, Shape{19, 70, 2500}, Shape{2, 3, 40000}}) {
      check_random(pair, {size[0], size[2]}, size[1], {}, random);
      check_random(pair, {size[0], size[2]}, size[1], {size[2]}, random);
    }
  });
}

TEST_CASE("cadence linear: refuses bad arguments by their upstream names") {
  for_each_variant(kPairs, [](const TypePair& pair, Random& random) {
    Operands operands(pair, {4, 5}, 3, {5}, random);
    const GuardedMemory workspace(pair.workspace_bytes({4, 5}, {3, 5}, Target::kBest),
                                  Placement::kAtEnd);
    const auto refuses = [&](std::string_view argument,
                             const std::function<void(Arguments&)>& change) {
      Arguments arguments = operands.arguments({.in_zero_point = 0,
                                                .out_multiplier = Multiplier::from_reference(1, 0),
                                                .out_zero_point = 0});
      arguments.context.workspace = workspace.bytes();
      change(arguments);
      check_refused(pair.call(arguments), argument);
      CHECK(operands.output.memory().untouched());
    };
    const auto refuses_view = [&](std::string_view argument, AnyView Arguments::* view,
                                  std::initializer_list<Shape> shapes) {
      refuses(argument, [&](Arguments& a) { a.*view = {}; });
      refuses(argument, [&](Arguments& a) { a.*view = {nullptr, (a.*view).shape()}; });
      for (const Shape& shape : shapes) {
        INFO(describe(shape));
        refuses(argument, [&](Arguments& a) { a.*view = {(a.*view).data(), shape}; });
      }
    };
    refuses_view("src", &Arguments::src, {{}, {-4, 5}});
    refuses_view("weight", &Arguments::weight, {{5}, {1, 3, 5}, {3, 4}});
    refuses_view("bias", &Arguments::bias, {{}, {0}, {2}, {1, 3}});
    refuses_view("weight_zero_point", &Arguments::weight_zero_point, {{0}, {3}, {1, 5}});
    refuses_view("output", &Arguments::output, {{12}, {3, 4}});
    refuses("output", [](Arguments& a) {
      a.src = {a.output.data(), {2, 5}};
      a.output = {a.output.data(), {2, 3}};
    });
    refuses("workspace", [](Arguments& a) { a.context.workspace = {}; });
    refuses("target", [](Arguments& a) { a.context.target = unsupported_target(); });
    refuses("out_shift", [](Arguments& a) {
      a.attributes.out_multiplier = Multiplier::from_reference(1 << 30, INT32_MAX);
    });
    for (const int32_t bad : bad_zero_points(*pair.src)) {
      refuses("in_zero_point", [&](Arguments& a) { a.attributes.in_zero_point = bad; });
      refuses("out_zero_point", [&](Arguments& a) { a.attributes.out_zero_point = bad; });
      // Attributes are checked before tensors.
      refuses("out_zero_point", [&](Arguments& a) {
        a.attributes.out_zero_point = bad;
        a.src = {};
      });
    }
    for (int32_t bad : bad_zero_points(*pair.weight)) {
      refuses("weight_zero_point", [&](Arguments& a) { a.weight_zero_point = {&bad, {}}; });
      operands.zero_points.repeat({0, 0, 0, 0, static_cast<double>(bad)});
      refuses("weight_zero_point", [](Arguments&) {});
    }
  });
}

}  // namespace
}  // namespace qlane::test::cadence_linear_test
