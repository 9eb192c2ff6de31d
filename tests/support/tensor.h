// A tensor of any format in guarded memory of exactly its size.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "qlane/core/shape.h"
#include "support/format_info.h"
#include "support/guarded_memory.h"

namespace qlane::test {

struct TensorLayout {
  int64_t row_gap = 0;  // unused elements between rows; with 0 the view has no strides
  Placement placement = Placement::kAtEnd;
  Shape strides = {};  // any, negative ones too; they replace row_gap
};

// Rank 0 if the tensor is dense.
Shape strides_of(const Shape& shape, const TensorLayout& layout);
// How many elements a tensor reaches from its first one, in the direction of `sign`.
size_t reach(const Shape& shape, const TensorLayout& layout, int64_t sign);
// Elements from the lowest address to the highest, gaps included.
size_t span_of(const Shape& shape, const TensorLayout& layout);

class Tensor {
 public:
  Tensor(const FormatInfo& format, const Shape& shape, const TensorLayout& layout = {});

  // The same format, shape and layout, with nothing written.
  Tensor blank_copy() const { return {*format_, shape(), layout_}; }

  const FormatInfo& format() const { return *format_; }
  const Shape& shape() const { return view_.shape(); }
  size_t size() const { return shape().elements(); }
  const AnyView& view() const { return view_; }
  const GuardedMemory& memory() const { return memory_; }

  // Indices are row-major and skip the gaps.
  double operator[](size_t index) const { return format_->load(address(index)); }
  void generate(const std::function<double(size_t index)>& value);
  void repeat(const std::vector<double>& pattern);

  // Empty if all bytes, gaps included, equal those of `expected`, which has the same layout.
  std::string difference_from(const Tensor& expected) const;
  // Takes the value of `expected` wherever its error bounds allow the difference.
  void forgive_errors(const Tensor& expected);

  // For an expected sum of floats, how far off each element may be. Empty if bits must be equal.
  std::vector<double> error_bounds;

 private:
  std::byte* address(size_t index) const;

  const FormatInfo* format_;
  TensorLayout layout_;
  GuardedMemory memory_;
  AnyView view_;
};

Shape with_extent(Shape shape, size_t axis, int64_t extent);
Shape with_row_length(const Shape& shape, int64_t length);

// "[2, 3]"
std::string describe(const Shape& shape);

}  // namespace qlane::test
