#include "ops/product.h"

#include <algorithm>
#include <cmath>

namespace qlane::bench {
namespace {

// The typical size of a sum of `terms` products of uniform values.
double typical_sum(Coding left, Coding right, size_t terms) {
  double mean = 1;
  double mean_square = 1;
  for (const Coding factor : {left, right}) {
    const Range range =
        factor.type == Type::kF32 ? Range{.min = -1, .max = 1} : range_of(factor.type);
    const double offset = ((range.min + range.max) / 2) - factor.zero_point;
    mean *= offset;
    mean_square *= (offset * offset) + (std::pow(range.max - range.min, 2) / 12);
  }
  const auto count = static_cast<double>(terms);
  return std::sqrt(count * mean_square) + (count * std::abs(mean));
}

}  // namespace

std::optional<ProductTypes> read_product_types(const Row& row) {
  const auto input = row.coding("input");
  const auto weight = row.coding("weight");
  const auto output = row.coding("output");
  if (!input || !weight || !output) return std::nullopt;
  const bool per_channel =
      weight->type != Type::kF32 &&
      row.choice("weight_scales", {"per_channel", "per_tensor"}) == "per_channel";
  return {{.input = *input, .weight = *weight, .output = *output, .per_channel = per_channel}};
}

ProductProblem ProductProblem::random(const ProductSize& size, const ProductTypes& types,
                                      bool scaled) {
  const bool floats = types.weight.type == Type::kF32;
  Random random(size.terms);
  ProductProblem problem = {
      {.multiply_adds = size.multiply_adds, .exact = types.input.type != Type::kF32},
      Tensor::random(types.input, size.input, random),
      Tensor::random(types.weight, size.weights, random),
      Tensor({.type = floats ? Type::kF32 : Type::kS32}, {size.channels}),
      Tensor({}, {types.per_channel ? size.channels : 1}),
      types.output,
      size.output};

  // A typical output is a quarter of the way to saturation.
  const double sum = typical_sum(types.input, types.weight, size.terms);
  const Range range = range_of(types.output.type);
  const double output = types.output.type == Type::kF32 ? 1 : (range.max - range.min) / 8;
  std::uniform_real_distribution<double> spread(-0.25, 0.25);
  for (size_t i = 0; i < size.channels; ++i)
    problem.bias.set_value(i, spread(random) * std::min(sum, 0x1p31));
  for (size_t i = 0; i < problem.scales.size(); ++i) {
    problem.scales.set_value(i, scaled ? (1 + spread(random)) * output / sum : 1);
  }
  return problem;
}

Tensor ProductProblem::new_output(Type activations) const {
  const bool follows =
      activations == Type::kF32 || (is_8_bit(output.type) && is_8_bit(activations));
  return {follows ? output.as(activations) : output, output_shape};
}

Tensor ProductProblem::real_weights() const {
  Tensor real({}, weights.shape());
  for (size_t i = 0, count = real.size(), each = weights_per_channel(); i < count; ++i) {
    real.set_value(i, weights.value(i) * scale(i / each));
  }
  return real;
}

Tensor ProductProblem::real_bias() const {
  Tensor real({}, bias.shape());
  for (size_t i = 0; i < real.size(); ++i) real.set_value(i, bias.value(i) * scale(i));
  return real;
}

}  // namespace qlane::bench
