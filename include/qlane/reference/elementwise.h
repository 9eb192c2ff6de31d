// The elementwise operators as plain loops. They assume arguments that the operators accept.
#pragma once

#include "qlane/core/elementwise_params.h"
#include "qlane/reference/activation.h"
#include "qlane/reference/positions.h"
#include "qlane/reference/quantize.h"

namespace qlane::reference {

template <class In, class Out>
void requantize(const RequantizeParams<Out>& params, const View<const StorageOf<In>>& input,
                const View<StorageOf<Out>>& output) {
  transform(input, output, [&](StorageOf<In> value) {
    return stored_of<Out>(real_of<In>(value, params.input), params);
  });
}

template <class In, class Out>
void relu(const RequantizeParams<Out>& params, const View<const StorageOf<In>>& input,
          const View<StorageOf<Out>>& output) {
  transform(input, output, [&](StorageOf<In> value) {
    const float real = real_of<In>(value, params.input);
    return stored_of<Out>(is_nan(real) || ordinal(real) > 0 ? real : 0.0F, params);
  });
}

template <class In, class Out>
void lookup(const LookupParams<Out>& params, const View<const StorageOf<In>>& input,
            const View<StorageOf<Out>>& output) {
  transform(input, output, [&](StorageOf<In> value) {
    const double real = real_of<In>(value, params.input);
    const double result = params.custom ? params.custom(real) : apply(params.function, real);
    return stored_of<Out>(static_cast<float>(result), params);
  });
}

template <class T>
const T& element_at(const View<const T>& tensor, const Shape& position) {
  return tensor.data()[offset_of(tensor, position)];
}

template <Arithmetic kOperation, class In, class Out>
void binary(const BinaryParams<Out>& params, const View<const StorageOf<In>>& a,
            const View<const StorageOf<In>>& b, const View<StorageOf<Out>>& output) {
  generate(output, [&](const Shape& position) {
    const float x = real_of<In>(element_at(a, position), params.a);
    const float y = real_of<In>(element_at(b, position), params.b);
    return stored_of<Out>(kOperation == Arithmetic::kAdd ? add(x, y) : multiply(x, y), params);
  });
}

template <class T>
void where(const View<const bool>& condition, const View<const T>& if_true,
           const View<const T>& if_false, const View<T>& output) {
  generate(output, [&](const Shape& position) {
    return element_at(element_at(condition, position) ? if_true : if_false, position);
  });
}

}  // namespace qlane::reference
