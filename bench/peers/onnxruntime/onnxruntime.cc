#include "peers/onnxruntime/onnxruntime.h"

#include <onnxruntime_cxx_api.h>

namespace qlane::bench {
namespace {

Ort::Value wrap(const Tensor& tensor) {
  return Ort::Value::CreateTensor(
      Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault), tensor.data(),
      tensor.bytes().size(), tensor.shape().begin(), tensor.shape().rank(),
      static_cast<ONNXTensorElementDataType>(onnx_type_of(tensor.type())));
}

struct BoundSession {
  Ort::Session session;
  Ort::IoBinding binding{session};
  Ort::RunOptions options = {};
};

}  // namespace

std::unique_ptr<Peer> start_onnxruntime(int threads) {
  return std::make_unique<OnnxRuntime>(threads);
}

// All sessions share one thread pool.
OnnxRuntime::OnnxRuntime(int threads) {
  Ort::ThreadingOptions threading;
  threading.SetGlobalIntraOpNumThreads(threads).SetGlobalInterOpNumThreads(1);
  environment_ = std::make_shared<Ort::Env>(threading, ORT_LOGGING_LEVEL_FATAL, "qlane-bench");
  environment_->DisableTelemetryEvents();
}

std::string OnnxRuntime::description() const { return Ort::GetVersionString(); }

Call OnnxRuntime::call(const OnnxGraph& graph, const Tensor& output, bool change_layouts) const {
  Ort::SessionOptions options;
  options.DisablePerSessionThreads();
  options.SetGraphOptimizationLevel(change_layouts ? ORT_ENABLE_ALL : ORT_ENABLE_BASIC);
  const std::string model = graph.model(output);
  const auto bound = std::make_shared<BoundSession>(
      BoundSession{.session = {*environment_, model.data(), model.size(), options}});
  for (const auto& [name, input] : graph.inputs())
    bound->binding.BindInput(name.c_str(), wrap(input));
  bound->binding.BindOutput(graph.output_name().c_str(), wrap(output));
  for (const auto& [name, further] : graph.further_outputs())
    bound->binding.BindOutput(name.c_str(), wrap(further));
  return {.label = "",
          .output = output,
          .run = [bound, inputs = graph.inputs(), outputs = graph.further_outputs()] {
            bound->session.Run(bound->options, bound->binding);
          }};
}

}  // namespace qlane::bench
