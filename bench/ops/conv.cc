#include "ops/conv.h"

#include <algorithm>
#include <boost/mp11/algorithm.hpp>
#include <vector>

#include "ops/product_variant.h"
#include "qlane/compat/cadence/conv.h"
#include "qlane/compat/onnx/conv.h"
#include "qlane/reference/conv.h"
#include "qlane/shape/window.h"
#include "qlane/variants/all.h"

namespace qlane::bench {
namespace {

using Variant = ProductVariant<ConvProblem>;

Shape in_layout(Layout layout, int64_t first, int64_t channels, int64_t height, int64_t width) {
  return layout == Layout::kChannelsLast ? Shape{first, height, width, channels}
                                         : Shape{first, channels, height, width};
}

Window window_of(const ConvGeometry& geometry) {
  const auto both = [&](int64_t ConvAxis::* field) {
    return Shape{geometry.h.*field, geometry.w.*field};
  };
  return {.stride = both(&ConvAxis::stride),
          .dilation = both(&ConvAxis::dilation),
          .pad_begin = both(&ConvAxis::pad),
          .pad_end = both(&ConvAxis::pad),
          .output_padding = geometry.transposed ? both(&ConvAxis::output_padding) : Shape{}};
}

// One output channel of one image: a channels-last convolution of the inputs of its group.
template <class In, class W, class Out>
Tensor reference_plane(const ConvProblem& problem, int64_t image, int64_t channel) {
  constexpr Layout kLast = Layout::kChannelsLast;
  const int64_t inputs = problem.group_inputs();
  const int64_t pixels = problem.in_h * problem.in_w;
  const int64_t pixel_step = problem.channels_last() ? problem.in_channels : 1;
  const int64_t channel_step = problem.channels_last() ? 1 : pixels;
  const View<const StorageOf<In>> input(
      problem.input.data<const StorageOf<In>>() + (image * pixels * problem.in_channels) +
          (channel / problem.group_outputs() * inputs * channel_step),
      {1, problem.in_h, problem.in_w, inputs},
      {0, problem.in_w * pixel_step, pixel_step, channel_step});
  Tensor output(problem.output.as(type_of<StorageOf<Out>>()),
                {1, problem.out_h(), problem.out_w(), 1});

  auto params = layer_params<ConvParams, W, Out>(problem, static_cast<size_t>(channel), 1);
  params.window = window_of(problem);
  const int64_t height = problem.h.kernel;
  const int64_t width = problem.w.kernel;
  const auto* filter =
      problem.weights.data<const StorageOf<W>>() + (channel * height * width * inputs);
  if (problem.transposed) {
    params.weights = {filter, {inputs, height, width, 1}, {1, width * inputs, inputs, 1}};
    reference::transposed_conv<kLast, In, W, Out>(params, input, output.view<StorageOf<Out>>());
  } else {
    params.weights = {filter, {1, height, width, inputs}};
    reference::conv<kLast, In, W, Out>(params, input, output.view<StorageOf<Out>>());
  }
  return output;
}

// Whole planes, so that every border is checked.
template <class In, class W, class Out>
void expect(const ConvProblem& problem) {
  const auto channels = static_cast<size_t>(problem.out_channels);
  const auto pixels = static_cast<size_t>(problem.out_h() * problem.out_w());
  const size_t planes = static_cast<size_t>(problem.batch) * channels;
  for (const size_t plane : rows_to_check(planes, pixels * problem.weights_per_channel())) {
    const auto image = static_cast<int64_t>(plane / channels);
    const auto channel = static_cast<int64_t>(plane % channels);
    const size_t first = problem.channels_last()
                             ? (plane / channels * channels * pixels) + (plane % channels)
                             : plane * pixels;
    problem.expected->add(first, reference_plane<In, W, Out>(problem, image, channel),
                          reference_plane<In, W, f32>(problem, image, channel),
                          problem.channels_last() ? channels : 1);
  }
}

template <class V, class W = typename V::WeightFormat, class Out = typename V::OutputFormat>
WithBias<ConvParams<W, Out>> params_of(const ConvProblem& problem, const Tensor& weights,
                                       Target target) {
  auto params = layer_params<ConvParams, W, Out>(problem, 0, problem.bias.size(), target);
  params.weights = weights.view<const StorageOf<W>>();
  params.window = window_of(problem);
  params.groups = problem.groups;
  return params;
}

template <class V>
Call run(const ConvProblem& problem, const Options& options) {
  const Tensor weights = problem.arrange(problem.weights, V::kLayout);
  return call_variant(create<V>(params_of<V>(problem, weights, options.target)), problem.input,
                      problem.new_output(), options.threads);
}

template <class V>
Call pack(const ConvProblem& problem, const Options& options) {
  const Tensor weights = problem.arrange(problem.weights, V::kLayout);
  return call_create<V>(problem, weights, params_of<V>(problem, weights, options.target));
}

template <Layout L, class T, class W>
Call cadence_conv(const ConvProblem& problem, const Options& options) {
  constexpr bool kLast = L == Layout::kChannelsLast;
  const Window window = window_of(problem);
  const cadence::QuantizedConvAttributes attributes = {
      .stride = window.stride,
      .padding = window.pad_begin,
      .dilation = window.dilation,
      .groups = problem.groups,
      .in_zero_point = problem.input.zero_point(),
      .weight_zero_point = problem.weights.zero_point(),
      .bias_scale = static_cast<float>(problem.scale(0)),
      .out_zero_point = problem.output.zero_point};
  const Tensor weights = problem.arrange(problem.weights, L);
  const auto bytes = kLast ? cadence::quantized_conv2d_nhwc_workspace_bytes<T, W>
                           : cadence::quantized_conv2d_nchw_workspace_bytes<T, W>;
  const auto entry = kLast ? cadence::quantized_conv2d_nhwc_per_tensor<T, W>
                           : cadence::quantized_conv2d_nchw_per_tensor<T, W>;
  return call_compatible<T, W>(
      kLast ? "quantized_conv2d_nhwc_per_tensor" : "quantized_conv2d_nchw_per_tensor", problem,
      weights, bytes(problem.input.shape(), weights.shape(), attributes, options.target),
      options.target,
      [=](const auto& input, const auto& weight, const auto& bias, const auto&... rest) {
        return entry(input, weight, bias, attributes, rest...);
      });
}

template <class T, class W>
Call onnx_conv(const ConvProblem& problem, const Options& options) {
  const Window window = window_of(problem);
  const onnx::ConvAttributes attributes = {
      .group = problem.groups,
      .strides = window.stride,
      .dilations = window.dilation,
      .pads = {problem.h.pad, problem.w.pad, problem.h.pad, problem.w.pad}};
  const Tensor weights = problem.arrange(problem.weights, Layout::kChannelsFirst);
  const size_t bytes = onnx::QLinearConv_workspace_bytes<T, W>(
      problem.input.shape(), weights.shape(), attributes, options.target);
  return call_compatible<T, W>(
      "QLinearConv", problem, weights, bytes, options.target,
      [attributes, scalars = OnnxScalars<T, W>(problem),
       scales = problem.scales.view<const float>()](const auto& x, const auto& w, const auto& bias,
                                                    const auto&... rest) {
        return onnx::QLinearConv<T, W>({.x = x,
                                        .x_scale = {&scalars.one, {}},
                                        .x_zero_point = {&scalars.input_zero_point, {}},
                                        .w = w,
                                        .w_scale = scales,
                                        .w_zero_point = {&scalars.weight_zero_point, {}},
                                        .y_scale = {&scalars.one, {}},
                                        .y_zero_point = {&scalars.output_zero_point, {}},
                                        .B = bias},
                                       attributes, rest...);
      });
}

struct Entry {
  Layout layout;
  Variant variant;

