// Reads JSON values without silent wrapping or truncation, naming the key of a bad one.
#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "conformance/tensor.h"

namespace qlane::conformance {

template <class T>
std::runtime_error not_of_type(const nlohmann::json& value) {
  return std::runtime_error(value.dump() + " is no " + std::string(kDtype<T>));
}

template <class T>
T decode_number(const nlohmann::json& value) {
  if constexpr (std::is_floating_point_v<T>) {
    if (value.is_number()) return static_cast<T>(value.get<double>());
    if (value == "inf" || value == "-inf" || value == "nan") {
      return static_cast<T>(std::stod(value.get<std::string>()));
    }
  } else if (value.is_number_unsigned()) {
    if (std::in_range<T>(value.get<uint64_t>())) return value.get<T>();
  } else if (value.is_number_integer() && std::in_range<T>(value.get<int64_t>())) {
    return value.get<T>();
  }
  throw not_of_type<T>(value);
}

template <>
Float16 decode_number<Float16>(const nlohmann::json& value);
template <>
BFloat16 decode_number<BFloat16>(const nlohmann::json& value);
template <>
Bool decode_number<Bool>(const nlohmann::json& value);

template <class T>
std::vector<T> decode_list(const nlohmann::json& list) {
  std::vector<T> values;
  for (const nlohmann::json& value : list.get_ref<const nlohmann::json::array_t&>()) {
    values.push_back(decode_number<T>(value));
  }
  return values;
}

// Returns decode(object[key]), and puts the key in front of any error.
template <class Decode>
auto decode_key(const nlohmann::json& object, const std::string& key, const Decode& decode) {
  if (!object.contains(key)) throw std::runtime_error(key + ": missing");
  try {
    return decode(object.at(key));
  } catch (const std::exception& error) {
    throw std::runtime_error(key + ": " + error.what());
  }
}

inline std::string decode_text(const nlohmann::json& value) { return value.get<std::string>(); }

}  // namespace qlane::conformance
