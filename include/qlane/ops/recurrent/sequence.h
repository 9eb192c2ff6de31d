// The checked tensors of one call of a recurrent layer, in one direction.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "qlane/core/quantization.h"
#include "qlane/core/rows.h"

namespace qlane::detail {

// Rows of the batch. Reading absent ones gives zeros, and writing them does nothing.
template <class Byte>
struct StateRows {
  Byte* data = nullptr;
  size_t stride = 0;

  void read(size_t row, size_t bytes, std::byte* to) const noexcept {
    data == nullptr ? std::memset(to, 0, bytes) : std::memcpy(to, data + row * stride, bytes);
  }

  // `from` may be null, for zeros.
  void write(size_t row, size_t bytes, const std::byte* from) const noexcept {
    if (data == nullptr) return;
    std::byte* to = data + row * stride;
    from == nullptr ? std::memset(to, 0, bytes) : std::memcpy(to, from, bytes);
  }
};

struct Sequence {
  size_t steps = 0;
  size_t batch = 0;
  InputRows input = {};  // [steps * batch]
  StateRows<const std::byte> initial_hidden = {};
  StateRows<const std::byte> initial_cell = {};
  StateRows<std::byte> final_hidden = {};  // these two may be the initial ones
  StateRows<std::byte> final_cell = {};
  StateRows<std::byte> output = {};
  size_t output_rows_per_step = 0;
  bool reverse = false;
  // If given, row n has only lengths[n] steps, at most `steps`. Its state is 0 after them.
  const int32_t* lengths = nullptr;
  // If given, the whole input has this quantization, and each step's states share one range.
  const Quantization* shared_input = nullptr;

  size_t length(size_t row) const noexcept {
    return lengths == nullptr ? steps : static_cast<size_t>(lengths[row]);
  }

  // For step < length(row).
  size_t time(size_t step, size_t row) const noexcept {
    return reverse ? length(row) - 1 - step : step;
  }

  // Whether the rows of one step lie at different times.
  bool staggered() const noexcept { return reverse && lengths != nullptr; }
};

}  // namespace qlane::detail
