// Cadence's elementwise operators. T is an element type. The tensors are as for the native
// operators, which give the shapes.
#pragma once

#include <concepts>
#include <cstdint>

#include "qlane/compat/arguments.h"
#include "qlane/compat/cadence/context.h"
#include "qlane/compat/cadence/multiplier.h"
#include "qlane/ops/binary.h"
#include "qlane/ops/requantize.h"
#include "qlane/ops/where.h"

namespace qlane::cadence {

struct RequantizeAttributes {
  float in_scale = 1;
  int32_t in_zero_point = 0;
  float out_scale = 1;
  int32_t out_zero_point = 0;
};

struct QuantizedBinaryAttributes {
  float x_scale = 1;
  int32_t x_zero_point = 0;
  float y_scale = 1;
  int32_t y_zero_point = 0;
  float out_scale = 1;
  int32_t out_zero_point = 0;
};

struct QuantizedReluAttributes {
  int32_t x_zero_point = 0;
  int32_t out_zero_point = 0;
  Multiplier out_multiplier;
};

}  // namespace qlane::cadence

namespace qlane::detail {

inline Status as_cadence_binary(const Status& status) noexcept {
  return respelled(status, {{"a", "X"},
                            {"b", "Y"},
                            {"a.scale", "X_scale"},
                            {"a.zero_point", "X_zero_point"},
                            {"b.scale", "Y_scale"},
                            {"b.zero_point", "Y_zero_point"},
                            {"output.scale", "out_scale"},
                            {"output.zero_point", "out_zero_point"}});
}

template <Arithmetic kOperation, class T>
Status cadence_binary(const View<const T>& x, const View<const T>& y,
                      const cadence::QuantizedBinaryAttributes& attributes, const View<T>& output,
                      Target target) noexcept {
  return as_cadence_binary(Binary<kOperation, FormatOf<T>, FormatOf<T>>::once(
      x, y, output,
      {.a = {attributes.x_scale, attributes.x_zero_point},
       .b = {attributes.y_scale, attributes.y_zero_point},
       .output = {attributes.out_scale, attributes.out_zero_point},
       .target = target}));
}

}  // namespace qlane::detail

namespace qlane::cadence {

// Out stands for upstream's `dtype`.
template <class T, class Out>
Status requantize(const View<const T>& input, const RequantizeAttributes& attributes,
                  const View<Out>& output, const Context& context = {}) noexcept {
  using namespace detail;
  return respelled(qlane::requantize<FormatOf<T>, FormatOf<Out>>(
                       input, output,
                       {.input = {attributes.in_scale, attributes.in_zero_point},
                        .output = {attributes.out_scale, attributes.out_zero_point},
                        .target = context.target}),
                   {{"input.scale", "in_scale"},
                    {"input.zero_point", "in_zero_point"},
                    {"output.scale", "out_scale"},
                    {"output.zero_point", "out_zero_point"}});
}

// Of quantized_add and quantized_mul.
constexpr Result<Shape> broadcast_output_shape(const Shape& x, const Shape& y) noexcept {
  return detail::broadcast_shapes({{"X", x}, {"Y", y}});
}

template <class T>
Status quantized_add(const View<const T>& x, const View<const T>& y,
                     const QuantizedBinaryAttributes& attributes, const View<T>& output,
                     const Context& context = {}) noexcept {
  return detail::cadence_binary<Arithmetic::kAdd>(x, y, attributes, output, context.target);
}

template <class T>
Status quantized_mul(const View<const T>& x, const View<const T>& y,
                     const QuantizedBinaryAttributes& attributes, const View<T>& output,
                     const Context& context = {}) noexcept {
  return detail::cadence_binary<Arithmetic::kMul>(x, y, attributes, output, context.target);
}

// max(x - x_zero_point, 0) times the multiplier. A negative multiplier gives results at or below
// the zero point.
template <class T>
Status quantized_relu(const View<const T>& x, const QuantizedReluAttributes& attributes,
                      const View<T>& output, const Context& context = {}) noexcept {
  using namespace detail;
  QLANE_RETURN_IF_ERROR(check_within("X_zero_point", attributes.x_zero_point, kRangeOf<T>));
  QLANE_RETURN_IF_ERROR(check_within("out_zero_point", attributes.out_zero_point, kRangeOf<T>));
  QLANE_RETURN_IF_ERROR(attributes.out_multiplier.check());
  const float multiplier = attributes.out_multiplier.value();
  Clamp<T> clamp;
  (multiplier < 0 ? clamp.max : clamp.min) = static_cast<T>(attributes.out_zero_point);
  return respelled(
      qlane::requantize<FormatOf<T>, FormatOf<T>>(x, output,
                                                  {.input = {multiplier, attributes.x_zero_point},
                                                   .output = {1, attributes.out_zero_point},
                                                   .clamp = clamp,
                                                   .target = context.target}),
      {{"input", "X"}});
}

// Upstream's overloads for scalar parameters, which the above take too.

template <class T>
Status quantized_add_per_tensor(const View<const T>& x, const View<const T>& y,
                                const QuantizedBinaryAttributes& attributes, const View<T>& output,
                                const Context& context = {}) noexcept {
  return quantized_add<T>(x, y, attributes, output, context);
}

template <class T>
Status quantized_relu_per_tensor(const View<const T>& x, const QuantizedReluAttributes& attributes,
                                 const View<T>& output, const Context& context = {}) noexcept {
  return quantized_relu<T>(x, attributes, output, context);
}

// It is a template only so that files that do not call it do not compile its kernel.
template <std::same_as<float> T = float>
Status where_scalar(const View<const bool>& condition, float if_true, float if_false,
                    const View<float>& output, const Context& context = {}) noexcept {
  return where<detail::FormatOf<T>>(condition, {&if_true, {}}, {&if_false, {}}, output,
                                    {context.target});
}

}  // namespace qlane::cadence
