// The executors that the tests try.
#pragma once

#include <vector>

#include "qlane/trial/call.h"

namespace qlane::test {

using trial::AnyExecutor;

// For type-erased calls that are not about threads.
inline const AnyExecutor kSerial = {};

// Deterministic fakes with several workers, and OpenMP's threads if the build has them.
std::vector<AnyExecutor> parallel_executors();

// Starts its threads anew for each call, which allocates.
AnyExecutor thread_executor();

}  // namespace qlane::test
