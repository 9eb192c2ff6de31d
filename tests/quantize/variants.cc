#include "quantize/variants.h"

#include <array>

#include "qlane/reference/quantize.h"
#include "qlane/variants/all.h"

namespace qlane::test {
namespace {

template <class V, class In = typename V::InputFormat, class Out = typename V::OutputFormat>
struct Conversion {
  template <class Params = typename V::Op::Params>
  static Params params(const ConversionArguments& arguments) {
    if constexpr (Out::kQuantized) {
      return {.output = arguments.quantization,
              .clamp = typed<StorageOf<Out>>(arguments.clamp),
              .target = arguments.target};
    } else {
      return {.input = arguments.quantization, .target = arguments.target};
    }
  }

  static Created create(const ConversionArguments& arguments) {
    return erase_type(V::create(params<typename V::Params>(arguments)));
  }

  static Status call(const ConversionArguments& arguments, const AnyView& input,
                     const AnyView& output) {
    const auto from = typed<const StorageOf<In>>(input);
    const auto to = typed<StorageOf<Out>>(output);
    if constexpr (Out::kQuantized) {
      return quantize<Out>(from, to, params(arguments));
    } else {
      return dequantize<In>(from, to, params(arguments));
    }
  }

  static void reference(const ConversionArguments& arguments, const AnyView& input,
                        const AnyView& output) {
    const auto from = typed<const StorageOf<In>>(input);
    const auto to = typed<StorageOf<Out>>(output);
    if constexpr (Out::kQuantized) {
      reference::quantize<Out>(params(arguments), from, to);
    } else {
      reference::dequantize<In>(params(arguments), from, to);
    }
  }

  static constexpr ConversionVariant kVariant = {.name = V::kName,
                                                 .input = &kFormat<In>,
                                                 .output = &kFormat<Out>,
                                                 .create = create,
                                                 .call = call,
                                                 .reference = reference};
};

template <class... V>
std::span<const ConversionVariant> describe_conversions(boost::mp11::mp_list<V...> /*variants*/) {
  static constexpr std::array kAll = {Conversion<V>::kVariant...};
  return kAll;
}

}  // namespace

std::span<const ConversionVariant> quantize_variants() {
  return describe_conversions(QuantizeVariants{});
}

std::span<const ConversionVariant> dequantize_variants() {
  return describe_conversions(DequantizeVariants{});
}

}  // namespace qlane::test
