#include "elementwise/variants.h"

#include <boost/mp11/list.hpp>

#include "qlane/reference/elementwise.h"
#include "qlane/variants/all.h"

namespace qlane::test {
namespace {

template <class V, class In = typename V::InputFormat, class Out = typename V::OutputFormat>
struct Described {
  using Op = typename V::Op;
  static constexpr bool kAdds = std::is_same_v<Op, Add<In, Out>>;
  static constexpr bool kBinary = kAdds || std::is_same_v<Op, Mul<In, Out>>;
  static constexpr bool kLooksUp = requires(typename Op::Params params) { params.function; };

  static typename Op::Params params(const ElementCall& call) {
    typename Op::Params params = {
        .output = call.output, .clamp = typed<StorageOf<Out>>(call.clamp), .target = call.target};
    if constexpr (kBinary) {
      params.a = call.a;
      params.b = call.b;
    } else {
      params.input = call.a;
    }
    if constexpr (kLooksUp) params.function = call.function;
    return params;
  }

  static Status run(const ElementCall& call, const AnyView& output, const AnyExecutor* executor) {
    const Result<V> op = V::from(Op::create(params(call)));
    if (!op) return op.status();
    const auto run_on = [&](const auto&... inputs) {
      const auto to = typed<StorageOf<Out>>(output);
      return executor == nullptr ? op->run(inputs..., to) : op->run(inputs..., to, {}, *executor);
    };
    const auto first = typed<const StorageOf<In>>(call.first);
    if constexpr (kBinary) {
      return run_on(first, typed<const StorageOf<In>>(call.second));
    } else {
      return run_on(first);
    }
  }

  static void reference(const ElementCall& call, const AnyView& output) {
    const auto first = typed<const StorageOf<In>>(call.first);
    const auto to = typed<StorageOf<Out>>(output);
    if constexpr (kBinary) {
      reference::binary<kAdds ? Arithmetic::kAdd : Arithmetic::kMul, In, Out>(
          params(call), first, typed<const StorageOf<In>>(call.second), to);
    } else if constexpr (kLooksUp) {
      reference::lookup<In, Out>(params(call), first, to);
    } else if constexpr (std::is_same_v<Op, Relu<In, Out>>) {
      reference::relu<In, Out>(params(call), first, to);
    } else {
      reference::requantize<In, Out>(params(call), first, to);
    }
  }

  static constexpr ElementVariant kVariant = {V::kName, &kFormat<In>, &kFormat<Out>,
                                              kBinary,  run,          reference};
};

template <class... V>
std::vector<ElementVariant> describe_elementwise(boost::mp11::mp_list<V...> /*variants*/) {
  return {Described<V>::kVariant...};
}

}  // namespace

const std::vector<ElementVariant>& element_variants() {
  static const std::vector<ElementVariant> kAll =
      describe_elementwise(boost::mp11::mp_append<RequantizeVariants, ReluVariants, LookupVariants,
                                                  AddVariants, MulVariants>{});
  return kAll;
}

}  // namespace qlane::test
