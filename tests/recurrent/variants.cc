#include "recurrent/variants.h"

#include <boost/mp11/algorithm.hpp>
#include <memory>

#include "qlane/reference/recurrent.h"
#include "qlane/variants/all.h"

namespace qlane::test {
namespace {

template <class V, class In = typename V::InputFormat, class W = typename V::WeightFormat,
          class Out = typename V::OutputFormat>
struct Recurrent {
  static constexpr bool kLstm = boost::mp11::mp_contains<LstmVariants, V>::value;

  static typename V::Params params_of(const RecurrentArguments& given) {
    typename V::Params params;
    params.gate_order = given.gate_order;
    params.input_weights = typed<const StorageOf<W>>(given.from_input.values);
    params.recurrent_weights = typed<const StorageOf<W>>(given.from_state.values);
    params.input_bias = given.from_input.bias;
    params.recurrent_bias = given.from_state.bias;
    if constexpr (W::kQuantized) {
      params.input_weight_scales = given.from_input.scales;
      params.recurrent_weight_scales = given.from_state.scales;
    }
    if constexpr (W::kEncoding == Encoding::kAsymmetric) {
      params.input_weight_zero_points = given.from_input.zero_points;
      params.recurrent_weight_zero_points = given.from_state.zero_points;
    }
    if constexpr (kLstm) {
      params.peepholes = given.peepholes;
      params.coupled_gates = given.coupled_gates;
    } else {
      params.reset_gate = given.reset_gate;
    }
    if constexpr (In::kQuantized) {
      params.input = given.input;
      params.output = given.output;
    }
    params.clip = given.clip;
    params.reverse = given.reverse;
    params.target = given.target;
    return params;
  }

  // Returns f(the typed tensors of run()).
  template <class F>
  static auto with_tensors(const RecurrentViews& views, const F& f) {
    const auto input = typed<const StorageOf<In>>(views.input);
    const auto hidden = typed<StorageOf<Out>>(views.hidden);
    const auto output = typed<StorageOf<Out>>(views.output);
    if constexpr (kLstm) {
      return f(input, hidden, typed<float>(views.cell), output);
    } else {
      return f(input, hidden, output);
    }
  }

  static Result<size_t> packed_bytes(const RecurrentArguments& given) {
    return V::packed_bytes(params_of(given));
  }

  static Result<AnyRecurrent> create(const RecurrentArguments& given, std::span<std::byte> packed) {
    Result<V> created =
        packed.empty() ? V::create(params_of(given)) : V::create(params_of(given), packed);
    if (!created) return created.status();
    const auto op = std::make_shared<V>(*std::move(created));
    return AnyRecurrent{
        .output_shape = [op](const Shape& input) { return op->output_shape(input); },
        .workspace_bytes = [op](const Shape& input,
                                size_t workers) { return op->workspace_bytes(input, workers); },
        .run =
            [op](const RecurrentViews& views, std::span<std::byte> workspace,
                 const AnyExecutor& executor) {
              return with_tensors(views, [&](const auto&... tensors) {
                return op->run(tensors..., workspace, executor);
              });
            }};
  }

  static void reference(const RecurrentArguments& given, const RecurrentViews& views) {
    with_tensors(views, [params = V::op_params(params_of(given))](const auto&... tensors) {
      if constexpr (kLstm) {
        reference::lstm<In, W, Out>(params, tensors...);
      } else {
        reference::gru<In, W, Out>(params, tensors...);
      }
    });
  }

  static RecurrentVariant describe() {
    return {.name = V::kName,
            .is_lstm = kLstm,
            .input = &kFormat<In>,
            .weights = &kFormat<W>,
            .output = &kFormat<Out>,
            .packed_bytes = packed_bytes,
            .create = create,
            .reference = reference};
  }
};

template <class... V>
std::vector<RecurrentVariant> describe_recurrents(boost::mp11::mp_list<V...> /*variants*/) {
  return {Recurrent<V>::describe()...};
}

}  // namespace

const std::vector<RecurrentVariant>& recurrent_variants() {
  static const auto kAll = describe_recurrents(boost::mp11::mp_append<LstmVariants, GruVariants>{});
  return kAll;
}

}  // namespace qlane::test
