// Bad geometry and bad views are refused by name, and nothing is written.
#include <doctest/doctest.h>

#include <functional>
#include <vector>

#include "conv/problem.h"
#include "qlane/reference/positions.h"
#include "support/checks.h"
#include "support/targets.h"

namespace qlane::test::conv_refusal_test {
namespace {

constexpr int64_t kTooLarge = int64_t{INT32_MAX} + 1;
constexpr ConvSize kSize = {
    .batch = 2, .image = {5, 6}, .kernel = {3, 3}, .inputs = 2, .outputs = 2};
constexpr ConvSize kDepthwise = {.batch = 2, .image = {5, 6}, .kernel = {3, 3}, .groups = 2};

// The functions that take plain weights, as an operator. They have no shape query of their own.
class PlainWeights final : public AnyOperator {
 public:
  explicit PlainWeights(const LayerProblem& problem) : problem_(problem) {}

  Target target() const override { return problem_.arguments.target; }
  Result<Shape> output_shape(const Shape& input) const override {
    return problem_.create(target())->output_shape(input);
  }
  size_t workspace_bytes(const Shape& input, size_t /*workers*/) const override {
    return problem_.variant->plain_workspace_bytes(problem_.arguments, input);
  }
  Status run(const AnyView& input, const AnyView& output, std::span<std::byte> workspace,
             const AnyExecutor* /*executor*/) const override {
    return problem_.variant->plain(problem_.arguments, input, output, workspace);
  }

