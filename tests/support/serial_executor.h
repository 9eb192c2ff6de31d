// The executor of type-erased calls that are not about threads.
#pragma once

#include "support/executors.h"

namespace qlane::test {

// With one worker, nothing is ever scheduled.
inline const AnyExecutor kSerial = {.name = "serial", .worker_count = 1, .schedule = nullptr};

}  // namespace qlane::test
