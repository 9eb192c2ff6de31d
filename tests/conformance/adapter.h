// What an adapter works with. An adapter passes the arguments of a case to a public entry point and
// returns the outputs. It computes nothing, and refuses only types that the API cannot express.
#pragma once

#include <boost/mp11/algorithm.hpp>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "conformance/tensor.h"
#include "qlane/core/status.h"
#include "qlane/core/target.h"
#include "qlane/core/view.h"

namespace qlane::conformance {

// The call was refused. Any other exception means that the case could not be run.
class Refusal : public std::runtime_error {
 public:
  explicit Refusal(const Status& status)
      : std::runtime_error("refused: " + status.message()), argument_(status.argument()) {}

  std::string_view argument() const { return argument_; }

 private:
  const char* argument_;
};

inline Refusal wrong_type(const char* argument) {
  return Refusal({Code::kWrongType, argument, "no entry point takes this element type"});
}

struct Call {
  std::string variant;  // the upstream overload; the operator's own name if the case names none
  const nlohmann::json& attributes;
  Tensors inputs;
  Target target = Target::kBest;

  // These throw if the attribute is missing or malformed. T is int32_t, int64_t, float or double.
  template <class T>
  T attribute(const char* name) const;
  bool flag(const char* name) const;
  std::string text(const char* name) const;

  bool has(const char* attribute) const;
  // Empty if the case leaves the attribute out.
  Shape list(const char* name) const;

  std::string_view dtype(const char* name) const {
    if (!inputs.contains(name)) throw wrong_type(name);
    return inputs.at(name).dtype();
  }

  size_t rank(const char* name) const {
    return inputs.contains(name) ? inputs.at(name).shape.rank() : 0;
  }

  // An absent view if the case leaves the input out.
  template <class T>
  View<const T> input(const char* name) const {
    if (!inputs.contains(name)) return {};
    const Tensor& tensor = inputs.at(name);
    const auto* values = std::get_if<std::vector<T>>(&tensor.elements);
    if (values == nullptr) throw wrong_type(name);
    return {values->data(), tensor.shape};
  }

  std::runtime_error unknown_variant() const {
    return std::runtime_error("variant: \"" + variant + "\" is unknown");
  }
};

// Returns f(T{}) for the T in the list Types that `dtype` names, or refuses `argument`.
template <class Types, class F>
Tensors with_type(std::string_view dtype, const char* argument, const F& f) {
  std::optional<Tensors> outputs;
  boost::mp11::mp_for_each<Types>([&]<class T>(T element) {
    if (dtype == kDtype<T>) outputs = f(element);
  });
  if (!outputs) throw wrong_type(argument);
  return *std::move(outputs);
}

// Lets `write` fill the one result, or throws the Status that it returns. Without a shape the call
// is still made, since it decides which argument to blame.
template <class T, class Write>
Tensors single_output(const Result<Shape>& found, const Write& write, const char* name = "output") {
  constexpr T kUnwritten = 85;  // not 0, which many cases expect
  const Shape shape = found ? *found : Shape();
  std::vector<T> values(shape.elements(), kUnwritten);
  if (const Status status = write(View<T>(values.data(), shape)); !status) throw Refusal(status);
  return {{name, {.shape = shape, .elements = std::move(values)}}};
}

}  // namespace qlane::conformance
