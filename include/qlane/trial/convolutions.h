// The trials of Conv, TransposedConv and StreamingConv.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "qlane/ops/conv.h"
#include "qlane/reference/conv.h"
#include "qlane/reference/dynamic.h"
#include "qlane/trial/weights.h"
#include "qlane/trial/window.h"

namespace qlane::trial {

template <class Op>
inline constexpr bool kIsTransposed = false;
template <Layout kLayout, class I, class W, class O, ConvKernels kKernels>
inline constexpr bool kIsTransposed<BasicConv<kLayout, true, I, W, O, kKernels>> = true;

template <class V>
concept IsStreaming = requires(const typename V::Op& op) { op.history_shape(1); };

// Shapes that suit a window and a number of groups.
struct ConvShapes {
  struct Form {
    Layout layout = Layout::kChannelsLast;
    bool transposed = false;
    bool streaming = false;
    bool depthwise = false;
  };

  ConvShapes(Problem& problem, const Form& form, const Window& window, int64_t groups,
             size_t axes) {
    // A fuzzer's values would not suit any tensor.
    const auto sane = [](int64_t value) { return std::clamp<int64_t>(value, 0, 4096); };
    groups = std::max<int64_t>(sane(groups), 1);
    for (const Shape& field : {window.stride, window.dilation, window.pad_begin, window.pad_end}) {
      if (field.rank() > 1) axes = field.rank();
    }
    const bool usual_taps = !problem.one_in(2);
    Shape taps;
    Shape extents;
    for (size_t axis = 0; axis < axes; ++axis) {
      taps.push_back(usual_taps ? 3 : problem.extent(axes == 3 ? 2 : 5, 3, 3));
      const int64_t slack = problem.extent(axes == 3 ? 3 : axis + 1 == axes ? 18 : 6, 6, 26);
      const int64_t padding =
          sane(along(window.pad_begin, axis, 0)) + sane(along(window.pad_end, axis, 0));
      const int64_t reach = (taps.back() - 1) * sane(along(window.dilation, axis, 1));
      extents.push_back(form.streaming ? slack * sane(along(window.stride, 0, 1))
                                       : slack + (form.transposed ? padding : reach));
    }
    const int64_t most = std::max<int64_t>(36 / groups, 2);
    const int64_t inputs = form.depthwise ? 1 : problem.extent(most, 16, 64);
    const int64_t outputs =
        form.depthwise ? 1 + int{problem.one_in(4)} : problem.extent(most, 16, 64);
    input = arranged(form.layout, problem.extent(2, 1, 1), groups * inputs, extents);
    weights = form.transposed ? arranged(form.layout, groups * inputs, outputs, taps)
                              : arranged(form.layout, groups * outputs, inputs, taps);
  }

