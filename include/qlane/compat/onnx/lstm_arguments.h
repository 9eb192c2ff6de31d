// The arguments of com.microsoft.DynamicQuantizeLSTM, and their checks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "qlane/compat/onnx/parameters.h"
#include "qlane/ops/recurrent/cell.h"
#include "qlane/shape/recurrent.h"

namespace qlane::onnx {

struct LstmAttributes {
  int64_t hidden_size = 0;
  std::string_view direction = "forward";  // or "reverse", or "bidirectional"
  std::optional<float> clip = {};
  bool input_forget = false;
  // Refuses the per-channel zero points that ONNX Runtime does.
  bool strict_zero_points = false;
};

// W is int8_t or uint8_t. D counts directions. The gates are input, output, forget, cell.
template <class W>
struct LstmWeights {
  View<const W> w = {};             // [D, K, 4H]
  View<const W> r = {};             // [D, H, 4H]
  View<const float> b = {};         // optional: [D, 8H]
  View<const float> p = {};         // optional: [D, 3H]
  View<const float> w_scale = {};   // [D] or [D, 4H]
  View<const W> w_zero_point = {};  // optional: as its scale
  View<const float> r_scale = {};
  View<const W> r_zero_point = {};
};

struct LstmInputs {
  View<const float> x = {};                // [T, N, K]
  View<const int32_t> sequence_lens = {};  // optional: [N]
  View<const float> initial_h = {};        // optional: [D, N, H]
  View<const float> initial_c = {};
};

// Each is optional. A state may be the very tensor that gave its initial value.
struct LstmOutputs {
  View<float> y = {};    // [T, D, N, H]
  View<float> y_h = {};  // [D, N, H]
  View<float> y_c = {};
};

// Shape y, and Shape state for y_h and y_c.
using LstmShapes = detail::LstmShapes<Shape>;

}  // namespace qlane::onnx

namespace qlane::detail {

// Checked attributes.
struct LstmGeometry {
  int64_t hidden = 0;
  int64_t directions = 1;
  bool reverse = false;

  static Result<LstmGeometry> of(const onnx::LstmAttributes& attributes) noexcept {
    QLANE_RETURN_IF_ERROR(check_within("hidden_size", attributes.hidden_size, {1, 1 << 24}));
    const Result<int64_t> directions = lstm_directions(attributes.direction);
    QLANE_RETURN_IF_ERROR(directions.status());
    QLANE_RETURN_IF_ERROR(check_clip(attributes.clip));
    return LstmGeometry{attributes.hidden_size, *directions, attributes.direction == "reverse"};
  }

  Result<onnx::LstmShapes> output_shapes(const Shape& x) const noexcept {
    return lstm_output_shapes(x, directions, hidden);
  }

  // W, R and B.
  template <class W>
  Status add_matrices(CallTensors& tensors, const onnx::LstmWeights<W>& weights,
                      int64_t inputs) const noexcept {
    QLANE_RETURN_IF_ERROR(tensors.add("W", weights.w, {directions, inputs, 4 * hidden}));
    QLANE_RETURN_IF_ERROR(tensors.add("R", weights.r, {directions, hidden, 4 * hidden}));
    return add_finite(tensors, "B", weights.b, {directions, 8 * hidden});
  }

  // The inputs between B and P.
  Status add_state(CallTensors& tensors, const onnx::LstmInputs& inputs) const noexcept {
    const Shape& x = inputs.x.shape();
    if (!inputs.sequence_lens.absent()) {
      QLANE_RETURN_IF_ERROR(tensors.add("sequence_lens", inputs.sequence_lens, {x[1]}));
    }
    for (const int32_t length : elements_of(inputs.sequence_lens)) {
      QLANE_RETURN_IF_ERROR(check_within("sequence_lens", length, {0, x[0]}));
    }
    const Shape state = {directions, x[1], hidden};
    if (!inputs.initial_h.absent()) {
      QLANE_RETURN_IF_ERROR(tensors.add("initial_h", inputs.initial_h, state));
    }
    return inputs.initial_c.absent() ? Status{} : tensors.add("initial_c", inputs.initial_c, state);
  }

  // P, and the scales and zero points.
  template <class W>
  Status add_parameters(CallTensors& tensors, const onnx::LstmWeights<W>& weights,
                        bool strict) const noexcept {
    QLANE_RETURN_IF_ERROR(add_finite(tensors, "P", weights.p, {directions, 3 * hidden}));
    QLANE_RETURN_IF_ERROR(add_scales(tensors, "W_scale", weights.w_scale));
    QLANE_RETURN_IF_ERROR(add_zero_points(tensors, "W_zero_point", weights.w_zero_point,
                                          weights.w_scale.shape(), strict));
    QLANE_RETURN_IF_ERROR(add_scales(tensors, "R_scale", weights.r_scale));
    return add_zero_points(tensors, "R_zero_point", weights.r_zero_point, weights.r_scale.shape(),
                           strict);
  }

  // One direction's part of a checked tensor.
  template <class T>
  std::span<T> part(const View<T>& tensor, size_t direction) const noexcept {
    const std::span<T> all = elements_of(tensor);
    const size_t count = directions == 1 ? all.size() : all.size() / 2;
    return all.subspan(direction * count, count);
  }

 private:
  static Status add_finite(CallTensors& tensors, const char* name, const View<const float>& values,
                           const Shape& shape) noexcept {
    if (values.absent()) return {};
    QLANE_RETURN_IF_ERROR(tensors.add(name, values, shape));
    return check_all_finite(name, elements_of(values));
  }

  Status add_scales(CallTensors& tensors, const char* name,
                    const View<const float>& scales) const noexcept {
    if (scales.absent()) return {Code::kMissing, name, "is required"};
    const bool per_tensor = scales.shape().rank() == 1;
    return add_finite(tensors, name, scales,
                      per_tensor ? Shape{directions} : Shape{directions, 4 * hidden});
  }

  template <class W>
  Status add_zero_points(CallTensors& tensors, const char* name, const View<const W>& zero_points,
                         const Shape& shape, bool strict) const noexcept {
    if (zero_points.absent()) return {};
    QLANE_RETURN_IF_ERROR(tensors.add(name, zero_points, shape));
    if (!strict || shape.rank() == 1) return {};
    const W only = std::is_signed_v<W> ? W{0} : *zero_points.data();
    for (const W zero_point : elements_of(zero_points)) {
      if (zero_point == only) continue;
      return {Code::kInvalidValue, name, "varies, or is signed and not 0", only, zero_point};
    }
    return {};
  }
};

}  // namespace qlane::detail
