#include "linear/variants.h"

#include <array>

#include "qlane/reference/linear.h"
#include "qlane/variants/all.h"

namespace qlane::test {
namespace {

template <class V, class In = typename V::InputFormat>
constexpr LayerVariant describe_linear() {
  LayerVariant variant = describe_layer<V>();
  variant.reference = [](const LayerArguments& arguments, const AnyView& input,
                         const AnyView& output) {
    reference::linear<In>(V::op_params(params_for<V>(arguments)), typed<const StorageOf<In>>(input),
                          typed<StorageOf<typename V::OutputFormat>>(output));
  };
  return variant;
}

template <class... V>
constexpr auto describe_linears(boost::mp11::mp_list<V...> /*variants*/) {
  return std::array{describe_linear<V>()...};
}

}  // namespace

std::span<const LayerVariant> linear_variants() {
  static constexpr auto kAll = describe_linears(LinearVariants{});
  return kAll;
}

}  // namespace qlane::test
