// The MiniLM sentence encoder: tokens [1, T] give the mean of their 384 features. Every linear
// layer quantizes its float input on the fly.
#include <cmath>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "qlane/variants/activation_f32_f32.h"
#include "qlane/variants/add_f32xf32_f32.h"
#include "qlane/variants/avg_pool_f32.h"
#include "qlane/variants/embedding_asym8u_f32.h"
#include "qlane/variants/layer_norm_f32_f32.h"
#include "qlane/variants/linear_dyn8xsym8s_f32.h"
#include "qlane/variants/matmul_f32xf32_f32.h"
#include "qlane/variants/softmax_f32_f32.h"
#include "runner.h"

namespace models {
namespace {

using Linear = qlane::linear_dyn8xsym8s_f32;
using Norm = qlane::layer_norm_f32_f32;

constexpr int64_t kHeads = 12;
constexpr int64_t kHeadSize = 32;
constexpr int64_t kFeatures = kHeads * kHeadSize;

// The outputs that are queries come divided by the root of the head size.
Linear load_linear(TensorFile& file, const std::string& name, size_t queries = 0) {
  Tensor<float> scales = file.read<float>(name + ".scales");
  Tensor<float> bias = file.read<float>(name + ".bias");
  for (size_t i = 0; i < queries; ++i) {
    scales.values[i] /= std::sqrt(float{kHeadSize});
    bias.values[i] /= std::sqrt(float{kHeadSize});
  }
  return checked(Linear::create({
      .weights = file.read<int8_t>(name + ".weights"),
      .weight_scales = scales.values,
      .bias = bias.values,
      .input_granularity = qlane::Granularity::kPerTensor,
  }));
}

Norm load_norm(TensorFile& file, const std::string& name) {
  return checked(Norm::create({
      .weight = file.read<float>(name + ".LayerNorm.weight"),
      .bias = file.read<float>(name + ".LayerNorm.bias"),
      .epsilon = 1e-12F,
  }));
}

class Table {
 public:
  Table(TensorFile& file, const std::string& name)
      : weights_(file.read<uint8_t>(name + ".weights")),
        scales_(file.read<float>(name + ".scales")),
        zero_points_(file.read<uint8_t>(name + ".zero_points")) {}

  void operator()(Runner& run, Tensor<float>& output, const Tensor<int64_t>& rows) const {
    output.reshape(checked(op_.output_shape(weights_.shape, rows.shape)));
    run.call(op_, 0, weights_, rows, scales_, zero_points_, output);
  }

 private:
  qlane::embedding_asym8u_f32 op_ = checked(qlane::embedding_asym8u_f32::create({}));
  Tensor<uint8_t> weights_;
  Tensor<float> scales_;
  Tensor<uint8_t> zero_points_;
};

// softmax(query * key) * value, for all heads.
class Attention {
 public:
  // `qkv` has the queries, keys and values of each token side by side.
  void operator()(Runner& run, Tensor<float>& output, const Tensor<float>& qkv) {
    // Strides pick the heads out of the tokens' rows, and put them back.
    const int64_t tokens = qkv.shape[1];
    const qlane::Shape heads = {kHeads, tokens, kHeadSize};
    const auto part = [&](int64_t i) {
      return qlane::View<const float>(qkv.values.data() + (i * kFeatures), heads,
                                      {kHeadSize, 3 * kFeatures, 1});
    };
    scores_.reshape({kHeads, tokens, tokens});
    run.call(score_, score_.workspace_bytes(heads, heads, run.workers()), part(0), part(1),
             scores_);
    run(softmax_, scores_, scores_);
    output.reshape({1, tokens, kFeatures});
    run.call(mix_, mix_.workspace_bytes(scores_.shape, heads, run.workers()), scores_, part(2),
             qlane::View<float>(output.values.data(), heads, {kHeadSize, kFeatures, 1}));
  }

 private:
  using Matmul = qlane::matmul_f32xf32_f32;
  using Softmax = qlane::softmax_f32_f32;

  Matmul score_ = checked(Matmul::create({.transpose_b = true}));
  Softmax softmax_ = checked(Softmax::create({}));
  Matmul mix_ = checked(Matmul::create({}));
  Tensor<float> scores_;
};

struct Layer {
  Layer(TensorFile& file, const std::string& name)
      : qkv(load_linear(file, name + ".qkv", kFeatures)),
        merge(load_linear(file, name + ".attention.output")),
        merged_norm(load_norm(file, name + ".attention.output")),
        up(load_linear(file, name + ".intermediate")),
        down(load_linear(file, name + ".output")),
        norm(load_norm(file, name + ".output")) {}

  Linear qkv;
  Linear merge;
  Norm merged_norm;
  Linear up;
  Linear down;
  Norm norm;
};

class MiniLm {
 public:
  MiniLm(TensorFile& file, Runner runner)
      : run_(std::move(runner)),
        words_(file, "word"),
        positions_(file, "position"),
        types_(file, "token_type"),
        norm_(load_norm(file, "embeddings")) {
    for (int i = 0; i < 6; ++i) layers_.emplace_back(file, std::to_string(i));
  }

  const Tensor<float>& operator()(const Tensor<int64_t>& tokens) {
    embed(tokens);
    for (const Layer& layer : layers_) {
      run_(layer.qkv, y_, x_);
      attention_(run_, z_, y_);
      run_(layer.merge, y_, z_);
      run_(add_, x_, x_, y_);
      run_(layer.merged_norm, x_, x_);
      run_(layer.up, y_, x_);
      run_(gelu_, y_, y_);
      run_(layer.down, z_, y_);
      run_(add_, x_, x_, z_);
      run_(layer.norm, x_, x_);
    }
    run_(mean_, y_, x_);
    return y_;
  }

 private:
  using Activation = qlane::activation_f32_f32;

  void embed(const Tensor<int64_t>& tokens) {
    indices_.reshape(tokens.shape);
    std::iota(indices_.values.begin(), indices_.values.end(), 0);
    words_(run_, x_, tokens);
    positions_(run_, y_, indices_);
    run_(add_, x_, x_, y_);
    indices_.reshape({1});  // every token has type 0
    types_(run_, y_, indices_);
    run_(add_, x_, x_, y_);
    run_(norm_, x_, x_);
  }

  Runner run_;
  Table words_;
  Table positions_;
  Table types_;
  Norm norm_;
  std::vector<Layer> layers_;
  Attention attention_;
  qlane::add_f32xf32_f32 add_ = checked(qlane::add_f32xf32_f32::create({}));
  Activation gelu_ = checked(Activation::create({.function = qlane::Function::kGelu}));
  qlane::avg_pool_f32 mean_ = checked(qlane::avg_pool_f32::create({}));
  Tensor<int64_t> indices_;
  Tensor<float> x_;
  Tensor<float> y_;
  Tensor<float> z_;
};

}  // namespace
}  // namespace models

int main(int argc, char** argv) { return models::model_main<models::MiniLm, int64_t>(argc, argv); }
