// In f32 only: oneDNN's 8-bit layers need a calibrated scale for the activations.
#include "ops/recurrent.h"

#include "peers/onednn/onednn.h"

namespace qlane::bench {
namespace {

using Tag = OneDnn::Tag;
using Desc = dnnl::memory::desc;

Desc floats(const Shape& shape, Tag layout) {
  return OneDnn::describe(Type::kF32, {shape.begin(), shape.end()}, layout);
}

Tensor in_onednn_order(const RecurrentProblem& problem, const Tensor& tensor) {
  return problem.cell == Cell::kLstm ? problem.in_gate_order(tensor, {0, 2, 3, 1}) : tensor;
}

// Four for each unit: the sums of the two biases, but a GRU keeps those of its last gate apart.
Tensor bias_of(const RecurrentProblem& problem) {
  const Tensor of_input = in_onednn_order(problem, problem.of_input.bias);
  const Tensor of_hidden = in_onednn_order(problem, problem.of_hidden.bias);
  const size_t size = problem.hidden_size;
  Tensor bias({}, {1, problem.directions, 4, size});
  for (size_t i = 0; i < of_input.size(); ++i) {
    bias.set_value(i, of_input.value(i));
    const size_t place = problem.cell == Cell::kGru && i >= 2 * size ? i + size : i;
    bias.set_value(place, bias.value(place) + of_hidden.value(i));
  }
  return bias;
}

// oneDNN writes [T, N, D, H].
Call directions_first(const OneDnn& peer, const RecurrentProblem& problem, const Call& layer) {
  if (problem.directions == 1 || problem.batch == 1) return layer;
  const Tensor output = problem.new_output();
  const Call reorder =
      peer.reorder({.role = 0, .desc = floats(output.shape(), Tag::acbd), .tensor = layer.output},
                   {.role = 0, .desc = floats(output.shape(), Tag::abcd), .tensor = output});
  return in_sequence({layer, reorder}, layer.label);
}

Call build(const OneDnn& peer, const RecurrentProblem& problem) {
  const size_t directions = problem.directions;
  const size_t size = problem.hidden_size;
  const auto weights = [&](size_t terms, Tag layout) {
    return floats({1, directions, terms, problem.gates(), size}, layout);
  };
  const Tensor bias = bias_of(problem);
  const Tensor output = problem.new_output();
  const Desc from = floats(problem.input.shape(), Tag::tnc);
  const Desc to = floats({problem.steps, problem.batch, directions * size}, Tag::tnc);
  const Desc state = floats({1, directions, problem.batch, size}, Tag::ldnc);
  const Desc offsets = floats(bias.shape(), Tag::ldgo);
  const Desc of_input = weights(problem.input_size, Tag::any);
  const Desc of_hidden = weights(size, Tag::any);
  const auto kind = dnnl::prop_kind::forward_inference;
  const auto direction = directions == 2 ? dnnl::rnn_direction::bidirectional_concat
                                         : dnnl::rnn_direction::unidirectional_left2right;
  std::vector<OneDnn::Argument> arguments = {
      {.role = DNNL_ARG_SRC_LAYER, .desc = from, .tensor = problem.input},
      {.role = DNNL_ARG_SRC_ITER, .desc = state, .tensor = problem.initial_h},
      {.role = DNNL_ARG_BIAS, .desc = offsets, .tensor = bias},
      {.role = DNNL_ARG_DST_LAYER, .desc = to, .tensor = output}};

  dnnl::primitive_desc primitive;
  if (problem.cell == Cell::kLstm) {
    primitive = dnnl::lstm_forward::primitive_desc(peer.engine(), kind, direction, from, state,
                                                   state, of_input, of_hidden, offsets, to, state,
                                                   state, OneDnn::attributes());
    arguments.push_back({.role = DNNL_ARG_SRC_ITER_C, .desc = state, .tensor = problem.initial_c});
    for (const int role : {DNNL_ARG_DST_ITER, DNNL_ARG_DST_ITER_C}) {
      arguments.push_back({.role = role, .desc = state, .tensor = problem.new_state()});
    }
  } else {
    primitive =
        dnnl::lbr_gru_forward::primitive_desc(peer.engine(), kind, direction, from, state, of_input,
                                              of_hidden, offsets, to, Desc(), OneDnn::attributes());
  }
  const auto pack = [&](int role, const GateLayer& layer, size_t terms) {
    const Tensor plain = in_onednn_order(problem, layer.real_weights()).permuted({0, 2, 1});
    arguments.push_back(
        peer.pack({.role = role, .desc = weights(terms, Tag::ldigo), .tensor = plain},
                  primitive.query_md(dnnl::query::exec_arg_md, role)));
  };
  pack(DNNL_ARG_WEIGHTS_LAYER, problem.of_input, problem.input_size);
  pack(DNNL_ARG_WEIGHTS_ITER, problem.of_hidden, size);
  return directions_first(peer, problem, peer.call(primitive, arguments, output));
}

template <class P>
void attempt(const OneDnn& peer, const P& problem, Trials& trials) {
  trials.attempt("f32", [&] { return build(peer, problem); });
}

const Attempt kLstm(attempt<LstmProblem>);
const Attempt kGru(attempt<GruProblem>);

}  // namespace
}  // namespace qlane::bench
