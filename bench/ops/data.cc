// Embedding, slice_scatter and transposition, each beside a memcpy of the bytes that it writes, and
// the SVD. No suite has rows for them.
#include "qlane/reference/data.h"

#include <cstring>
#include <numeric>
#include <vector>

#include "ops/op.h"
#include "ops/variant.h"
#include "qlane/ops/embedding.h"
#include "qlane/ops/slice_scatter.h"
#include "qlane/ops/svd.h"
#include "qlane/ops/transpose.h"

namespace qlane::bench {
namespace {

struct DataProblem : Problem {
  DataProblem(std::vector<Tensor> given, const Tensor& result)
      : inputs(std::move(given)), output(result) {
    expected->add(0, result, result);
  }

  std::vector<Tensor> inputs;
  Tensor output;
};

Tensor random_tensor(Type type, const Shape& shape) {
  Random random(shape.elements());
  return Tensor::random({type}, shape, random);
}

// Times run(op, inputs, output, executor).
template <class Op, class Run>
void add(const std::string& name, Lazy<DataProblem>& problem, const typename Op::Params& params,
         const Run& run, Registry& registry) {
  registry.add_qlane(name, problem, [&](const DataProblem& given, const Options& options) {
    auto chosen = params;
    if constexpr (requires { chosen.target; }) chosen.target = options.target;
    const Result<Op> op = Op::create(chosen);
    require(op.status());
    const Tensor output(given.output.coding(), given.output.shape());
    return on_threads(options.threads, [&](auto executor) -> Call {
      return {.label = {}, .output = output, .run = [=, inputs = given.inputs] {
                require(run(*op, inputs, output, executor));
              }};
    });
  });
}

void add_memcpy(const std::string& name, Lazy<DataProblem>& problem, Registry& registry) {
  registry.add_qlane(name + "/memcpy", problem, [](const DataProblem& given, const Options&) {
    const Tensor to(given.output.coding(), given.output.shape());
    return Call{.label = "memcpy", .output = to, .run = [from = given.output, to] {
                  std::memcpy(to.data(), from.data(), to.bytes().size());
                }};
  });
}

template <class W>
void add_embedding(const std::string& name, int64_t count, int64_t length, int64_t group_size,
                   Registry& registry) {
  using T = StorageOf<W>;
  constexpr int64_t kRows = 4001;
  std::vector<int64_t> indices(static_cast<size_t>(count));
  Random random(indices.size());
  for (int64_t& index : indices) index = static_cast<int64_t>(random() % kRows);
  Lazy<DataProblem> problem([=] {
    const Shape per_group = {kRows, length / group_size};
    const std::vector in = {random_tensor(type_of<T>(), {kRows, length}),
                            random_tensor(Type::kF32, per_group),
                            random_tensor(type_of<T>(), per_group)};
    const Tensor output({}, {count, length});
    reference::embedding<W>(in[0].template view<T>(), {indices.data(), {count}},
                            in[1].template view<float>(), in[2].template view<T>(),
                            output.view<float>());
    return DataProblem(in, output);
  });
  const auto run = [=](const auto& op, const std::vector<Tensor>& in, const Tensor& output,
                       auto executor) {
    return op.run(in[0].view<const T>(), {indices.data(), {count}}, in[1].view<const float>(),
                  in[2].view<const T>(), output.view<float>(), {}, executor);
  };
  add<Embedding<W>>(name, problem, {}, run, registry);
  add_memcpy(name, problem, registry);
}

// Every `step`th of `count` positions along axis 1.
template <class T>
void add_scatter(const std::string& name, const Shape& shape, int64_t count, int64_t step,
                 Registry& registry) {
  const SliceScatterParams params = {{.axis = 1, .end = count * step, .step = step}};
  Lazy<DataProblem> problem([=] {
    Shape slice = shape;
    slice[1] = count;
    const Tensor input = random_tensor(type_of<T>(), shape);
    const Tensor source = random_tensor(type_of<T>(), slice);
    const Tensor output(input.coding(), shape);
    reference::slice_scatter<T>(params, input.view<T>(), source.view<T>(), output.view<T>());
    return DataProblem({input, source}, output);
  });
  const auto run = [](const auto& op, const std::vector<Tensor>& in, const Tensor& output,
                      auto executor) {
    return op.run(in[0].view<const T>(), in[1].view<const T>(), output.view<T>(), {}, executor);
  };
  add<SliceScatter<T>>(name, problem, params, run, registry);
  add_memcpy(name, problem, registry);
}

template <class T>
void add_transpose(const std::string& name, int64_t rows, int64_t columns, Registry& registry) {
  Lazy<DataProblem> problem([=] {
    const Tensor input = random_tensor(type_of<T>(), {1, rows, columns});
    const Tensor output(input.coding(), {1, columns, rows});
    reference::transpose<T>({}, input.view<T>(), output.view<T>());
    return DataProblem({input}, output);
  });
  const auto run = [](const auto& op, const std::vector<Tensor>& in, const Tensor& output,
                      auto executor) {
    return op.run(in[0].view<const T>(), output.view<T>(), {}, executor);
  };
  add<Transpose<T>>(name, problem, {}, run, registry);
  add_memcpy(name, problem, registry);
}

// The input is a reflection with scaled rows, so its singular values are known.
void add_svd(const std::string& name, size_t side, Registry& registry) {
  Lazy<DataProblem> problem([=] {
    const Tensor normal = random_tensor(Type::kF32, {side});
    const std::span<const float> v = normal.span<float>();
    const double square = std::inner_product(v.begin(), v.end(), v.begin(), 0.0);
    const Tensor input({}, {side, side});
    const Tensor values({}, {side});
    for (size_t i = 0; i < side; ++i) {
      values.set_value(i, static_cast<double>(side - i));
      for (size_t j = 0; j < side; ++j) {
        input.set_value((i * side) + j,
                        values.value(i) * ((i == j ? 1 : 0) - (2.0 * v[i] * v[j] / square)));
      }
    }
    DataProblem made({input, {{}, input.shape()}, {{}, input.shape()}}, values);
    made.exact = false;
    return made;
  });
  const auto run = [](const auto& op, const std::vector<Tensor>& in, const Tensor& s,
                      auto executor) {
    return op.run(in[0].view<const float>(), in[1].view<float>(), s.view<float>(),
                  in[2].view<float>(), {}, executor);
  };
  add<Svd<float>>(name, problem, {}, run, registry);
}

template <class T>
void add_copies(const std::string& type, Registry& registry) {
  const std::string scatter = "slice_scatter_" + type;
  add_scatter<T>(scatter + "/small", {4, 16, 16}, 1, 1, registry);
  add_scatter<T>(scatter + "/large", {32, 1024, 128}, 256, 1, registry);
  add_scatter<T>(scatter + "/step2", {1024, 2001}, 1000, 2, registry);
  add_scatter<T>(scatter + "/step3_of_3", {256, 3001, 3}, 1000, 3, registry);
  add_scatter<T>(scatter + "/short_rows", {262144, 7}, 3, 2, registry);
  const std::string transpose = "transpose_" + type;
  add_transpose<T>(transpose + "/small", 16, 49, registry);
  add_transpose<T>(transpose + "/large", 64, 12544, registry);
  add_transpose<T>(transpose + "/large_back", 12544, 64, registry);
  add_transpose<T>(transpose + "/square", 1024, 1024, registry);
  add_transpose<T>(transpose + "/tall", 4096, 256, registry);
  add_transpose<T>(transpose + "/odd", 1001, 999, registry);
  for (const int64_t channels : {3, 6}) {
    add_transpose<T>(transpose + "/join" + std::to_string(channels), channels, 307200, registry);
    add_transpose<T>(transpose + "/split" + std::to_string(channels), 307200, channels, registry);
  }
}

void add_variants(Registry& registry) {
  add_embedding<asym8s>("embedding_asym8s_f32/small", 1, 256, 32, registry);
  add_embedding<asym8s>("embedding_asym8s_f32/large", 1024, 768, 768, registry);
  add_embedding<asym8u>("embedding_asym8u_f32/small", 1, 256, 256, registry);
  add_embedding<asym8u>("embedding_asym8u_f32/large", 1024, 768, 32, registry);
  for (const int64_t size : {2, 4, 8, 12}) {
    add_embedding<asym8s>("embedding_asym8s_f32/group" + std::to_string(size), 1024, 768, size,
                          registry);
  }
  add_copies<int8_t>("s8", registry);
  add_copies<float>("f32", registry);
  add_svd("svd_f32/small", 8, registry);
  add_svd("svd_f32/large", 256, registry);
}

const Operator kData("data",
                     {.plan = [](const Row&) { return Plan(); }, .add_variants = add_variants});

}  // namespace
}  // namespace qlane::bench
