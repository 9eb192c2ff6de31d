#include "support/checks.h"

#include <doctest/doctest.h>

#include <optional>
#include <string>
#include <vector>

#include "qlane/reference/positions.h"
#include "support/allocations.h"

namespace qlane::test {

void require_ok(const Status& status) { REQUIRE_MESSAGE(status.ok(), status.message()); }

void check_refused(const Status& status, std::string_view argument) {
  CHECK_MESSAGE(status.argument() == argument, "expected a refusal of ", std::string(argument),
                ", got ", status.message());
}

void check_refused(const Status& status, std::string_view argument, Code code) {
  check_refused(status, argument);
  CHECK_MESSAGE(status.code() == code, status.message());
}

void check_call(const Call& call, size_t workspace_bytes, const Tensor& expected, Random& random) {
  Tensor output = expected.blank_copy();
  const GuardedMemory workspace(workspace_bytes, random.placement());
  const size_t before = allocation_count();
  const Status status = call(output.view(), workspace.bytes());
  const size_t allocations = allocation_count() - before;
  require_ok(status);
  REQUIRE(allocations == 0);
  REQUIRE(workspace.margins_untouched());
  output.forgive_errors(expected);
  const std::string difference = output.difference_from(expected);
  REQUIRE_MESSAGE(difference.empty(), difference);
}

void check_run(const AnyOperator& op, const Tensor& input, const Tensor& expected, Random& random,
               const AnyExecutor* executor) {
  INFO("executor: ", std::string(executor == nullptr ? "default" : executor->name));
  const Result<Shape> shape = op.output_shape(input.shape());
  require_ok(shape.status());
  REQUIRE(*shape == expected.shape());
  const auto run = [&](const AnyView& output, std::span<std::byte> workspace) {
    return op.run(input.view(), output, workspace, executor);
  };
  const size_t workers = executor == nullptr ? 1 : executor->workers();
  check_call(run, op.workspace_bytes(input.shape(), workers), expected, random);
}

void check_parallel_runs(const AnyOperator& op, const Tensor& input, const Tensor& expected,
                         Random& random) {
  // Sums of floats may differ from the expected ones, but not from executor to executor.
  std::optional<Tensor> serial;
  if (!expected.error_bounds.empty()) {
    check_run(op, input, expected, random);
    serial = expected.blank_copy();
    const GuardedMemory workspace(op.workspace_bytes(input.shape(), 1), Placement::kAtEnd);
    require_ok(op.run(input.view(), serial->view(), workspace.bytes(), nullptr));
  }
  for (const AnyExecutor& executor : parallel_executors()) {
    check_run(op, input, serial ? *serial : expected, random, &executor);
    CHECK_MESSAGE(executor.tasks_seen > 1, "the work was not split, so this tested nothing");
  }
}

void check_refuses_bad_views(const AnyOperator& op, const Tensor& input, const Tensor& output,
                             std::string_view input_name, bool in_place) {
  const GuardedMemory workspace(op.workspace_bytes(input.shape(), 1), Placement::kAtEnd);
  const auto run = [&](const AnyView& from, const AnyView& to) {
    return op.run(from, to, workspace.bytes(), nullptr);
  };
  for (const BadView& bad : spoil(input.view())) {
    INFO(bad.fault);
    check_refused(run(bad.view, output.view()), input_name);
  }

  void* data = output.view().data();
  const Shape& shape = output.shape();
  Shape higher_rank = {1};
  for (const int64_t extent : shape) higher_rank.push_back(extent);
  const Shape dense = reference::strides_of(output.view());
  std::vector<BadView> bad_outputs = spoil(output.view());
  bad_outputs.push_back({.fault = "another rank", .view = {data, higher_rank}});
  bad_outputs.push_back(
      {.fault = "elements coincide", .view = {data, shape, with_extent(dense, 0, dense[0] - 1)}});
  for (size_t axis = 0; axis < shape.rank(); ++axis) {
    bad_outputs.push_back(
        {.fault = "an axis is short", .view = {data, with_extent(shape, axis, shape[axis] - 1)}});
  }
  for (const BadView& bad : bad_outputs) {
    INFO(bad.fault);
    check_refused(run(input.view(), bad.view), "output");
  }
  // Elementwise operators work in place, but not shifted.
  void* shifted = static_cast<std::byte*>(data) + input.format().bytes;
  check_refused(run({in_place ? shifted : data, input.shape()}, output.view()), "output",
                Code::kOverlap);
  CHECK(output.memory().untouched());
}

void check_refuses_bad_workspaces(const AnyOperator& op, const Tensor& input, const Tensor& output,
                                  const AnyExecutor* executor) {
  const size_t needed =
      op.workspace_bytes(input.shape(), executor == nullptr ? 1 : executor->workers());
  if (needed == 0) return;
  const GuardedMemory memory(
      needed + input.memory().bytes().size() + output.memory().bytes().size(), Placement::kAtStart);
  const std::span<std::byte> workspace = memory.bytes().first(needed);
  check_refused(op.run(input.view(), output.view(), workspace.subspan(1), executor), "workspace",
                Code::kBufferTooSmall);
  check_refused(op.run({workspace.data(), input.shape()}, output.view(), workspace, executor),
                "workspace", Code::kOverlap);
  check_refused(op.run(input.view(), {workspace.data(), output.shape()}, workspace, executor),
                "workspace", Code::kOverlap);
  CHECK(memory.untouched());
  CHECK(output.memory().untouched());
}

}  // namespace qlane::test
