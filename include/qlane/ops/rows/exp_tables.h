// Fills the tables of the 8-bit softmax.
#pragma once

#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "qlane/kernels/rows/kernel.h"

namespace qlane::detail {

inline void fill_exp_tables(float scale, bool is_signed, ExpTables& tables) noexcept {
  // Smaller entries are 0, so that no product is subnormal.
  constexpr double kLeast = 0x1p-48;
  double ratio = std::exp(-double{scale});
  for (size_t table = 0; table < 2; ++table) {
    double power = 1;
    for (size_t i = 0; i < 16; ++i) {
      const auto entry = static_cast<float>(power);
      tables.factors[table][i] = entry;
      for (size_t byte = 0; byte < 4; ++byte) {
        tables.planes[table][byte][i] =
            static_cast<uint8_t>(std::bit_cast<uint32_t>(entry) >> (8 * byte));
      }
      power = power * ratio < kLeast ? 0 : power * ratio;
    }
    ratio = power;
  }
  tables.flip = is_signed ? 0x80 : 0;
  tables.needs_max = tables.factors[1][15] == 0;
}

}  // namespace qlane::detail
