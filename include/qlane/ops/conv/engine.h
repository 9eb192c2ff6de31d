// A checked convolution without its types, and the interface of the methods that compute one.
#pragma once

#include <cstddef>
#include <utility>

#include "qlane/kernels/winograd/kernel.h"
#include "qlane/ops/conv/callback.h"
#include "qlane/ops/conv/layer.h"
#include "qlane/ops/conv/tensors.h"
#include "qlane/ops/depthwise/engine.h"
#include "qlane/ops/gemm/vector.h"
#include "qlane/ops/parallel.h"

namespace qlane::detail {

// A part of the output, in tasks that can run at the same time.
struct ConvProduct {
  size_t tasks;
  size_t scratch_bytes;                                   // for each worker
  Callback<const ConvOperands&, size_t, std::byte*> run;  // one task, with its scratch
};

using ProductVisitor = Callback<const ConvProduct&>;

struct ConvEngine;

// ConvEngine's members of the same names. Through these pointers a file compiles only the methods
// that its layers can choose.
struct ConvMethod {
  size_t (*packed_bytes)(const ConvEngine&);
  void (*pack)(ConvEngine&, const ConvWeights&, const ColumnParams&, std::byte* packed);
  // `packed` is null if no product will be run.
  void (*for_each_product)(const ConvEngine&, const std::byte* packed, const ConvExtents&,
                           size_t workers, ProductVisitor);
  size_t (*plain_scratch_bytes)(const ConvEngine&, const ConvExtents&);
  void (*run_plain)(ConvEngine&, const ConvWeights&, const ColumnParams&, const ConvExtents&,
                    const ConvOperands&);
};

template <class Method>
inline constexpr ConvMethod kConvMethod = {&Method::packed_bytes, &Method::pack,
                                           &Method::for_each_product, &Method::plain_scratch_bytes,
                                           &Method::run_plain};

struct ConvEngine {
  // With weights that are packed once.

  size_t packed_bytes() const noexcept { return method->packed_bytes(*this); }

  void pack(const ConvWeights& weights, const ColumnParams& params, std::byte* packed) noexcept {
    method->pack(*this, weights, params, packed);
  }

  // For each worker.
  size_t scratch_bytes(const ConvExtents& extents, size_t workers) const noexcept {
    size_t bytes = 0;
    method->for_each_product(*this, nullptr, extents, workers, [&](const ConvProduct& product) {
      bytes = max_of(bytes, product.scratch_bytes);
    });
    return bytes;
  }

  // Before it writes anything, it calls prepare(scratch_bytes(), operands), which fills in the
  // operands or refuses the call. So a layer of one piece is planned only once.
  template <class E, class Prepare>
  Status run(const std::byte* packed, const ConvExtents& extents, E& executor,
             const Prepare& prepare) const noexcept {
    const size_t workers = executor.workers();
    const size_t most = pieces > 1 ? scratch_bytes(extents, workers) : 0;
    ConvOperands operands;
    Status status;
    bool first = true;
    method->for_each_product(*this, packed, extents, workers, [&](const ConvProduct& product) {
      if (std::exchange(first, false))
        status = prepare(max_of(most, product.scratch_bytes), operands);
      if (!status) return;
      run_tasks(executor, product.tasks, operands.workspace, product.scratch_bytes,
                [&](size_t task, size_t /*tasks*/, std::byte* scratch) {
                  product.run(operands, task, scratch);
                });
    });
    return status;
  }

  // With plain weights, which are packed into the workspace a slice at a time.

  size_t plain_scratch_bytes(const ConvExtents& extents) const noexcept {
    return method->plain_scratch_bytes(*this, extents);
  }

  void run_plain(const ConvWeights& weights, const ColumnParams& params, const ConvExtents& extents,
                 const ConvOperands& operands) noexcept {
    method->run_plain(*this, weights, params, extents, operands);
  }

  ConvLayer layer;
  const ConvMethod* method = nullptr;
  size_t pieces = 0;        // that pack() has packed
  VectorProduct pointwise;  // each of these three is for its own method
  DepthwiseConv depthwise;
  WinogradKernel winograd = {};
};

}  // namespace qlane::detail