  template <class V, class In = typename V::InputFormat, class W = typename V::WeightFormat>
  static Entry of() {
    Variant variant = Variant::of<V>(expect<In, W, typename V::OutputFormat>, run<V>);
    variant.create = pack<V>;
    if constexpr (kHasCadenceTypes<V> && boost::mp11::mp_contains<ConvVariants, V>::value) {
      variant.cadence = cadence_conv<V::kLayout, StorageOf<In>, StorageOf<W>>;
      if constexpr (kHasOnnxTypes<V> && V::kLayout == Layout::kChannelsFirst) {
        variant.onnx = onnx_conv<StorageOf<In>, StorageOf<W>>;
      }
    }
    return {.layout = V::kLayout, .variant = variant};
  }
};

// `suffix` is "_h" or "_w".
ConvAxis read_axis(const Row& row, const std::string& suffix, bool transposed) {
  const auto read = [&](const std::string& key, double least) {
    return row.integer(key + suffix, {.min = least, .max = 0x1p16});
  };
  return {.kernel = read("kernel", 1),
          .stride = read("stride", 1),
          .dilation = read("dilation", 1),
          .pad = read("pad", 0),
          .output_padding =
              transposed && row.has("output_padding" + suffix) ? read("output_padding", 0) : 0};
}

ConvGeometry read_geometry(const Row& row, bool transposed) {
  const Shape input = row.shape({"batch", "in_h", "in_w", "in_channels"});
  const ConvGeometry geometry = {.layout = row.choice("layout", {"nhwc", "nchw"}) == "nhwc"
                                               ? Layout::kChannelsLast
                                               : Layout::kChannelsFirst,
                                 .transposed = transposed,
                                 .batch = input[0],
                                 .in_channels = input[3],
                                 .out_channels = row.shape({"out_channels"})[0],
                                 .groups = row.shape({"groups"})[0],
                                 .in_h = input[1],
                                 .in_w = input[2],
                                 .h = read_axis(row, "_h", transposed),
                                 .w = read_axis(row, "_w", transposed)};
  if (geometry.in_channels % geometry.groups != 0 || geometry.out_channels % geometry.groups != 0) {
    throw row.error("groups", "must divide in_channels and out_channels");
  }
  if (geometry.out_h() < 1) throw row.error("in_h", "is too small for the window");
  if (geometry.out_w() < 1) throw row.error("in_w", "is too small for the window");
  const ProductSize size = geometry.size();
  row.require_room("out_channels", size.weights);
  row.require_room("out_channels", size.output);
  return geometry;
}

Plan plan(const std::vector<Entry>& entries, const Row& row, bool transposed) {
  const ConvGeometry geometry = read_geometry(row, transposed);
  std::vector<Variant> variants;
  for (const auto& [layout, variant] : entries) {
    if (layout == geometry.layout) variants.push_back(variant);
  }
  return plan_product(variants, row, geometry);
}

void add_variants(const std::vector<Entry>& entries, bool transposed, Registry& registry) {
  const ConvAxis axis = {.kernel = 3, .stride = transposed ? 2 : 1, .pad = 1};
  for (const Entry& entry : entries) {
    const auto add = [&](const char* label, int64_t side, int64_t channels, int64_t groups) {
      entry.variant.add_alone(label,
                              {.layout = entry.layout,
                               .transposed = transposed,
                               .in_channels = channels,
                               .out_channels = channels,
                               .groups = groups,
                               .in_h = side,
                               .in_w = side,
                               .h = axis,
                               .w = axis},
                              true, registry);
    };
    add("small", 8, 16, 1);
    add("large", 28, 64, 1);
    if (!transposed) add("depthwise", 28, 64, 64);
  }
}

Plan plan_conv(const Row& row) { return plan(table_of<Entry, ConvVariants>(), row, false); }

Plan plan_transposed_conv(const Row& row) {
  return plan(table_of<Entry, TransposedConvVariants>(), row, true);
}

void add_conv_variants(Registry& registry) {
  add_variants(table_of<Entry, ConvVariants>(), false, registry);
}

void add_transposed_conv_variants(Registry& registry) {
  add_variants(table_of<Entry, TransposedConvVariants>(), true, registry);
}

const Operator kConv("conv", {.plan = plan_conv, .add_variants = add_conv_variants});
const Operator kTransposedConv("transposed_conv", {.plan = plan_transposed_conv,
                                                   .add_variants = add_transposed_conv_variants});

}  // namespace

int64_t ConvGeometry::outputs(const ConvAxis& axis, int64_t inputs) const {
  const detail::WindowAxis window = {.taps = axis.kernel,
                                     .stride = axis.stride,
                                     .dilation = axis.dilation,
                                     .pad_begin = axis.pad,
                                     .pad_end = axis.pad,
                                     .output_padding = axis.output_padding};
  return transposed ? window.transposed_outputs(inputs) : window.outputs(inputs);
}

ProductSize ConvGeometry::size() const {
  const Shape weights = {out_channels, h.kernel, w.kernel, group_inputs()};
  // Each weight is used once for each output pixel, or for each input pixel if transposed.
  const Shape uses = transposed ? Shape{batch, in_h, in_w} : Shape{batch, out_h(), out_w()};
  const size_t filter = Shape{h.kernel, w.kernel, group_inputs()}.elements();
  const size_t phases = transposed ? Shape{h.stride, w.stride}.elements() : 1;
  return {.input = in_layout(layout, batch, in_channels, in_h, in_w),
          .weights = weights,
          .output = in_layout(layout, batch, out_channels, out_h(), out_w()),
          .channels = static_cast<size_t>(out_channels),
          .terms = std::max<size_t>(1, filter / phases),
          .multiply_adds = static_cast<double>(uses.elements() * weights.elements())};
}

Tensor ConvGeometry::arrange(const Tensor& weights, Layout order) const {
  const Tensor split =
      weights.reshaped({groups, group_outputs(), h.kernel * w.kernel, group_inputs()});
  const bool last = order == Layout::kChannelsLast;
  if (!transposed) {
    return split.permuted(last ? Shape{0, 1, 2, 3} : Shape{0, 1, 3, 2})
        .reshaped(in_layout(order, out_channels, group_inputs(), h.kernel, w.kernel));
  }
  return split.permuted(last ? Shape{0, 3, 2, 1} : Shape{0, 3, 1, 2})
      .reshaped(in_layout(order, in_channels, group_outputs(), h.kernel, w.kernel));
}

}  // namespace qlane::bench
