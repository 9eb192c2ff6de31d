// Makes the benchmarks of linear.cc and conv.cc known.
#include "ops/op.h"

namespace qlane::bench {

Plan plan_linear(const Row& row);
void add_linear_variants(Registry& registry);
Plan plan_conv(const Row& row);
void add_conv_variants(Registry& registry);
Plan plan_transposed_conv(const Row& row);
void add_transposed_conv_variants(Registry& registry);

namespace {

const Operator kLinear("linear", {.plan = plan_linear, .add_variants = add_linear_variants});
const Operator kConv("conv", {.plan = plan_conv, .add_variants = add_conv_variants});
const Operator kTransposedConv("transposed_conv", {.plan = plan_transposed_conv,
                                                   .add_variants = add_transposed_conv_variants});

}  // namespace
}  // namespace qlane::bench
