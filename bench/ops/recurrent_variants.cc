#include "ops/recurrent_variants.h"

#include <algorithm>
#include <boost/mp11/list.hpp>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "ops/recurrent_params.h"
#include "qlane/variants/all.h"

namespace qlane::bench {
namespace {

// What the layers of all directions write.
struct Buffers {
  explicit Buffers(const RecurrentProblem& problem)
      : hidden(problem.coding, problem.initial_h.shape()),
        cell(problem.new_state()),
        outputs(problem.coding,
                {problem.directions, problem.steps, problem.batch, problem.hidden_size}) {}

  Tensor hidden;
  Tensor cell;
  Tensor outputs;
};

// The state is updated in place, so each call starts by restoring it.
Call from_initial_state(const RecurrentProblem& problem, const Buffers& buffers,
                        std::string_view label, const Call& layers) {
  const Tensor output = problem.new_output();
  return {.label = std::string(label),
          .output = output,
          .run =
              [problem, buffers, run = layers.run] {
                std::ranges::copy(problem.initial_h.bytes(), buffers.hidden.data<std::byte>());
                if (problem.cell == Cell::kLstm) {
                  std::ranges::copy(problem.initial_c.bytes(), buffers.cell.data<std::byte>());
                }
                run();
              },
          .finish =
              [buffers, output] {
                const Tensor by_step = buffers.outputs.permuted({1, 0, 2, 3});
                std::ranges::copy(by_step.bytes(), output.data<std::byte>());
              }};
}

template <class V>
struct Calls {
  using In = typename V::InputFormat;
  using T = StorageOf<In>;
  using Layers = std::vector<V>;  // one for each direction
  static constexpr bool kIsLstm = requires(typename V::Op::Params params) { params.peepholes; };
  static constexpr Type kWeightType = type_of<StorageOf<typename V::WeightFormat>>();

  static void build(Layers& layers, const RecurrentProblem& problem,
                    const RecurrentWeights& weights, Target target) {
    layers.clear();
    for (size_t direction = 0; direction < problem.directions; ++direction) {
      typename V::Op::Params params = {.target = target};
      fill_params(params, problem, weights, direction);
      if constexpr (std::is_integral_v<T>) {
        params.input = {.scale = problem.scale(), .zero_point = problem.coding.zero_point};
        params.output = params.input;
      }
      layers.push_back(create<V>(params));
    }
  }

  static Call call(const std::shared_ptr<Layers>& layers, const RecurrentProblem& problem,
                   int threads) {
    const Buffers buffers(problem);
    const Tensor workspace = Tensor::scratch(
        layers->front().workspace_bytes(problem.input.shape(), static_cast<size_t>(threads)));
    const auto on = [&](auto executor) -> Call {
      return {.label = "",
              .output = buffers.outputs,
              .run = [layers, buffers, workspace, executor, input = problem.input.view<const T>(),
                      state = Shape{problem.batch, problem.hidden_size},
                      sequence = Shape{problem.steps, problem.batch, problem.hidden_size}] {
                const size_t size = state.elements();
                for (size_t direction = 0; direction < layers->size(); ++direction) {
                  const V& layer = (*layers)[direction];
                  const View<T> hidden = {buffers.hidden.data<T>() + (direction * size), state};
                  const View<T> output = {
                      buffers.outputs.data<T>() + (direction * sequence.elements()), sequence};
                  if constexpr (kIsLstm) {
                    const View<float> cell = {buffers.cell.data<float>() + (direction * size),
                                              state};
                    require(layer.run(input, hidden, cell, output, workspace.bytes(), executor));
                  } else {
                    require(layer.run(input, hidden, output, workspace.bytes(), executor));
                  }
                }
              }};
    };
    return from_initial_state(problem, buffers, V::kName, on_threads(threads, on));
  }

  static Call run(const RecurrentProblem& problem, const Options& options) {
    const auto layers = std::make_shared<Layers>();
    build(*layers, problem, {problem, kWeightType}, options.target);
    return call(layers, problem, options.threads);
  }

  // Checked by running what it made last.
  static Call pack(const RecurrentProblem& problem, const Options& options) {
    const auto layers = std::make_shared<Layers>();
    const auto rebuild = [layers, problem, weights = RecurrentWeights(problem, kWeightType),
                          target = options.target] { build(*layers, problem, weights, target); };
    rebuild();
    return checked_by(call(layers, problem, 1), rebuild);
  }
};

struct Describe {
  template <class V>
  static RecurrentVariant of() {
    return {.name = V::kName,
            .cell = Calls<V>::kIsLstm ? Cell::kLstm : Cell::kGru,
            .input = info_of<typename V::InputFormat>(),
            .dynamic = V::InputFormat::kEncoding == Encoding::kDynamic,
            .weight = Calls<V>::kWeightType,
            .run = Calls<V>::run,
            .create = Calls<V>::pack};
  }
};

std::vector<RecurrentVariant> variants_of(Cell cell) {
  return cell == Cell::kLstm ? table_of<Describe, LstmVariants>()
                             : table_of<Describe, GruVariants>();
}

}  // namespace

RecurrentVariant float_variant(Cell cell, bool dynamic) {
  for (const RecurrentVariant& variant : variants_of(cell)) {
    if (variant.input.type == Type::kF32 && variant.weight == Type::kS8 &&
        variant.dynamic == dynamic) {
      return variant;
    }
  }
  throw std::runtime_error("no generated variant has float activations and s8 weights");
}

void add_recurrent_variants(Cell cell, Registry& registry) {
  for (const RecurrentVariant& variant : variants_of(cell)) {
    const auto add = [&](const char* label, RecurrentSpec spec) {
      spec.coding = variant.input.typical();
      spec.dynamic = variant.dynamic;
      auto problem = lazy_recurrent(spec);
      registry.add_qlane(std::string(variant.name) + label, problem, variant.run);
    };
    add("/small", {.cell = cell, .input_size = 64, .hidden_size = 64});
    add("/large", {.cell = cell, .steps = 32, .batch = 4, .input_size = 256, .hidden_size = 256});
    // A fading input is subnormal from about step 126 and 0 from step 150. Without a bias, the
    // state follows it down.
    RecurrentSpec spec = {
        .cell = cell, .steps = 192, .input_size = 64, .hidden_size = 64, .biased = false};
    add("/sound", spec);
    spec.fades = true;
    add("/silence", spec);
  }
}

}  // namespace qlane::bench
