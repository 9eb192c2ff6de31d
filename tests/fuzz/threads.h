// One operator, used by several threads at once.
#pragma once

#include "qlane/trial/call.h"

namespace qlane::test {

// Makes the call on a thread of its own, and at the same time with `executor`. Each has copies of
// the tensors. False unless both give the same bits.
bool threads_agree(const trial::Call& call, const trial::AnyExecutor& executor);

}  // namespace qlane::test
