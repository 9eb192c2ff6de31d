// Cadence's entry points for float input and 8-bit weights.
#include <doctest/doctest.h>

#include <cmath>
#include <cstdint>

#include "qlane/compat/cadence/gru.h"
#include "qlane/compat/cadence/w8a32.h"
#include "support/compat.h"

namespace qlane::test::w8a32_cadence_test {
namespace {

// With whole inputs, these keep every step exact.
constexpr cadence::W8a32Attributes kScales = {.w_scale = 0.25F, .b_scale = 0.5F};

// The sum over k of left[first + k] * right[start + k * step].
double dot(const Tensor& left, size_t first, const Tensor& right, size_t start, size_t step,
           size_t terms) {
  double sum = 0;
  for (size_t k = 0; k < terms; ++k) sum += left[first + k] * right[start + (k * step)];
  return sum;
}

void check_linear(size_t rows, size_t terms, size_t columns, Random& random) {
  INFO(rows, " x ", terms, " x ", columns);
  const Dense<float> src({rows, terms}, random, -50, 50);
  const Dense<int8_t> weight({terms, columns}, random);
  const Dense<int8_t> bias({columns}, random);
  Dense<float> expected({rows, columns});
  expected.generate([&](size_t i) {
    return (dot(src, i / columns * terms, weight, i % columns, columns, terms) / 4) +
           (bias[i % columns] / 2);
  });
  check_entry_point<float>(
      expected, cadence::quantized_w8a32_linear_output_shape(src.shape(), weight.shape()),
      [&](Target target) {
        return cadence::quantized_w8a32_linear_workspace_bytes(src.shape(), weight.shape(), target);
      },
      [&](const View<float>& output, const cadence::Context& context) {
        return cadence::quantized_w8a32_linear(src.in(), weight.in(), bias.in(), kScales, output,
                                               context);
      },
      random);
}

TEST_CASE("cadence::quantized_w8a32_linear: rows that read the weights in place, and more") {
  Random random("w8a32 linear");
  for (const size_t rows : {0U, 1U, 3U, 4U, 9U}) {
    for (const size_t columns : {0U, 3U, 16U, 27U, 155U, 259U}) {
      check_linear(rows, random.pick<size_t>({0, 1, 16, 35, 70}), columns, random);
    }
  }
  check_linear(5, 300, 70, random);
}

TEST_CASE("cadence::quantized_w8a32_conv: channels come in last and go out first") {
  Random random("w8a32 conv");
  for (int round = 0; round < 16; ++round) {
    const auto batch = random.pick<size_t>({0, 1, 1, 3});
    const auto taps = random.pick<size_t>({1, 3, 4});
    const auto pixels = random.pick<size_t>({1, 2, 21});
    const auto inputs = random.pick<size_t>({0, 1, 5, 19});
    const auto outputs = random.pick<size_t>({1, 8, 37});
    const size_t length = pixels + taps - 1;
    const Dense<float> src({batch, length, inputs}, random, -50, 50);
    const Dense<int8_t> weight({taps, outputs, inputs}, random);
    const Dense<int8_t> bias({outputs}, random);
    Dense<float> expected({batch, outputs, pixels});
    expected.generate([&](size_t i) {
      const size_t channel = i / pixels % outputs;
      const size_t pixel = (i / pixels / outputs * length) + (i % pixels);
      double sum = 0;
      for (size_t tap = 0; tap < taps; ++tap) {
        sum += dot(src, (pixel + tap) * inputs, weight, ((tap * outputs) + channel) * inputs, 1,
                   inputs);
      }
      return (sum / 4) + (bias[channel] / 2);
    });
    check_entry_point<float>(
        expected, cadence::quantized_w8a32_conv_output_shape(src.shape(), weight.shape()),
        [&](Target target) {
          return cadence::quantized_w8a32_conv_workspace_bytes(src.shape(), weight.shape(), target);
        },
        [&](const View<float>& output, const cadence::Context& context) {
          return cadence::quantized_w8a32_conv(src.in(), weight.in(), bias.in(), kScales, output,
                                               context);
        },
        random);
  }
}

struct LayerCall {
  decltype(&cadence::quantized_w8a32_conv<float>) entry_point;
  View<const float> src;
  View<const int8_t> weight;
  View<const int8_t> bias;
  cadence::W8a32Attributes attributes = {};
  View<float> output = {};
  cadence::Context context = {};

