// Replaces a slice of a tensor, as when writing to a KV cache.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include "qlane/core/checks.h"
#include "qlane/core/data_params.h"
#include "qlane/dispatch/find.h"
#include "qlane/ops/elementwise/unary.h"
#include "qlane/ops/layout/dense.h"
#include "qlane/ops/layout/scatter_job.h"

namespace qlane {
namespace detail {

struct ResolvedSlice {
  size_t axis = 0;
  size_t start = 0;
  size_t count = 0;
  size_t step = 1;
};

// Also checks that `source` has the shape of the slice. `input` is valid, and the step positive.
constexpr Status resolve_slice(const Slice& slice, const Shape& input, const Shape& source,
                               ResolvedSlice& resolved) noexcept {
  const auto rank = static_cast<int64_t>(input.rank());
  if (rank == 0) return wrong_rank("input", 1, 0);
  QLANE_RETURN_IF_ERROR(check_within("slice.axis", slice.axis, {-rank, rank - 1}));
  const auto axis = static_cast<size_t>(slice.axis < 0 ? slice.axis + rank : slice.axis);
  const auto clamped = [extent = input[axis]](int64_t bound) {
    return bound < 0 ? max_of<int64_t>(bound + extent, 0) : min_of(bound, extent);
  };
  const int64_t start = clamped(slice.start);
  const int64_t span = clamped(slice.end) - start;
  const int64_t count = span <= 0 ? 0 : ((span - 1) / slice.step) + 1;
  resolved = {axis, static_cast<size_t>(start), static_cast<size_t>(count),
              static_cast<size_t>(count > 1 ? slice.step : 1)};
  Shape expected = input;
  expected[axis] = count;
  return check_same_shape("source", source, expected);
}

}  // namespace detail

// T is any trivially copyable type.
template <class T>
  requires std::is_trivially_copyable_v<T>
class SliceScatter {
 public:
  using Params = SliceScatterParams;

  static Result<SliceScatter> create(Params params) noexcept {
    QLANE_RETURN_IF_ERROR(detail::check_within("slice.step", params.slice.step, {1, INT64_MAX}));
    QLANE_RETURN_IF_ERROR(detail::resolve_target(params.target));
    return SliceScatter(params);
  }

  constexpr Result<Shape> output_shape(const Shape& input, const Shape& source) const noexcept {
    detail::ResolvedSlice slice;
    QLANE_RETURN_IF_ERROR(detail::check_shape("input", input));
    QLANE_RETURN_IF_ERROR(detail::resolve_slice(params_.slice, input, source, slice));
    return input;
  }

  static constexpr size_t workspace_bytes(const Shape& /*input*/, const Shape& /*source*/,
                                          size_t /*workers*/ = 1) noexcept {
    return 0;
  }

  // The tensors are dense. If the output is the input, the time depends on the slice alone.
  template <Executor E = SerialExecutor>
  Status run(const View<const T>& input, const View<const T>& source, const View<T>& output,
             std::span<std::byte> /*workspace*/ = {}, E&& executor = {}) const noexcept {
    using namespace detail;
    const Shape& shape = input.shape();
    Bytes kept;
    Bytes read;
    Bytes written;
    ResolvedSlice slice;
    QLANE_RETURN_IF_ERROR(dense_bytes("input", input, kept));
    QLANE_RETURN_IF_ERROR(resolve_slice(params_.slice, shape, source.shape(), slice));
    QLANE_RETURN_IF_ERROR(dense_bytes("source", source, read));
    QLANE_RETURN_IF_ERROR(dense_bytes("output", output, shape, written));
    const bool in_place = kept.data() == written.data();
    QLANE_RETURN_IF_ERROR(check_separate(in_place ? Bytes() : kept, written, {}));
    QLANE_RETURN_IF_ERROR(check_separate(read, written, {}));
    if (written.empty()) return {};

    size_t lines = 1;
    size_t inner = sizeof(T);
    for (size_t axis = 0; axis < shape.rank(); ++axis) {
      if (axis != slice.axis)
        (axis < slice.axis ? lines : inner) *= static_cast<size_t>(shape[axis]);
    }
    auto* to = reinterpret_cast<std::byte*>(output.data());
    const ScatterJob job(
        kernel_,
        {read.data(), to + slice.start * inner, inner, slice.count, slice.step * inner, lines,
         static_cast<size_t>(shape[slice.axis]) * inner},
        kept.data(), to);
    run_moves(executor, in_place ? read.size() : written.size(), job);
    return {};
  }

  Target target() const noexcept { return params_.target; }

 private:
  explicit SliceScatter(const Params& params) noexcept
      : kernel_(detail::find_kernel<detail::ScatterFor<int8_t>>(params.target)), params_(params) {}

  detail::ScatterKernel kernel_;
  Params params_;
};

template <class T>
Status slice_scatter(const View<const std::type_identity_t<T>>& input,
                     const View<const std::type_identity_t<T>>& source, const View<T>& output,
                     const SliceScatterParams& params) noexcept {
  return detail::run_once<SliceScatter<T>>(params, input, source, output);
}

}  // namespace qlane
