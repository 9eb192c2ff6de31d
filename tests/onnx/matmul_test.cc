// ONNX's matrix products: half scales, operands too large for the conformance vectors, and
// refusals.
#include "qlane/compat/onnx/matmul.h"

#include <bit>
#include <cmath>
#include <vector>

#include "qlane/reference/matmul.h"
#include "support/compat.h"

namespace qlane::test::onnx_matmul_test {
namespace {

TEST_CASE("Float16: every value converts exactly") {
  for (int bits = 0; bits <= UINT16_MAX; ++bits) {
    const auto actual = static_cast<float>(Float16{static_cast<uint16_t>(bits)});
    const int exponent = (bits >> 10) & 31;
    const auto fraction = static_cast<float>(bits & 1023);
    REQUIRE(std::signbit(actual) == (bits >= 0x8000));
    if (exponent == 31) {
      REQUIRE((fraction == 0 ? std::isinf(actual) : std::isnan(actual)));
    } else {
      REQUIRE(std::abs(actual) == (exponent == 0 ? std::ldexp(fraction, -24)
                                                 : std::ldexp(1024 + fraction, exponent - 25)));
    }
  }
}

struct HalfScales {
  HalfScales(size_t count, Random& random) {
    for (size_t i = 0; i < count; ++i) {
      halves.push_back({static_cast<uint16_t>(random.integer(0x2800, 0x3000))});
      floats.push_back(static_cast<float>(halves.back()));
    }
  }

  std::vector<Float16> halves;
  std::vector<float> floats;
};

TEST_CASE("onnx QLinearMatMul: several slabs, with half scales for each row and column") {
  constexpr int64_t kColumns = 530;
  Random random("onnx matmul");
  const Dense<uint8_t> a({2, 5, 1031}, random);
  const Dense<int8_t> b({1031, kColumns}, random);
  const Dense<uint8_t> a_zero_point({5}, random, 100, 150);
  const Dense<int8_t> b_zero_point({1, kColumns}, random, -20, 20);
  const HalfScales a_scale(10, random);
  const HalfScales b_scale(kColumns, random);
  const Float16 y_scale = {0x4D00};
  const uint8_t y_zero_point = 131;
  const Dense<uint8_t> expected({2, 5, kColumns});
  reference::matmul<asym8u, asym8s, asym8u>({.output = {20, y_zero_point}}, a.in(), b.in(),
                                            expected.out(),
                                            {.a_scales = {a_scale.floats.data(), {2, 5}},
                                             .a_zero_points = a_zero_point.in(),
                                             .b_scales = {b_scale.floats.data(), {kColumns}},
                                             .b_zero_points = b_zero_point.in()});
  const onnx::QLinearMatMulInputs<uint8_t, int8_t, uint8_t, Float16> in = {
      .a = a.in(),
      .a_scale = {a_scale.halves.data(), {2, 5, 1}},
      .a_zero_point = a_zero_point.in(),
      .b = b.in(),
      .b_scale = {b_scale.halves.data(), {kColumns}},
      .b_zero_point = b_zero_point.in(),
      .y_scale = {&y_scale, {}},
      .y_zero_point = {&y_zero_point, {}}};
  check_entry_point<uint8_t>(
      expected, onnx::QLinearMatMul_output_shape(a.shape(), b.shape()),
      [&](Target target) {
        return onnx::QLinearMatMul_workspace_bytes<uint8_t, int8_t, uint8_t, Float16>(
            a.shape(), b.shape(), target);
      },
      [&](const View<uint8_t>& y, const onnx::Context& context) {
        return onnx::QLinearMatMul(in, y, context);
      },
      random);
}

TEST_CASE("onnx matmul: vectors lose their axis") {
  CHECK(*onnx::MatMulInteger_output_shape({4}, {4}) == Shape{});
  CHECK(*onnx::MatMulInteger_output_shape({4}, {2, 4, 3}) == Shape{2, 3});
  CHECK(*onnx::MatMulInteger_output_shape({2, 3, 4}, {4}) == Shape{2, 3});
}

struct MatMulIntegerCall : onnx::MatMulIntegerInputs<uint8_t, int8_t> {
  View<int32_t> output = {};
  onnx::Context context = {};

  Status operator()() const { return onnx::MatMulInteger(*this, output, context); }
};

TEST_CASE("onnx MatMulInteger: refuses bad arguments by their upstream names") {
  using Call = MatMulIntegerCall;
  const Dense<uint8_t> a({2, 3, 4});
  const Dense<int8_t> b({4, 5});
  const Refusals<Call, int32_t> refuses(
      {{a.in(), b.in(), {a.in().data(), {3}}, {b.in().data(), {5}}}}, {2, 3, 5},
      onnx::MatMulInteger_workspace_bytes<uint8_t, int8_t>(a.shape(), b.shape()));
  refuses.view("A", &Call::A, {{}, {-3, 4}});
  refuses.view("B", &Call::B, {{}, {5}, {5, 4}, {3, 4, 5}});
  refuses.view("a_zero_point", &Call::a_zero_point, {{4}, {2, 3}, {3, 3, 1}, {1, 2, 3, 1}});
  refuses.view("b_zero_point", &Call::b_zero_point, {{0}, {4}, {5, 1}, {2, 1, 5}});
  refuses.output_and_context("Y");
}

struct QLinearMatMulCall : onnx::QLinearMatMulInputs<int8_t, int8_t> {
  View<int8_t> output = {};
  onnx::Context context = {};

  Status operator()() const { return onnx::QLinearMatMul(*this, output, context); }
};

TEST_CASE("onnx QLinearMatMul: refuses bad arguments by their upstream names") {
  using Call = QLinearMatMulCall;
  const int8_t bytes[20] = {};
  const float scales[] = {1e-30F, 1, 1, 1, 1, 1e30F, INFINITY, 0};
  const View<const float> one = {scales + 1, {}};
  const View<const int8_t> zero = {bytes, {}};
  const Refusals<Call, int8_t> refuses(
      {{{bytes, {3, 4}}, one, zero, {bytes, {4, 5}}, one, zero, one, zero}}, {3, 5},
      onnx::QLinearMatMul_workspace_bytes<int8_t, int8_t>({3, 4}, {4, 5}));
  refuses.view("a", &Call::a, {{}});
  refuses("a_scale", [&](Call& c) {
    c.a_scale = {scales + 4, {3}};
    c.b = {};
  });
  refuses("a_zero_point", [](Call& c) { c.a_zero_point = {}; });
  refuses.view("b", &Call::b, {{5, 4}});
  refuses.view("b_scale", &Call::b_scale, {{4}});
  refuses("b_scale", [&](Call& c) { c.a_scale = c.b_scale = {scales + 5, {}}; });
  refuses("y_scale", [&](Call& c) {
    c.b_scale = {scales + 1, {5}};
    c.y_scale = {scales, {}};
  });
  refuses.view("b_zero_point", &Call::b_zero_point, {{4}});
  refuses("y_scale", [&](Call& c) { c.y_scale = {scales + 7, {}}; });
  refuses.view("y_zero_point", &Call::y_zero_point, {{5}});
  refuses.output_and_context("y");
}

}  // namespace
}  // namespace qlane::test::onnx_matmul_test
