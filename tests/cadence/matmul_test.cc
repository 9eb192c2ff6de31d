// cadence::quantized_matmul on operands too large for the conformance vectors, and its refusals.
#include "qlane/compat/cadence/matmul.h"

#include "qlane/reference/matmul.h"
#include "support/compat.h"

namespace qlane::test::cadence_matmul_test {
namespace {

using cadence::Multiplier;

TEST_CASE("cadence quantized_matmul: several slabs, with a negative multiplier") {
  Random random("cadence matmul");
  for (const bool transposed : {false, true}) {
    const Dense<int8_t> x({2, 5, 1031}, random);
    const Dense<int8_t> y(transposed ? Shape{530, 1031} : Shape{1031, 530}, random);
    const Dense<int8_t> expected({2, 5, 530});
    reference::matmul<asym8s, asym8s, asym8s>({.transpose_b = transposed,
                                               .a = {-0x1p-12F, 3},
                                               .b = {.zero_point = -7},
                                               .output = {.zero_point = 5}},
                                              x.in(), y.in(), expected.out());
    const cadence::QuantizedMatmulAttributes attributes = {
        .X_zero_point = 3,
        .Y_zero_point = -7,
        .out_multiplier = Multiplier::from_reference(1 << 30, -11),
        .out_zero_point = 5,
        .transposed = transposed};
    check_entry_point<int8_t>(
        expected, cadence::quantized_matmul_output_shape(x.shape(), y.shape(), transposed),
        [&](Target target) {
          return cadence::quantized_matmul_workspace_bytes<int8_t, int8_t>(x.shape(), y.shape(),
                                                                           transposed, target);
        },
        [&](const View<int8_t>& output, const cadence::Context& context) {
          return cadence::quantized_matmul(x.in(), y.in(), {}, attributes, output, context);
        },
        random);
  }
}

struct MatmulCall {
  View<const int8_t> x;
  View<const int8_t> y;
  View<const int32_t> bias;
  cadence::QuantizedMatmulAttributes attributes = {.out_multiplier =
                                                       Multiplier::from_reference(1, 0)};
  View<int8_t> output = {};
  cadence::Context context = {};

  Status operator()() const {
    return cadence::quantized_matmul(x, y, bias, attributes, output, context);
  }
};

TEST_CASE("cadence quantized_matmul: refuses bad arguments by their upstream names") {
  using Call = MatmulCall;
  const Dense<int8_t> x({2, 3, 4});
  const Dense<int8_t> y({4, 5});
  const int32_t bias[] = {0, 0, 1};
  const Refusals<Call, int8_t> refuses(
      {x.in(), y.in(), {bias, {2}}}, {2, 3, 5},
      cadence::quantized_matmul_workspace_bytes<int8_t, int8_t>(x.shape(), y.shape(), false));
  refuses("X_zero_point", [](Call& c) { c.attributes.X_zero_point = 128; });
  refuses("Y_zero_point", [](Call& c) { c.attributes.Y_zero_point = -129; });
  refuses("out_shift",
          [](Call& c) { c.attributes.out_multiplier = Multiplier::from_reference(1, 999); });
  refuses("out_zero_point", [](Call& c) { c.attributes.out_zero_point = 128; });
  refuses.view("X", &Call::x, {{}, {4}, {-3, 4}});
  refuses.view("Y", &Call::y, {{4}, {5, 4}, {3, 4, 5}});
  refuses("Y", [](Call& c) { c.attributes.transposed = true; });
  refuses.view("bias", &Call::bias, {{3}});
  refuses.output_and_context("output");
}

}  // namespace
}  // namespace qlane::test::cadence_matmul_test
