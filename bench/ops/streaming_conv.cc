// `streaming_conv` rows: one chunk of a causal convolution.
#include <memory>

#include "ops/product_variant.h"
#include "qlane/reference/conv.h"
#include "qlane/variants/all.h"

namespace qlane::bench {
namespace {

struct StreamGeometry {
  int64_t batch = 1;
  int64_t frames = 1;
  int64_t in_channels = 1;
  int64_t out_channels = 1;
  int64_t groups = 1;
  int64_t kernel = 1;
  int64_t dilation = 1;

  ProductSize size() const {
    const Shape weights = {out_channels, kernel, in_channels / groups};
    return {.input = {batch, frames, in_channels},
            .weights = weights,
            .output = {batch, frames, out_channels},
            .channels = static_cast<size_t>(out_channels),
            .terms = static_cast<size_t>(kernel * weights[2]),
            .multiply_adds =
                static_cast<double>(batch * frames) * static_cast<double>(weights.elements())};
  }
};

struct StreamProblem : ProductProblem, StreamGeometry {
  using Geometry = StreamGeometry;
};

template <class W, class Out>
auto params_of(const StreamProblem& problem, Target target = Target::kBest) {
  auto params = layer_params<ConvParams, W, Out>(problem, 0, problem.bias.size(), target);
  params.weights = problem.weights.view<const StorageOf<W>>();
  params.window.dilation = problem.dilation;
  params.groups = problem.groups;
  return params;
}

// The first stream's first chunk.
template <class In, class W, class Out>
Tensor reference_chunk(const StreamProblem& problem) {
  Tensor output(problem.output.as(type_of<StorageOf<Out>>()),
                {1, problem.frames, problem.out_channels});
  auto params = params_of<W, Out>(problem);
  params.window.pad_begin = (problem.kernel - 1) * problem.dilation;
  reference::conv<Layout::kChannelsLast, In, W, Out>(
      params, {problem.input.data<const StorageOf<In>>(), {1, problem.frames, problem.in_channels}},
      output.view<StorageOf<Out>>());
  return output;
}

struct Entry {
  template <class V, class In = typename V::InputFormat, class W = typename V::WeightFormat,
            class Out = typename V::OutputFormat>
  static ProductVariant<StreamProblem> of() {
    const auto expect = [](const StreamProblem& problem) {
      problem.expected->add(0, reference_chunk<In, W, Out>(problem),
                            reference_chunk<In, W, f32>(problem));
    };
    return ProductVariant<StreamProblem>::of<V>(expect, run<V, StorageOf<In>, W, Out>);
  }

  // The stream goes on while it is timed, and starts again to be checked.
  template <class V, class T, class W, class Out>
  static Call run(const StreamProblem& problem, const Options& options) {
    const auto op =
        std::make_shared<const V>(create<V>(params_of<W, Out>(problem, options.target)));
    const Tensor history({.type = type_of<T>()}, op->history_shape(problem.batch));
    const Tensor output = problem.new_output();
    const Tensor workspace = Tensor::scratch(
        op->workspace_bytes(problem.input.shape(), static_cast<size_t>(options.threads)));
    require(op->reset(history.view<T>()));
    return on_threads(options.threads, [&](auto executor) -> Call {
      const auto step = [op, workspace, executor, input = problem.input,
                         from = problem.input.view<const T>(), past = history.view<T>(),
                         to = output.view<StorageOf<Out>>()] {
        require(op->run(from, past, to, workspace.bytes(), executor));
      };
      return {.label = std::string(V::kName),
              .output = output,
              .run = step,
              .finish = [op, history, step] {
                require(op->reset(history.view<T>()));
                step();
              }};
    });
  }
};

Plan plan(const Row& row) {
  const Shape input = row.shape({"batch", "frames", "in_channels"});
  const auto read = [&](const char* key) { return row.integer(key, {.min = 1, .max = 0x1p16}); };
  const StreamGeometry geometry = {.batch = input[0],
                                   .frames = input[1],
                                   .in_channels = input[2],
                                   .out_channels = read("out_channels"),
                                   .groups = read("groups"),
                                   .kernel = read("kernel"),
                                   .dilation = read("dilation")};
  if (geometry.in_channels % geometry.groups != 0 || geometry.out_channels % geometry.groups != 0) {
    throw row.error("groups", "must divide in_channels and out_channels");
  }
  row.require_room("out_channels", geometry.size().weights);
  row.require_room("out_channels", geometry.size().output);
  row.require_room("dilation", {geometry.batch, geometry.kernel, geometry.dilation, input[2]});
  return plan_product(table_of<Entry, StreamingConvVariants>(), row, geometry);
}

// One frame is the real-time case.
void add_variants(Registry& registry) {
  for (const auto& variant : table_of<Entry, StreamingConvVariants>()) {
    const auto add = [&](const char* label, int64_t frames, int64_t groups, int64_t kernel,
                         int64_t dilation) {
      variant.add_alone(label,
                        {.frames = frames,
                         .in_channels = 128,
                         .out_channels = 128,
                         .groups = groups,
                         .kernel = kernel,
                         .dilation = dilation},
                        true, registry);
    };
    add("small", 1, 1, 3, 512);
    add("large", 256, 1, 3, 8);
    add("depthwise_frame", 1, 128, 3, 512);
    add("depthwise_long_frame", 1, 128, 31, 1);
    add("depthwise_chunk", 256, 128, 3, 8);
  }
}

const Operator kStreamingConv("streaming_conv", {.plan = plan, .add_variants = add_variants});

}  // namespace
}  // namespace qlane::bench
