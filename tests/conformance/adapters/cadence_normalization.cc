#include <cstdint>
#include <string>

#include "conformance/operators.h"
#include "qlane/compat/cadence/normalization.h"

namespace qlane::conformance::cadence_normalization_adapter {
namespace {

using boost::mp11::mp_list;

// Whether the case names `other`, if it does not name `plain`.
bool names_other(const Call& call, const std::string& plain, const std::string& other) {
  if (call.variant != plain && call.variant != other) throw call.unknown_variant();
  return call.variant == other;
}

// entry_point(input, arguments..., output, context)
template <class T, class EntryPoint, class... Arguments>
Tensors run(const Call& call, EntryPoint entry_point, const Arguments&... arguments) {
  const View<const T> input = call.input<T>("input");
  return single_output<T>(input.shape(), [&](const View<T>& output) {
    return entry_point(input, arguments..., output, {.target = call.target});
  });
}

Tensors cadence_softmax(const Call& call) {
  return run<float>(call,
                    names_other(call, "softmax", "_softmax_f32_f32") ? &cadence::_softmax_f32_f32
                                                                     : &cadence::softmax,
                    cadence::SoftmaxAttributes{.dim = call.attribute<int64_t>("dim")});
}

Tensors cadence_quantized_softmax(const Call& call) {
  const bool per_tensor = names_other(call, "quantized_softmax", "quantized_softmax.per_tensor");
  const cadence::QuantizedSoftmaxAttributes attributes = {
      .dim = call.attribute<int64_t>("dim"),
      .in_scale = call.attribute<float>("in_scale"),
      .in_zero_point = call.attribute<int32_t>("in_zero_point"),
      .out_scale = call.attribute<float>("out_scale"),
      .out_zero_point = call.attribute<int32_t>("out_zero_point")};
  return with_type<mp_list<int8_t, uint8_t, int16_t>>(
      call.dtype("input"), "input", [&]<class T>(T) {
        return run<T>(
            call,
            per_tensor ? &cadence::quantized_softmax_per_tensor<T> : &cadence::quantized_softmax<T>,
            attributes);
      });
}

Tensors cadence_quantized_layer_norm(const Call& call) {
  const bool per_tensor =
      names_other(call, "quantized_layer_norm", "quantized_layer_norm.per_tensor");
  const cadence::QuantizedLayerNormAttributes attributes = {
      .in_scale = call.attribute<float>("in_scale"),
      .in_zero_point = call.attribute<int32_t>("in_zero_point"),
      .normalized_shape = call.list("normalized_shape"),
      .eps = call.attribute<float>("eps"),
      .out_scale = call.attribute<float>("out_scale"),
      .out_zero_point = call.attribute<int32_t>("out_zero_point")};
  return with_type<mp_list<int8_t, uint8_t>>(call.dtype("input"), "input", [&]<class T>(T) {
    const View<const float> weight = call.input<float>("weight");
    return run<T>(call,
                  per_tensor ? &cadence::quantized_layer_norm_per_tensor<T>
                             : &cadence::quantized_layer_norm<T>,
                  weight, call.input<float>("bias"), attributes);
  });
}

Tensors cadence_rms_norm(const Call& call) {
  if (call.variant != "rms_norm") throw call.unknown_variant();
  return run<float>(call, cadence::rms_norm, call.input<float>("weight"),
                    cadence::RmsNormAttributes{.normalized_shape = call.list("normalized_shape"),
                                               .eps = call.attribute<float>("eps")});
}

Tensors cadence_rope(const Call& call) {
  const bool stacked =
      names_other(call, "rope", "rope_rotate_stacked_halves") || call.flag("stacked_halves");
  const View<const float> sin = call.input<float>("sin");
  const View<const float> cos = call.input<float>("cos");
  const bool narrow = call.inputs.contains("pos") && call.dtype("pos") == kDtype<int32_t>;
  return run<float>(call, stacked ? &cadence::rope_rotate_stacked_halves : &cadence::rope, sin, cos,
                    narrow ? RopePositions(call.input<int32_t>("pos"))
                           : RopePositions(call.input<int64_t>("pos")));
}

const Operator kSoftmax("cadence::softmax", cadence_softmax);
const Operator kQuantizedSoftmax("cadence::quantized_softmax", cadence_quantized_softmax);
const Operator kQuantizedLayerNorm("cadence::quantized_layer_norm", cadence_quantized_layer_norm);
const Operator kRmsNorm("cadence::rms_norm", cadence_rms_norm);
const Operator kRope("cadence::rope", cadence_rope);

}  // namespace
}  // namespace qlane::conformance::cadence_normalization_adapter
