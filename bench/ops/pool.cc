#include "ops/pool.h"

#include <string_view>
#include <type_traits>

#include "ops/op.h"
#include "ops/variant.h"
#include "qlane/compat/cadence/pool.h"
#include "qlane/reference/pool.h"
#include "qlane/variants/all.h"

namespace qlane::bench {
namespace {

template <class V>
struct Typed {
  using Params = typename V::Op::Params;
  using T = StorageOf<typename V::InputFormat>;
  static constexpr bool kAverages = std::is_same_v<Params, AvgPoolParams>;

  static Params params(const PoolProblem& problem, Target target = Target::kBest) {
    Params params = {
        .kernel = problem.kernel,
        .window = {.stride = problem.stride, .pad_begin = problem.pad, .pad_end = problem.pad},
        .layout = problem.channels_last ? Layout::kChannelsLast : Layout::kChannelsFirst,
        .target = target};
    if constexpr (kAverages) params.input = params.output = {1.0F, problem.input.zero_point()};
    return params;
  }

  static Tensor reference(const PoolProblem& problem) {
    Tensor output = problem.new_output(type_of<T>());
    if constexpr (kAverages) {
      reference::avg_pool(params(problem), problem.input.view<const T>(), output.view<T>());
    } else {
      reference::max_pool(params(problem), problem.input.view<const T>(), output.view<T>());
    }
    return output;
  }

  static Call run(const PoolProblem& problem, const Options& options) {
    return call_variant(create<V>(params(problem, options.target)), problem.input,
                        problem.new_output(type_of<T>()), options.threads);
  }
};

template <class T>
Call call_cadence_average(const PoolProblem& problem, const Options& options) {
  const Tensor output = problem.new_output(type_of<T>());
  const cadence::AvgPool2dAttributes attributes = {.kernel_size = problem.kernel,
                                                   .stride = problem.stride,
                                                   .padding = problem.pad,
                                                   .count_include_pad = false,
                                                   .channel_last = problem.channels_last};
  const Tensor workspace = Tensor::scratch(
      cadence::avg_pool2d_workspace_bytes<T>(problem.input.shape(), attributes, options.target));
  return {.label = "avg_pool2d",
          .output = output,
          .run = [problem, attributes, workspace, from = problem.input.view<const T>(),
                  to = output.view<T>(), target = options.target] {
            require(cadence::avg_pool2d(from, attributes, to, {workspace.bytes(), target}));
          }};
}

struct Variant {
  std::string_view name;
  FormatInfo format;
  Tensor (*reference)(const PoolProblem&);
  Call (*run)(const PoolProblem&, const Options&);

  template <class V>
  static Variant of() {
    return {V::kName, info_of<typename V::InputFormat>(), Typed<V>::reference, Typed<V>::run};
  }
};

std::vector<Variant> variants(bool averages) {
  return averages ? table_of<Variant, AvgPoolVariants>() : table_of<Variant, MaxPoolVariants>();
}

Lazy<PoolProblem> make_problem(const Variant& variant, Coding coding, const PoolWindows& windows) {
  return Lazy<PoolProblem>([=] {
    const Shape shape = windows.tensor(windows.image);
    Random random(shape.elements());
    PoolProblem problem = {{}, windows, Tensor::random(coding, shape, random)};
    const Tensor exact = variant.reference(problem);
    problem.exact = coding.type != Type::kF32 || !windows.averages;
    problem.expected->add(0, exact, exact);
    if (windows.averages && problem.exact)
      problem.expected->allow(1);  // peers break ties otherwise
    return problem;
  });
}

template <bool kAverages>
Plan plan_pool(const Row& row) {
  const Shape input = row.shape({"batch", "in_h", "in_w", "channels"});
  PoolWindows windows = {.averages = kAverages,
                         .channels_last = row.choice("layout", {"nhwc", "nchw"}) == "nhwc",
                         .batch = input[0],
                         .channels = input[3],
                         .image = {input[1], input[2]},
                         .kernel = row.shape({"kernel_h", "kernel_w"}),
                         .stride = row.shape({"stride_h", "stride_w"})};
  for (size_t axis = 0; axis < 2; ++axis) {
    const std::string suffix = axis == 0 ? "_h" : "_w";
    const int64_t half = windows.kernel[axis] / 2;
    if (row.has("pad" + suffix)) {
      windows.pad[axis] = row.integer("pad" + suffix, {0, static_cast<double>(half)});
    }
    if (windows.pooled()[axis] < 1) throw row.error("kernel" + suffix, "is larger than the input");
  }
  const auto coding = row.coding("input");
  const auto output = row.coding("output");
  if (!coding || !output || output->type != coding->type) return {};
  for (const Variant& variant : variants(kAverages)) {
    if (!variant.format.accepts(*coding)) continue;
    return [variant, problem = make_problem(variant, *coding, windows), type = coding->type](
               const std::string& name, Registry& registry) mutable {
      registry.add_qlane(name + "/qlane", problem, variant.run);
      if (kAverages && type == Type::kS8) {
        registry.add_qlane(name + "/qlane_cadence", problem, call_cadence_average<int8_t>);
      }
      if (is_8_bit(type) || type == Type::kF32) registry.add_peers(name, problem);
    };
  }
  return {};
}

template <bool kAverages>
void add_variants(Registry& registry) {
  for (const Variant& variant : variants(kAverages)) {
    const auto add = [&](const char* size, int64_t side) {
      auto problem = make_problem(variant, variant.format.typical(),
                                  {kAverages, true, 1, 64, {side, side}, {3, 3}, {2, 2}, {1, 1}});
      registry.add_qlane(std::string(variant.name) + size, problem, variant.run);
    };
    add("/small", 8);
    add("/large", 56);
  }
}

const Operator kAvgPool("avg_pool", {.plan = plan_pool<true>, .add_variants = add_variants<true>});
const Operator kMaxPool("max_pool",
                        {.plan = plan_pool<false>, .add_variants = add_variants<false>});

}  // namespace
}  // namespace qlane::bench
