#include <algorithm>
#include <boost/mp11/list.hpp>

#include "fuzz/entries.h"
#include "qlane/ops/svd.h"
#include "qlane/variants/activation_f32_f32.h"
#include "qlane/variants/add_asym8sxasym8s_asym8s.h"
#include "qlane/variants/add_f32xf32_f32.h"
#include "qlane/variants/avg_pool_asym16s.h"
#include "qlane/variants/avg_pool_asym8s.h"
#include "qlane/variants/avg_pool_f32.h"
#include "qlane/variants/dequantize_asym16u_f32.h"
#include "qlane/variants/dynamic_quantize_f32_asym8u.h"
#include "qlane/variants/embedding_asym8s_f32.h"
#include "qlane/variants/granular_dequantize_sym8s_f32.h"
#include "qlane/variants/granular_quantize_f32_asym4u.h"
#include "qlane/variants/layer_norm_asym8s_asym8s.h"
#include "qlane/variants/layer_norm_f32_f32.h"
#include "qlane/variants/lookup_asym8s_asym8s.h"
#include "qlane/variants/max_pool_asym8u.h"
#include "qlane/variants/max_pool_f32.h"
#include "qlane/variants/mul_asym8uxasym8u_asym8u.h"
#include "qlane/variants/quantize_f32_asym32s.h"
#include "qlane/variants/quantize_f32_asym8s.h"
#include "qlane/variants/relu_asym8u_asym8u.h"
#include "qlane/variants/requantize_asym32s_asym8s.h"
#include "qlane/variants/rms_norm_asym8s_asym8s.h"
#include "qlane/variants/rope_f32_f32.h"
#include "qlane/variants/slice_scatter_f32.h"
#include "qlane/variants/softmax_asym8s_asym8s.h"
#include "qlane/variants/softmax_f32_f32.h"
#include "qlane/variants/transpose_f32.h"
#include "qlane/variants/where_asym8s.h"
#include "support/svd_errors.h"

namespace qlane::test {
namespace {

// Singular vectors are not unique, so it is their errors that are compared, with 0.
Status solve_svd(trial::Problem& problem) {
  const Result<Svd<float>> op = Svd<float>::create({.full_matrices = problem.one_in(2)});
  const trial::Coding& coding = trial::kCoding<f32>;
  const trial::Tensor input = problem.operand(
      coding, {problem.extent(2, 1, 1), problem.extent(9, 8, 64), problem.extent(9, 8, 64)});
  const Result<SvdShapes> shapes = op->output_shape(input.shape());
  QLANE_RETURN_IF_ERROR(shapes.status());
  problem.spend(100 * static_cast<double>(shapes->u.elements() + shapes->vh.elements()));
  const trial::Tensor u = problem.values(coding, shapes->u);
  const trial::Tensor s = problem.values(coding, shapes->s);
  const trial::Tensor vh = problem.values(coding, shapes->vh);
  QLANE_RETURN_IF_ERROR(trial::run(problem, *op, input, u, s, vh));
  const SvdErrors found = svd_errors<float>(input, u, s, vh);
  const double largest = s.size() == 0 ? 0 : std::ranges::max(s.span<const float>());
  const trial::Tensor errors(trial::kCoding<f64>, {2});
  errors.set(0, found.product);
  errors.set(1, found.ordered ? found.orthogonality : 1);
  problem.compare("errors", errors, [&](trial::Expected& none) {
    none.allow([&](size_t i) { return 3e-7 * (i == 0 ? largest : 1); });
  });
  return {};
}

}  // namespace

Entries other_entries() {
  Entries entries = trial::entries_of(
      boost::mp11::mp_list<
          quantize_f32_asym8s, quantize_f32_asym32s, dequantize_asym16u_f32,
          dynamic_quantize_f32_asym8u, granular_quantize_f32_asym4u, granular_dequantize_sym8s_f32,
          requantize_asym32s_asym8s, relu_asym8u_asym8u, add_asym8sxasym8s_asym8s, add_f32xf32_f32,
          mul_asym8uxasym8u_asym8u, lookup_asym8s_asym8s, activation_f32_f32, where_asym8s,
          embedding_asym8s_f32, slice_scatter_f32, transpose_f32, avg_pool_asym8s, avg_pool_asym16s,
          avg_pool_f32, max_pool_asym8u, max_pool_f32, softmax_asym8s_asym8s, softmax_f32_f32,
          layer_norm_asym8s_asym8s, layer_norm_f32_f32, rms_norm_asym8s_asym8s, rope_f32_f32>());
  entries.push_back({"svd", solve_svd});
  return entries;
}

}  // namespace qlane::test
