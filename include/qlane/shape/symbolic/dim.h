// A dimension that may be unknown until a model runs.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "qlane/core/status.h"
#include "qlane/shape/broadcast.h"

namespace qlane::symbolic {

// The value of each symbol.
using Bindings = std::map<std::string, int64_t, std::less<>>;

// An integer, a named symbol or an expression. It is immutable and cheap to copy. Arithmetic is
// that of int64_t, and folds constants: (Dim("n") + 2 - 3) / 1 is n - 1. What overflows or divides
// by zero stays an expression, which evaluate() refuses.
class Dim {
 public:
  // An expression of more terms becomes "?", which has no value and equals only its own copies.
  // Operands are shared, so a deep graph could otherwise double the work with each layer.
  static constexpr size_t kMaxTerms = 1024;

  template <std::integral T>
  Dim(T value) noexcept : value_(static_cast<int64_t>(value)) {}
  Dim(std::string name);
  Dim(const char* name) : Dim(std::string(name)) {}

  // For two that are equal or of which one is 1: the other one.
  static Dim broadcast(const Dim& a, const Dim& b) { return apply(Kind::kBroadcast, a, b); }

  std::optional<int64_t> constant() const noexcept {
    return node_ ? std::nullopt : std::optional(value_);
  }
  bool is_symbol() const noexcept { return kind() == Kind::kSymbol; }

  Result<int64_t> evaluate(const Bindings& bindings) const;
  std::string to_string() const;

  // By structure: a + b differs from b + a.
  bool operator==(const Dim& other) const noexcept;

  friend Dim operator+(const Dim& a, const Dim& b) { return sum(a, b); }
  friend Dim operator-(const Dim& a, const Dim& b) {
    if (a == b) return 0;
    return b.is_negatable() ? sum(a, -b.value_) : apply(Kind::kSubtract, a, b);
  }
  friend Dim operator*(const Dim& a, const Dim& b) { return product(a, b); }
  friend Dim operator/(const Dim& a, const Dim& b) { return quotient(a, b); }

 private:
  enum class Kind : uint32_t {
    kInteger,
    kSymbol,
    kOpaque,
    kAdd,
    kSubtract,
    kMultiply,
    kDivide,
    kBroadcast
  };
  struct Node;

  explicit Dim(Node node);

  Kind kind() const noexcept;
  size_t terms() const noexcept;
  bool is_negatable() const noexcept { return !node_ && value_ != INT64_MIN; }
  // The node, if it has this kind and a constant on the right.
  const Node* with_constant(Kind wanted) const noexcept;
  int precedence() const noexcept;
  std::string operand_text(int least_precedence) const;

  static Result<int64_t> compute(Kind kind, int64_t a, int64_t b) noexcept;
  // Folds two constants and nothing else.
  static Dim apply(Kind kind, const Dim& a, const Dim& b);
  static Dim sum(const Dim& a, const Dim& b);
  static Dim product(const Dim& a, const Dim& b);
  static Dim quotient(const Dim& a, const Dim& b);

