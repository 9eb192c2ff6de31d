// The `linear_4bit` rows, which no peer attempts.
#include <cmath>
#include <string_view>
#include <vector>

#include "ops/op.h"
#include "ops/variant.h"
#include "qlane/reference/linear.h"
#include "qlane/variants/all.h"

namespace qlane::bench {
namespace {

struct Size {
  Shape mkn;
  int64_t block_size;
};

struct NibbleProblem : Problem {
  Tensor input;
  Tensor weights;  // two to a byte
  Coding output;
};

template <class V, class In = typename V::InputFormat, class Out = typename V::OutputFormat>
typename V::Op::Params params_of(const NibbleProblem& problem, const Size& size, Target target) {
  typename V::Op::Params params = {
      .weights = {problem.weights.data<const StorageOf<typename V::WeightFormat>>(),
                  {size.mkn[2], size.mkn[1]}},
      .weight_scales = 0.1F,
      .target = target,
      .block_size = size.block_size};
  if constexpr (In::kQuantized) {
    params.input = {.scale = 1, .zero_point = problem.input.zero_point()};
    const double typical = range_of(problem.input.type()).max * std::sqrt(size.mkn[1]);
    params.output = {static_cast<float>(typical / range_of(problem.output.type).max),
                     problem.output.zero_point};
  }
  return params;
}

template <class V, class In = typename V::InputFormat, class Out = typename V::OutputFormat>
void add(const Size& size, const std::string& name, Registry& registry) {
  const Shape shape = {size.mkn[0], size.mkn[2]};
  Lazy<NibbleProblem> problem([=] {
    Random random(size.mkn.elements());
    NibbleProblem made = {
        {.multiply_adds = static_cast<double>(size.mkn.elements())},
        Tensor::random(info_of<In>().typical(), {size.mkn[0], size.mkn[1]}, random),
        Tensor::random({.type = Type::kU8}, {(size.mkn[1] * size.mkn[2] + 1) / 2}, random),
        info_of<Out>().typical()};
    const Tensor output(made.output, shape);
    reference::linear<In>(params_of<V>(made, size, Target::kBest),
                          made.input.view<const StorageOf<In>>(), output.view<StorageOf<Out>>());
    made.expected->add(0, output, output);
    return made;
  });
  registry.add_qlane(name, problem, [&](const NibbleProblem& given, const Options& options) {
    return call_variant(create<V>(params_of<V>(given, size, options.target)), given.input,
                        {given.output, shape}, options.threads);
  });
}

Plan plan(const Row& row) {
  const Size size = {row.shape({"m", "k", "n"}),
                     row.has("block_size") ? row.integer("block_size", {0, 2048}) : 0};
  return [size](const std::string& name, Registry& registry) {
    add<linear_asym8sxsym4s_asym8s>(size, name + "/qlane", registry);
  };
}

void add_variants(Registry& registry) {
  [&]<class... V>(boost::mp11::mp_list<V...>) {
    (add<V>({{1, 256, 64}, 0}, std::string(V::kName) + "/small", registry), ...);
    (add<V>({{64, 512, 512}, 0}, std::string(V::kName) + "/large", registry), ...);
    (add<V>({{64, 512, 512}, 64}, std::string(V::kName) + "/blocks", registry), ...);
  }(NibbleLinearVariants{});
}

const Operator kNibbles("linear_4bit", {.plan = plan, .add_variants = add_variants});

}  // namespace
}  // namespace qlane::bench
