// The operators' shape rules, without an operator. S is Shape, for which they are constexpr and
// allocate nothing, or symbolic::Dims.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "qlane/shape/broadcast.h"
#include "qlane/shape/conv.h"
#include "qlane/shape/linear.h"
#include "qlane/shape/matmul.h"
#include "qlane/shape/pool.h"
#include "qlane/shape/recurrent.h"

namespace qlane::infer {

struct MatmulOptions {
  bool transpose_a = false;
  bool transpose_b = false;
};

// As in ConvParams.
struct ConvOptions {
  Layout layout = Layout::kChannelsLast;
  bool transposed = false;
  Window window = {};
  int64_t groups = 1;
};

// As in MaxPoolParams.
struct PoolOptions {
  Shape kernel = {};
  Window window = {};
  bool ceil_mode = false;
  Layout layout = Layout::kChannelsLast;
};

struct LstmOptions {
  std::string_view direction = "forward";  // or "reverse", or "bidirectional"
  bool quantized = false;                  // W is [D, K, 4H], and not [D, 4H, K]
};

template <class S = Shape>
constexpr Result<S> broadcast(const S& a, const S& b) {
  return detail::broadcast_shapes<S>({{"a", a}, {"b", b}});
}

// Negative axes count from the end, and repeats count once. Without a list every axis is reduced,
// and with an empty list none is.
template <class S = Shape>
constexpr Result<S> reduce(const S& input, std::optional<std::span<const int64_t>> axes = {},
                           bool keep_dims = false) {
  QLANE_RETURN_IF_ERROR(detail::check_shape("input", input));
  const auto rank = static_cast<int64_t>(input.rank());
  const std::span<const int64_t> listed = axes.value_or(std::span<const int64_t>());
  for (const int64_t axis : listed) {
    if (axis < -rank || axis >= rank) return Status{Code::kWrongRank, "axes", "no such axis"};
  }
  S output;
  for (int64_t index = 0; index < rank; ++index) {
    bool reduced = !axes;
    for (const int64_t axis : listed) reduced |= axis == index || axis == index - rank;
    if (!reduced) output.push_back(input[static_cast<size_t>(index)]);
    if (reduced && keep_dims) output.push_back(1);
  }
  return output;
}

template <class S = Shape>
constexpr Result<S> linear(const S& input, const S& weights) {
  QLANE_RETURN_IF_ERROR(detail::check_rank("weights", weights, 2));
  QLANE_RETURN_IF_ERROR(detail::check_shape("weights", weights));
  QLANE_RETURN_IF_ERROR(detail::check_linear_input("input", input, weights[1]));
  return detail::linear_output_shape(input, weights[0]);
}

template <class S = Shape>
constexpr Result<S> matmul(const S& a, const S& b, MatmulOptions options = {}) {
  return detail::matmul_output_shape(a, b, options.transpose_a, options.transpose_b);
}

template <class S = Shape>
constexpr Result<S> conv(const S& input, const Shape& weights, const ConvOptions& options = {}) {
  const Result<detail::ConvGeometry> geometry = detail::conv_geometry(
      options.layout, options.transposed, weights, options.window, options.groups);
  QLANE_RETURN_IF_ERROR(geometry.status());
  return detail::conv_output_shape(*geometry, input);
}

template <class S = Shape>
constexpr Result<S> pool(const S& input, const PoolOptions& options) {
  const Result<detail::PoolGeometry> geometry = detail::pool_geometry(options);
  QLANE_RETURN_IF_ERROR(geometry.status());
  return detail::pool_output_shape(*geometry, input);
}

// The shapes `y` and `state` of ONNX's LSTM.
template <class S = Shape>
constexpr Result<detail::LstmShapes<S>> lstm(const S& x, const S& w, LstmOptions options = {}) {
  const Result<int64_t> directions = detail::lstm_directions(options.direction);
  QLANE_RETURN_IF_ERROR(directions.status());
  QLANE_RETURN_IF_ERROR(detail::check_rank("W", w, 3));
  QLANE_RETURN_IF_ERROR(detail::check_shape("W", w));
  return detail::lstm_output_shapes(x, *directions, w[options.quantized ? 2 : 1] / 4);
}

}  // namespace qlane::infer
