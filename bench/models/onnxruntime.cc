// Any of the models on ONNX Runtime. The configuration is one of
//   fast   the int8 model as it is; without VNNI its products saturate
//   exact  the same with ONNX Runtime's switch against that
//   float  the model before quantization
#include <onnxruntime_cxx_api.h>

#include <algorithm>
#include <memory>
#include <stdexcept>
#include <utility>

#include "program.h"

namespace models {
namespace {

Ort::Session open(const Ort::Env& environment, const Options& options) {
  const std::string& configuration = options.configuration;
  if (configuration != "fast" && configuration != "exact" && configuration != "float") {
    throw std::runtime_error("CONFIGURATION must be fast, exact or float");
  }
  Ort::SessionOptions settings;
  settings.SetIntraOpNumThreads(options.threads);
  settings.SetGraphOptimizationLevel(ORT_ENABLE_ALL);
  settings.AddConfigEntry("session.x64quantprecision", configuration == "exact" ? "1" : "0");
  const auto path = options.folder / (configuration == "float" ? "float.onnx" : "int8.onnx");
  return {environment, path.c_str(), settings};
}

// The first input is the data. Further ones are a state that the further outputs replace, or
// BERT's mask and token types.
template <class T>
class Session {
 public:
  Session(Ort::Env environment, Ort::Session session, TensorFile& inputs)
      : environment_(std::move(environment)),
        session_(std::move(session)),
        inputs_(read_inputs<T>(inputs)) {
    for (const std::string& name : input_names_) input_pointers_.push_back(name.c_str());
    for (const std::string& name : output_names_) output_pointers_.push_back(name.c_str());
  }

  std::span<const float> operator()(size_t index) {
    Tensor<T>& data = inputs_[index];
    std::vector<Ort::Value> given;
    given.push_back(wrap(data));
    for (size_t i = 1; i < input_names_.size(); ++i) {
      const bool is_state = i < output_names_.size();
      if (is_state && index != 0) {
        given.push_back(std::move(results_[i]));
        continue;
      }
      constants_[i].reshape(is_state ? qlane::Shape{1, 1, 128} : data.shape);
      std::ranges::fill(constants_[i].values, input_names_[i] == "attention_mask");
      given.push_back(wrap(constants_[i]));
    }
    results_ = session_.Run(run_options_, input_pointers_.data(), given.data(), given.size(),
                            output_pointers_.data(), output_pointers_.size());
    return {results_[0].template GetTensorData<float>(),
            results_[0].GetTensorTypeAndShapeInfo().GetElementCount()};
  }

 private:
  Ort::Value wrap(Tensor<T>& tensor) const {
    return Ort::Value::CreateTensor<T>(memory_, tensor.values.data(), tensor.shape.elements(),
                                       tensor.shape.begin(), tensor.shape.rank());
  }

  Ort::Env environment_;
  Ort::Session session_;
  Ort::MemoryInfo memory_ = Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault);
  Ort::RunOptions run_options_;
  std::vector<std::string> input_names_ = session_.GetInputNames();
  std::vector<std::string> output_names_ = session_.GetOutputNames();
  std::vector<const char*> input_pointers_;
  std::vector<const char*> output_pointers_;
  std::vector<Tensor<T>> inputs_;
  std::vector<Tensor<T>> constants_{input_names_.size()};
  std::vector<Ort::Value> results_;
};

template <class T>
Inference infer_with(Ort::Env environment, Ort::Session session, TensorFile& inputs) {
  return [shared = std::make_shared<Session<T>>(std::move(environment), std::move(session),
                                                inputs)](size_t index) { return (*shared)(index); };
}

Inference load(const Options& options, TensorFile& inputs) {
  Ort::Env environment(ORT_LOGGING_LEVEL_ERROR);
  Ort::Session session = open(environment, options);
  const bool takes_tokens = session.GetInputNames().front() == "input_ids";
  return (takes_tokens ? infer_with<int64_t> : infer_with<float>)(std::move(environment),
                                                                  std::move(session), inputs);
}

}  // namespace
}  // namespace models

int main(int argc, char** argv) { return models::run_program(argc, argv, models::load); }
