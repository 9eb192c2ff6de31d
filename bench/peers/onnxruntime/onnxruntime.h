// ONNX Runtime, through sessions with their inputs and output bound beforehand.
#pragma once

#include <memory>
#include <string>

#include "harness/call.h"
#include "peers/onnxruntime/model.h"
#include "peers/peer.h"

namespace Ort {
struct Env;
}  // namespace Ort

namespace qlane::bench {

class OnnxRuntime final : public Peer {
 public:
  explicit OnnxRuntime(int threads);

  std::string name() const override { return "onnxruntime"; }
  std::string description() const override;
  bool takes(Weights /*weights*/) const override { return true; }

  // Without `change_layouts`, the optimizer leaves each node in the layout that it was given.
  Call call(const OnnxGraph& graph, const Tensor& output, bool change_layouts = true) const;

 private:
  std::shared_ptr<Ort::Env> environment_;
};

}  // namespace qlane::bench
