#include "support/tensor.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <iomanip>
#include <sstream>

#include "qlane/reference/positions.h"

namespace qlane::test {

Shape strides_of(const Shape& shape, const TensorLayout& layout) {
  if (layout.row_gap == 0 || layout.strides.rank() != 0) return layout.strides;
  Shape strides = shape;
  int64_t stride = 1;
  for (size_t axis = shape.rank(); axis-- > 0;) {
    strides[axis] = stride;
    stride = (stride * shape[axis]) + (axis + 1 == shape.rank() ? layout.row_gap : 0);
  }
  return strides;
}

size_t reach(const Shape& shape, const TensorLayout& layout, int64_t sign) {
  if (shape.elements() == 0) return 0;
  const Shape strides = reference::strides_of(AnyView(nullptr, shape, strides_of(shape, layout)));
  int64_t elements = 0;
  for (size_t axis = 0; axis < shape.rank(); ++axis) {
    elements += (shape[axis] - 1) * std::max<int64_t>(sign * strides[axis], 0);
  }
  return static_cast<size_t>(elements);
}

size_t span_of(const Shape& shape, const TensorLayout& layout) {
  return shape.elements() == 0 ? 0 : reach(shape, layout, -1) + 1 + reach(shape, layout, 1);
}

Tensor::Tensor(const FormatInfo& format, const Shape& shape, const TensorLayout& layout)
    : format_(&format),
      layout_(layout),
      memory_(span_of(shape, layout) * format.bytes, layout.placement, format.bytes),
      view_(memory_.bytes().data() + (reach(shape, layout, -1) * format.bytes), shape,
            strides_of(shape, layout)) {}

std::byte* Tensor::address(size_t index) const {
  auto rest = static_cast<int64_t>(index);
  int64_t offset = view_.strides().rank() == 0 ? rest : 0;
  for (size_t axis = view_.strides().rank(); axis-- > 0;) {
    offset += rest % shape()[axis] * view_.strides()[axis];
    rest /= shape()[axis];
  }
  return static_cast<std::byte*>(view_.data()) + (offset * static_cast<int64_t>(format_->bytes));
}

void Tensor::generate(const std::function<double(size_t)>& value) {
  const size_t count = size();
  for (size_t index = 0; index < count; ++index) format_->store(address(index), value(index));
}

void Tensor::repeat(const std::vector<double>& pattern) {
  generate([&](size_t index) { return pattern[index % pattern.size()]; });
}

std::string Tensor::difference_from(const Tensor& expected) const {
  const std::span<std::byte> bytes = memory_.bytes();
  if (memory_.margins_untouched() &&
      std::memcmp(bytes.data(), expected.memory_.bytes().data(), bytes.size()) == 0) {
    return "";
  }
  for (size_t index = 0; index < size(); ++index) {
    if (std::memcmp(address(index), expected.address(index), format_->bytes) == 0) continue;
    std::ostringstream text;
    text << std::setprecision(10) << "element " << index << " of " << describe(shape()) << " is "
         << (*this)[index] << ", not " << expected[index];
    return text.str();
  }
  return "a byte outside the view was written";
}

void Tensor::forgive_errors(const Tensor& expected) {
  if (expected.error_bounds.empty()) return;
  generate([&](size_t index) {
    const double value = (*this)[index];
    const double right = expected[index];
    const bool close = std::isfinite(right)
                           ? std::abs(value - right) <= expected.error_bounds[index]
                           : std::isnan(right) && std::isnan(value);
    return close ? right : value;
  });
}

Shape with_extent(Shape shape, size_t axis, int64_t extent) {
  shape[axis] = extent;
  return shape;
}

Shape with_row_length(const Shape& shape, int64_t length) {
  return with_extent(shape, shape.rank() - 1, length);
}

std::string describe(const Shape& shape) {
  std::string text;
  for (const int64_t extent : shape) text += (text.empty() ? "" : ", ") + std::to_string(extent);
  return "[" + text + "]";
}

}  // namespace qlane::test
