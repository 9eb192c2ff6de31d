#include "conformance/tensor.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <iterator>
#include <stdexcept>

#include "conformance/decode.h"

namespace qlane::conformance {
namespace {

using nlohmann::json;

size_t decode_dtype(const json& name) {
  const auto* found = std::ranges::find(kDtypes, decode_text(name));
  if (found == std::end(kDtypes)) throw std::runtime_error(name.dump() + " is unknown");
  return static_cast<size_t>(found - std::begin(kDtypes));
}

template <class T>
std::vector<T> decode_elements(const json& list) {
  if constexpr (IsSubByte<T>) {
    const std::vector<int32_t> values = decode_list<int32_t>(list);
    std::vector<T> packed(storage_size<T>(values.size()));
    for (size_t i = 0; i < values.size(); ++i) {
      T::set(packed.data(), i, values[i]);
      if (T::get(packed.data(), i) != values[i]) throw not_of_type<T>(list[i]);
    }
    return packed;
  } else {
    return decode_list<T>(list);
  }
}

// The nearest 16-bit float, found by bisection: magnitudes rise with their bits. `beyond` is the
// value that the bits of infinity would have as a number.
template <class Half>
Half decode_half(const json& value, int infinity, double beyond) {
  constexpr uint16_t kNan = 0x7FFF;
  const double real = decode_number<float>(value);
  if (std::isnan(real)) return {kNan};
  const auto widen = [=](int bits) -> double {
    return bits == infinity ? beyond : static_cast<float>(Half{static_cast<uint16_t>(bits)});
  };
  int bits = 0;
  for (int step = 0x4000; step != 0; step /= 2) {
    const int next = bits + step;
    if (next > infinity) continue;
    const double middle = (widen(next - 1) + widen(next)) / 2;
    if (std::abs(real) > middle || (std::abs(real) == middle && next % 2 == 0)) bits = next;
  }
  return {static_cast<uint16_t>(std::signbit(real) ? bits | 0x8000 : bits)};
}

Tensor decode_tensor(const json& object) {
  const std::vector<int64_t> extents = decode_key(object, "shape", decode_list<int64_t>);
  // A product in double cannot wrap around to the right count.
  double count = 1;
  for (const int64_t extent : extents) {
    if (extent < 0) throw std::runtime_error("shape: an extent is negative");
    count *= static_cast<double>(extent);
  }
  Elements elements = boost::mp11::mp_with_index<std::size(kDtypes)>(
      decode_key(object, "dtype", decode_dtype), [&](auto index) -> Elements {
        using T = typename std::variant_alternative_t<index, Elements>::value_type;
        return decode_key(object, "data", decode_elements<T>);
      });
  if (static_cast<double>(object.at("data").size()) != count) {
    throw std::runtime_error("data: its length does not match the shape");
  }
  return {.shape = Shape(extents), .elements = std::move(elements)};
}

}  // namespace

template <>
Float16 decode_number<Float16>(const json& value) {
  return decode_half<Float16>(value, 0x7C00, 0x1p16);
}

template <>
BFloat16 decode_number<BFloat16>(const json& value) {
  return decode_half<BFloat16>(value, 0x7F80, 0x1p128);
}

template <>
Bool decode_number<Bool>(const json& value) {
  const auto number = decode_number<int64_t>(value);
  if (number != 0 && number != 1) throw not_of_type<Bool>(value);
  return {number == 1};
}

Tensors decode_tensors(const json& object) {
  Tensors tensors;
  for (const auto& entry : object.get_ref<const json::object_t&>()) {
    tensors[entry.first] = decode_key(object, entry.first, decode_tensor);
  }
  return tensors;
}

}  // namespace qlane::conformance
