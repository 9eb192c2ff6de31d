// What this CPU and its operating system can run. Each header defines cpu_targets().
#pragma once

#if defined(__x86_64__) || defined(__i386__)
#include "qlane/dispatch/cpu_x86.h"
#else
#include "qlane/dispatch/cpu_other.h"
#endif
