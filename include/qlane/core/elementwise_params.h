// The parameters of the operators that treat each element on its own. Their formulas use
//   real(q) = f32(q - zero_point) * scale, with an exact subtraction
//   stored(v) = clamp(saturate(round_half_even(v * (1 / output.scale)) + output.zero_point))
// Each float operation is rounded to f32, and stored(NaN) is stored(0). For f32, real(v) is v and
// stored(v) is clamp(v).
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "qlane/core/formats.h"
#include "qlane/core/quantization.h"
#include "qlane/core/status.h"
#include "qlane/core/target.h"

namespace qlane {

// stored(real(input))
template <class OutputFormat>
struct RequantizeParams {
  Quantization input = {};
  Quantization output = {};
  Clamp<StorageOf<OutputFormat>> clamp = {};
  Target target = Target::kBest;
};

enum class Arithmetic : uint32_t { kAdd, kMul };

// stored(real(a) + real(b)), or stored(real(a) * real(b))
template <class OutputFormat>
struct BinaryParams {
  Quantization a = {};
  Quantization b = {};
  Quantization output = {};
  Clamp<StorageOf<OutputFormat>> clamp = {};
  Target target = Target::kBest;
};

enum class Function : uint32_t {
  kSigmoid,
  kTanh,
  kExp,
  kGelu,       // x * (1 + erf(x / sqrt(2))) / 2
  kGeluTanh,   // x * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x^3))) / 2
  kSilu,       // x * sigmoid(x)
  kHardSwish,  // x * min(max(x + 3, 0), 6) / 6
  kSqrt,       // NaN below 0
};

struct ActivationParams {
  Function function = Function::kSigmoid;
  Target target = Target::kBest;
};

// Refers to anything that maps a double to a number, such as a lambda. That must outlive the call
// that receives it.
class RealFunction {
 public:
  constexpr RealFunction() noexcept = default;
  constexpr RealFunction(double (*function)(double)) noexcept : plain_(function) {}
  template <class F>
    requires(std::is_invocable_r_v<double, const F&, double> &&
             !std::is_convertible_v<const F&, double (*)(double)> &&
             !std::is_same_v<F, RealFunction>)
  constexpr RealFunction(const F& f) noexcept
      : object_(&f), call_([](const void* object, double x) -> double {
          return (*static_cast<const F*>(object))(x);
        }) {}
  // A lambda without captures is kept as a pointer to its function, and so may be a temporary.
  template <class F>
    requires(std::is_class_v<F> && std::is_convertible_v<const F&, double (*)(double)>)
  constexpr RealFunction(const F& f) noexcept : plain_(f) {}

  constexpr explicit operator bool() const noexcept {
    return plain_ != nullptr || call_ != nullptr;
  }
  double operator()(double x) const { return plain_ != nullptr ? plain_(x) : call_(object_, x); }

 private:
  double (*plain_)(double) = nullptr;
  const void* object_ = nullptr;
  double (*call_)(const void*, double) = nullptr;
};

// stored(f32(function(real(input)))), with the function in double precision.
template <class OutputFormat>
struct LookupParams {
  Function function = Function::kSigmoid;
  RealFunction custom = {};  // if given, it replaces `function`
  Quantization input = {};
  Quantization output = {};
  Clamp<StorageOf<OutputFormat>> clamp = {};
  Target target = Target::kBest;
};

struct WhereParams {
  Target target = Target::kBest;
};

namespace detail {

inline constexpr size_t kFunctionCount = static_cast<size_t>(Function::kSqrt) + 1;

constexpr Status check_function(Function function) noexcept {
  if (static_cast<size_t>(function) < kFunctionCount) return {};
  return {Code::kInvalidValue, "function", "is not a Function"};
}

}  // namespace detail
}  // namespace qlane
