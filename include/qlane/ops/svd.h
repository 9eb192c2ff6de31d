// The singular value decomposition. It alone needs Eigen, and its run() allocates. With
// QLANE_PRECOMPILED_SVD defined, Eigen is compiled in cmake/svd.cc and not included here.
#pragma once

#include <atomic>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <span>
#include <type_traits>

#include "qlane/core/data_params.h"
#include "qlane/core/executor.h"
#include "qlane/ops/layout/dense.h"
#include "qlane/ops/parallel.h"
#include "qlane/ops/svd/decompose.h"

#ifndef QLANE_PRECOMPILED_SVD
#include "qlane/ops/svd/eigen.h"
#endif

namespace qlane {

struct SvdShapes {
  Shape u;
  Shape s;
  Shape vh;
};

// input = u * diag(s) * vh, for each matrix of a batch [..., m, n].
template <class T>
  requires std::same_as<T, float> || std::same_as<T, double>
class Svd {
 public:
  using Params = SvdParams;

  static constexpr Result<Svd> create(Params params = {}) noexcept { return Svd(params); }

  constexpr Result<SvdShapes> output_shape(const Shape& input) const noexcept {
    using namespace detail;
    QLANE_RETURN_IF_ERROR(check_shape("input", input));
    if (input.rank() < 2) return wrong_rank("input", 2, input.rank());
    const size_t row_axis = input.rank() - 2;
    const int64_t least = min_of(input[row_axis], input.back());
    SvdShapes shapes = {input, Shape(std::span(input.begin(), row_axis)), input};
    shapes.u[row_axis + 1] = full_matrices_ ? input[row_axis] : least;
    shapes.s.push_back(least);
    shapes.vh[row_axis] = full_matrices_ ? input.back() : least;
    QLANE_RETURN_IF_ERROR(check_shape("input", shapes.u));
    QLANE_RETURN_IF_ERROR(check_shape("input", shapes.vh));
    return shapes;
  }

  static constexpr size_t workspace_bytes(const Shape& /*input*/, size_t /*workers*/ = 1) noexcept {
    return 0;
  }

  // The tensors are dense, and do not overlap. The executor shares out the matrices.
  template <Executor E = SerialExecutor>
  Status run(const View<const T>& input, const View<T>& u, const View<T>& s, const View<T>& vh,
             std::span<std::byte> /*workspace*/ = {}, E&& executor = {}) const noexcept {
    using namespace detail;
    QLANE_RETURN_IF_ERROR(check(input, u, s, vh));
    const Shape& shape = input.shape();
    if (shape.elements() == 0) {
      fill_identities(u);
      fill_identities(vh);
      return {};
    }
    // A later matrix may fail, so the results wait here until all are done.
    const size_t u_size = u.shape().elements();
    const size_t s_size = s.shape().elements();
    const size_t vh_size = vh.shape().elements();
    const Allocation memory((u_size + s_size + vh_size) * sizeof(T));
    if (memory.bytes().empty()) return failure(Code::kOutOfMemory);
    T* staged = part_at<T>(memory.bytes().data(), 0);

    const auto rows = static_cast<size_t>(shape[shape.rank() - 2]);
    const auto columns = static_cast<size_t>(shape.back());
    const size_t batch = shape.elements() / (rows * columns);
    std::atomic<Code> code = Code::kOk;
    const auto decompose_part = [&](size_t task, size_t tasks, std::byte* /*scratch*/) {
      const Interval part = share(batch, 1, task, tasks);
      for (size_t i = part.begin; i < part.end && code == Code::kOk; ++i) {
        const Code own =
            decompose<T>({input.data() + i * rows * columns, rows, columns, full_matrices_,
                          staged + u_size / batch * i, staged + u_size + s_size / batch * i,
                          staged + u_size + s_size + vh_size / batch * i});
        if (own != Code::kOk) code = own;
      }
    };
    constexpr size_t kStepWork = 256;
    const size_t work = capped_product(shape.elements(), kStepWork * min_of(rows, columns));
    run_tasks(executor, task_count(work, min_of(executor.workers(), batch)), {}, 0, decompose_part);
    if (code != Code::kOk) return failure(code);
    std::memcpy(u.data(), staged, u_size * sizeof(T));
    std::memcpy(s.data(), staged + u_size, s_size * sizeof(T));
    std::memcpy(vh.data(), staged + u_size + s_size, vh_size * sizeof(T));
    return {};
  }

 private:
  constexpr explicit Svd(Params params) noexcept : full_matrices_(params.full_matrices) {}

  Status check(const View<const T>& input, const View<T>& u, const View<T>& s,
               const View<T>& vh) const noexcept {
    using namespace detail;
    const Result<SvdShapes> shapes = output_shape(input.shape());
    if (!shapes) return shapes.status();
    constexpr const char* kNames[] = {"input", "u", "s", "vh"};
    Bytes memory[4];
    QLANE_RETURN_IF_ERROR(dense_bytes(kNames[0], input, memory[0]));
    QLANE_RETURN_IF_ERROR(dense_bytes(kNames[1], u, shapes->u, memory[1]));
    QLANE_RETURN_IF_ERROR(dense_bytes(kNames[2], s, shapes->s, memory[2]));
    QLANE_RETURN_IF_ERROR(dense_bytes(kNames[3], vh, shapes->vh, memory[3]));
    for (size_t i = 1; i < std::size(memory); ++i) {
      for (const Bytes earlier : std::span(memory, i)) {
        if (overlap(earlier, memory[i]))
          return {Code::kOverlap, kNames[i], "overlaps another tensor"};
      }
    }
    // By its bits, so that -ffast-math keeps the test.
    using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
    constexpr Bits kExponent = ~Bits{0} >> std::numeric_limits<T>::digits
                                               << (std::numeric_limits<T>::digits - 1);
    for (const T& value : std::span(input.data(), input.shape().elements())) {
      if ((std::bit_cast<Bits>(value) & kExponent) == kExponent) {
        return {Code::kInvalidValue, "input", "must be finite"};
      }
    }
    return {};
  }

  // For an empty input, whose full matrices are still orthonormal.
  static void fill_identities(const View<T>& matrices) noexcept {
    const auto side = static_cast<size_t>(matrices.shape().back());
    const size_t count = matrices.shape().elements();
    for (size_t i = 0; i < count; ++i) matrices.data()[i] = i / side % side == i % side ? 1 : 0;
  }

  static constexpr Status failure(Code code) noexcept {
    if (code == Code::kOutOfMemory) return {code, "input", "no memory to decompose it"};
    if (code == Code::kTooLarge) return {code, "input", "a singular value overflows"};
    return {code, "input", "the iteration did not converge"};
  }

  bool full_matrices_;
};

template <class T>
Status svd(const View<const std::type_identity_t<T>>& input, const View<T>& u, const View<T>& s,
           const View<T>& vh, const SvdParams& params = {}) noexcept {
  return Svd<T>::create(params)->run(input, u, s, vh);
}

}  // namespace qlane
