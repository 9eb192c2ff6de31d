// A recurrent layer with random parameters, and streams for it.
#pragma once

#include <cstdint>
#include <functional>

#include "recurrent/variants.h"
#include "support/executors.h"
#include "support/random.h"
#include "support/tensor.h"

namespace qlane::test {

// The tensors of a call.
struct RecurrentCall {
  RecurrentViews views() const { return {input.view(), hidden.view(), cell.view(), output.view()}; }
  // The same input and state in the same layout, with the output unwritten.
  RecurrentCall copy() const;
  // The state and the output have the bits of `expected`, of which this is a copy.
  void check_equals(const RecurrentCall& expected) const;

  Tensor input;
  Tensor hidden;
  Tensor cell;
  Tensor output;
};

// Part of a [T, N, ...] tensor whose rows stay evenly spaced: some steps, or one stream.
AnyView steps_of(const Tensor& tensor, int64_t first, int64_t count);
AnyView stream_of(const Tensor& tensor, int64_t stream);

class RecurrentProblem {
 public:
  // Draws every option, and weights that keep most gates from saturating.
  RecurrentProblem(const RecurrentVariant& layer, int64_t inputs, int64_t units, Random& random);

  // With a random input and state, and often gaps between rows.
  RecurrentCall draw_call(int64_t steps, int64_t batch) const;
  AnyRecurrent create(Target target) const;
  void for_each_operator(const std::function<void(const AnyRecurrent&)>& test) const;
  // Requires success and no allocation, with a guarded workspace of the reported size.
  void run(const AnyRecurrent& op, const RecurrentViews& views,
           const AnyExecutor& executor = kSerial) const;

  const RecurrentVariant& variant;
  RecurrentArguments arguments;

 private:
  GateWeights draw_weights(Tensor& values);

  Random& random_;
  Tensor input_weights_;
  Tensor recurrent_weights_;
};

}  // namespace qlane::test
