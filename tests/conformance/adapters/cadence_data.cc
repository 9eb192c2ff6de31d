#include "qlane/compat/cadence/data.h"

#include <algorithm>
#include <cstdint>

#include "conformance/operators.h"
#include "qlane/compat/cadence/svd.h"

namespace qlane::conformance::cadence_data_adapter {
namespace {

using boost::mp11::mp_list;

Tensors quantized_embedding_byte(const Call& call) {
  if (call.variant != "quantized_embedding_byte") throw call.unknown_variant();
  return with_type<mp_list<int8_t, uint8_t>>(call.dtype("weight"), "weight", [&]<class T>(T) {
    const View<const T> weight = call.input<T>("weight");
    const View<const float> scales = call.input<float>("weight_scales");
    const View<const T> zero_points = call.input<T>("weight_zero_points");
    const View<const int64_t> indices = call.input<int64_t>("indices");
    return single_output<float>(
        cadence::quantized_embedding_byte_output_shape(weight.shape(), indices.shape()),
        [&](const View<float>& output) {
          return cadence::quantized_embedding_byte(weight, scales, zero_points, indices, output,
                                                   {.target = call.target});
        });
  });
}

Tensors slice_scatter(const Call& call) {
  const bool in_place = call.variant == "slice_scatter_";
  if (!in_place && call.variant != "slice_scatter") throw call.unknown_variant();
  cadence::SliceScatterAttributes attributes = {.dim = call.attribute<int64_t>("dim"),
                                                .step = call.attribute<int64_t>("step")};
  if (call.has("start")) attributes.start = call.attribute<int64_t>("start");
  if (call.has("end")) attributes.end = call.attribute<int64_t>("end");
  using Types = mp_list<int8_t, uint8_t, int16_t, uint16_t, int32_t, int64_t, float, double>;
  return with_type<Types>(call.dtype("self"), "self", [&]<class T>(T) {
    const View<const T> self = call.input<T>("self");
    const View<const T> src = call.input<T>("src");
    const cadence::Context context = {.target = call.target};
    return single_output<T>(self.shape(), [&](const View<T>& output) {
      if (!in_place) return cadence::slice_scatter(self, src, attributes, output, context);
      std::copy_n(self.data(), self.shape().elements(), output.data());
      return cadence::slice_scatter_(output, src, attributes, context);
    });
  });
}

Tensors linalg_svd(const Call& call) {
  if (call.variant != "linalg_svd") throw call.unknown_variant();
  const bool full_matrices = call.flag("full_matrices");
  return with_type<mp_list<float, double>>(call.dtype("A"), "A", [&]<class T>(T) {
    const View<const T> a = call.input<T>("A");
    const Result<SvdShapes> shapes = cadence::linalg_svd_output_shapes(a.shape(), full_matrices);
    if (!shapes) throw Refusal(shapes.status());
    Tensors outputs;
    const auto output = [&](const char* name, const Shape& shape) {
      Tensor& tensor = outputs[name] = {shape, std::vector<T>(shape.elements())};
      return View<T>(std::get<std::vector<T>>(tensor.elements).data(), shape);
    };
    const Status status = cadence::linalg_svd(a, full_matrices, output("U", shapes->u),
                                              output("S", shapes->s), output("Vh", shapes->vh));
    if (!status) throw Refusal(status);
    return outputs;
  });
}

const Operator kEmbedding("cadence::quantized_embedding_byte", quantized_embedding_byte);
const Operator kSliceScatter("cadence::slice_scatter", slice_scatter);
const Operator kSvd("cadence::linalg_svd", linalg_svd);

}  // namespace
}  // namespace qlane::conformance::cadence_data_adapter
