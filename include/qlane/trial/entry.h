// A variant without its type.
#pragma once

#include <string>
#include <vector>

#include "qlane/trial/convolutions.h"
#include "qlane/trial/data.h"
#include "qlane/trial/elementwise.h"
#include "qlane/trial/products.h"
#include "qlane/trial/reductions.h"

namespace qlane::trial {

struct Entry {
  std::string name;
  Status (*solve)(Problem&);
  bool fixed_shapes = false;

  template <class V>
  static Entry of() {
    const auto solve = [](Problem& problem) {
      return attempt<V>(problem, Kind<typename V::Op::Params>{});
    };
    return {std::string(V::kName), solve, HasFixedShapes<V>};
  }
};

template <template <class...> class List, class... V>
std::vector<Entry> entries_of(List<V...> /*variants*/) {
  return {Entry::of<V>()...};
}

}  // namespace qlane::trial
