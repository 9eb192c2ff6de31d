// The generated matmul variants as run-time values.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "support/any_operator.h"
#include "support/format_info.h"

namespace qlane::test {

// MatmulParams and MatmulChannels without types.
struct MatmulArguments {
  bool transpose_a = false;
  bool transpose_b = false;
  Quantization a = {};
  Quantization b = {};
  Quantization output = {};
  std::optional<Bounds> clamp = {};
  Target target = Target::kBest;
  AnyView a_scales = {};
  AnyView a_zero_points = {};
  AnyView b_scales = {};
  AnyView b_zero_points = {};

  bool has_channels() const {
    return !(a_scales.absent() && a_zero_points.absent() && b_scales.absent() &&
             b_zero_points.absent());
  }
};

struct MatmulVariant {
  std::string_view name;
  const FormatInfo* a;
  const FormatInfo* b;
  const FormatInfo* output;
  // The operator keeps `b` and the channels, so that its one input is a.
  Created (*create)(const MatmulArguments&, const AnyView& b);
  // The plain function, which takes no channels.
  Status (*call)(const MatmulArguments&, const AnyView& a, const AnyView& b, const AnyView& output,
                 std::span<std::byte> workspace);
  void (*reference)(const MatmulArguments&, const AnyView& a, const AnyView& b,
                    const AnyView& output);
};

// The quantized ones.
std::span<const MatmulVariant> matmul_variants();

}  // namespace qlane::test
