// ResNet-18: an image [1, 3, 224, 224] gives the scores of 1,000 classes.
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "qlane/variants/max_pool_asym8u.h"
#include "vision.h"

namespace models {
namespace {

struct Block {
  Block(TensorFile& file, const std::string& name, bool halves)
      : first(load_conv(file, name + ".conv1", halves ? 2 : 1)),
        second(load_conv(file, name + ".conv2")),
        add(load_add(file, name + ".add")) {
    if (halves) shortcut = load_conv(file, name + ".downsample.0", 2);
  }

  Conv first;
  Conv second;
  Add add;
  std::optional<Conv> shortcut;
};

class ResNet18 {
 public:
  ResNet18(TensorFile& file, Runner runner)
      : run_(std::move(runner)), stem_(file, "conv1"), head_(file) {
    for (int layer = 1; layer <= 4; ++layer) {
      const std::string name = "layer" + std::to_string(layer);
      blocks_.emplace_back(file, name + ".0", layer > 1);
      blocks_.emplace_back(file, name + ".1", false);
    }
  }

  const Tensor<float>& operator()(const Tensor<float>& image) {
    stem_(run_, y_, image);
    run_(pool_, x_, y_);
    for (const Block& block : blocks_) {
      run_(block.first, y_, x_);
      run_(block.second, z_, y_);
      if (block.shortcut) run_(*block.shortcut, y_, x_);
      run_(block.add, x_, z_, block.shortcut ? y_ : x_);
    }
    return head_(run_, x_);
  }

 private:
  using Pool = qlane::max_pool_asym8u;

  Runner run_;
  Stem stem_;
  Pool pool_ = checked(
      Pool::create({.kernel = {3, 3}, .window = {.stride = 2, .pad_begin = 1, .pad_end = 1}}));
  std::vector<Block> blocks_;
  Head head_;
  Image x_;
  Image y_;
  Image z_;
};

}  // namespace
}  // namespace models

int main(int argc, char** argv) { return models::model_main<models::ResNet18, float>(argc, argv); }
