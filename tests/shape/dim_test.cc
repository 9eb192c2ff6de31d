#include <doctest/doctest.h>

#include "qlane/shape/symbolic/dims.h"
#include "support/checks.h"
#include "support/random.h"

namespace qlane::test::shape_dim_test {
namespace {

using symbolic::Dim;
using symbolic::Dims;

TEST_CASE("Dim: compares by structure") {
  const Dim a = "a";
  const Dim b = "b";
  CHECK(Dim(3) == 3);
  CHECK(Dim(3) != 4);
  CHECK(a == Dim("a"));
  CHECK(a != b);
  CHECK(a != 0);
  CHECK(Dim("3") != 3);
  CHECK((a + b) / 2 == (Dim("a") + "b") / 2);
  CHECK(a + b != b + a);
  CHECK(a + b != a * b);
  CHECK(a + 1 != a + 2);
  CHECK(a.is_symbol());
  CHECK(!(a + 1).is_symbol());
  CHECK(!a.constant());
}

TEST_CASE("Dim: folds constants, and prints the parentheses that matter") {
  const Dim a = "a";
  const Dim b = "b";
  const std::pair<Dim, std::string> cases[] = {{(Dim(7) + 2) * 3 / 2 - 1, "12"},
                                               {Dim::broadcast(1, 5), "5"},
                                               {(a + 2 - 3) / 1, "a - 1"},
                                               {1 + (a - 1), "a"},
                                               {(a - 1) * 2 + 2, "a * 2"},
                                               {2 * a * 6 / 4, "a * 3"},
                                               {a / 2 / 3, "a / 6"},
                                               {a / 2 * 2, "a / 2 * 2"},
                                               {a * 0 + (b - Dim(b)), "0"},
                                               {(a + 1) / 2, "(a + 1) / 2"},
                                               {a - (b + 1), "a - (b + 1)"},
                                               {a * (b / 2), "a * (b / 2)"},
                                               {Dim::broadcast(a + 1, b), "broadcast(a + 1, b)"}};
  for (const auto& [dim, text] : cases) CHECK(dim.to_string() == text);
  CHECK(Dims{"batch", 4, a * b}.to_string() == "[batch, 4, a * b]");
  CHECK(Dims{}.to_string() == "[]");
}

std::pair<Dim, int64_t> draw_expression(int depth, const symbolic::Bindings& bindings,
                                        Random& random) {
  if (depth == 0 || random.one_in(5)) {
    const char* name = random.pick({"a", "b"});
    const int64_t value = random.integer(-4, 6);
    return random.one_in(3) ? std::pair(Dim(name), bindings.at(name))
                            : std::pair(Dim(value), value);
  }
  const auto [left, x] = draw_expression(depth - 1, bindings, random);
  const auto [right, y] = draw_expression(depth - 1, bindings, random);
  switch (random.integer(0, y == 0 ? 2 : 3)) {
    case 0:
      return {left + right, x + y};
    case 1:
      return {left - right, x - y};
    case 2:
      return {left * right, x * y};
    default:
      return {left / right, x / y};
  }
}

TEST_CASE("Dim: folding never changes a value") {
  Random random("folding");
  for (int trial = 0; trial < 400; ++trial) {
    const symbolic::Bindings bindings = {{"a", random.integer(0, 9)}, {"b", random.integer(0, 9)}};
    const auto [dim, expected] = draw_expression(4, bindings, random);
    INFO(dim.to_string());
    const Result<int64_t> value = dim.evaluate(bindings);
    require_ok(value.status());
    CHECK(*value == expected);
  }
}

TEST_CASE("Dim: evaluation refuses what has no value") {
  const auto check = [](const Dim& dim, Code code) {
    check_refused(Dims{dim}.evaluate({{"a", 2}, {"b", 3}}).status(), "bindings", code);
  };
  const Dim a = "a";
  check(a + "c", Code::kMissing);
  check(a / (a - 2), Code::kInvalidValue);
  check(Dim(1) / 0, Code::kInvalidValue);
  check(a * INT64_MAX, Code::kTooLarge);
  check(Dim(INT64_MAX) + 1, Code::kTooLarge);
  check(a - INT64_MIN, Code::kTooLarge);
  check(Dim(INT64_MIN) / -1, Code::kTooLarge);
  check(Dim::broadcast(a, "b"), Code::kWrongExtent);
  check(a - 3, Code::kOutOfRange);
}

TEST_CASE("Dim: an expression stops growing at its limit") {
  const auto doubled = [](int times) {
    Dim dim = "a";
    for (int i = 0; i < times; ++i) dim = dim + dim;
    return dim;
  };
  CHECK(*doubled(10).evaluate({{"a", 3}}) == 3 * Dim::kMaxTerms);
  const Dim opaque = doubled(11);
  CHECK(opaque.to_string() == "?");
  CHECK(Dims{opaque} == Dims{opaque});
  CHECK(opaque != doubled(11));
  check_refused(doubled(1000).evaluate({{"a", 3}}).status(), "dimension", Code::kTooLarge);
}

TEST_CASE("SymbolGenerator: each symbol is new") {
  symbolic::SymbolGenerator symbols;
  CHECK(symbols.next() == "unknown_1");
  CHECK(symbols.next() == "unknown_2");
  CHECK(symbolic::SymbolGenerator("n").next() == "n1");
}

}  // namespace
}  // namespace qlane::test::shape_dim_test
