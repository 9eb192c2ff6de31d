// Looks up rows of a table of bytes, which are quantized in groups.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "qlane/core/checks.h"
#include "qlane/core/data_params.h"
#include "qlane/core/format_rules.h"
#include "qlane/dispatch/find.h"
#include "qlane/kernels/layout/embedding.h"
#include "qlane/ops/elementwise/unary.h"
#include "qlane/ops/layout/dense.h"

namespace qlane {
namespace detail {

// Both shapes are valid.
constexpr Result<Shape> embedding_shape(const Shape& weights, const Shape& indices) noexcept {
  QLANE_RETURN_IF_ERROR(check_rank("weights", weights, 2));
  Shape output = indices;
  output.push_back(weights[1]);
  QLANE_RETURN_IF_ERROR(check_shape("indices", output));
  return output;
}

constexpr Result<size_t> embedding_groups(const Shape& weights, const Shape& scales) noexcept {
  if (scales.rank() != 1) QLANE_RETURN_IF_ERROR(check_rank("scales", scales, 2));
  QLANE_RETURN_IF_ERROR(check_extent("scales", scales[0], weights[0]));
  const int64_t groups = scales.rank() == 1 ? 1 : scales[1];
  if (groups == 0 || weights[1] % groups != 0) {
    return Status{Code::kWrongExtent, "scales", "the groups must divide a row"};
  }
  return static_cast<size_t>(groups);
}

struct EmbeddingJob {
  EmbeddingKernel kernel;
  EmbeddingArgs args;

  // Reads only the rows that are asked for, since a table can be far larger than a call.
  Status check(int64_t rows) const noexcept {
    for (const int64_t index : std::span(args.indices, args.count)) {
      QLANE_RETURN_IF_ERROR(check_within("indices", index, {0, rows - 1}));
    }
    if (kernel.scales_are_finite(args)) return {};
    return {Code::kInvalidValue, "scales", "must be finite"};
  }

  void run(size_t task, size_t tasks) const noexcept {
    if (tasks == 1) return kernel.look_up(args);
    const Interval rows = share(args.count, 1, task, tasks);
    EmbeddingArgs part = args;
    part.indices += rows.begin;
    part.count = rows.size();
    part.output += rows.begin * args.groups * args.group_size;
    kernel.look_up(part);
  }
};

}  // namespace detail

// W is asym8s or asym8u.
template <class W>
class Embedding {
  using T = StorageOf<W>;

 public:
  using WeightFormat = W;
  using OutputFormat = f32;
  using Params = EmbeddingParams;

  static Result<Embedding> create(Params /*params*/ = {}) noexcept
      QLANE_REFUSES_UNLESS((W::kEncoding == Encoding::kAsymmetric && detail::kQuantizedIn<W, 8, 8>),
                           "Embedding takes asym8s or asym8u");

  static Result<Embedding> create(Params params = {}) noexcept {
    QLANE_RETURN_IF_ERROR(detail::resolve_target(params.target));
    return Embedding(params.target);
  }

  static constexpr Result<Shape> output_shape(const Shape& weights, const Shape& indices) noexcept {
    QLANE_RETURN_IF_ERROR(detail::check_shape("weights", weights));
    QLANE_RETURN_IF_ERROR(detail::check_shape("indices", indices));
    return detail::embedding_shape(weights, indices);
  }

  static constexpr size_t workspace_bytes(const Shape& /*weights*/, const Shape& /*indices*/,
                                          size_t /*workers*/ = 1) noexcept {
    return 0;
  }

  // `weights` is [V, D], and `scales` [V] or [V, G]. `zero_points` has the shape of `scales`, or is
  // absent. The output is [indices..., D]. All are dense.
  template <Executor E = SerialExecutor>
  Status run(const View<const T>& weights, const View<const int64_t>& indices,
             const View<const float>& scales, const View<const T>& zero_points,
             const View<float>& output, std::span<std::byte> /*workspace*/ = {},
             E&& executor = {}) const noexcept {
    using namespace detail;
    Bytes table;
    Bytes factors;
    Bytes centers;
    Bytes chosen;
    Bytes written;
    QLANE_RETURN_IF_ERROR(dense_bytes("weights", weights, table));
    QLANE_RETURN_IF_ERROR(check_rank("weights", weights.shape(), 2));
    QLANE_RETURN_IF_ERROR(dense_bytes("scales", scales, factors));
    const Result<size_t> groups = embedding_groups(weights.shape(), scales.shape());
    if (!groups) return groups.status();
    if (!zero_points.absent()) {
      QLANE_RETURN_IF_ERROR(dense_bytes("zero_points", zero_points, scales.shape(), centers));
    }
    QLANE_RETURN_IF_ERROR(dense_bytes("indices", indices, chosen));
    const Result<Shape> shape = embedding_shape(weights.shape(), indices.shape());
    if (!shape) return shape.status();
    const EmbeddingJob job = {kernel_,
                              {table.data(), scales.data(), centers.data(), *groups,
                               static_cast<size_t>(shape->back()) / *groups, indices.data(),
                               chosen.size() / sizeof(int64_t), output.data()}};
    QLANE_RETURN_IF_ERROR(job.check(weights.shape()[0]));
    QLANE_RETURN_IF_ERROR(dense_bytes("output", output, *shape, written));
    for (const Bytes read : {table, factors, centers, chosen}) {
      QLANE_RETURN_IF_ERROR(check_separate(read, written, {}));
    }
    run_moves(executor, written.size(), job);
    return {};
  }

  Target target() const noexcept { return target_; }

 private:
  explicit Embedding(Target target) noexcept
      : kernel_(detail::find_kernel<detail::EmbeddingFor<T>>(target)), target_(target) {}

  detail::EmbeddingKernel kernel_;
  Target target_;
};

template <class W>
Status embedding(const View<const StorageOf<W>>& weights, const View<const int64_t>& indices,
                 const View<const float>& scales, const View<const StorageOf<W>>& zero_points,
                 const View<float>& output, const EmbeddingParams& params = {}) noexcept {
  return detail::run_once<Embedding<W>>(params, weights, indices, scales, zero_points, output);
}

}  // namespace qlane
