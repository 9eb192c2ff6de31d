// What the tests of softmax and the norms share.
#pragma once

#include <cstddef>
#include <functional>
#include <string_view>
#include <vector>

#include "qlane/core/normalization_params.h"
#include "support/any_operator.h"
#include "support/tensor.h"

namespace qlane::test {

struct RowVariant {
  std::string_view name;
  const FormatInfo* input;
  const FormatInfo* output;
};

struct SoftmaxVariant : RowVariant {
  // The operator adds `mask`, unless that is absent.
  Created (*create)(const SoftmaxParams&, const View<const float>& mask);
};

struct NormVariant : RowVariant {
  NormKind kind;
  Created (*create)(const NormParams&);
};

std::vector<SoftmaxVariant> softmax_variants();
std::vector<NormVariant> norm_variants();

std::vector<double> real_values(const Tensor& tensor, Quantization quantization = {});

// Fills `expected` with what each of the real `results` is stored as. An element may differ only
// as far as an error of bound(index) before rounding explains.
void expect_near(Tensor& expected, const std::vector<double>& results, Quantization quantization,
                 const std::function<double(size_t index)>& bound);

}  // namespace qlane::test
