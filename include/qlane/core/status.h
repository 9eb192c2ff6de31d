// How qlane reports a refused call. Nothing here throws.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

namespace qlane {

enum class Code : uint32_t {
  kOk,
  kMissing,            // a null pointer or an absent value where one is needed
  kWrongType,          // an element type that the call cannot take
  kWrongRank,          // expected() and actual() are ranks
  kWrongExtent,        // expected() and actual() are extents or counts
  kWrongStride,        // expected() and actual() are strides
  kOutOfRange,         // expected() is the limit that actual() passed
  kInvalidValue,       // detail() gives the rule
  kTooLarge,           // a size or a sum would overflow
  kBufferTooSmall,     // expected() and actual() are bytes
  kOverlap,            // memory that must be separate is shared
  kOutOfMemory,        // create() could not allocate
  kUnsupportedTarget,  // not compiled in, or not on this CPU
};

// Success, or the argument at fault and why. It holds only string literals and numbers, so making
// one is cheap; message() formats the text.
class [[nodiscard]] Status {
 public:
  constexpr Status() noexcept = default;
  constexpr Status(Code code, const char* argument, const char* detail) noexcept
      : code_(code), argument_(argument), detail_(detail) {}
  constexpr Status(Code code, const char* argument, const char* detail, int64_t expected,
                   int64_t actual) noexcept
      : code_(code),
        has_values_(true),
        argument_(argument),
        detail_(detail),
        expected_(expected),
        actual_(actual) {}

  constexpr bool ok() const noexcept { return code_ == Code::kOk; }
  constexpr explicit operator bool() const noexcept { return ok(); }
  constexpr Code code() const noexcept { return code_; }
  // The parameter or field at fault, as the caller spells it: "weights", "output.scale".
  constexpr const char* argument() const noexcept { return ok() ? "" : argument_; }
  constexpr const char* detail() const noexcept { return ok() ? "ok" : detail_; }
  constexpr int64_t expected() const noexcept { return expected_; }
  constexpr int64_t actual() const noexcept { return actual_; }

  // The same failure, for a caller that spells the argument differently.
  constexpr Status renamed(const char* argument) const noexcept {
    Status copy = *this;
    copy.argument_ = argument;
    return copy;
  }

  // For example "bias: wrong number of values (expected 10, got 12)".
  std::string message() const {
    if (ok()) return detail();
    std::string text = std::string(argument_) + ": " + detail_;
    if (!has_values_) return text;
    text += code_ == Code::kOutOfRange ? " (limit " : " (expected ";
    return text + std::to_string(expected_) + ", got " + std::to_string(actual_) + ")";
  }

 private:
  Code code_ = Code::kOk;
  bool has_values_ = false;
  const char* argument_ = nullptr;
  const char* detail_ = nullptr;
  int64_t expected_ = 0;
  int64_t actual_ = 0;
};

// A value, or the Status that says why there is none. Test it before dereferencing it.
template <class T>
class [[nodiscard]] Result {
 public:
  constexpr Result(T value) noexcept : value_(std::move(value)) {}
  constexpr Result(Status failure) noexcept : status_(failure) {}

  constexpr bool ok() const noexcept { return value_.has_value(); }
  constexpr explicit operator bool() const noexcept { return ok(); }
  constexpr Status status() const noexcept { return status_; }

  constexpr T& operator*() & noexcept { return *value_; }
  constexpr const T& operator*() const& noexcept { return *value_; }
  constexpr T operator*() && noexcept { return std::move(*value_); }
  constexpr T* operator->() noexcept { return &*value_; }
  constexpr const T* operator->() const noexcept { return &*value_; }

 private:
  std::optional<T> value_;
  Status status_;
};

}  // namespace qlane

// Returns the Status of `call` from the enclosing function unless it is ok.
#define QLANE_RETURN_IF_ERROR(call)                                                   \
  do {                                                                                \
    if (const ::qlane::Status qlane_status = (call); !qlane_status.ok()) [[unlikely]] \
      return qlane_status;                                                            \
  } while (false)
