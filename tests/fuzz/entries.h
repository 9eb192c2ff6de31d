// The operators that are fuzzed and hashed: each of them, with each kind of kernel.
#pragma once

#include <vector>

#include "qlane/trial/entry.h"

namespace qlane::test {

using Entries = std::vector<trial::Entry>;

// In several files, which compile side by side.
Entries product_entries();
Entries convolution_entries();
Entries other_entries();

inline const Entries& all_entries() {
  static const Entries kAll = [] {
    Entries all;
    for (const Entries& part : {product_entries(), convolution_entries(), other_entries()}) {
      all.insert(all.end(), part.begin(), part.end());
    }
    return all;
  }();
  return kAll;
}

}  // namespace qlane::test