  int64_t value_ = 0;
  std::shared_ptr<const Node> node_;  // null for an integer
};

struct Dim::Node {
  Kind kind;
  std::string name = {};
  Dim left = 0;
  Dim right = 0;
  size_t terms = 1;
};

inline Dim::Dim(Node node) : node_(std::make_shared<const Node>(std::move(node))) {}
inline Dim::Dim(std::string name) : Dim(Node{Kind::kSymbol, std::move(name)}) {}

inline Dim::Kind Dim::kind() const noexcept { return node_ ? node_->kind : Kind::kInteger; }
inline size_t Dim::terms() const noexcept { return node_ ? node_->terms : 1; }

inline const Dim::Node* Dim::with_constant(Kind wanted) const noexcept {
  return kind() == wanted && node_->right.constant() ? node_.get() : nullptr;
}

inline bool Dim::operator==(const Dim& other) const noexcept {
  if (node_ == other.node_) return value_ == other.value_;
  if (kind() != other.kind() || kind() == Kind::kOpaque) return false;
  const Node& theirs = *other.node_;
  return node_->name == theirs.name && node_->left == theirs.left && node_->right == theirs.right;
}

inline Result<int64_t> Dim::compute(Kind kind, int64_t a, int64_t b) noexcept {
  bool overflows = false;
  if (kind == Kind::kAdd) {
    overflows = __builtin_add_overflow(a, b, &a);
  } else if (kind == Kind::kSubtract) {
    overflows = __builtin_sub_overflow(a, b, &a);
  } else if (kind == Kind::kMultiply) {
    overflows = __builtin_mul_overflow(a, b, &a);
  } else if (kind == Kind::kDivide) {
    if (b == 0) return Status{Code::kInvalidValue, "bindings", "a divisor is 0"};
    overflows = a == INT64_MIN && b == -1;
    if (!overflows) a /= b;
  } else {
    QLANE_RETURN_IF_ERROR(detail::broadcast_extent(a, "bindings", b));
  }
  if (overflows) return Status{Code::kTooLarge, "bindings", "a dimension overflows"};
  return a;
}

inline Dim Dim::apply(Kind kind, const Dim& a, const Dim& b) {
  if (a.constant() && b.constant()) {
    if (const Result<int64_t> value = compute(kind, a.value_, b.value_)) return *value;
  }
  const size_t terms = a.terms() + b.terms();
  return Dim(terms > kMaxTerms ? Node{Kind::kOpaque, "?"} : Node{kind, {}, a, b, terms});
}

// In sums and products a constant goes to the right, where it meets the next one.
inline Dim Dim::sum(const Dim& a, const Dim& b) {
  if (a.constant() && !b.constant()) return sum(b, a);
  if (b == 0) return a;
  if (const Node* inner = a.with_constant(Kind::kAdd)) {
    if (const Dim both = apply(Kind::kAdd, inner->right, b); both.constant()) {
      return sum(inner->left, both);
    }
  }
  return apply(Kind::kAdd, a, b);
}

inline Dim Dim::product(const Dim& a, const Dim& b) {
  if (a.constant() && !b.constant()) return product(b, a);
  if (b == 0) return 0;
  if (b == 1) return a;
  for (const Kind kind : {Kind::kMultiply, Kind::kAdd}) {
    const Node* inner = a.with_constant(kind);
    if (inner == nullptr) continue;
    const Dim both = apply(Kind::kMultiply, inner->right, b);
    if (!both.constant()) continue;
    return kind == Kind::kAdd ? sum(product(inner->left, b), both) : product(inner->left, both);
  }
  return apply(Kind::kMultiply, a, b);
}

inline Dim Dim::quotient(const Dim& a, const Dim& b) {
  if (b == 1) return a;
  if (b.constant() > 0) {
    const Node* inner = a.with_constant(Kind::kMultiply);
    if (inner != nullptr && inner->right.value_ % b.value_ == 0) {
      return product(inner->left, inner->right.value_ / b.value_);
    }
    inner = a.with_constant(Kind::kDivide);
    if (inner != nullptr) {
      const Dim both = apply(Kind::kMultiply, inner->right, b);
      if (both.constant()) return apply(Kind::kDivide, inner->left, both);
    }
  }
  return apply(Kind::kDivide, a, b);
}

inline Result<int64_t> Dim::evaluate(const Bindings& bindings) const {
  if (constant()) return value_;
  if (kind() == Kind::kOpaque) return Status{Code::kTooLarge, "dimension", "has too many terms"};
  if (is_symbol()) {
    const auto found = bindings.find(node_->name);
    if (found == bindings.end()) return Status{Code::kMissing, "bindings", "a symbol has no value"};
    return found->second;
  }
  const Result<int64_t> left = node_->left.evaluate(bindings);
  QLANE_RETURN_IF_ERROR(left.status());
  const Result<int64_t> right = node_->right.evaluate(bindings);
  QLANE_RETURN_IF_ERROR(right.status());
  return compute(kind(), *left, *right);
}

inline int Dim::precedence() const noexcept {
  if (kind() == Kind::kAdd || kind() == Kind::kSubtract) return 0;
  return kind() == Kind::kMultiply || kind() == Kind::kDivide ? 1 : 2;
}

inline std::string Dim::operand_text(int least_precedence) const {
  return precedence() < least_precedence ? '(' + to_string() + ')' : to_string();
}

inline std::string Dim::to_string() const {
  if (constant()) return std::to_string(value_);
  if (terms() == 1) return node_->name;
  const Dim& right = node_->right;
  if (kind() == Kind::kBroadcast) {
    return "broadcast(" + node_->left.to_string() + ", " + right.to_string() + ")";
  }
  const std::string left = node_->left.operand_text(precedence());
  if (kind() == Kind::kAdd && right.is_negatable() && right.value_ < 0) {
    return left + " - " + std::to_string(-right.value_);
  }
  constexpr const char* kSigns[] = {" + ", " - ", " * ", " / "};
  return left + kSigns[static_cast<int>(kind()) - static_cast<int>(Kind::kAdd)] +
         right.operand_text(precedence() + 1);
}

// Names the extents that only a run can tell: unknown_1, unknown_2 and so on. Choose a prefix that
// the model's own symbols do not have.
class SymbolGenerator {
 public:
  explicit SymbolGenerator(std::string prefix = "unknown_") : prefix_(std::move(prefix)) {}

  Dim next() { return prefix_ + std::to_string(++count_); }

 private:
  std::string prefix_;
  uint64_t count_ = 0;
};

}  // namespace qlane::symbolic
