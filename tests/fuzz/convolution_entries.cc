#include <boost/mp11/list.hpp>
#include <span>
#include <string_view>

#include "fuzz/entries.h"
#include "qlane/ops/im2row.h"
#include "qlane/reference/im2row.h"
#include "qlane/variants/conv2d_nchw_asym8sxsym8s_asym8s.h"
#include "qlane/variants/conv2d_nchw_f32xf32_f32.h"
#include "qlane/variants/conv2d_nchw_sym16sxsym8s_sym16s.h"
#include "qlane/variants/conv2d_nhwc_asym8sxsym8s_asym8s.h"
#include "qlane/variants/conv2d_nhwc_asym8uxasym8u_asym8u.h"
#include "qlane/variants/conv2d_nhwc_dyn8xsym8s_f32.h"
#include "qlane/variants/conv2d_nhwc_f32xsym8s_f32.h"
#include "qlane/variants/streaming_conv1d_asym8sxsym8s_asym8s.h"
#include "qlane/variants/transposed_conv2d_nchw_asym8uxasym8u_asym8u.h"
#include "qlane/variants/transposed_conv2d_nhwc_asym8sxsym8s_asym8s.h"

namespace qlane::test {
namespace {

// conv(), which the compatible entry points call, with the members of a variant.
template <class V>
struct PlainWeights {
  static constexpr std::string_view kName = "conv with plain weights";
  using Op = typename V::Op;
  using Params = typename V::Params;
  using In = typename Op::InputFormat;

  static auto op_params(const Params& params) { return V::op_params(params); }
  static Result<PlainWeights> create(const Params& params) {
    Result<V> packed = V::create(params);
    if (!packed) return packed.status();
    return PlainWeights{*std::move(packed), op_params(params)};
  }

  Result<Shape> output_shape(const Shape& input) const { return packed.output_shape(input); }
  size_t workspace_bytes(const Shape& input, size_t /*workers*/) const {
    return conv_workspace_bytes<Op::kLayout, In>(params, input);
  }
  Status run(const View<const StorageOf<In>>& input,
             const View<StorageOf<typename Op::OutputFormat>>& output,
             std::span<std::byte> workspace, const trial::AnyExecutor& /*executor*/) const {
    return conv<Op::kLayout, In>(params, input, output, workspace);
  }

  V packed;
  typename Op::Params params;
};

template <class Op, class T, bool kTransposed>
Status solve_im2row(trial::Problem& problem) {
  const size_t axes = trial::draw_axes(problem);
  Im2RowParams params = {.window = trial::draw_window(problem, axes, true, kTransposed),
                         .layout = problem.layout(),
                         .order = problem.layout(),
                         .target = problem.target()};
  const trial::ConvShapes shapes(problem, {params.layout, kTransposed}, params.window, 1, axes);
  params.kernel =
      Shape(std::span(shapes.weights.begin() + detail::first_spatial_axis(params.layout), axes));
  const Result<Op> op = Op::create(params);
  QLANE_RETURN_IF_ERROR(op.status());
  const trial::Tensor input = problem.operand(trial::kPlain<T>, shapes.input);
  const PerChannel<int32_t> zero_points =
      problem
          .tensor(trial::kCoding<s32>, {shapes.input[0]}, [&] { return problem.integer(0, 100); })
          .template span<const int32_t>();
  const Result<Shape> shape = op->output_shape(input.shape());
  QLANE_RETURN_IF_ERROR(shape.status());
  const trial::Tensor output = problem.values(input.coding(), *shape);
  QLANE_RETURN_IF_ERROR(trial::run(problem, *op, input, zero_points, output));
  problem.compare("output", output, [&](trial::Expected& expected) {
    reference::gather_rows<T>(params, kTransposed, input, zero_points, expected);
  });
  return {};
}

}  // namespace

Entries convolution_entries() {
  Entries entries = trial::entries_of(
      boost::mp11::mp_list<
          conv2d_nhwc_asym8sxsym8s_asym8s, conv2d_nhwc_asym8uxasym8u_asym8u,
          conv2d_nhwc_f32xsym8s_f32, conv2d_nhwc_dyn8xsym8s_f32, conv2d_nchw_asym8sxsym8s_asym8s,
          conv2d_nchw_sym16sxsym8s_sym16s, conv2d_nchw_f32xf32_f32,
          transposed_conv2d_nhwc_asym8sxsym8s_asym8s, transposed_conv2d_nchw_asym8uxasym8u_asym8u,
          streaming_conv1d_asym8sxsym8s_asym8s, PlainWeights<conv2d_nhwc_asym8sxsym8s_asym8s>>());
  entries.push_back({"im2row", solve_im2row<Im2Row<int8_t>, int8_t, false>});
  entries.push_back({"transposed_im2row", solve_im2row<TransposedIm2Row<float>, float, true>});
  return entries;
}

}  // namespace qlane::test
