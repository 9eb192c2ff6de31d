#include "conv/variants.h"

#include <array>

#include "qlane/reference/conv.h"
#include "qlane/variants/all.h"

namespace qlane::test {
namespace {

template <class V, bool kTransposed, Layout L = V::Op::kLayout, class In = typename V::InputFormat,
          class W = typename V::WeightFormat, class Out = typename V::OutputFormat>
struct Convolution {
  static ConvParams<W, Out> params(const LayerArguments& arguments) {
    return V::op_params(params_for<V>(arguments));
  }

  static void reference(const LayerArguments& arguments, const AnyView& input,
                        const AnyView& output) {
    const auto from = typed<const StorageOf<In>>(input);
    const auto to = typed<StorageOf<Out>>(output);
    if constexpr (kTransposed) {
      reference::transposed_conv<L, In>(params(arguments), from, to);
    } else {
      reference::conv<L, In>(params(arguments), from, to);
    }
  }

  static size_t plain_workspace_bytes(const LayerArguments& arguments, const Shape& input) {
    if constexpr (kTransposed) {
      return transposed_conv_workspace_bytes<L, In>(params(arguments), input);
    } else {
      return conv_workspace_bytes<L, In>(params(arguments), input);
    }
  }

  static Status plain(const LayerArguments& arguments, const AnyView& input, const AnyView& output,
                      std::span<std::byte> workspace) {
    const auto from = typed<const StorageOf<In>>(input);
    const auto to = typed<StorageOf<Out>>(output);
    if constexpr (kTransposed) {
      return transposed_conv<L, In>(params(arguments), from, to, workspace);
    } else {
      return conv<L, In>(params(arguments), from, to, workspace);
    }
  }

  static constexpr LayerVariant describe() {
    LayerVariant variant = describe_layer<V>();
    variant.reference = reference;
    variant.layout = L;
    variant.transposed = kTransposed;
    variant.plain_workspace_bytes = plain_workspace_bytes;
    variant.plain = plain;
    return variant;
  }
};

template <bool kTransposed, class... V>
std::span<const LayerVariant> describe_convolutions(boost::mp11::mp_list<V...> /*variants*/) {
  static constexpr std::array kAll = {Convolution<V, kTransposed>::describe()...};
  return kAll;
}

}  // namespace

std::span<const LayerVariant> conv_variants() {
  return describe_convolutions<false>(ConvVariants{});
}

std::span<const LayerVariant> transposed_conv_variants() {
  return describe_convolutions<true>(TransposedConvVariants{});
}

}  // namespace qlane::test