  Shape input;
  Shape weights;
};

// A stream takes the same chunk twice, so that the second call reads what the first one kept.
template <class V, class Expect>
Status exercise_stream(Problem& problem, const typename V::Params& params, const Tensor& chunk,
                       const Expect& expect) {
  const Result<V> variant = create<V>(problem, params);
  QLANE_RETURN_IF_ERROR(variant.status());
  auto whole = V::op_params(params);
  const Result<Shape> shape = unfixed(*variant).output_shape(chunk.shape());
  QLANE_RETURN_IF_ERROR(shape.status());
  problem.outcome().output = *shape;
  const Tensor history =
      problem.values(chunk.coding(), unfixed(*variant).history_shape((*shape)[0]));
  QLANE_RETURN_IF_ERROR(unfixed(*variant).reset(history));
  const Tensor outputs[] = {problem.values(kCoding<Out<V>>, *shape),
                            problem.values(kCoding<Out<V>>, *shape)};
  for (const Tensor& output : outputs)
    QLANE_RETURN_IF_ERROR(run(problem, *variant, chunk, history, output));

  const auto joined = [](const Tensor& first, const Tensor& second) -> Tensor {
    const Shape& half = first.shape();
    const auto size = static_cast<size_t>(half[1] * half[2]);
    return Tensor(first.coding(), {half[0], 2 * half[1], half[2]}).fill([&](size_t i) {
      return (i / size % 2 == 0 ? first : second)[(i / size / 2 * size) + (i % size)];
    });
  };
  whole.window.pad_begin = (whole.weights.shape()[1] - 1) * along(whole.window.dilation, 0, 1);
  problem.compare("output of both chunks", joined(outputs[0], outputs[1]),
                  [&](Expected& expected) { expect(whole, joined(chunk, chunk), expected); });
  return {};
}

template <class V>
constexpr ConvShapes::Form form_of() {
  ConvShapes::Form form = {.transposed = kIsTransposed<typename V::Op>,
                           .streaming = IsStreaming<V>};
  if constexpr (!IsStreaming<V>) form.layout = V::Op::kLayout;
  if constexpr (requires { V::kDepthwise; }) form.depthwise = V::kDepthwise;
  return form;
}

template <class V, class Params>
void reference_conv(const Params& params, const Tensor& input, const Tensor& output) {
  constexpr ConvShapes::Form kForm = form_of<V>();
  if constexpr (std::is_same_v<In<V>, dyn8>) {
    reference::dynamic_conv<kForm.layout, kForm.transposed>(params, input, output);
  } else if constexpr (kForm.transposed) {
    reference::transposed_conv<kForm.layout, In<V>>(params, input, output);
  } else {
    reference::conv<kForm.layout, In<V>>(params, input, output);
  }
}

template <class V, class W, class O>
Status attempt(Problem& problem, Kind<ConvParams<W, O>>) {
  auto params = common_params<V>(problem);
  ConvShapes::Form form = form_of<V>();
  form.depthwise = form.depthwise || (requires { params.groups; } && problem.one_in(3));
  const size_t axes = form.streaming ? 1 : draw_axes(problem);
  if constexpr (!HasFixedShapes<V>) {
    QLANE_TRIAL_SET(params, window, draw_window(problem, axes, !form.streaming, form.transposed));
    QLANE_TRIAL_SET(params, groups,
                    problem.parameter(form.depthwise      ? problem.extent(70, 32, 256)
                                      : problem.one_in(3) ? problem.extent(8, 1, 1)
                                                          : 1));
  }
  const int64_t groups = V::op_params(params).groups;
  const ConvShapes drawn(problem, form, V::op_params(params).window, groups, axes);
  const Tensor input = input_for<V>(problem, drawn.input);
  const auto channel_axis = [&](const Shape& shape) {
    return detail::channel_axis(form.layout, shape.rank());
  };
  const auto channels_of = [&](const Shape& shape) {
    return form.transposed ? std::clamp<int64_t>(groups, 0, INT32_MAX) * shape[channel_axis(shape)]
                           : shape[0];
  };
  const Shape wanted = weight_shape<V>(drawn.weights);
  const Tensor weights = draw_layer<V>(problem, params, wanted, channels_of(wanted));

  // Each weight meets each pixel of the tensor.
  const auto multiply_adds = [&](const Shape& tensor) {
    return static_cast<double>(weights.size() * tensor.elements()) /
           static_cast<double>(std::max<int64_t>(tensor[channel_axis(tensor)], 1));
  };
  const auto expect = [&](const auto& given, const Tensor& from, Expected& to) {
    problem.spend(multiply_adds(to.shape()));
    reference_conv<V>(given, from, to);
    if constexpr (std::is_same_v<In<V>, f32>) {
      const Shape& shape = weights.shape();
      const size_t axis = channel_axis(shape);
      const auto channel_of = [&](int64_t index) {
        const Shape at = reference::position_of(shape, index);
        return form.transposed ? (at[0] / (shape[0] / groups) * shape[axis]) + at[axis] : at[0];
      };
      allow_float_sums(given, weights, from, channel_of, reference_conv<V, ConvParams<f32, f32>>,
                       channels_of(shape), to);
    }
  };
  if constexpr (IsStreaming<V>) {
    QLANE_RETURN_IF_ERROR(exercise_stream<V>(problem, params, input, expect));
  } else {
    QLANE_RETURN_IF_ERROR(exercise<V>(problem, params, kCoding<O>, expect, input));
  }
  problem.outcome().multiply_adds =
      multiply_adds(form.transposed ? input.shape() : problem.outcome().output);
  return {};
}

}  // namespace qlane::trial