  Status operator()() const { return entry_point(src, weight, bias, attributes, output, context); }
};

void check_shared_refusals(const Refusals<LayerCall, float>& refuses) {
  refuses("w_scale", [](LayerCall& call) { call.attributes.w_scale = NAN; });
  refuses("b_scale", [](LayerCall& call) { call.attributes.b_scale = INFINITY; });
  refuses.view("src", &LayerCall::src, {{}});
  refuses.view("bias", &LayerCall::bias, {{}, {2}, {1, 4}});
  refuses.output_and_context("output");
}

TEST_CASE("cadence::quantized_w8a32_linear and _conv: refuse bad arguments") {
  Random random("w8a32 refusals");
  const Dense<float> src({2, 5, 3}, random, -9, 9);
  const Dense<int8_t> matrix({3, 4}, random);
  const Dense<int8_t> filter({2, 4, 3}, random);
  const Dense<int8_t> bias({4}, random);
  const Refusals<LayerCall, float> linear(
      {cadence::quantized_w8a32_linear<float>, src.in(), matrix.in(), bias.in()}, {2, 5, 4},
      cadence::quantized_w8a32_linear_workspace_bytes(src.shape(), matrix.shape()));
  check_shared_refusals(linear);
  linear.view("weight", &LayerCall::weight, {{12}, {4, 3}});
  const Refusals<LayerCall, float> conv(
      {cadence::quantized_w8a32_conv<float>, src.in(), filter.in(), bias.in()}, {2, 4, 4},
      cadence::quantized_w8a32_conv_workspace_bytes(src.shape(), filter.shape()));
  check_shared_refusals(conv);
  conv.view("weight", &LayerCall::weight, {{8, 3}, {2, 4, 2}, {0, 4, 3}, {6, 1, 3}});
}

struct GruCall {
  View<const float> inputs;
  View<const float> hidden;
  View<const int8_t> weights_inputs;
  View<const int8_t> weights_hidden;
  View<const int8_t> bias_inputs;
  View<const int8_t> bias_hidden;
  cadence::GruAttributes attributes = {0x1p-11F, 0x1p-10F, 0x1p-8F, 0x3p-8F};
  View<float> output = {};
  cadence::Context context = {};

  Status operator()() const {
    return cadence::quantized_w8a32_gru(inputs, hidden, weights_inputs, weights_hidden, bias_inputs,
                                        bias_hidden, attributes, output, context);
  }
};

struct GruProblem {
  GruProblem(size_t batch, size_t term_count, size_t hidden_size, Random& random)
      : terms(term_count),
        size(hidden_size),
        inputs({batch, terms}, random, -3, 3),
        hidden({batch, size}, random, -1, 1),
        weights_inputs({3 * size, terms}, random),
        weights_hidden({3 * size, size}, random),
        bias_inputs({3 * size}, random),
        bias_hidden({3 * size}, random) {}

  GruCall call() const {
    return {inputs.in(),         hidden.in(),      weights_inputs.in(),
            weights_hidden.in(), bias_inputs.in(), bias_hidden.in()};
  }

  size_t workspace_bytes(Target target = Target::kBest) const {
    return cadence::quantized_w8a32_gru_workspace_bytes(inputs.shape(), hidden.shape(), target);
  }

  // Both biases take the mean of their scales.
  double next_state(size_t index) const {
    const size_t row = index / size;
    const auto of_inputs = [&](size_t gate) {
      const size_t n = (gate * size) + (index % size);
      return (dot(inputs, row * terms, weights_inputs, n * terms, 1, terms) * 0x1p-11) +
             (bias_inputs[n] * 0x1p-7);
    };
    const auto of_hidden = [&](size_t gate) {
      const size_t n = (gate * size) + (index % size);
      return (dot(hidden, row * size, weights_hidden, n * size, 1, size) * 0x1p-10) +
             (bias_hidden[n] * 0x1p-7);
    };
    const auto opening = [&](size_t gate) {
      return 1 / (1 + std::exp(-of_inputs(gate) - of_hidden(gate)));
    };
    return std::lerp(std::tanh(of_inputs(2) + (opening(0) * of_hidden(2))), hidden[index],
                     opening(1));
  }

  size_t terms;
  size_t size;
  Dense<float> inputs;
  Dense<float> hidden;
  Dense<int8_t> weights_inputs;
  Dense<int8_t> weights_hidden;
  Dense<int8_t> bias_inputs;
  Dense<int8_t> bias_hidden;
};

TEST_CASE("cadence::quantized_w8a32_gru: writes the next state twice") {
  Random random("w8a32 gru");
  for (const size_t batch : {0U, 1U, 2U, 7U}) {
    for (const size_t size : {1U, 13U, batch == 1 ? 90U : 16U}) {
      const GruProblem problem(batch, random.pick<size_t>({0, 3, 32, 45}), size, random);
      Dense<float> expected({2, batch, size});
      expected.generate([&](size_t i) { return problem.next_state(i % (batch * size)); });
      // The sums are exact, which leaves the activations' errors.
      expected.error_bounds.assign(expected.size(), 2e-6);
      check_entry_point<float>(
          expected, cadence::quantized_w8a32_gru_output_shape(problem.hidden.shape()),
          [&](Target target) { return problem.workspace_bytes(target); },
          [&](const View<float>& output, const cadence::Context& context) {
            GruCall call = problem.call();
            call.output = output;
            call.context = context;
            return call();
          },
          random);
    }
  }
}

TEST_CASE("cadence::quantized_w8a32_gru: refuses bad arguments") {
  Random random("w8a32 gru refusals");
  const GruProblem problem(2, 5, 4, random);
  const Refusals<GruCall, float> refuses(problem.call(), {2, 2, 4}, problem.workspace_bytes());
  refuses("w_h_scale", [](GruCall& call) { call.attributes.w_h_scale = NAN; });
  refuses.view("inputs", &GruCall::inputs, {{}});
  refuses.view("hidden", &GruCall::hidden, {{}, {1, 4}});
  refuses.view("weights_inputs", &GruCall::weights_inputs, {{12, 4}, {5, 12}});
  refuses.view("weights_hidden", &GruCall::weights_hidden, {{4, 12}});
  refuses.view("bias_inputs", &GruCall::bias_inputs, {{4}});
  refuses.view("bias_hidden", &GruCall::bias_hidden, {{1, 12}});
  refuses.output_and_context("output");
}

}  // namespace
}  // namespace qlane::test::w8a32_cadence_test
