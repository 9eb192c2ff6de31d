// MobileNetV2: an image [1, 3, 224, 224] gives the scores of 1,000 classes.
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "vision.h"

namespace models {
namespace {

struct Block {
  Block(TensorFile& file, const std::string& name, int64_t stride)
      : expand(load_conv(file, name + ".conv_pw")),
        depthwise(load_conv(file, name + ".conv_dw", stride)),
        project(load_conv(file, name + ".conv_pwl")) {
    if (file.has(name + ".add.output")) add = load_add(file, name + ".add");
  }

  Conv expand;
  Conv depthwise;
  Conv project;
  std::optional<Add> add;
};

class MobileNetV2 {
 public:
  MobileNetV2(TensorFile& file, Runner runner)
      : run_(std::move(runner)),
        stem_(file, "conv_stem"),
        first_depthwise_(load_conv(file, "blocks.0.0.conv_dw")),
        first_project_(load_conv(file, "blocks.0.0.conv_pw")),
        last_expand_(load_conv(file, "conv_head")),
        head_(file) {
    int stage = 0;
    for (const auto& [count, stride] : {std::pair(2, 2), {3, 2}, {4, 2}, {3, 1}, {3, 2}, {1, 1}}) {
      const std::string name = "blocks." + std::to_string(++stage) + ".";
      for (int i = 0; i < count; ++i)
        blocks_.emplace_back(file, name + std::to_string(i), i == 0 ? stride : 1);
    }
  }

  const Tensor<float>& operator()(const Tensor<float>& image) {
    stem_(run_, y_, image);
    run_(first_depthwise_, z_, y_);
    run_(first_project_, x_, z_);
    for (const Block& block : blocks_) {
      run_(block.expand, y_, x_);
      run_(block.depthwise, z_, y_);
      run_(block.project, block.add ? y_ : x_, z_);
      if (block.add) run_(*block.add, x_, y_, x_);
    }
    run_(last_expand_, y_, x_);
    return head_(run_, y_);
  }

 private:
  Runner run_;
  Stem stem_;
  Conv first_depthwise_;
  Conv first_project_;
  std::vector<Block> blocks_;
  Conv last_expand_;
  Head head_;
  Image x_;
  Image y_;
  Image z_;
};

}  // namespace
}  // namespace models

int main(int argc, char** argv) {
  return models::model_main<models::MobileNetV2, float>(argc, argv);
}
