// fixed_sizes() for every operator that has it. Each of these headers also works alone, and so
// compiles faster.
#pragma once

#include "qlane/fixed/conv.h"
#include "qlane/fixed/layer.h"
#include "qlane/fixed/linear.h"
#include "qlane/fixed/matmul.h"
#include "qlane/fixed/recurrent.h"
