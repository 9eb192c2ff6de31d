// From a linear layer's typed parameters to the matrix that computes it.
#pragma once

#include <boost/mp11/utility.hpp>
#include <span>
#include <type_traits>

#include "qlane/core/params.h"
#include "qlane/core/rows.h"
#include "qlane/core/strided.h"
#include "qlane/dispatch/find.h"
#include "qlane/ops/gemm/dynamic.h"
#include "qlane/ops/gemm/formats.h"
#include "qlane/ops/gemm/packed.h"

namespace qlane::detail {

template <class In, class W, class Out>
struct LayerPlan {
  static constexpr bool kDynamic = std::is_same_v<In, dyn8>;
  using Multiplied = boost::mp11::mp_if_c<kDynamic, asym8u, In>;
  using Formats = ProductFormats<Multiplied, W, Out>;
  using Matrix = boost::mp11::mp_if_c<kDynamic, DynamicMatrix, PackedMatrix>;

  static constexpr bool kPossible =
      Formats::kPossible && (!kDynamic || (kQuantizedIn<W, 4, 8> && kIsF32<Out>));

  // What a layer's planning does instead if its formats are impossible.
  static Status refuse() noexcept QLANE_REFUSES_UNLESS(
      kPossible,
      "a layer takes 8- or 16-bit input with 4-, 8- or 16-bit weights, or 32-bit input with 4- or "
      "8-bit weights, and gives a quantized format, s32 or f32. Or it gives f32 from f32 input "
      "with f32 or 8-bit weights, or from dyn8 input with 4- or 8-bit weights");

  // Checks every parameter but the target. `memory` is where the weights lie.
  [[gnu::cold]] static Status check(const LinearParams<W, Out>& params, MatrixSource& source,
                                    std::span<const std::byte>& memory) noexcept {
    InputRows weights;
    QLANE_RETURN_IF_ERROR(check_weights(params.weights, weights, memory));
    if (params.block_size != 0)
      return {Code::kInvalidValue, "block_size",
              "applies only to 4-bit weights with 8- or 16-bit input and scaled output"};
    if constexpr (kDynamic) QLANE_RETURN_IF_ERROR(check_dynamic_layer(params.input, params.bias));
    const Result<ColumnParams> columns = Formats::column_params(params, weights.count);
    QLANE_RETURN_IF_ERROR(columns.status());
    source = {WeightSource::of(params.weights.data()), weights.stride, weights.count,
              weights.length, *columns};
    split_large_bias<Formats>(source.params, source.terms);
    return {};
  }

  static Status check_weights(const View<const StorageOf<W>>& weights, InputRows& rows,
                              std::span<const std::byte>& memory) noexcept {
    if (weights.absent()) return {Code::kMissing, "weights", "required"};
    QLANE_RETURN_IF_ERROR(check_rank("weights", weights.shape(), 2));
    QLANE_RETURN_IF_ERROR(checked_rows("weights", weights, rows));
    memory = rows.extent();
    if constexpr (Formats::kNibbles) {
      Strided values;
      QLANE_RETURN_IF_ERROR(checked_strided("weights", weights, values));
      memory = values.memory;
    }
    return {};
  }

  // `target` is a supported one.
  [[gnu::cold]] static Status plan(const MatrixSource& source, Target target,
                                   const OutputRange& range, Matrix& matrix) noexcept {
    const GemmKernel kernel = find_kernel<typename Formats::Key>(target);
    const Result<WeightFeatures> features = check_sums<StorageOf<Multiplied>, StorageOf<W>>(
        "weights", kernel, source.params, source.terms);
    QLANE_RETURN_IF_ERROR(features.status());
    if constexpr (kDynamic) {
      QLANE_RETURN_IF_ERROR(check_dynamic_terms(source.terms));
      matrix = {find_kernel<DynamicFor<StorageOf<Multiplied>, Formats::kNibbles>>(target), kernel,
                source, *features, range};
    } else {
      matrix = {kernel, source, *features, range};
    }
    return matrix.packed_bytes() < kMaxBytes ? Status{}
                                             : Status{Code::kTooLarge, "weights", "too large"};
  }
};

}  // namespace qlane::detail
