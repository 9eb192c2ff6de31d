// What is known of a layer at compile time, and the sizes that follow from it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include "qlane/core/conv_params.h"
#include "qlane/core/elementwise_params.h"
#include "qlane/core/shape.h"
#include "qlane/fixed/machines.h"
#include "qlane/shape/infer.h"

namespace qlane {

// An operator ignores the fields that its Params lack.
struct FixedLayer {
  Shape input = {};
  // As in the Params. For Lstm and Gru, input_weights; for Matmul, Add and Mul, the second operand.
  Shape weights = {};
  Window window = {};
  int64_t groups = 1;
  int64_t block_size = 0;
  bool transpose_a = false;
  bool transpose_b = false;
  // The largest magnitude of an integer bias. A limit that keeps the sums in int32 saves memory.
  int64_t max_bias = INT64_MAX;
};

// The bytes are enough for one worker, on every target of the architecture.
struct FixedSizes {
  Shape output = {};
  size_t packed_bytes = 0;
  size_t workspace_bytes = 0;
};

namespace detail {

template <class Op>
concept IsBinary = std::is_same_v<typename Op::Params, BinaryParams<typename Op::OutputFormat>>;

constexpr Status check_fixed_shape(const char* name, const Shape& shape) noexcept {
  QLANE_RETURN_IF_ERROR(check_shape(name, shape));
  if (shape.elements() != 0) return {};
  return {Code::kWrongExtent, name, "a fixed extent must be above 0"};
}

// Never defined.
void stop_compiling();

// In a constant expression, comparing the strings is an error in which the compiler quotes them.
constexpr void impossible_layer(const char* argument, const char* cause) noexcept {
  if (argument < cause || cause != nullptr) stop_compiling();
}

}  // namespace detail

// The sizes, or why there is no such layer. Op is an operator, such as Linear<asym8s, sym8s, f32>.
template <class Op>
constexpr Result<FixedSizes> checked_fixed_sizes(
    const FixedLayer& layer,
    [[maybe_unused]] std::span<const detail::Machine> machines = detail::kMachines) noexcept {
  constexpr const Op* kOp = nullptr;
  QLANE_RETURN_IF_ERROR(detail::check_fixed_shape("input", layer.input));
  QLANE_RETURN_IF_ERROR(detail::check_fixed_shape("weights", layer.weights));
  if (layer.max_bias < 0) return Status{Code::kInvalidValue, "max_bias", "must not be negative"};
  // Each family's header adds an overload of sizes_of.
  if constexpr (requires { sizes_of(kOp, layer, machines); }) {
    return sizes_of(kOp, layer, machines);
  } else if constexpr (requires { typename Op::UnaryOperator; }) {
    return FixedSizes{layer.input};
  } else {
    static_assert(detail::IsBinary<Op>,
                  "include qlane/fixed/sizes.h; fixed shapes are for Linear, Conv, TransposedConv, "
                  "Matmul, Lstm, Gru and the elementwise "
                  "operators");
    const Result<Shape> output = infer::broadcast(layer.input, layer.weights);
    QLANE_RETURN_IF_ERROR(output.status());
    return FixedSizes{*output};
  }
}

// The same, but an impossible layer is a compile error.
template <class Op>
consteval FixedSizes fixed_sizes(const FixedLayer& layer) noexcept {
  const Result<FixedSizes> sizes = checked_fixed_sizes<Op>(layer);
  if (!sizes) detail::impossible_layer(sizes.status().argument(), sizes.status().detail());
  return *sizes;
}

}  // namespace qlane
