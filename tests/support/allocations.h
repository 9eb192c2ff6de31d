// Watches operator new, which this program replaces.
#pragma once

#include <cstddef>

namespace qlane::test {

// Calls so far, on all threads.
size_t allocation_count();

// While it lives, the forms that do not throw find no memory.
class FailingAllocations {
 public:
  FailingAllocations();
  FailingAllocations(const FailingAllocations&) = delete;
  ~FailingAllocations();

  // Those that have failed.
  static size_t count();
};

}  // namespace qlane::test
