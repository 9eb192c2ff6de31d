#include "ops/convert.h"

#include "peers/xnnpack/convert.h"

namespace qlane::bench {
namespace {

void attempt(const Xnnpack& peer, const ConvertProblem& problem, Trials& trials) {
  if (!is_8_bit(problem.integer_type())) return;
  for (const Type type : equivalent_types(problem.integer_type())) {
    trials.attempt("convert_" + name_of(type), [&] {
      return convert(peer, problem.input_with(type), problem.new_output(type),
                     ConvertProblem::kScale);
    });
  }
}

const Attempt kConvert(attempt);

}  // namespace
}  // namespace qlane::bench
