#include "matmul/variants.h"

#include <array>
#include <boost/mp11/algorithm.hpp>
#include <memory>
#include <utility>

#include "qlane/reference/matmul.h"
#include "qlane/variants/all.h"

namespace qlane::test {
namespace {

template <class V>
class BoundMatmul final : public AnyOperator {
  using A = typename V::Op::InputFormat;
  using B = typename V::Op::WeightFormat;
  using Out = typename V::Op::OutputFormat;

 public:
  BoundMatmul(V op, const MatmulArguments& arguments, const AnyView& b)
      : op_(std::move(op)), arguments_(arguments), b_(b) {}

  Target target() const override { return op_.target(); }
  Result<Shape> output_shape(const Shape& a) const override {
    return op_.output_shape(a, b_.shape());
  }
  size_t workspace_bytes(const Shape& a, size_t workers) const override {
    return op_.workspace_bytes(a, b_.shape(), workers);
  }
  Status run(const AnyView& input, const AnyView& output, std::span<std::byte> workspace,
             const AnyExecutor* executor) const override {
    const auto a = typed<const StorageOf<A>>(input);
    const auto b = typed<const StorageOf<B>>(b_);
    const auto to = typed<StorageOf<Out>>(output);
    static_assert(noexcept(op_.run(a, b, to, workspace)));
    if (executor != nullptr) return op_.run(a, b, channels(arguments_), to, workspace, *executor);
    return arguments_.has_channels() ? op_.run(a, b, channels(arguments_), to, workspace)
                                     : op_.run(a, b, to, workspace);
  }

  static constexpr MatmulVariant describe() {
    return {.name = V::kName,
            .a = &kFormat<A>,
            .b = &kFormat<B>,
            .output = &kFormat<Out>,
            .create = create,
            .call = call,
            .reference = reference};
  }

 private:
  static typename V::Params params(const MatmulArguments& arguments) {
    typename V::Params params;
    params.transpose_a = arguments.transpose_a;
    params.transpose_b = arguments.transpose_b;
    params.a = arguments.a;
    params.b = arguments.b;
    if constexpr (requires { params.output; }) params.output = arguments.output;
    params.clamp = typed<StorageOf<Out>>(arguments.clamp);
    params.target = arguments.target;
    return params;
  }

  static MatmulChannels<A, B> channels(const MatmulArguments& arguments) {
    return {.a_scales = typed<const float>(arguments.a_scales),
            .a_zero_points = typed<const StorageOf<A>>(arguments.a_zero_points),
            .b_scales = typed<const float>(arguments.b_scales),
            .b_zero_points = typed<const StorageOf<B>>(arguments.b_zero_points)};
  }

  static Created create(const MatmulArguments& arguments, const AnyView& b) {
    Result<V> created = V::create(params(arguments));
    if (!created) return created.status();
    return {std::make_unique<BoundMatmul>(*std::move(created), arguments, b)};
  }

  static Status call(const MatmulArguments& arguments, const AnyView& a, const AnyView& b,
                     const AnyView& output, std::span<std::byte> workspace) {
    return matmul<A, B, Out>(V::op_params(params(arguments)), typed<const StorageOf<A>>(a),
                             typed<const StorageOf<B>>(b), typed<StorageOf<Out>>(output),
                             workspace);
  }

  static void reference(const MatmulArguments& arguments, const AnyView& a, const AnyView& b,
                        const AnyView& output) {
    reference::matmul<A, B, Out>(V::op_params(params(arguments)), typed<const StorageOf<A>>(a),
                                 typed<const StorageOf<B>>(b), typed<StorageOf<Out>>(output),
                                 channels(arguments));
  }

  V op_;
  MatmulArguments arguments_;
  AnyView b_;
};

template <class... V>
constexpr auto describe_matmuls(boost::mp11::mp_list<V...> /*variants*/) {
  return std::array{BoundMatmul<V>::describe()...};
}

}  // namespace

std::span<const MatmulVariant> matmul_variants() {
  static constexpr auto kAll =
      describe_matmuls(boost::mp11::mp_remove<MatmulVariants, matmul_f32xf32_f32>{});
  return kAll;
}

}  // namespace qlane::test
