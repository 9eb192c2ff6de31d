// cadence::avg_pool2d and quantized_max_pool2d. input is [N, C, H, W] or, with channel_last,
// [N, H, W, C]. output has its layout and type. Both are dense.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>

#include "qlane/compat/cadence/context.h"
#include "qlane/compat/cadence/window.h"
#include "qlane/ops/pool.h"

namespace qlane::cadence {

// Each list is a pair or, apart from kernel_size, empty for its default. The default stride is the
// kernel size. The padding is at most half of it.
struct AvgPool2dAttributes {
  Shape kernel_size = {};
  Shape stride = {};
  Shape padding = {};
  bool ceil_mode = false;
  bool count_include_pad = true;  // ignored for floats, which never count their padding
  std::optional<int64_t> divisor_override = {};
  int32_t in_zero_point = 0;  // what the counted padding of an integer input holds
  bool channel_last = false;
};

struct MaxPool2dAttributes {
  Shape kernel_size = {};
  Shape stride = {};
  Shape padding = {};
  Shape dilation = {};
  bool ceil_mode = false;
  bool channel_last = false;
};

}  // namespace qlane::cadence

namespace qlane::detail {

template <class Params, class Attributes>
constexpr Status read_cadence_pool(const Attributes& attributes, const Shape& dilation,
                                   Params& params) noexcept {
  const Shape& kernel = attributes.kernel_size;
  QLANE_RETURN_IF_ERROR(check_count("kernel_size", kernel.rank(), 2));
  QLANE_RETURN_IF_ERROR(check_window_values("kernel_size", kernel, 1));
  QLANE_RETURN_IF_ERROR(check_cadence_list("stride", attributes.stride, 2, 1));
  QLANE_RETURN_IF_ERROR(check_cadence_list("padding", attributes.padding, 2, 0));
  for (size_t axis = 0; axis < attributes.padding.rank(); ++axis) {
    QLANE_RETURN_IF_ERROR(check_within("padding", attributes.padding[axis], {0, kernel[axis] / 2}));
  }
  QLANE_RETURN_IF_ERROR(check_cadence_list("dilation", dilation, 2, 1));
  params.kernel = kernel;
  params.window.stride = attributes.stride.rank() == 0 ? kernel : attributes.stride;
  params.window.dilation = dilation;
  params.window.pad_begin = params.window.pad_end = attributes.padding;
  params.ceil_mode = attributes.ceil_mode;
  params.layout = cadence_layout(attributes.channel_last);
  return {};
}

template <class Params, class Attributes>
Result<Shape> cadence_pool_shape(const Shape& input, const Attributes& attributes,
                                 const Shape& dilation) noexcept {
  Params params;
  QLANE_RETURN_IF_ERROR(read_cadence_pool(attributes, dilation, params));
  const Result<PoolGeometry> geometry = pool_geometry(params);
  return geometry ? pool_output_shape(*geometry, input) : geometry.status();
}

template <class T>
Result<MaxPool<FormatOf<T>>> cadence_pool(const cadence::MaxPool2dAttributes& attributes,
                                          Target target) noexcept {
  static_assert(std::is_integral_v<T>, "quantized_max_pool2d takes integers");
  MaxPoolParams params = {.target = target};
  QLANE_RETURN_IF_ERROR(read_cadence_pool(attributes, attributes.dilation, params));
  return MaxPool<FormatOf<T>>::create(params);
}

template <class T>
Result<AvgPool<FormatOf<T>>> cadence_pool(const cadence::AvgPool2dAttributes& attributes,
                                          Target target) noexcept {
  AvgPoolParams params = {.target = target};
  QLANE_RETURN_IF_ERROR(read_cadence_pool(attributes, {}, params));
  QLANE_RETURN_IF_ERROR(check_averaged_cells("kernel_size", params.kernel[0], params.kernel[1]));
  if (attributes.divisor_override == 0) {
    return Status{Code::kInvalidValue, "divisor_override", "must not be 0"};
  }
  params.divisor_override = attributes.divisor_override.value_or(0);
  QLANE_RETURN_IF_ERROR(
      check_within("divisor_override", params.divisor_override, kRangeOf<int32_t>));
  if constexpr (std::is_integral_v<T>) {
    QLANE_RETURN_IF_ERROR(check_within("in_zero_point", attributes.in_zero_point, kRangeOf<T>));
    params.count_include_pad = attributes.count_include_pad;
    params.input.zero_point = params.output.zero_point = attributes.in_zero_point;
  }
  return AvgPool<FormatOf<T>>::create(params, Dividend::kStoredValues);
}

template <class T, class Attributes>
size_t cadence_pool_workspace(const Shape& input, const Attributes& attributes,
                              Target target) noexcept {
  const auto op = cadence_pool<T>(attributes, target);
  return op ? op->workspace_bytes(input) : 0;
}

template <class T, class Attributes>
Status run_cadence_pool(const View<const T>& input, const Attributes& attributes,
                        const View<T>& output, const compat::Context& context) noexcept {
  const auto op = cadence_pool<T>(attributes, context.target);
  return op ? op->run(input, output, context.workspace) : op.status();
}

}  // namespace qlane::detail

namespace qlane::cadence {

inline Result<Shape> avg_pool2d_output_shape(const Shape& input,
                                             const AvgPool2dAttributes& attributes) noexcept {
  return detail::cadence_pool_shape<AvgPoolParams>(input, attributes, {});
}

// 0 for arguments that the call refuses.
template <class T>
size_t avg_pool2d_workspace_bytes(const Shape& input, const AvgPool2dAttributes& attributes,
                                  Target target = Target::kBest) noexcept {
  return detail::cadence_pool_workspace<T>(input, attributes, target);
}

// Integers are averaged as they are stored, and the true quotient is rounded half to even.
template <class T>
Status avg_pool2d(const View<const T>& input, const AvgPool2dAttributes& attributes,
                  const View<T>& output, const Context& context) noexcept {
  return detail::run_cadence_pool(input, attributes, output, context);
}

inline Result<Shape> quantized_max_pool2d_output_shape(
    const Shape& input, const MaxPool2dAttributes& attributes) noexcept {
  return detail::cadence_pool_shape<MaxPoolParams>(input, attributes, attributes.dilation);
}

// 0 for arguments that the call refuses.
template <class T>
size_t quantized_max_pool2d_workspace_bytes(const Shape& input,
                                            const MaxPool2dAttributes& attributes,
                                            Target target = Target::kBest) noexcept {
  return detail::cadence_pool_workspace<T>(input, attributes, target);
}

template <class T>
Status quantized_max_pool2d(const View<const T>& input, const MaxPool2dAttributes& attributes,
                            const View<T>& output, const Context& context) noexcept {
  return detail::run_cadence_pool(input, attributes, output, context);
}

// These two take the layout from their names. The queries above still take it from channel_last.

template <class T>
Status quantized_max_pool2d_nchw(const View<const T>& input, const MaxPool2dAttributes& attributes,
                                 const View<T>& output, const Context& context) noexcept {
  MaxPool2dAttributes named = attributes;
  named.channel_last = false;
  return quantized_max_pool2d(input, named, output, context);
}

template <class T>
Status quantized_max_pool2d_nhwc(const View<const T>& input, const MaxPool2dAttributes& attributes,
                                 const View<T>& output, const Context& context) noexcept {
  MaxPool2dAttributes named = attributes;
  named.channel_last = true;
  return quantized_max_pool2d(input, named, output, context);
}

}  // namespace qlane::cadence
