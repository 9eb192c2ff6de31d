// Calling any generated variant on the benchmark's tensors.
#pragma once

#include <boost/mp11/list.hpp>
#include <concepts>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "harness/call.h"
#include "harness/tensor.h"
#include "qlane/core/executor.h"
#include "qlane/core/formats.h"
#include "qlane/core/status.h"
#ifdef _OPENMP
#include "qlane/executors/openmp.h"
#endif

namespace qlane::bench {

// A format, as a run-time value.
struct FormatInfo {
  Type type;
  std::optional<int32_t> fixed_zero_point;

  bool accepts(Coding coding) const {
    return coding.type == type && fixed_zero_point.value_or(coding.zero_point) == coding.zero_point;
  }
  // Off centre if the format allows it, since a centred zero point can be cheaper.
  Coding typical() const {
    const Range range = range_of(type);
    const auto centre = [&] { return static_cast<int32_t>((range.min + range.max + 1) / 2); };
    return {.type = type, .zero_point = fixed_zero_point ? *fixed_zero_point : centre() - 5};
  }
};

template <class F>
FormatInfo info_of() {
  FormatInfo info = {.type = type_of<StorageOf<F>>(), .fixed_zero_point = F::kFixedZeroPoint};
  if (F::kEncoding == Encoding::kAsymmetric) info.fixed_zero_point.reset();
  return info;
}

// Describe::of<V>() for each V in the Mp11 list.
template <class Describe, class Variants>
auto table_of() {
  return []<class... V>(boost::mp11::mp_list<V...>) {
    return std::vector{Describe::template of<V>()...};
  }(Variants{});
}

[[noreturn]] inline void throw_refusal(const Status& status) {
  throw std::runtime_error("qlane refused the problem: " + status.message());
}

inline void require(const Status& status) {
  if (!status.ok()) throw_refusal(status);
}

template <class V>
V create(const typename V::Op::Params& params) {
  auto op = V::Op::create(params);
  require(op.status());
  return V(*std::move(op));
}

// `on(executor)`, with the executor for this many threads.
template <class On>
Call on_threads([[maybe_unused]] int threads, const On& on) {
#ifdef _OPENMP
  if (threads > 1) return on(OpenMpExecutor(threads));
#endif
  return on(SerialExecutor{});
}

// `second` is the other operand of an operator that has two.
template <class V, std::same_as<Tensor>... Second>
Call call_variant(V variant, const Tensor& input, const Tensor& output, int threads,
                  const Second&... second) {
  const auto shared = std::make_shared<const V>(std::move(variant));
  const Tensor workspace = Tensor::scratch(
      shared->workspace_bytes(input.shape(), second.shape()..., static_cast<size_t>(threads)));
  const auto on = [&](auto executor) -> Call {
    return {.label = std::string(V::kName),
            .output = output,
            .run = [shared, input, workspace, executor, second...,
                    ... by = second.template view<const StorageOf<typename V::WeightFormat>>(),
                    from = input.view<const StorageOf<typename V::InputFormat>>(),
                    to = output.view<StorageOf<typename V::OutputFormat>>()] {
              require(shared->run(from, by..., to, workspace.bytes(), executor));
            }};
  };
  return on_threads(threads, on);
}

}  // namespace qlane::bench
