#include "streaming/variants.h"

#include <array>
#include <memory>

#include "qlane/reference/conv.h"
#include "qlane/variants/all.h"

namespace qlane::test {
namespace {

template <class V, class In = typename V::InputFormat, class Out = typename V::OutputFormat>
struct Stream {
  using Whole = Conv<Layout::kChannelsLast, In, typename V::WeightFormat, Out>;

  static Result<AnyStream> create(const LayerArguments& arguments, std::span<std::byte> packed) {
    const typename V::Params params = params_for<V>(arguments);
    Result<V> created = packed.empty() ? V::create(params) : V::create(params, packed);
    if (!created) return created.status();
    const auto op = std::make_shared<V>(*std::move(created));
    return AnyStream{
        .history_shape = [op](int64_t streams) { return op->history_shape(streams); },
        .reset = [op](const AnyView& history) { return op->reset(typed<StorageOf<In>>(history)); },
        .output_shape = [op](const Shape& input) { return op->output_shape(input); },
        .workspace_bytes = [op](const Shape& input,
                                size_t workers) { return op->workspace_bytes(input, workers); },
        .run =
            [op](const AnyView& input, const AnyView& history, const AnyView& output,
                 std::span<std::byte> workspace, const AnyExecutor& executor) {
              return op->run(typed<const StorageOf<In>>(input), typed<StorageOf<In>>(history),
                             typed<StorageOf<Out>>(output), workspace, executor);
            }};
  }

  static StreamVariant describe() {
    const LayerVariant layer = {
        .name = V::kName,
        .input = &kFormat<In>,
        .weights = &kFormat<typename V::WeightFormat>,
        .output = &kFormat<Out>,
        .int32_terms = 0,
        .packed_bytes =
            [](const LayerArguments& given) { return V::packed_bytes(params_for<V>(given)); },
        .create =
            [](const LayerArguments& given) {
              return erase_type(Whole::create(V::op_params(params_for<V>(given))));
            },
        .create_in = nullptr,
        .reference =
            [](const LayerArguments& given, const AnyView& input, const AnyView& output) {
              reference::conv<Layout::kChannelsLast, In>(V::op_params(params_for<V>(given)),
                                                         typed<const StorageOf<In>>(input),
                                                         typed<StorageOf<Out>>(output));
            }};
    return {layer, create};
  }
};

template <class... V>
std::span<const StreamVariant> describe_streams(boost::mp11::mp_list<V...> /*variants*/) {
  static const std::array kAll = {Stream<V>::describe()...};
  return kAll;
}

}  // namespace

std::span<const StreamVariant> stream_variants() {
  return describe_streams(StreamingConvVariants{});
}

}  // namespace qlane::test
