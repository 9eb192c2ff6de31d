// The generated variants of Lstm and Gru.
#pragma once

#include <string_view>

#include "ops/recurrent.h"
#include "ops/variant.h"

namespace qlane::bench {

struct RecurrentVariant {
  using Prepare = Call (*)(const RecurrentProblem&, const Options&);

  std::string_view name;
  Cell cell;
  FormatInfo input;
  bool dynamic;
  Type weight;
  Prepare run;
  Prepare create;
};

// The one that has float activations and s8 weights.
RecurrentVariant float_variant(Cell cell, bool dynamic);
void add_recurrent_variants(Cell cell, Registry& registry);

}  // namespace qlane::bench
