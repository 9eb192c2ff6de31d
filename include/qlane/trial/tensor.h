// Tensors whose element type is a run-time value, so that most of the harness is compiled once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <utility>

#include "qlane/core/formats.h"
#include "qlane/core/granular_params.h"
#include "qlane/core/view.h"
#include "qlane/reference/granular_quantize.h"

namespace qlane::trial {

// How the values of a format are stored.
struct Coding {
  size_t bits = 0;
  Encoding encoding = Encoding::kPlain;
  int32_t fixed_zero_point = 0;
  int64_t min = 0;  // both are 0 for floats
  int64_t max = 0;
  double (*load)(const void* data, size_t index) = nullptr;
  void (*store)(void* data, size_t index, double value) = nullptr;

  bool is_float() const { return min == max; }
  size_t bytes(size_t elements) const { return ((elements * bits) + 7) / 8; }
};

template <class T>
double load_value(const void* data, size_t index) {
  const auto* values = static_cast<const T*>(data);
  if constexpr (IsSubByte<T>) {
    return T::get(values, index);
  } else if constexpr (std::is_arithmetic_v<T>) {
    return static_cast<double>(values[index]);
  } else {
    return static_cast<float>(values[index]);
  }
}

template <class T>
void store_value(void* data, size_t index, double value) {
  auto* values = static_cast<T*>(data);
  if constexpr (IsSubByte<T>) {
    T::set(values, index, static_cast<int32_t>(value));
  } else if constexpr (std::is_arithmetic_v<T>) {
    values[index] = static_cast<T>(value);
  } else {
    values[index] = reference::nearest<T>(static_cast<float>(value));
  }
}

template <class F>
constexpr Coding coding_of() {
  using T = StorageOf<F>;
  Coding coding = {kValueBits<T>, F::kEncoding,  F::kFixedZeroPoint, 0, 0,
                   load_value<T>, store_value<T>};
  if constexpr (IsSubByte<T>) {
    coding.min = T::kMin;
    coding.max = T::kMax;
  } else if constexpr (std::is_integral_v<T>) {
    coding.min = std::numeric_limits<T>::min();
    coding.max = std::numeric_limits<T>::max();
  }
  return coding;
}

template <class F>
inline constexpr Coding kCoding = coding_of<F>();
template <class T>
inline constexpr Coding kPlain = coding_of<Format<T, Encoding::kPlain>>();

// Dense. Copies share their elements.
class Tensor {
 public:
  Tensor(const Coding& coding, const Shape& shape)
      : Tensor(coding, shape,
               std::shared_ptr<std::byte[]>(new std::byte[coding.bytes(shape.elements())]())) {}
  Tensor(const Coding& coding, const Shape& shape, std::shared_ptr<std::byte[]> memory)
      : coding_(coding), shape_(shape), memory_(std::move(memory)) {}

  const Coding& coding() const { return coding_; }
  const Shape& shape() const { return shape_; }
  size_t size() const { return shape_.elements(); }
  std::span<std::byte> bytes() const { return {memory_.get(), coding_.bytes(size())}; }

  double operator[](size_t index) const { return coding_.load(memory_.get(), index); }
  void set(size_t index, double value) const { coding_.store(memory_.get(), index, value); }

  // Sets each element to value(its index).
  template <class F>
  const Tensor& fill(const F& value) const {
    for (size_t i = 0, count = size(); i < count; ++i) set(i, static_cast<double>(value(i)));
    return *this;
  }

  // A tensor of `shape` with its own copy of the elements from `first` on.
  Tensor part(size_t first, const Shape& shape) const {
    return Tensor(coding_, shape).fill([&](size_t i) { return (*this)[first + i]; });
  }
  Tensor clone() const { return part(0, shape_); }

  // T is the type that the coding stores.
  template <class T>
  std::span<T> span() const {
    return {reinterpret_cast<T*>(memory_.get()), bytes().size() / sizeof(T)};
  }
  template <class T>
  operator View<T>() const {
    return {span<T>().data(), shape_};
  }

 private:
  Coding coding_;
  Shape shape_;
  std::shared_ptr<std::byte[]> memory_;
};

inline std::string to_string(const Shape& shape) {
  std::string text;
  for (const int64_t extent : shape)
    text.append(text.empty() ? "" : ",").append(std::to_string(extent));
  return std::string("[").append(text).append("]");
}

}  // namespace qlane::trial
