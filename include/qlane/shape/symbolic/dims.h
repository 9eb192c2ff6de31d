// A shape whose dimensions may be symbolic.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "qlane/core/shape.h"
#include "qlane/shape/symbolic/dim.h"

namespace qlane::symbolic {

// Outermost axis first, and of any rank: Dims{"batch", 512}.
class Dims {
 public:
  Dims() = default;
  Dims(std::initializer_list<Dim> dims) : dims_(dims) {}
  explicit Dims(std::vector<Dim> dims) noexcept : dims_(std::move(dims)) {}
  explicit Dims(const Shape& shape) : dims_(shape.begin(), shape.end()) {}

  size_t rank() const noexcept { return dims_.size(); }
  const Dim& operator[](size_t axis) const noexcept { return dims_[axis]; }
  Dim& operator[](size_t axis) noexcept { return dims_[axis]; }
  const Dim& back() const noexcept { return dims_.back(); }
  auto begin() const noexcept { return dims_.begin(); }
  auto end() const noexcept { return dims_.end(); }
  void push_back(Dim dim) { dims_.push_back(std::move(dim)); }

  // If every dimension is an integer. As always, a Shape keeps no extents past kMaxRank.
  std::optional<Shape> constant() const noexcept {
    Shape shape;
    for (const Dim& dim : dims_) {
      if (!dim.constant()) return std::nullopt;
      shape.push_back(*dim.constant());
    }
    return shape;
  }

  // Refuses what no tensor's shape can be, such as a negative extent.
  Result<Shape> evaluate(const Bindings& bindings) const {
    Shape shape;
    for (const Dim& dim : dims_) {
      const Result<int64_t> extent = dim.evaluate(bindings);
      QLANE_RETURN_IF_ERROR(extent.status());
      shape.push_back(*extent);
    }
    QLANE_RETURN_IF_ERROR(detail::check_shape("bindings", shape));
    return shape;
  }

  // For example "[batch, (height + 1) / 2]".
  std::string to_string() const {
    std::string text = "[";
    for (size_t axis = 0; axis < rank(); ++axis) {
      if (axis != 0) text += ", ";
      text += dims_[axis].to_string();
    }
    return text + ']';
  }

  bool operator==(const Dims&) const = default;

 private:
  std::vector<Dim> dims_;
};

}  // namespace qlane::symbolic
