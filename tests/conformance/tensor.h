// The tensors of a case, with their element type known only at run time.
#pragma once

#include <boost/mp11/algorithm.hpp>
#include <cstdint>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "qlane/core/float16.h"
#include "qlane/core/shape.h"
#include "qlane/core/sub_byte.h"

namespace qlane::conformance {

// std::vector<bool> has no array to view.
struct Bool {
  bool value = false;
};

// Sub-byte values are packed.
using Elements = boost::mp11::mp_transform<
    std::vector, std::variant<int8_t, uint8_t, int16_t, uint16_t, int32_t, int64_t, Float16, float,
                              double, BFloat16, Bool, Int4x2, Uint4x2, Int2x4, Uint2x4>>;
// In the order of Elements.
inline constexpr std::string_view kDtypes[] = {"int8",  "uint8",   "int16",   "uint16",  "int32",
                                               "int64", "float16", "float32", "float64", "bfloat16",
                                               "bool",  "int4",    "uint4",   "int2",    "uint2"};

template <class T>
inline constexpr std::string_view kDtype =
    kDtypes[boost::mp11::mp_find<Elements, std::vector<T>>::value];

struct Tensor {
  Shape shape;
  Elements elements;

  std::string_view dtype() const { return kDtypes[elements.index()]; }
};

using Tensors = std::map<std::string, Tensor>;

// Decodes an object that maps names to {"dtype", "shape", "data"}. Throws if it is malformed.
Tensors decode_tensors(const nlohmann::json& object);

}  // namespace qlane::conformance
