#include "conformance/compare.h"

#include <cmath>
#include <cstddef>
#include <stdexcept>

#include "conformance/decode.h"

namespace qlane::conformance {
namespace {

using nlohmann::json;

std::string describe_type(const Tensor& tensor) {
  return std::string(tensor.dtype()) +
         json(std::vector(tensor.shape.begin(), tensor.shape.end())).dump();
}

template <class T>
std::string describe_value(T value) {
  return std::isfinite(value) ? json(value).dump() : std::to_string(value);
}

template <class T>
void compare_elements(const std::string& name, const std::vector<T>& actual,
                      const std::vector<T>& expected, const Tolerance& tolerance) {
  size_t unequal = 0;
  for (size_t i = 0; i < expected.size(); ++i) {
    if (actual[i] == expected[i] || (std::isnan(actual[i]) && std::isnan(expected[i]))) continue;
    ++unequal;
    const auto wanted = static_cast<double>(expected[i]);
    const double error = std::abs(static_cast<double>(actual[i]) - wanted);
    const double allowed = tolerance.atol + (tolerance.rtol * std::abs(wanted));
    if (std::isfinite(wanted) && error <= allowed) continue;
    throw std::runtime_error(name + "[" + std::to_string(i) + "]: expected " +
                             describe_value(expected[i]) + ", got " + describe_value(actual[i]));
  }
  const double allowed = std::ceil(tolerance.max_fraction * static_cast<double>(expected.size()));
  if (static_cast<double>(unequal) > allowed) {
    throw std::runtime_error(name + ": " + std::to_string(unequal) + " of " +
                             std::to_string(expected.size()) + " elements differ");
  }
}

// The `count` values of a tensor, in an arithmetic type.
template <class T>
auto numbers(const std::vector<T>& elements, [[maybe_unused]] size_t count) {
  if constexpr (std::is_arithmetic_v<T>) {
    return elements;
  } else if constexpr (std::is_constructible_v<float, T>) {
    return std::vector<float>(elements.begin(), elements.end());
  } else {
    std::vector<int32_t> values(count);
    for (size_t i = 0; i < count; ++i) {
      if constexpr (IsSubByte<T>) {
        values[i] = T::get(elements.data(), i);
      } else {
        values[i] = elements[i].value;
      }
    }
    return values;
  }
}

}  // namespace

Tolerance decode_tolerance(const json& object) {
  const auto number = [&](const char* key) {
    return decode_key(object, key, decode_number<double>);
  };
  if (object.value("exact", false)) return {.max_fraction = 0};
  if (object.contains("lsb"))
    return {.atol = number("lsb"), .max_fraction = number("max_fraction")};
  return {.atol = number("atol"), .rtol = number("rtol")};
}

void compare(const Tensors& actual, const Tensors& expected, const Tolerance& tolerance) {
  if (expected.empty()) throw std::runtime_error("outputs: there is nothing to compare");
  for (const auto& entry : expected) {
    const std::string& name = entry.first;
    const Tensor& wanted = entry.second;
    if (!actual.contains(name)) throw std::runtime_error(name + ": no such output");
    const Tensor& got = actual.at(name);
    if (got.dtype() != wanted.dtype() || got.shape != wanted.shape) {
      throw std::runtime_error(name + ": expected " + describe_type(wanted) + ", got " +
                               describe_type(got));
    }
    std::visit(
        [&]<class Values>(const Values& values) {
          const size_t count = wanted.shape.elements();
          compare_elements(name, numbers(std::get<Values>(got.elements), count),
                           numbers(values, count), tolerance);
        },
        wanted.elements);
  }
}

}  // namespace qlane::conformance
