#include "ops/recurrent.h"

#include <algorithm>
#include <cmath>

#include "ops/recurrent_params.h"
#include "qlane/reference/recurrent.h"

namespace qlane::bench {
namespace {

// The reference rounds no activation. Rounding those in [-1, 1] to 8 bits moves a gate by about
// 0.0015 (root mean square), and an output by less.
constexpr double kDynamicError = 0x1p-7;
// In steps. A quantized state is rounded at every step, and keeps part of each earlier error.
constexpr double kQuantizedStateError = 3;

// The scales keep a typical gate below 1, where the activations hide no error.
GateLayer random_layer(const RecurrentSpec& spec, size_t terms, Random& random) {
  const Shape rows = {spec.directions, spec.gates() * spec.hidden_size};
  GateLayer layer = {
      .weights = Tensor::random({.type = Type::kS8}, {rows[0], rows[1], terms}, random),
      .scales = Tensor::random({}, spec.per_channel ? rows : Shape{rows[0]}, random),
      .bias = Tensor::random({.type = Type::kS8}, rows, random).as(Type::kF32)};
  const double typical = 1 / (128 * std::sqrt(static_cast<double>(terms)));
  for (size_t i = 0; i < layer.scales.size(); ++i) {
    layer.scales.set_value(i, typical * (1 + (layer.scales.value(i) / 4)));
  }
  for (size_t i = 0; i < layer.bias.size(); ++i) {
    layer.bias.set_value(i, spec.biased ? layer.bias.value(i) * double{GateLayer::kBiasScale} : 0);
  }
  return layer;
}

void copy_real(const Tensor& tensor, size_t first, size_t count, float scale, float* real) {
  for (size_t i = 0; i < count; ++i) real[i] = static_cast<float>(tensor.value(first + i)) * scale;
}

// The outputs [T, H] of one row of the batch in one direction.
Tensor reference_sequence(const RecurrentProblem& problem, size_t direction, size_t row) {
  const size_t width = problem.input_size;
  const size_t size = problem.hidden_size;
  const Tensor input({}, {problem.steps, 1, width});
  const Tensor hidden({}, {1, size});
  const Tensor cell({}, {1, size});
  Tensor output({}, {problem.steps, 1, size});
  for (size_t step = 0; step < problem.steps; ++step) {
    copy_real(problem.input, ((step * problem.batch) + row) * width, width, problem.scale(),
              part_of<float>(input, step).data());
  }
  const size_t state = ((direction * problem.batch) + row) * size;
  copy_real(problem.initial_h, state, size, problem.scale(), hidden.data<float>());
  copy_real(problem.initial_c, state, size, 1, cell.data<float>());

  const RecurrentWeights weights(problem, Type::kS8);
  if (problem.cell == Cell::kLstm) {
    LstmParams<sym8s> params;
    fill_params(params, problem, weights, direction);
    reference::lstm<f32, sym8s, f32>(params, input.view<const float>(), hidden.view<float>(),
                                     cell.view<float>(), output.view<float>());
  } else {
    GruParams<sym8s> params;
    fill_params(params, problem, weights, direction);
    reference::gru<f32, sym8s, f32>(params, input.view<const float>(), hidden.view<float>(),
                                    output.view<float>());
  }
  return output;
}

void expect_sequence(const RecurrentProblem& problem, size_t direction, size_t row) {
  const Tensor sequence = reference_sequence(problem, direction, row);
  const size_t size = problem.hidden_size;
  const Tensor real({}, {size});
  const Tensor rounded(problem.coding, {size});
  for (size_t step = 0; step < problem.steps; ++step) {
    for (size_t i = 0; i < size; ++i) {
      const double value = sequence.value((step * size) + i) / double{problem.scale()};
      real.set_value(i, value);
      rounded.set_value(i, problem.coding.type == Type::kF32 ? value : std::nearbyint(value));
    }
    const size_t line = (((step * problem.directions) + direction) * problem.batch) + row;
    problem.expected->add(line * size, rounded, real);
  }
}

void fade(const Tensor& input, size_t steps) {
  const size_t each = input.size() / steps;
  for (size_t i = 0; i < input.size(); ++i) {
    input.set_value(i, std::ldexp(input.value(i), -static_cast<int>(i / each)));
  }
}

}  // namespace

// [-1, 1] fits even with a zero point that is off centre.
float RecurrentSpec::scale() const {
  const Range range = range_of(coding.type);
  return coding.type == Type::kF32 ? 1 : static_cast<float>(2.25 / (range.max - range.min));
}

std::optional<RecurrentSpec> read_recurrent_row(const Row& row, Cell cell) {
  const auto is = [&](const char* tensor, Type type) {
    const std::optional<Coding> coding = row.coding(tensor);
    return coding && coding->type == type && coding->zero_point == 0;
  };
  if (!is("input", Type::kF32) || !is("weight", Type::kS8) || !is("output", Type::kF32)) return {};
  const auto extent = [&](const char* key) { return static_cast<size_t>(row.shape({key})[0]); };
  RecurrentSpec spec = {
      .cell = cell,
      .batch = extent("batch"),
      .input_size = extent("input_size"),
      .hidden_size = extent("hidden_size"),
      .per_channel = row.choice("weight_scales", {"per_channel", "per_tensor"}) == "per_channel"};
  if (cell == Cell::kLstm) {
    spec.steps = extent("seq_len");
    spec.directions = static_cast<size_t>(row.integer("directions", {.min = 1, .max = 2}));
  }
  const size_t widest = std::max(spec.input_size, spec.hidden_size);
  row.require_room("hidden_size", {spec.directions, spec.gates(), spec.hidden_size, widest});
  row.require_room("batch", {spec.steps, spec.batch, spec.directions * spec.gates(), widest});
  return spec;
}

Tensor GateLayer::real_weights() const {
  Tensor real({}, weights.shape());
  for (size_t i = 0, count = real.size(), terms = count / bias.size(); i < count; ++i) {
    real.set_value(i, weights.value(i) * scale(i / terms));
  }
  return real;
}

RecurrentProblem RecurrentProblem::random(const RecurrentSpec& spec) {
  const size_t work_of_row =
      spec.steps * spec.gates() * spec.hidden_size * (spec.input_size + spec.hidden_size);
  const Shape state = {spec.directions, spec.batch, spec.hidden_size};
  Random random(spec.hidden_size);
  RecurrentProblem problem = {
      {.multiply_adds = static_cast<double>(spec.directions * spec.batch * work_of_row),
       .exact = false},
      spec,
      Tensor::random(spec.coding, {spec.steps, spec.batch, spec.input_size}, random),
      Tensor::random(spec.coding, state, random),
      Tensor::random({}, state, random),
      random_layer(spec, spec.input_size, random),
      random_layer(spec, spec.hidden_size, random)};
  if (spec.fades) fade(problem.input, spec.steps);

  for (const size_t row : rows_to_check(spec.batch, work_of_row)) {
    for (size_t direction = 0; direction < spec.directions; ++direction) {
      expect_sequence(problem, direction, row);
    }
  }
  if (spec.dynamic) problem.expected->allow(kDynamicError);
  if (spec.coding.type != Type::kF32) problem.expected->allow(kQuantizedStateError);
  return problem;
}

Tensor RecurrentProblem::onnx_bias() const {
  Tensor both({}, {directions, 2 * gates() * hidden_size});
  float* next = both.data<float>();
  for (size_t direction = 0; direction < directions; ++direction) {
    for (const GateLayer* layer : {&of_input, &of_hidden}) {
      next = std::ranges::copy(part_of<const float>(layer->bias, direction), next).out;
    }
  }
  return both;
}

Tensor RecurrentProblem::in_gate_order(const Tensor& tensor,
                                       std::initializer_list<size_t> order) const {
  Tensor copy(tensor.coding(), tensor.shape());
  const size_t bytes = tensor.bytes().size() / (directions * gates());
  auto* next = copy.data<std::byte>();
  for (size_t direction = 0; direction < directions; ++direction) {
    for (const size_t gate : order) {
      const auto from = tensor.bytes().subspan(((direction * gates()) + gate) * bytes, bytes);
      next = std::ranges::copy(from, next).out;
    }
  }
  return copy;
}

}  // namespace qlane::bench
