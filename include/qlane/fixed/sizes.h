// The output shape and the memory of a layer whose shapes are fixed, at compile time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include "qlane/core/elementwise_params.h"
#include "qlane/fixed/conv.h"
#include "qlane/fixed/layer.h"
#include "qlane/fixed/products.h"
#include "qlane/ops/conv.h"
#include "qlane/ops/gru.h"
#include "qlane/ops/linear.h"
#include "qlane/ops/lstm.h"
#include "qlane/ops/matmul.h"
#include "qlane/shape/infer.h"

namespace qlane {

namespace detail {

// The most that bound(machine, wide) gives.
template <class F>
constexpr Result<FixedSizes> largest_sizes(const Shape& output, std::span<const Machine> machines,
                                           bool may_be_wide, const F& bound) noexcept {
  MemoryBound most;
  for (const Machine& machine : machines) {
    most.cover(bound(machine, false));
    if (may_be_wide) most.cover(bound(machine, true));
  }
  if (most.packed >= kMaxBytes) return Status{Code::kTooLarge, "weights", "too large"};
  if (most.scratch >= kMaxBytes) return Status{Code::kTooLarge, "input", "too large"};
  return FixedSizes{output, most.packed == 0 ? 0 : kCacheLine + most.packed,
                    workspace_for(most.scratch, 1)};
}

constexpr MatmulSize linear_size(size_t rows, const Shape& weights) noexcept {
  return {rows, static_cast<size_t>(weights[0]), static_cast<size_t>(weights[1])};
}

// Each overload takes a null pointer to its operator, and shapes that are not empty.

template <class In, class W, class Out>
constexpr Result<FixedSizes> sizes_of(const Linear<In, W, Out>* /*op*/, const FixedLayer& layer,
                                      std::span<const Machine> machines) noexcept {
  using Bounds = ProductBounds<In, W, Out>;
  const Result<Shape> output = infer::linear(layer.input, layer.weights);
  QLANE_RETURN_IF_ERROR(output.status());
  const MatmulSize size = linear_size(leading_elements(layer.input), layer.weights);
  QLANE_RETURN_IF_ERROR(Bounds::check_terms(size.terms));
  if (layer.block_size != 0) QLANE_RETURN_IF_ERROR(Bounds::check_block_size(layer.block_size));
  return largest_sizes(*output, machines, Bounds::may_be_wide(size.terms, layer.max_bias),
                       [&](const Machine& machine, bool wide) {
                         const auto block = static_cast<size_t>(layer.block_size);
                         return block == 0 ? Bounds::linear(machine, size, wide)
                                           : Bounds::blockwise(machine, size, block);
                       });
}

template <Layout kLayout, bool kTransposed, class In, class W, class Out, ConvKernels kKernels>
constexpr Result<FixedSizes> sizes_of(
    const BasicConv<kLayout, kTransposed, In, W, Out, kKernels>* /*op*/, const FixedLayer& layer,
    std::span<const Machine> machines) noexcept {
  using Bounds = ProductBounds<In, W, Out>;
  const Result<ConvGeometry> geometry =
      conv_geometry(kLayout, kTransposed, layer.weights, layer.window, layer.groups);
  QLANE_RETURN_IF_ERROR(geometry.status());
  const Result<Shape> output = conv_output_shape(*geometry, layer.input);
  QLANE_RETURN_IF_ERROR(output.status());
  const size_t terms = geometry->taps() * geometry->group_inputs;
  QLANE_RETURN_IF_ERROR(Bounds::check_terms(terms));
  return largest_sizes(
      *output, machines, Bounds::may_be_wide(terms, layer.max_bias),
      [&](const Machine& machine, bool wide) {
        return ConvBound(machine, Bounds::kernel(machine), Bounds::features(wide), *geometry,
                         layer.input, *output)
            .find(kKernels == ConvKernels::kAll || kKernels == ConvKernels::kDepthwise,
                  kKernels == ConvKernels::kAll || kKernels == ConvKernels::kDense);
      });
}

template <class A, class B, class Out>
constexpr Result<FixedSizes> sizes_of(const Matmul<A, B, Out>* /*op*/, const FixedLayer& layer,
                                      std::span<const Machine> machines) noexcept {
  const Result<Shape> output =
      infer::matmul(layer.input, layer.weights, {layer.transpose_a, layer.transpose_b});
  QLANE_RETURN_IF_ERROR(output.status());
  const MatmulSize size = {
      static_cast<size_t>(extent_from_back(*output, 1)), static_cast<size_t>(output->back()),
      static_cast<size_t>(extent_from_back(layer.input, layer.transpose_a ? 1 : 0))};
  QLANE_RETURN_IF_ERROR(check_term_count("b", size.terms));
  return largest_sizes(*output, machines, false, [&](const Machine& machine, bool /*wide*/) {
    return ProductBounds<A, B, Out>::matmul(machine, size, leading_elements(*output) / size.rows);
  });
}

template <class In, class W>
constexpr Result<FixedSizes> recurrent_sizes(CellKind kind, const FixedLayer& layer,
                                             std::span<const Machine> machines) noexcept {
  using Bounds = ProductBounds<In, W, f32>;
  const auto gates = static_cast<int64_t>(Cell{.kind = kind}.gates());
  QLANE_RETURN_IF_ERROR(check_rank("weights", layer.weights, 2));
  if (layer.weights[0] % gates != 0)
    return Status{Code::kWrongExtent, "weights", "needs as many rows for each gate"};
  const int64_t hidden = layer.weights[0] / gates;
  const Result<Shape> output = recurrent_output_shape(layer.input, layer.weights[1], hidden);
  QLANE_RETURN_IF_ERROR(output.status());
  const auto steps = static_cast<size_t>(recurrent_steps(layer.input));
  const MatmulSize size = linear_size(leading_elements(layer.input) / steps, layer.weights);
  const size_t terms = max_of(size.terms, static_cast<size_t>(hidden));
  QLANE_RETURN_IF_ERROR(Bounds::check_terms(terms));
  return largest_sizes(
      *output, machines, Bounds::may_be_wide(terms, 0), [&](const Machine& machine, bool wide) {
        MemoryBound most = Bounds::recurrent(machine, kind, size, steps, wide);
        if (kind != CellKind::kLstm)
          most.cover(Bounds::recurrent(machine, CellKind::kGruResetBefore, size, steps, wide));
        return most;
      });
}

template <class In, class W, class Out>
constexpr Result<FixedSizes> sizes_of(const Lstm<In, W, Out>* /*op*/, const FixedLayer& layer,
                                      std::span<const Machine> machines) noexcept {
  return recurrent_sizes<In, W>(CellKind::kLstm, layer, machines);
}

template <class In, class W, class Out>
constexpr Result<FixedSizes> sizes_of(const Gru<In, W, Out>* /*op*/, const FixedLayer& layer,
                                      std::span<const Machine> machines) noexcept {
  return recurrent_sizes<In, W>(CellKind::kGruResetAfter, layer, machines);
}

template <class Op>
concept IsBinary = std::is_same_v<typename Op::Params, BinaryParams<typename Op::OutputFormat>>;

constexpr Status check_fixed_shape(const char* name, const Shape& shape) noexcept {
  QLANE_RETURN_IF_ERROR(check_shape(name, shape));
  if (shape.elements() != 0) return {};
  return {Code::kWrongExtent, name, "a fixed extent must be above 0"};
}

// In a constant expression, comparing the strings is an error that makes the compiler quote them.
constexpr bool impossible_layer(const char* argument, const char* cause) noexcept {
  return argument < cause;
}
void refuse_impossible_layer(bool);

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
  if constexpr (requires { detail::sizes_of(kOp, layer, machines); }) {
    return detail::sizes_of(kOp, layer, machines);
  } else if constexpr (requires { typename Op::UnaryOperator; }) {
    return FixedSizes{layer.input};
  } else {
    static_assert(
        detail::IsBinary<Op>,
        "fixed shapes are for Linear, Conv, TransposedConv, Matmul, Lstm, Gru and the elementwise "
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
  if (!sizes) {
    detail::refuse_impossible_layer(
        detail::impossible_layer(sizes.status().argument(), sizes.status().detail()));
  }
  return *sizes;
}

}  // namespace qlane
