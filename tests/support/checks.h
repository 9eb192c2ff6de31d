// What every operator promises, as assertions.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string_view>

#include "qlane/core/status.h"
#include "support/any_operator.h"
#include "support/bad_arguments.h"
#include "support/random.h"
#include "support/tensor.h"

namespace qlane::test {

void require_ok(const Status& status);
void check_refused(const Status& status, std::string_view argument);
void check_refused(const Status& status, std::string_view argument, Code code);

using Call = std::function<Status(const AnyView& output, std::span<std::byte> workspace)>;

// With a workspace of exactly this size, `call` writes `expected`, writes nothing else and
// allocates nothing.
void check_call(const Call& call, size_t workspace_bytes, const Tensor& expected, Random& random);

// check_call() for op.run(), with the output shape and the workspace size that `op` reports.
void check_run(const AnyOperator& op, const Tensor& input, const Tensor& expected, Random& random,
               const AnyExecutor* executor = nullptr);

// check_run() with each parallel executor, on an input that is large enough to be split.
void check_parallel_runs(const AnyOperator& op, const Tensor& input, const Tensor& expected,
                         Random& random);

// `op` refuses each way to spoil the views of these dense tensors, and leaves `output` untouched.
void check_refuses_bad_views(const AnyOperator& op, const Tensor& input, const Tensor& output,
                             std::string_view input_name = "input", bool in_place = false);

// `op` refuses a workspace that is short, or that holds the input or the output.
void check_refuses_bad_workspaces(const AnyOperator& op, const Tensor& input, const Tensor& output,
                                  const AnyExecutor* executor = nullptr);

}  // namespace qlane::test
