#include <cstddef>
#include <cstdint>

#include "conformance/adapters/cadence.h"
#include "conformance/operators.h"
#include "qlane/compat/cadence/im2row.h"

namespace qlane::conformance::cadence_im2row_adapter {
namespace {

using ElementTypes = boost::mp11::mp_list<float, int8_t, uint8_t, int16_t, int32_t>;

template <class Attributes>
Attributes attributes_of(const Call& call) {
  return {.kernel_size = call.list("kernel_size"),
          .dilation = call.list("dilation"),
          .padding = call.list("padding"),
          .stride = call.list("stride"),
          .channel_last = call.flag("channel_last")};
}

Tensors cadence_im2row(const Call& call) {
  const bool per_tensor = call.variant == "im2row.per_tensor";
  if (!per_tensor && call.variant != "im2row") throw call.unknown_variant();
  const auto attributes = attributes_of<cadence::Im2RowAttributes>(call);
  return with_type<ElementTypes>(call.dtype("input"), "input", [&]<class T>(T) {
    const View<const T> input = call.input<T>("input");
    std::vector<std::byte> workspace(
        cadence::im2row_workspace_bytes<T>(input.shape(), attributes, call.target));
    const cadence::Context context = {.workspace = workspace, .target = call.target};
    const Result<Shape> shape = cadence::im2row_output_shape(input.shape(), attributes);
    return single_output<T>(shape, [&](const View<T>& output) {
      if (per_tensor) {
        return cadence::im2row_per_tensor(input, scalar_input(call, "in_zero_point"), attributes,
                                          output, context);
      }
      return cadence::im2row(input, call.input<int32_t>("in_zero_point"), attributes, output,
                             context);
    });
  });
}

Tensors cadence_transposed_im2row(const Call& call) {
  if (call.variant != "transposed_im2row") throw call.unknown_variant();
  auto attributes = attributes_of<cadence::TransposedIm2RowAttributes>(call);
  attributes.output_padding = call.list("output_padding");
  return with_type<ElementTypes>(call.dtype("input"), "input", [&]<class T>(T) {
    const View<const T> input = call.input<T>("input");
    std::vector<std::byte> workspace(
        cadence::transposed_im2row_workspace_bytes<T>(input.shape(), attributes, call.target));
    const Result<Shape> shape = cadence::transposed_im2row_output_shape(input.shape(), attributes);
    return single_output<T>(shape, [&](const View<T>& output) {
      return cadence::transposed_im2row(input, call.input<int32_t>("in_zero_point"), attributes,
                                        output, {.workspace = workspace, .target = call.target});
    });
  });
}

const Operator kIm2row("cadence::im2row", cadence_im2row);
const Operator kTransposedIm2row("cadence::transposed_im2row", cadence_transposed_im2row);

}  // namespace
}  // namespace qlane::conformance::cadence_im2row_adapter
