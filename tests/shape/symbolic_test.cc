#include "qlane/shape/symbolic.h"

#include <doctest/doctest.h>

#include <string>

namespace qlane::symbolic {
namespace {

constexpr const char* kCount = "IncorrectInputCount: inputs";
const Tensor kUnknown;

template <class Rule>
Inference run(const Rule& rule, const Tensors& inputs) {
  SymbolGenerator symbols;
  Inference inference = rule.infer(inputs, symbols);
  CHECK(symbols.next() == "unknown_1");
  return inference;
}

// The outputs' shapes, or the error and the argument that it blames.
template <class Rule>
std::string outcome(const Rule& rule, const Tensors& inputs) {
  const Inference inference = run(rule, inputs);
  constexpr const char* kErrors[] = {"",
                                     "IncorrectInputCount: ",
                                     "IncompatibleShapes: ",
                                     "IncorrectRank: ",
                                     "InvalidValue: ",
                                     "UnknownOutputCount: "};
  std::string text = kErrors[static_cast<int>(inference.error())];
  text += inference.status().argument();
  for (const Tensor& output : inference.outputs()) {
    CHECK(!output.values);
    text += output.shape ? output.shape->to_string() : "?";
  }
  return text;
}

TEST_CASE("inference: unary") {
  CHECK(outcome(Unary(), {Dims{"batch", 4}}) == "[batch, 4]");
  CHECK(outcome(Unary(), {Dims{"batch", 4}, kUnknown, Dims{7}}) == "[batch, 4]");
  CHECK(outcome(Unary(), {Tensor::vector({1, "n", 3})}) == "[3]");
  CHECK(outcome(Unary(), {Tensor::scalar(5)}) == "[]");
  CHECK(outcome(Unary(), {kUnknown}) == "?");
  CHECK(outcome(Unary(), {}) == kCount);
}

TEST_CASE("inference: binary") {
  const auto merged = [](const Dims& a, const Dims& b) { return outcome(Binary(), {a, b}); };
  const Dim next = Dim("n") + 1;
  CHECK(merged({"batch"}, {"batch"}) == "[batch]");
  CHECK(merged({next}, {Dim("n") + 1}) == "[n + 1]");
  CHECK(merged({1, 5}, {4, 1}) == "[4, 5]");
  CHECK(merged({1, "bar"}, {"foo", 1}) == "[foo, bar]");
  CHECK(merged({0, 1}, {1, 0}) == "[0, 0]");
  CHECK(merged({5}, {3}) == "IncompatibleShapes: inputs");
  CHECK(merged({"n"}, {4}) == "[4]");
  CHECK(merged({4}, {"n"}) == "[4]");
  CHECK(merged({"foo"}, {"bar"}) == "[broadcast(foo, bar)]");
  CHECK(merged({next, 4}, {4, next}) == "[broadcast(n + 1, 4), broadcast(4, n + 1)]");
  CHECK(merged({5}, {"batch", 2, 1}) == "[batch, 2, 5]");
  CHECK(merged({}, {1, 2, 3, 4, 5, 6, 7, 8, 9}) == "[1, 2, 3, 4, 5, 6, 7, 8, 9]");
  CHECK(merged({-1}, {1}) == "InvalidValue: inputs");
  CHECK(outcome(Binary(), {Tensor::vector({1, 2}), Tensor::scalar(3)}) == "[2]");
  CHECK(outcome(Binary(), {kUnknown, Dims{3}}) == "?");
  CHECK(outcome(Binary(), {Dims{3}, kUnknown}) == "?");
  CHECK(outcome(Binary(), Tensors(1)) == kCount);
  CHECK(outcome(Binary(), Tensors(3)) == kCount);
}

TEST_CASE("inference: variadic") {
  CHECK(outcome(Variadic(), {Dims{"batch", 4, 1, 1}, Dims{"batch", 1, 8, 1},
                             Dims{"batch", 1, 8, 16}}) == "[batch, 4, 8, 16]");
  CHECK(outcome(Variadic(), {Dims{"a"}, Dims{"b"}, Dims{"c"}}) ==
        "[broadcast(broadcast(a, b), c)]");
  CHECK(outcome(Variadic(), {Dims{"batch", 1}}) == "[batch, 1]");
  CHECK(outcome(Variadic(), {Dims{2}, kUnknown, Dims{3}}) == "?");
  CHECK(outcome(Variadic(), {Dims{2}, Dims{3}, kUnknown}) == "IncompatibleShapes: inputs");
  CHECK(outcome(Variadic(), {}) == kCount);
}

TEST_CASE("inference: reduction") {
  using Axes = std::vector<int64_t>;
  const Dims input = {"batch", 4, 5};
  CHECK(outcome(Reduction{Axes{1}}, {input}) == "[batch, 5]");
  CHECK(outcome(Reduction{Axes{1}, true}, {input}) == "[batch, 1, 5]");
  CHECK(outcome(Reduction(), {Dims{3, 4, 5}}) == "[]");
  CHECK(outcome(Reduction{.keep_dims = true}, {input}) == "[1, 1, 1]");
  CHECK(outcome(Reduction{Axes{-1, 2, -3, 2}}, {input}) == "[4]");
  CHECK(outcome(Reduction{Axes{}}, {input}) == "[batch, 4, 5]");
  CHECK(outcome(Reduction{Axes{3}}, {input}) == "IncorrectRank: axes");
  CHECK(outcome(Reduction{Axes{-4}}, {input}) == "IncorrectRank: axes");
  CHECK(outcome(Reduction{Axes{0}}, {input, Tensor::vector({1})}) == "[batch, 5]");
  CHECK(outcome(Reduction(), {input, Tensor::vector({})}) == "[batch, 4, 5]");
  for (const Tensor& axes : {kUnknown, Tensor(Dims{1}), Tensor::vector({"n"}), Tensor::scalar(1)}) {
    CHECK(outcome(Reduction(), {input, axes}) == "?");
  }
  CHECK(outcome(Reduction(), {kUnknown}) == "?");
  CHECK(outcome(Reduction(), {}) == kCount);
  CHECK(outcome(Reduction(), Tensors(3)) == kCount);
}

TEST_CASE("inference: LSTM") {
  const Dims x = {"t", "n", 12};
  const Dims w = {1, 20, 12};
  const Dims r = {1, 20, 5};
  CHECK(outcome(Lstm(), {x, w, r}) == "[t, 1, n, 5][1, n, 5][1, n, 5]");
  CHECK(outcome(Lstm{{"reverse"}}, {x, Dims{1, Dim("h") * 4, 12}, kUnknown}) ==
        "[t, 1, n, h][1, n, h][1, n, h]");
  CHECK(outcome(Lstm{{"bidirectional", true}}, {x, Dims{2, 12, 20}, Dims{2, 5, 20}}) ==
        "[t, 2, n, 5][2, n, 5][2, n, 5]");
  CHECK(outcome(Lstm(), {kUnknown, w, r}) == std::string(3, '?'));
  CHECK(outcome(Lstm(), {x, kUnknown, r}) == std::string(3, '?'));
  for (const Tensor& input : {Tensor(x), kUnknown}) {
    for (const Tensor& output : run(Lstm(), {input, w, r}).outputs())
      CHECK(output.type == DataType::kFloat);
  }
  CHECK(outcome(Lstm(), {Dims{"n", 12}, w, r}) == "IncorrectRank: X");
  CHECK(outcome(Lstm(), {x, Dims{20, 12}, r}) == "IncorrectRank: W");
  CHECK(outcome(Lstm(), {x, w, Dims{20, 5}}) == "IncorrectRank: R");
  CHECK(outcome(Lstm{{"sideways"}}, {x, w, r}) == "InvalidValue: direction");
  CHECK(outcome(Lstm(), {x, w}) == kCount);
  CHECK(outcome(Lstm(), Tensors(9)) == kCount);
  CHECK(run(Lstm{{.quantized = true}}, Tensors(12)).ok());
}

// Inputs of unknown shape.
Tensors typed(std::initializer_list<DataType> types) {
  Tensors inputs;
  for (const DataType type : types) inputs.emplace_back(std::nullopt, type);
  return inputs;
}

template <class Rule>
DataType output_type(const Rule& rule, std::initializer_list<DataType> types) {
  return run(rule, typed(types)).outputs().at(0).type;
}

TEST_CASE("inference: DequantizeLinear") {
  using enum DataType;
  using Rule = DequantizeLinear;
  CHECK(outcome(Rule(), {{Dims{"n", 4}, kInt4}, {Dims{4}, kFloat}}) == "[n, 4]");
  CHECK(outcome(Rule(), {Tensor::scalar(3), kUnknown}) == "[]");
  CHECK(outcome(Rule(), typed({kInt8, kFloat})) == "?");
  CHECK(output_type(Rule(), {kInt32, kFloat}) == kFloat);
  CHECK(output_type(Rule(), {kUint2, kBFloat16, kUint2}) == kBFloat16);
  CHECK(output_type(Rule{{.opset = 10}}, {kAbsent, kFloat16, kInt8}) == kFloat16);
  CHECK(output_type(Rule{{.output_dtype = kDouble, .opset = 23}}, {kInt8, kFloat}) == kDouble);
  CHECK(output_type(Rule{{.output_dtype = kFloat16}}, {kInt8, kAbsent}) == kFloat16);
  CHECK(output_type(Rule(), {kInt8, kAbsent}) == kAbsent);
  CHECK(outcome(Rule(), typed({kFloat, kFloat})) == "InvalidValue: x");
  CHECK(outcome(Rule(), typed({kInt8, kInt8})) == "InvalidValue: x_scale");
  CHECK(outcome(Rule(), typed({kInt8, kFloat, kUint8})) == "InvalidValue: x_zero_point");
  CHECK(outcome(Rule(), typed({kAbsent, kFloat, kFloat})) == "InvalidValue: x_zero_point");
  for (const Rule& rule : {Rule{{.output_dtype = kInt8}}, Rule{{.output_dtype = DataType{99}}},
                           Rule{{.output_dtype = kFloat, .opset = 22}}}) {
    CHECK(outcome(rule, Tensors(2)) == "InvalidValue: output_dtype");
  }
  CHECK(outcome(Rule{{.opset = 9}}, Tensors(2)) == "InvalidValue: opset");
  CHECK(outcome(Rule{{.block_size = -1}}, Tensors(2)) == "InvalidValue: block_size");
  CHECK(outcome(Rule(), Tensors(1)) == kCount);
  CHECK(outcome(Rule(), Tensors(4)) == kCount);
}

TEST_CASE("inference: QuantizeLinear") {
  using enum DataType;
  using Rule = QuantizeLinear;
  const Rule to_int4 = {{.output_dtype = kInt4}};
  CHECK(outcome(Rule(), {{Dims{"n", 4}, kFloat16}, kUnknown}) == "[n, 4]");
  CHECK(outcome(Rule(), typed({kAbsent, kFloat16})) == "?");
  CHECK(output_type(Rule(), {kFloat, kFloat}) == kUint8);
  CHECK(output_type(Rule(), {kFloat, kFloat, kInt16}) == kInt16);
  CHECK(output_type(Rule(), {kFloat, kFloat, kAbsent}) == kAbsent);
  CHECK(output_type(to_int4, {kFloat, kFloat}) == kInt4);
  CHECK(output_type(to_int4, {kFloat, kFloat, kAbsent}) == kInt4);
  CHECK(outcome(Rule(), typed({kInt8, kFloat})) == "InvalidValue: x");
  CHECK(outcome(Rule(), typed({kFloat, kFloat16})) == "InvalidValue: y_scale");
  CHECK(outcome(Rule(), typed({kFloat, kFloat, kInt32})) == "InvalidValue: y_zero_point");
  CHECK(outcome(to_int4, typed({kFloat, kFloat, kInt8})) == "InvalidValue: y_zero_point");
  CHECK(outcome(Rule{{.output_dtype = kFloat}}, Tensors(2)) == "InvalidValue: output_dtype");
  CHECK(outcome(Rule(), Tensors(1)) == kCount);
  CHECK(outcome(Rule(), Tensors(4)) == kCount);
}

TEST_CASE("inference: linear and matmul") {
  CHECK(outcome(Linear(), {Dims{"n", "t", "k"}, Dims{10, 16}, Dims{10}}) == "[n, t, 10]");
  CHECK(outcome(Linear(), {Dims{"n", 15}, Dims{10, 16}}) == "IncompatibleShapes: input");
  CHECK(outcome(Linear(), {Dims{}, Dims{10, 16}}) == "IncorrectRank: input");
  CHECK(outcome(Linear(), {Dims{16}, Dims{16}}) == "IncorrectRank: weights");
  CHECK(outcome(Linear(), {Dims{16}, kUnknown}) == "?");
  CHECK(outcome(Linear(), Tensors(1)) == kCount);
  CHECK(outcome(Matmul{{.transpose_b = true}}, {Dims{"n", 8, "t", 64}, Dims{"m", 1, "s", 64}}) ==
        "[broadcast(n, m), 8, t, s]");
  CHECK(outcome(Matmul(), {Dims{"t", 3}, Dims{4, "s"}}) == "IncompatibleShapes: b");
  CHECK(outcome(Matmul(), {Dims{3}, Dims{3, 4}}) == "IncorrectRank: a");
  CHECK(outcome(Matmul(), {kUnknown, Dims{3, 4}}) == "?");
  CHECK(outcome(Matmul(), Tensors(3)) == kCount);
}

TEST_CASE("inference: convolution and pooling") {
  const Dims image = {"n", "h", 8, 3};
  const Dims weights = {16, 3, 3, 3};
  const Window same = {.pad_begin = 1, .pad_end = 1};
  const Window halving = {.stride = 2, .pad_begin = 1, .pad_end = 1};
  CHECK(outcome(Conv{{.window = same}}, {image, weights}) == "[n, h, 8, 16]");
  CHECK(outcome(Conv{{.window = halving}}, {image, weights}) == "[n, (h + 1) / 2, 4, 16]");
  CHECK(outcome(Conv{{.transposed = true, .window = halving}}, {image, Dims{3, 4, 4, 5}}) ==
        "[n, h * 2, 16, 5]");
  CHECK(outcome(Conv(), {Dims{"n", "h", 2, 3}, weights}) == "IncompatibleShapes: input");
  CHECK(outcome(Conv(), {Dims{"n", "h", 3}, weights}) == "IncorrectRank: input");
  CHECK(outcome(Conv{{.window = {.stride = 0}}}, {image, weights}) ==
        "InvalidValue: window.stride");
  CHECK(outcome(Conv(), {image, Dims{"o", 3, 3, 3}}) == "?");
  CHECK(outcome(Conv(), {kUnknown, weights}) == "?");
  CHECK(outcome(Conv(), {image}) == kCount);
  CHECK(outcome(Pool{{.kernel = {3, 3}, .window = {.stride = 2}}}, {image}) ==
        "[n, (h - 1) / 2, 3, 3]");
  CHECK(outcome(Pool{{.kernel = {3, 3}, .window = {.stride = 2}, .ceil_mode = true}}, {image}) ==
        "[n, h / 2, 4, 3]");
  CHECK(outcome(Pool(), {image}) == "[n, 1, 1, 3]");
  CHECK(outcome(Pool{{.kernel = {9, 9}}}, {image}) == "IncompatibleShapes: input");
  CHECK(outcome(Pool(), {kUnknown}) == "?");
  CHECK(outcome(Pool(), {image, image}) == kCount);
}

TEST_CASE("inference: a user's rule can take fresh symbols, or not know its outputs") {
  struct Split {
    Inference infer(const Tensors& inputs, SymbolGenerator& symbols) const {
      if (inputs[0].values) return Tensors{Dims{symbols.next()}, Dims{symbols.next()}};
      return {Error::kUnknownOutputCount, {Code::kMissing, "parts", "is not constant"}};
    }
  };
  SymbolGenerator symbols("part_");
  CHECK(Split().infer({Tensor::scalar(2)}, symbols).outputs() ==
        Tensors{Dims{"part_1"}, Dims{"part_2"}});
  CHECK(outcome(Split(), {kUnknown}) == "UnknownOutputCount: parts");
}

}  // namespace
}  // namespace qlane::symbolic
