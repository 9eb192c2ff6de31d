// XNNPACK has no GRU, so a step is composed of its linear and elementwise operators.
#include "ops/recurrent.h"
#include "peers/xnnpack/product.h"

namespace qlane::bench {
namespace {

class Composer {
 public:
  Composer(const Xnnpack& peer, const GruProblem& problem, bool int8_weights)
      : peer_(&peer), problem_(&problem), int8_weights_(int8_weights) {}

  // Gives [3, N, H], because the binary operators take no strides. For one row, a single operator
  // writes that layout.
  Tensor linear(const GateLayer& layer, const Tensor& input) {
    const size_t batch = problem_->batch;
    const size_t rows = layer.bias.size();
    const size_t width = batch == 1 ? rows : problem_->hidden_size;
    Tensor gates({}, {rows * batch});
    for (size_t first = 0; first < rows; first += width) {
      float* output = gates.data<float>() + (first * batch);
      if (int8_weights_) {
        int8_linear(layer, first, width, input, output);
      } else {
        add_linear(Steps{xnn_create_fully_connected_nc_f32, xnn_reshape_fully_connected_nc_f32,
                         xnn_setup_fully_connected_nc_f32},
                   width, input, output,
                   layer.real_weights().data<float>() + (first * terms_of(input)),
                   layer.bias.data<float>() + first);
      }
    }
    return gates;
  }

  void unary(xnn_unary_operator kind, size_t count, float* values) {
    auto* const op = add(xnn_create_unary_elementwise_nc, kind, xnn_datatype_fp32,
                         xnn_datatype_fp32, nullptr, nullptr, nullptr, nullptr, kNoFlags);
    Xnnpack::require(xnn_reshape_unary_elementwise_nc(op, 1, count, count, count, peer_->pool()));
    Xnnpack::require(xnn_setup_unary_elementwise_nc(op, values, values));
  }

  void binary(xnn_binary_operator kind, size_t count, const float* a, const float* b,
              float* output) {
    auto* const op = add(xnn_create_binary_elementwise_nd, kind, xnn_datatype_fp32, nullptr,
                         nullptr, nullptr, kNoFlags);
    Xnnpack::require(xnn_reshape_binary_elementwise_nd(op, 1, &count, 1, &count, peer_->pool()));
    Xnnpack::require(xnn_setup_binary_elementwise_nd(op, a, b, output));
  }

  Call call(const std::vector<Tensor>& used, const Tensor& output) const {
    return {.label = "", .output = output, .run = [ops = ops_, used, threads = peer_->pool()] {
              for (const auto& op : ops) Xnnpack::require(xnn_run_operator(op.get(), threads));
            }};
  }

 private:
  size_t terms_of(const Tensor& input) const { return input.size() / problem_->batch; }

  xnn_operator* add(auto create, auto... arguments) {
    return ops_.emplace_back(Xnnpack::create(create, arguments...)).get();
  }

  void add_linear(const auto& steps, size_t width, const Tensor& input, float* output,
                  auto... constants) {
    const size_t terms = terms_of(input);
    auto* const op = add(steps.create, terms, width, terms, width, constants..., -kInfinity,
                         kInfinity, kNoFlags, nullptr);
    Xnnpack::require(steps.reshape(op, problem_->batch, peer_->pool()));
    Xnnpack::require(steps.setup(op, input.data<float>(), output));
  }

  // This operator scales the bias along with the sum.
  void int8_linear(const GateLayer& layer, size_t first, size_t width, const Tensor& input,
                   float* output) {
    const Tensor scales({}, {width});
    const Tensor bias({}, {width});
    for (size_t i = 0; i < width; ++i) {
      scales.set_value(i, layer.scale(first + i));
      bias.set_value(i, layer.bias.value(first + i) / scales.value(i));
    }
    add_linear(
        Steps{xnn_create_fully_connected_nc_f32_qc8w, xnn_reshape_fully_connected_nc_f32_qc8w,
              xnn_setup_fully_connected_nc_f32_qc8w},
        width, input, output, scales.data<float>(),
        layer.weights.data<int8_t>() + (first * terms_of(input)), bias.data<float>());
  }

  const Xnnpack* peer_;
  const GruProblem* problem_;
  bool int8_weights_;
  std::vector<Xnnpack::Operator> ops_;
};

Call build(const Xnnpack& peer, const GruProblem& problem, bool int8_weights) {
  Composer step(peer, problem, int8_weights);
  const Tensor of_input = step.linear(problem.of_input, problem.input);
  const Tensor of_hidden = step.linear(problem.of_hidden, problem.initial_h);
  const Tensor output = problem.new_output();
  const size_t size = output.size();
  auto* const update = of_input.data<float>();
  float* const reset = update + size;
  float* const candidate = reset + size;
  auto* const hidden = output.data<float>();

  step.binary(xnn_binary_add, 2 * size, update, of_hidden.data<float>(), update);
  step.unary(xnn_unary_sigmoid, 2 * size, update);
  step.binary(xnn_binary_multiply, size, reset, of_hidden.data<float>() + (2 * size), reset);
  step.binary(xnn_binary_add, size, candidate, reset, candidate);
  step.unary(xnn_unary_tanh, size, candidate);
  step.binary(xnn_binary_subtract, size, problem.initial_h.data<float>(), candidate, hidden);
  step.binary(xnn_binary_multiply, size, hidden, update, hidden);
  step.binary(xnn_binary_add, size, hidden, candidate, hidden);
  return step.call({problem.input, problem.initial_h, of_input, of_hidden}, output);
}

void attempt(const Xnnpack& peer, const GruProblem& problem, Trials& trials) {
  trials.attempt("f32", [&] { return build(peer, problem, false); });
  trials.attempt("f32_qc8w", [&] { return build(peer, problem, true); });
}

const Attempt kGru(attempt);

}  // namespace
}  // namespace qlane::bench
