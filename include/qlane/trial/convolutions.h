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

namespace qlane::trial {

template <class Op>
inline constexpr bool kIsTransposed = false;
template <Layout kLayout, class I, class W, class O, ConvKernels kKernels>
inline constexpr bool kIsTransposed<BasicConv<kLayout, true, I, W, O, kKernels>> = true;

template <class V>
concept IsStreaming = requires(const typename V::Op& op) { op.history_shape(1); };

inline int64_t along(const Shape& field, size_t axis, int64_t fallback) {
  return field.rank() == 0 ? fallback : field[field.rank() == 1 ? 0 : axis];
}

inline Shape arranged(Layout layout, int64_t outer, int64_t channels, const Shape& spatial) {
  Shape shape = {outer};
  if (layout == Layout::kChannelsFirst) shape.push_back(channels);
  for (const int64_t extent : spatial) shape.push_back(extent);
  if (layout == Layout::kChannelsLast) shape.push_back(channels);
  return shape;
}

inline Window draw_window(Problem& problem, bool streaming) {
  Window window = {.stride = problem.one_in(3) ? 2 : 1, .dilation = problem.one_in(4) ? 2 : 1};
  if (streaming) return window;
  window.pad_begin = problem.choice(0, 2, 1);
  window.pad_end = problem.choice(0, 2, 1);
  return window;
}

// Shapes that suit a window and a number of groups.
struct ConvShapes {
  struct Form {
    Layout layout = Layout::kChannelsLast;
    bool transposed = false;
    bool streaming = false;
    bool depthwise = false;
  };

  ConvShapes(Problem& problem, const Form& form, const Window& window, int64_t groups) {
    auto axes = static_cast<size_t>(form.streaming      ? 1
                                    : problem.one_in(3) ? problem.integer(1, 3)
                                                        : 2);
    for (const Shape& field : {window.stride, window.dilation, window.pad_begin, window.pad_end}) {
      if (field.rank() > 1) axes = field.rank();
    }
    const bool usual_taps = !problem.one_in(2);
    Shape taps;
    Shape extents;
    for (size_t axis = 0; axis < axes; ++axis) {
      taps.push_back(usual_taps ? 3 : problem.integer(1, axes == 3 ? 2 : 5));
      const int64_t slack = problem.extent(axes == 3 ? 3 : axis + 1 == axes ? 18 : 6, 6, 26);
      const int64_t padding = along(window.pad_begin, axis, 0) + along(window.pad_end, axis, 0);
      const int64_t reach = (taps.back() - 1) * along(window.dilation, axis, 1);
      extents.push_back(form.streaming ? slack * along(window.stride, 0, 1)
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
                       int64_t channels, const Expect& expect) {
  const Result<V> variant = create<V>(problem, params);
  QLANE_RETURN_IF_ERROR(variant.status());
  auto whole = V::op_params(params);
  const Shape& shape = chunk.shape();
  const int64_t frames = shape[1] / along(whole.window.stride, 0, 1);
  const Tensor history(chunk.coding(), unfixed(*variant).history_shape(shape[0]));
  QLANE_RETURN_IF_ERROR(unfixed(*variant).reset(history));
  const Tensor outputs[] = {problem.values(kCoding<Out<V>>, {shape[0], frames, channels}),
                            problem.values(kCoding<Out<V>>, {shape[0], frames, channels})};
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
  if constexpr (!HasFixedShapes<V>) {
    QLANE_TRIAL_SET(params, window, draw_window(problem, form.streaming));
    QLANE_TRIAL_SET(params, groups,
                    form.depthwise ? problem.extent(70, 32, 256) : 1 + int{problem.one_in(3)});
  }
  const Window window = V::op_params(params).window;
  const int64_t groups = V::op_params(params).groups;
  const ConvShapes drawn(problem, form, window, groups);
  const Tensor input = input_for<V>(problem, drawn.input);
  const Shape shape = weight_shape<V>(drawn.weights);
  const size_t axis = form.layout == Layout::kChannelsFirst ? 1 : shape.rank() - 1;
  const int64_t channels = form.transposed ? groups * shape[axis] : shape[0];
  const Tensor weights = draw_layer<V>(problem, params, shape, channels);

  const auto expect = [&](const auto& given, const Tensor& from, Expected& to) {
    reference_conv<V>(given, from, to);
    if constexpr (std::is_same_v<In<V>, f32>) {
      const auto channel_of = [&](int64_t index) {
        const Shape at = reference::position_of(shape, index);
        return form.transposed ? (at[0] / (shape[0] / groups) * shape[axis]) + at[axis] : at[0];
      };
      allow_float_sums(given, weights, from, channels, channel_of,
                       reference_conv<V, ConvParams<f32, f32>>, to);
    }
  };
  // Each weight meets each output pixel, or in a transposed layer each input pixel.
  const auto count_pixels = [&](const Shape& tensor) {
    problem.outcome().multiply_adds =
        static_cast<double>(weights.size() * tensor.elements()) / static_cast<double>(tensor[axis]);
  };
  if constexpr (IsStreaming<V>) {
    count_pixels({input.shape()[0], input.shape()[1] / along(window.stride, 0, 1), 1});
    return exercise_stream<V>(problem, params, input, channels, expect);
  } else {
    const Status status = exercise<V>(problem, params, kCoding<O>, expect, input);
    if (status.ok()) count_pixels(form.transposed ? input.shape() : problem.outcome().output);
    return status;
  }
}

}  // namespace qlane::trial
