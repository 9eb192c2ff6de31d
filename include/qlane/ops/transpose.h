// Converts between channels first, [N, C, S...], and channels last, [N, S..., C].
#pragma once

#include <cstddef>
#include <span>
#include <type_traits>

#include "qlane/core/data_params.h"
#include "qlane/dispatch/find.h"
#include "qlane/ops/elementwise/unary.h"
#include "qlane/ops/layout/dense.h"
#include "qlane/ops/layout/transpose_job.h"

namespace qlane {
namespace detail {

// `input` is valid.
constexpr Result<Shape> transposed_shape(const Shape& input, Layout to) noexcept {
  const size_t rank = input.rank();
  if (rank < 2) return wrong_rank("input", 2, rank);
  Shape output = input;
  for (size_t axis = 1; axis < rank; ++axis) {
    const size_t next = axis + 1 < rank ? axis + 1 : 1;
    if (to == Layout::kChannelsLast) {
      output[axis] = input[next];
    } else {
      output[next] = input[axis];
    }
  }
  return output;
}

}  // namespace detail

// T is any trivially copyable type of 1, 2, 4 or 8 bytes.
template <class T>
  requires(std::is_trivially_copyable_v<T> && 8 % sizeof(T) == 0)
class Transpose {
 public:
  using Params = TransposeParams;

  static Result<Transpose> create(Params params) noexcept {
    if (params.to != Layout::kChannelsFirst && params.to != Layout::kChannelsLast) {
      return Status{Code::kInvalidValue, "to", "is no layout"};
    }
    QLANE_RETURN_IF_ERROR(detail::resolve_target(params.target));
    return Transpose(params);
  }

  constexpr Result<Shape> output_shape(const Shape& input) const noexcept {
    QLANE_RETURN_IF_ERROR(detail::check_shape("input", input));
    return detail::transposed_shape(input, params_.to);
  }

  static constexpr size_t workspace_bytes(const Shape& /*input*/, size_t /*workers*/ = 1) noexcept {
    return 0;
  }

  // The tensors are dense, and do not overlap.
  template <Executor E = SerialExecutor>
  Status run(const View<const T>& input, const View<T>& output,
             std::span<std::byte> /*workspace*/ = {}, E&& executor = {}) const noexcept {
    using namespace detail;
    Bytes read;
    Bytes written;
    QLANE_RETURN_IF_ERROR(dense_bytes("input", input, read));
    const Result<Shape> shape = transposed_shape(input.shape(), params_.to);
    if (!shape) return shape.status();
    QLANE_RETURN_IF_ERROR(dense_bytes("output", output, *shape, written));
    QLANE_RETURN_IF_ERROR(check_separate(read, written, {}));
    if (written.empty()) return {};

    const auto batch = static_cast<size_t>(input.shape()[0]);
    const size_t area = read.size() / sizeof(T) / batch;
    const size_t rows = params_.to == Layout::kChannelsLast
                            ? static_cast<size_t>(input.shape()[1])
                            : area / static_cast<size_t>(input.shape().back());
    run_moves(executor, written.size(),
              TransposeJob(kernel_, read.data(), reinterpret_cast<std::byte*>(output.data()), batch,
                           rows, area / rows, sizeof(T)));
    return {};
  }

  Target target() const noexcept { return params_.target; }

 private:
  explicit Transpose(const Params& params) noexcept
      : kernel_(detail::find_kernel<detail::TransposeFor<sizeof(T)>>(params.target)),
        params_(params) {}

  detail::TransposeKernel kernel_;
  Params params_;
};

template <class T>
Status transpose(const View<const std::type_identity_t<T>>& input, const View<T>& output,
                 const TransposeParams& params) noexcept {
  return detail::run_once<Transpose<T>>(params, input, output);
}

}  // namespace qlane
