// The streaming convolutions as run-time values.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "support/layer_variant.h"

namespace qlane::test {

struct AnyStream {
  std::function<Shape(int64_t streams)> history_shape;
  std::function<Status(const AnyView& history)> reset;
  std::function<Result<Shape>(const Shape& input)> output_shape;
  std::function<size_t(const Shape& input, size_t workers)> workspace_bytes;
  std::function<Status(const AnyView& input, const AnyView& history, const AnyView& output,
                       std::span<std::byte> workspace, const AnyExecutor& executor)>
      run;
};

// The inherited functions are those of Conv with channels last, apart from packed_bytes.
struct StreamVariant : LayerVariant {
  // With an empty `packed`, the operator allocates.
  Result<AnyStream> (*create_stream)(const LayerArguments&, std::span<std::byte> packed);
};

std::span<const StreamVariant> stream_variants();

}  // namespace qlane::test