 private:
  const LayerProblem& problem_;
};

TEST_CASE("conv: refuses bad weights") {
  for_each_convolution([](const LayerVariant& variant, Random&) {
    const LayerProblem problem = conv_problem(variant, kSize);
    std::vector<BadView> views = spoil(problem.weights.view());
    std::erase_if(views, [](const BadView& bad) { return bad.fault == kGapsInLastAxis; });
    void* data = problem.weights.view().data();
    const auto with_kernel = [&](const Shape& kernel) {
      return AnyView(data, arrange(variant.layout, 2, 2, kernel));
    };
    views.insert(views.end(), {{.fault = "no spatial axis", .view = with_kernel({})},
                               {.fault = "four spatial axes", .view = with_kernel({1, 1, 3, 3})},
                               {.fault = "no taps", .view = with_kernel({3, 0})},
                               {.fault = "too many terms", .view = with_kernel({4096, 4097})},
                               {.fault = "too many taps", .view = with_kernel({1, kTooLarge})},
                               {.fault = "negative stride overflows",
                                .view = {data, problem.weights.shape(), {INT64_MIN, 1, 1, 1}}}});
    for (const BadView& bad : views) {
      INFO(bad.fault);
      check_create_refuses(problem, "weights", [&](auto& a) { a.weights = bad.view; });
    }
  });
}

// The query for plain weights gives 0 as well.
void check_geometry_refused(const LayerProblem& problem, std::string_view argument,
                            const Spoil& spoil) {
  check_create_refuses(problem, argument, spoil);
  LayerArguments spoiled = problem.arguments;
  spoil(spoiled);
  CHECK(problem.variant->plain_workspace_bytes(spoiled, problem.input.shape()) == 0);
}

TEST_CASE("conv: refuses a bad window") {
  struct Field {
    std::string_view name;
    Shape Window::* member;
    int64_t least;
  };
  for_each_convolution([](const LayerVariant& variant, Random&) {
    const LayerProblem problem = conv_problem(variant, kSize);
    for (const Field& field : {Field{"window.stride", &Window::stride, 1},
                               Field{"window.dilation", &Window::dilation, 1},
                               Field{"window.pad_begin", &Window::pad_begin, 0},
                               Field{"window.pad_end", &Window::pad_end, 0},
                               Field{"window.output_padding", &Window::output_padding, 0}}) {
      for (const Shape& bad : {Shape{field.least - 1}, Shape{1, field.least - 1},
                               Shape{kTooLarge, 1}, Shape{INT64_MIN}, Shape{1, 1, 1}}) {
        INFO(describe(bad));
        check_geometry_refused(problem, field.name, [&](auto& a) { a.window.*field.member = bad; });
      }
    }
    if (variant.transposed) return;
    check_geometry_refused(problem, "window.output_padding",
                           [](auto& a) { a.window.output_padding = 1; });
  });
}

TEST_CASE("conv: refuses groups that do not divide the channels") {
  for_each_convolution([](const LayerVariant& variant, Random&) {
    const LayerProblem problem = conv_problem(variant, kSize);
    for (const int64_t groups : {int64_t{4}, int64_t{0}, int64_t{-1}, INT64_MIN, INT64_MAX}) {
      check_geometry_refused(problem, "groups", [&](auto& a) { a.groups = groups; });
    }
  });
}

// Calls test(operator) for the prepared operator and for plain weights, on every target.
void for_each_form(LayerProblem& problem, const std::function<void(const AnyOperator&)>& test) {
  for_each_target([&](Target target) {
    problem.arguments.target = target;
    test(*problem.create(target));
    INFO("plain weights");
    test(PlainWeights(problem));
  });
}

void check_input_refused(LayerProblem& problem, const Shape& input, Code code) {
  INFO(describe(input));
  for_each_form(problem, [&](const AnyOperator& op) {
    const GuardedMemory workspace(op.workspace_bytes(problem.input.shape(), 1), Placement::kAtEnd);
    check_refused(op.output_shape(input).status(), "input", code);
    check_refused(op.run({problem.input.view().data(), input}, problem.expected.view(),
                         workspace.bytes(), nullptr),
                  "input", code);
  });
  CHECK(problem.variant->plain_workspace_bytes(problem.arguments, input) == 0);
  CHECK(problem.expected.memory().untouched());
}

TEST_CASE("conv: refuses an input of the wrong shape") {
  for_each_convolution([](const LayerVariant& variant, Random&) {
    ConvSize size = kSize;
    if (variant.transposed) size.window = {.pad_begin = 2, .pad_end = 2};
    LayerProblem problem = conv_problem(variant, size);
    const Layout layout = variant.layout;
    check_input_refused(problem, {}, Code::kWrongRank);
    check_input_refused(problem, arrange(layout, 2, 2, 30), Code::kWrongRank);
    check_input_refused(problem, arrange(layout, 2, 2, {1, 5, 6}), Code::kWrongRank);
    check_input_refused(problem, arrange(layout, 2, 1, {5, 6}), Code::kWrongExtent);
    check_input_refused(problem, arrange(layout, 2, 2, {2, 2}), Code::kWrongExtent);
    check_input_refused(problem, arrange(layout, 2, 2, {5, 2}), Code::kWrongExtent);
  });
}

TEST_CASE("conv: refuses an output whose size overflows") {
  for_each_convolution([](const LayerVariant& variant, Random&) {
    LayerProblem problem = conv_problem(variant, kSize);
    problem.arguments.window = variant.transposed
                                   ? Window{.stride = INT32_MAX}
                                   : Window{.pad_begin = INT32_MAX, .pad_end = INT32_MAX};
    for_each_form(problem, [&](const AnyOperator& op) {
      check_refused(op.output_shape(problem.input.shape()).status(), "output");
      check_refused(op.run(problem.input.view(), problem.expected.view(), {}, nullptr), "output");
    });
    CHECK(problem.expected.memory().untouched());
  });
}

TEST_CASE("conv: refuses bad views and workspaces") {
  for_each_convolution([](const LayerVariant& variant, Random&) {
    for (const ConvSize& size : {kSize, kDepthwise}) {
      LayerProblem problem = conv_problem(variant, size);
      const Tensor padded_input(*variant.input, problem.input.shape(), {.row_gap = 1});
      const Tensor padded_output(*variant.output, problem.expected.shape(), {.row_gap = 1});
      for_each_form(problem, [&](const AnyOperator& op) {
        check_refuses_bad_views(op, problem.input, problem.expected);
        check_refuses_bad_workspaces(op, problem.input, problem.expected);
        const GuardedMemory workspace(op.workspace_bytes(problem.input.shape(), 1),
                                      Placement::kAtEnd);
        check_refused(
            op.run(padded_input.view(), problem.expected.view(), workspace.bytes(), nullptr),
            "input", Code::kWrongStride);
        check_refused(
            op.run(problem.input.view(), padded_output.view(), workspace.bytes(), nullptr),
            "output", Code::kWrongStride);
      });
      CHECK(padded_output.memory().untouched());
      CHECK(problem.expected.memory().untouched());
    }
  });
}

TEST_CASE("conv: accepts strides that say dense") {
  for_each_convolution([](const LayerVariant& variant, Random& random) {
    LayerProblem problem = conv_problem(variant, kSize);
    for (Tensor* tensor : {&problem.input, &problem.expected}) {
      *tensor = {
          tensor->format(), tensor->shape(), {.strides = reference::strides_of(tensor->view())}};
    }
    problem.draw(random);
    problem.check(random);
  });
}

TEST_CASE("conv: plain weights share no memory with the output or the workspace") {
  for_each_convolution([](const LayerVariant& variant, Random&) {
    const LayerProblem problem = conv_problem(variant, kSize);
    const GuardedMemory workspace(
        variant.plain_workspace_bytes(problem.arguments, problem.input.shape()),
        Placement::kAtStart);
    for (void* shared :
         {problem.expected.view().data(), static_cast<void*>(workspace.bytes().data())}) {
      LayerArguments arguments = problem.arguments;
      arguments.weights = {shared, problem.weights.shape()};
      const Status status = variant.plain(arguments, problem.input.view(), problem.expected.view(),
                                          workspace.bytes());
      CHECK_MESSAGE(status.code() == Code::kOverlap, status.message());
    }
    CHECK(problem.expected.memory().untouched());
  });
}

}  // namespace
}  // namespace qlane::test::conv_refusal_test
