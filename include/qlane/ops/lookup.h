// Any function of one 8-bit value, through a table of its 256 results.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>

#include "qlane/core/elementwise_params.h"
#include "qlane/core/format_rules.h"
#include "qlane/kernels/elementwise/select.h"
#include "qlane/ops/quantize.h"

namespace qlane {
namespace detail {

// Any x that a float holds, the infinities too.
inline double evaluate(Function function, double x) noexcept {
  const auto gated = [x](double gate) { return gate == 0 ? 0 : x * gate; };
  const auto sigmoid = [](double y) { return y < -700 ? 0 : 1 / (1 + std::exp(-y)); };
  switch (function) {
    case Function::kSigmoid:
      return sigmoid(x);
    case Function::kTanh:
      return std::tanh(x);
    case Function::kExp:
      return std::exp(min_of(x, 700.0));
    case Function::kGelu:
      return gated(std::erfc(-x / std::numbers::sqrt2) / 2);
    case Function::kGeluTanh:
      return gated(sigmoid(std::sqrt(8 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
    case Function::kSilu:
      return gated(sigmoid(x));
    case Function::kHardSwish:
      return gated(min_of(max_of(x + 3, 0.0), 6.0) / 6);
    case Function::kSqrt:
      return std::sqrt(max_of(x, 0.0));  // NaN would be stored as 0 too
  }
  return 0;
}

}  // namespace detail

// In and Out are 8-bit formats. LookupParams has the formula.
template <class In, class Out = In>
class Lookup
    : public detail::UnaryOperator<In, Out,
                                   detail::BoundKernel<detail::LookupKernel, detail::ByteTable>> {
  using Lookup::UnaryOperator::UnaryOperator;

 public:
  using Params = LookupParams<Out>;

  static Result<Lookup> create(const Params& /*params*/) noexcept
      QLANE_REFUSES_UNLESS((detail::kQuantizedIn<In, 8, 8> && detail::kQuantizedIn<Out, 8, 8>),
                           "Lookup takes 8-bit formats");

  // Calls the function once for each of the 256 inputs.
  static Result<Lookup> create(const Params& params) noexcept {
    using namespace detail;
    QLANE_RETURN_IF_ERROR(check_function(params.function));
    StorageOf<In> inputs[256];
    for (size_t bits = 0; bits < 256; ++bits) inputs[bits] = static_cast<StorageOf<In>>(bits);
    float reals[256];
    QLANE_RETURN_IF_ERROR(
        dequantize<In>({inputs, {256}}, {reals, {256}}, {params.input, params.target}));
    const auto quantizer = Quantize<Out>::create({params.output, params.clamp, params.target});
    QLANE_RETURN_IF_ERROR(quantizer.status());
    for (float& real : reals) {
      real =
          static_cast<float>(params.custom ? params.custom(real) : evaluate(params.function, real));
    }
    ByteTable table;
    QLANE_RETURN_IF_ERROR(
        quantizer->run({reals, {256}}, {reinterpret_cast<StorageOf<Out>*>(table.entries), {256}}));
    using Bits = std::make_unsigned_t<StorageOf<In>>;
    return Lookup({find_kernel<LookupFor<Bits>>(quantizer->target()), table}, quantizer->target());
  }
};

template <class In, class Out = In>
Status lookup(const View<const StorageOf<In>>& input, const View<StorageOf<Out>>& output,
              const typename Lookup<In, Out>::Params& params) noexcept {
  return detail::run_once<Lookup<In, Out>>(params, input, output);
}

}  // namespace qlane
