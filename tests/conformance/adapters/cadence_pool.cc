#include <cstddef>
#include <cstdint>
#include <vector>

#include "conformance/adapter.h"
#include "conformance/operators.h"
#include "qlane/compat/cadence/pool.h"

namespace qlane::conformance::cadence_pool_adapter {
namespace {

using IntegerTypes = boost::mp11::mp_list<int8_t, uint8_t, int16_t>;

template <class Attributes>
Attributes attributes_of(const Call& call) {
  return {.kernel_size = call.list("kernel_size"),
          .stride = call.list("stride"),
          .padding = call.list("padding"),
          .ceil_mode = call.flag("ceil_mode"),
          .channel_last = call.flag("channel_last")};
}

Tensors cadence_avg_pool2d(const Call& call) {
  if (call.variant != "avg_pool2d") throw call.unknown_variant();
  auto attributes = attributes_of<cadence::AvgPool2dAttributes>(call);
  attributes.count_include_pad = call.flag("count_include_pad");
  if (call.has("divisor_override")) {
    attributes.divisor_override = call.attribute<int64_t>("divisor_override");
  }
  if (call.has("in_zero_point"))
    attributes.in_zero_point = call.attribute<int32_t>("in_zero_point");
  using Types = boost::mp11::mp_push_back<IntegerTypes, float>;
  return with_type<Types>(call.dtype("input"), "input", [&]<class T>(T) {
    const View<const T> input = call.input<T>("input");
    std::vector<std::byte> workspace(
        cadence::avg_pool2d_workspace_bytes<T>(input.shape(), attributes, call.target));
    const Result<Shape> shape = cadence::avg_pool2d_output_shape(input.shape(), attributes);
    return single_output<T>(shape, [&](const View<T>& output) {
      return cadence::avg_pool2d(input, attributes, output, {workspace, call.target});
    });
  });
}

template <class T>
auto max_pool_named(const Call& call) {
  using Function = Status (*)(const View<const T>&, const cadence::MaxPool2dAttributes&,
                              const View<T>&, const cadence::Context&);
  if (call.variant == "quantized_max_pool2d") return Function{cadence::quantized_max_pool2d<T>};
  if (call.variant == "quantized_max_pool2d_nchw") {
    return Function{cadence::quantized_max_pool2d_nchw<T>};
  }
  if (call.variant != "quantized_max_pool2d_nhwc") throw call.unknown_variant();
  return Function{cadence::quantized_max_pool2d_nhwc<T>};
}

Tensors cadence_max_pool2d(const Call& call) {
  auto attributes = attributes_of<cadence::MaxPool2dAttributes>(call);
  attributes.dilation = call.list("dilation");
  return with_type<IntegerTypes>(call.dtype("input"), "input", [&]<class T>(T) {
    const View<const T> input = call.input<T>("input");
    std::vector<std::byte> workspace(
        cadence::quantized_max_pool2d_workspace_bytes<T>(input.shape(), attributes, call.target));
    const Result<Shape> shape =
        cadence::quantized_max_pool2d_output_shape(input.shape(), attributes);
    return single_output<T>(shape, [&](const View<T>& output) {
      return max_pool_named<T>(call)(input, attributes, output, {workspace, call.target});
    });
  });
}

const Operator kAvgPool2d("cadence::avg_pool2d", cadence_avg_pool2d);
const Operator kMaxPool2d("cadence::quantized_max_pool2d", cadence_max_pool2d);

}  // namespace
}  // namespace qlane::conformance::cadence_pool_adapter
