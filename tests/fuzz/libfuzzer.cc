// The entry point for libFuzzer.
#include <cstdio>
#include <cstdlib>

#include "fuzz/wild_problem.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string failure = qlane::test::fuzz({data, size});
  if (failure.empty()) return 0;
  std::fprintf(stderr, "%s\n", failure.c_str());
  std::abort();
}
