// Fixed sizes against what the operators ask for.
#include "qlane/fixed/sizes.h"

#include <doctest/doctest.h>

#include <vector>

#include "qlane/ops/binary.h"
#include "qlane/ops/quantize.h"
#include "support/checks.h"
#include "support/targets.h"

namespace qlane::test::sizes_test {
namespace {

constexpr auto kFirst = Layout::kChannelsFirst;
constexpr auto kLast = Layout::kChannelsLast;
using Small = Linear<asym8s, sym8s, asym8s>;
using SmallConv = Conv<kLast, asym8s, sym8s, asym8s>;

template <class Op>
constexpr bool is_refused(const FixedLayer& layer, std::string_view argument) {
  return checked_fixed_sizes<Op>(layer).status().argument() == argument;
}

static_assert(fixed_sizes<Small>({{2, 3, 64}, {10, 64}}).output == Shape{2, 3, 10});
static_assert(
    fixed_sizes<TransposedConv<kFirst, f32, f32, f32>>({{1, 4, 5, 5}, {4, 2, 3, 3}, {.stride = 2}})
        .output == Shape{1, 2, 11, 11});
static_assert(fixed_sizes<Matmul<asym8s, asym8s, f32>>({{5, 2, 3}, {3, 4}}).packed_bytes == 0);
static_assert(fixed_sizes<Gru<dyn8, sym8s, f32>>({{7, 2, 5}, {12, 5}}).output == Shape{7, 2, 4});
static_assert(
    fixed_sizes<Linear<dyn8, sym4s, f32>>({.input = {1, 64}, .weights = {8, 64}, .block_size = 32})
        .output == Shape{1, 8});
static_assert(fixed_sizes<Add<f32, f32>>({{4, 1}, {3}}).output == Shape{4, 3});
static_assert(fixed_sizes<Quantize<asym8s>>({{4, 3}}).workspace_bytes == 0);

static_assert(is_refused<Small>({{1, 63}, {10, 64}}, "input"));
static_assert(is_refused<Small>({{1, 64}, {0, 64}}, "weights"));
static_assert(is_refused<Small>({.input = {1, 64}, .weights = {10, 64}, .block_size = 32},
                                "block_size"));
static_assert(is_refused<SmallConv>({{1, 2, 2, 4}, {4, 3, 3, 4}}, "input"));
static_assert(is_refused<SmallConv>({{1, 8, 8, 3}, {4, 3, 3, 1}, {}, 3}, "groups"));
static_assert(is_refused<Lstm<f32, sym8s, f32>>({{1, 5}, {10, 5}}, "weights"));

// Small layers stay small, even with the longest vectors.
static_assert(fixed_sizes<Small>({{1, 64}, {10, 64}}).workspace_bytes < 24 << 10);
static_assert(fixed_sizes<SmallConv>({.input = {1, 16, 16, 32},
                                      .weights = {32, 3, 3, 1},
                                      .groups = 32,
                                      .max_bias = 1 << 24})
                  .workspace_bytes < 64 << 10);

// The values of a layer's parameters that decide its memory. The weights are never read.
struct Values {
  std::vector<int64_t> bias = {};
  std::vector<float> real_bias = {};
  int32_t weight_zero_point = 0;
  int32_t input_zero_point = 0;
  bool resets_before = false;
  Target target = Target::kBest;
};

template <class T>
View<const T> zeros(const Shape& shape) {
  static std::vector<std::byte> memory;
  memory.resize(std::max(memory.size(), shape.elements() * sizeof(T)));
  return {reinterpret_cast<const T*>(memory.data()), shape};
}

template <class Op>
FixedSizes measure(const FixedLayer& layer, const Values& values) {
  using W = typename Op::WeightFormat;
  typename Op::Params params = {.target = values.target};
  const float scale = 1;
  const int32_t zero = W::kEncoding == Encoding::kAsymmetric ? values.weight_zero_point : 0;
  if constexpr (requires { params.gate_order; }) {
    const int64_t hidden = layer.weights[0] / (requires { params.peepholes; } ? 4 : 3);
    params.gate_order = GateOrder::kPyTorch;
    params.recurrent_weights = zeros<StorageOf<W>>({layer.weights[0], hidden + layer.weights[1]});
    params.input_weights = {params.recurrent_weights.data(), layer.weights};
    params.recurrent_weights = {params.input_weights.data(), {layer.weights[0], hidden}};
    params.input_weight_scales = params.recurrent_weight_scales = scale;
    params.input_weight_zero_points = params.recurrent_weight_zero_points = zero;
    params.input_bias = params.recurrent_bias = values.real_bias;
    if constexpr (requires { params.peepholes; }) {
      params.peepholes = params.input_bias.first(params.input_bias.size() / 4 * 3);
    } else if (values.resets_before) {
      params.reset_gate = ResetGate::kBeforeProduct;
    }
  } else if constexpr (requires { params.weights; }) {
    params.weights = zeros<StorageOf<W>>(layer.weights);
    params.weight_scales = scale;
    params.weight_zero_points = zero;
    const bool integer = Op::InputFormat::kQuantized && layer.block_size == 0;
    params.bias = integer && !values.bias.empty() ? Bias(values.bias) : Bias(values.real_bias);
    if (Op::InputFormat::kEncoding == Encoding::kAsymmetric)
      params.input.zero_point = values.input_zero_point;
    if constexpr (requires { params.window; }) {
      params.window = layer.window;
      params.groups = layer.groups;
    } else {
      params.block_size = layer.block_size;
    }
  }
  const Result<Op> op = Op::create(params);
  require_ok(op.status());
  if constexpr (requires { params.a; }) {
    return {*op->output_shape(layer.input, layer.weights), 0,
            op->workspace_bytes(layer.input, layer.weights)};
  } else {
    return {*op->output_shape(layer.input), *Op::packed_bytes(params),
            op->workspace_bytes(layer.input)};
  }
}

// An operator without its types.
struct Subject {
  Result<FixedSizes> (*bound)(const FixedLayer&, std::span<const detail::Machine>);
  FixedSizes (*measure)(const FixedLayer&, const Values&);
};

template <class Op>
constexpr Subject kSubject = {&checked_fixed_sizes<Op>, &measure<Op>};

// Mostly small, and now and then up to `most`.
int64_t extent(Random& random, int64_t most) {
  return random.integer(1, std::min(most, random.pick<int64_t>({2, 8, 40, most})));
}

void check_bounds(const Subject& subject, FixedLayer layer, int64_t channels, Target target,
                  Random& random) {
  const auto count = static_cast<size_t>(channels);
  Values values = {.weight_zero_point = random.pick({0, 1, 15}),
                   .input_zero_point = random.pick({0, 127}),
                   .resets_before = random.one_in(2),
                   .target = target};
  if (random.one_in(2)) values.real_bias.resize(count);
  if (random.one_in(2)) values.bias.assign(count, random.pick<int64_t>({5, 1 << 30, INT32_MAX}));
  if (random.one_in(2)) layer.max_bias = values.bias.empty() ? 0 : values.bias[0];
  const Result<FixedSizes> bound = subject.bound(layer, detail::kMachines);
  require_ok(bound.status());
  const FixedSizes real = subject.measure(layer, values);
  CHECK(real.output == bound->output);
  CHECK(real.packed_bytes <= bound->packed_bytes);
  CHECK(real.workspace_bytes <= bound->workspace_bytes);
}

// Returns the output channels.
int64_t draw_conv(Layout layout, bool transposed, Random& random, FixedLayer& layer) {
  const bool depthwise = random.one_in(3);
  const bool square = random.one_in(2);  // as the sliding and Winograd kernels want
  const int64_t axes = square ? 2 : random.integer(1, 3);
  const int64_t side = random.pick({3, 3, 5});
  layer.groups = depthwise ? extent(random, 300) : random.pick({1, 1, 1, 2, 6, 7, 16});
  const auto channels = [&] {
    return square && layer.groups == 1 ? random.integer(12, 64) : extent(random, 96 / layer.groups);
  };
  const int64_t inputs = depthwise ? 1 : channels();
  const int64_t outputs = depthwise ? random.pick({1, 1, 1, 2, 3}) : channels();
  const int64_t within = transposed ? outputs : inputs;
  layer.input = {extent(random, 3)};
  layer.weights = {layer.groups * (transposed ? inputs : outputs)};
  for (int64_t axis = layout == kFirst ? -1 : 0; axis < axes + (layout == kFirst ? 0 : 1); ++axis) {
    if (axis < 0 || axis == axes) {
      layer.input.push_back(layer.groups * inputs);
      layer.weights.push_back(within);
      continue;
    }
    const int64_t taps = square ? side : extent(random, axes == 1 ? 31 : 7 - axes);
    const int64_t dilation = square ? random.pick({1, 1, 1, 2}) : random.pick({1, 1, 2, 3, 9});
    layer.weights.push_back(taps);
    layer.window.stride.push_back(square ? random.pick({1, 1, 1, 2}) : extent(random, 5));
    layer.window.dilation.push_back(dilation);
    layer.window.pad_end.push_back(transposed ? 0 : (taps - 1) * dilation);
    layer.input.push_back(extent(random, axes == 1 ? 20000 : 400));
  }
  return layer.groups * outputs;
}

void check_convs(Layout layout, bool transposed, std::initializer_list<Subject> subjects) {
  for_each_target([&](Target target) {
    Random random("fixed conv");
    for (int trial = 0; trial < 150; ++trial) {
      FixedLayer layer;
      const int64_t channels = draw_conv(layout, transposed, random, layer);
      check_bounds(random.pick(subjects), layer, channels, target, random);
    }
  });
}

TEST_CASE("fixed sizes bound those of convolutions") {
  check_convs(kLast, false,
              {kSubject<SmallConv>, kSubject<Conv<kLast, asym8u, asym8u, asym8u>>,
               kSubject<Conv<kLast, dyn8, sym8s, f32>>, kSubject<Conv<kLast, f32, f32, f32>>});
  check_convs(
      kFirst, false,
      {kSubject<Conv<kFirst, asym8s, sym8s, asym8s>>,
       kSubject<Conv<kFirst, asym16s, asym16s, asym16s>>, kSubject<Conv<kFirst, f32, sym8s, f32>>});
  check_convs(kFirst, true, {kSubject<TransposedConv<kFirst, asym8u, asym8u, asym8u>>});
}

// In a tiny layer, the sliding kernel's buffer is the largest part, and the bound has no slack.
TEST_CASE("each machine's own bound holds for a sliding depthwise layer") {
  const FixedLayer layer = {
      .input = {1, 3, 3, 2}, .weights = {2, 3, 3, 1}, .groups = 2, .max_bias = 0};
  for_each_target([&](Target target) {
    const size_t lanes = detail::find_kernel<detail::GemmFor<int8_t, int8_t, int8_t>>(target).lanes;
    const detail::Machine machine = {lanes, 4};
    CHECK(measure<SmallConv>(layer, {.target = target}).workspace_bytes <=
          checked_fixed_sizes<SmallConv>(layer, {&machine, 1})->workspace_bytes);
  });
}

TEST_CASE("fixed sizes bound those of linear, matmul and recurrent layers") {
  for_each_target([](Target target) {
    Random random("fixed products");
    for (int trial = 0; trial < 25; ++trial) {
      const int64_t terms = extent(random, 300);
      const int64_t columns = extent(random, 300);
      const int64_t hidden = extent(random, 50);
      const Shape input = {extent(random, 4), extent(random, 300), terms};
      const auto check = [&](const Subject& subject, const Shape& weights, int64_t block = 0) {
        check_bounds(subject, {.input = input, .weights = weights, .block_size = block}, weights[0],
                     target, random);
      };
      check(random.pick({kSubject<Small>, kSubject<Linear<asym32s, asym8s, asym32s>>,
                         kSubject<Linear<dyn8, asym8u, f32>>, kSubject<Linear<f32, sym8s, f32>>}),
            {columns, terms});
      check(kSubject<Linear<dyn8, asym4u, f32>>, {columns, terms}, random.pick({0, 8, 32}));
      check(kSubject<Matmul<asym8s, asym8s, asym8s>>, {terms, columns});
      check(kSubject<Lstm<asym8s, sym8s, asym8s>>, {4 * hidden, terms});
      check(kSubject<Gru<dyn8, sym8s, f32>>, {3 * hidden, terms});
    }
  });
}

template <class Key>
bool describes(const detail::Machine& machine, Target target) {
  const detail::GemmKernel real = detail::find_kernel<Key>(target);
  const detail::GemmKernel sizes = detail::kernel_sizes(Key{}, machine);
  const auto fields = [](const detail::GemmKernel& kernel) {
    return std::vector<size_t>{kernel.lanes,       kernel.tile_rows,    kernel.step_terms,
                               kernel.fed_bytes,   kernel.output_bytes, kernel.input.count,
                               kernel.weight.count};
  };
  const bool general = target == Target::kSse2 || target == Target::kPortable;
  return fields(real) == fields(sizes) &&
         (general || (real.splits == sizes.splits && real.widened_bytes == sizes.widened_bytes));
}

TEST_CASE("every target is one of the architecture's machines") {
  using detail::GemmFor;
  for_each_target([](Target target) {
    bool listed = false;
    for (const detail::Machine& machine : detail::kMachines) {
      listed |= describes<GemmFor<int8_t, int8_t, int8_t>>(machine, target) &&
                describes<GemmFor<int16_t, int16_t, int16_t>>(machine, target) &&
                describes<GemmFor<uint8_t, Uint4x2, float>>(machine, target) &&
                describes<GemmFor<float, int8_t, float>>(machine, target) &&
                describes<GemmFor<float, float, float>>(machine, target);
    }
    CHECK(listed);
  });
}

}  // namespace
}  // namespace qlane::test::sizes_test
