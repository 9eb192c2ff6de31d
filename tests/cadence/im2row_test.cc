// The refusals of Cadence's im2row entry points. The conformance vectors cover their values.
#include "qlane/compat/cadence/im2row.h"

#include "support/compat.h"

namespace qlane::test::cadence_im2row_test {
namespace {

struct TransposedRowsCall {
  View<const uint8_t> input;
  View<const int32_t> in_zero_point;
  cadence::TransposedIm2RowAttributes attributes;
  View<uint8_t> output = {};
  cadence::Context context = {};

  Status operator()() const {
    return cadence::transposed_im2row(input, in_zero_point, attributes, output, context);
  }
};

TEST_CASE("cadence im2row: refuses bad arguments by their upstream names") {
  using Call = TransposedRowsCall;
  const Dense<uint8_t> input({2, 3, 4});
  const int32_t zero_points[] = {0, 255, 256};
  const cadence::TransposedIm2RowAttributes attributes = {.kernel_size = {1, 2}};
  const Refusals<Call, uint8_t> refuses(
      {input.in(), {zero_points, {2}}, attributes}, {2, 5, 6},
      cadence::transposed_im2row_workspace_bytes<uint8_t>(input.shape(), attributes));
  refuses("kernel_size", [](Call& c) { c.attributes.kernel_size = {}; });
  refuses("kernel_size", [](Call& c) { c.attributes.kernel_size = {1, 0}; });
  refuses("dilation", [](Call& c) { c.attributes.dilation = c.attributes.stride = {0, 1}; });
  refuses("padding", [](Call& c) { c.attributes.padding = {0, -1}; });
  refuses("stride", [](Call& c) { c.attributes.stride = {1, 1, 1}; });
  refuses("output_padding", [](Call& c) { c.attributes.output_padding = {-1, 0}; });
  refuses("input", [](Call& c) { c.attributes.padding = {1, 0}; });
  refuses.view("input", &Call::input, {{6, 4}, {2, 3, 1, 1, 4}});
  refuses.view("in_zero_point", &Call::in_zero_point, {{0}, {3}, {2, 1}});
  refuses("in_zero_point", [&](Call& c) { c.in_zero_point = {zero_points + 1, {2}}; });
  refuses.output_and_context("output");
}

}  // namespace
}  // namespace qlane::test::cadence_im2row_test
