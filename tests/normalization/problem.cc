#include "normalization/problem.h"

#include <algorithm>
#include <boost/mp11/list.hpp>
#include <cmath>

#include "qlane/variants/all.h"

namespace qlane::test {
namespace {

template <class V>
struct WithMask {
  using InputFormat = typename V::InputFormat;
  using OutputFormat = typename V::OutputFormat;

  V op;
  View<const float> mask;

  Target target() const { return op.target(); }
  Result<Shape> output_shape(const Shape& input) const { return op.output_shape(input); }
  size_t workspace_bytes(const Shape& input, size_t workers) const {
    return op.workspace_bytes(input, workers);
  }
  template <class Input, class... Rest>
  Status run(const Input& input, const Rest&... rest) const noexcept {
    return mask.absent() ? op.run(input, rest...) : op.run(input, mask, rest...);
  }
};

template <class V>
RowVariant describe_variant() {
  return {V::kName, &kFormat<typename V::InputFormat>, &kFormat<typename V::OutputFormat>};
}

template <class V>
Created create_softmax(const SoftmaxParams& params, const View<const float>& mask) {
  const Result<V> op = V::from(V::Op::create(params));
  if (!op) return op.status();
  return erase_type(Result<WithMask<V>>({*op, mask}));
}

template <class V>
Created create_norm(const NormParams& params) {
  return erase_type(V::from(V::Op::create(params)));
}

}  // namespace

std::vector<SoftmaxVariant> softmax_variants() {
  return []<class... V>(boost::mp11::mp_list<V...>) {
    return std::vector<SoftmaxVariant>{{describe_variant<V>(), create_softmax<V>}...};
  }(SoftmaxVariants{});
}

std::vector<NormVariant> norm_variants() {
  return []<class... Layer, class... Rms>(boost::mp11::mp_list<Layer...>,
                                          boost::mp11::mp_list<Rms...>) {
    return std::vector<NormVariant>{
        {describe_variant<Layer>(), NormKind::kLayer, create_norm<Layer>}...,
        {describe_variant<Rms>(), NormKind::kRms, create_norm<Rms>}...};
  }(LayerNormVariants{}, RmsNormVariants{});
}

std::vector<double> real_values(const Tensor& tensor, Quantization quantization) {
  std::vector<double> values(tensor.size());
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = (tensor[i] - quantization.zero_point) * quantization.scale;
  return values;
}

void expect_near(Tensor& expected, const std::vector<double>& results, Quantization quantization,
                 const std::function<double(size_t)>& bound) {
  const FormatInfo& format = expected.format();
  const auto stored = [&](double real) {
    if (format.is_float) return real;
    return std::clamp(std::nearbyint(real / quantization.scale) + quantization.zero_point,
                      format.min, format.max);
  };
  expected.generate([&](size_t i) {
    const double error = bound(i);
    const double exact = stored(results[i]);
    expected.error_bounds.push_back(
        std::max(stored(results[i] + error) - exact, exact - stored(results[i] - error)));
    return exact;
  });
}

}  // namespace qlane::test
