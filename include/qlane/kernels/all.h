// Everything that the per-target code needs and that is compiled only once.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "qlane/core/floats.h"
#include "qlane/core/memory.h"
#include "qlane/core/sub_byte.h"
#include "qlane/kernels/depthwise/kernel.h"
#include "qlane/kernels/dynamic/kernel.h"
#include "qlane/kernels/elementwise/activation.h"
#include "qlane/kernels/elementwise/binary.h"
#include "qlane/kernels/elementwise/convert.h"
#include "qlane/kernels/elementwise/select.h"
#include "qlane/kernels/gemm/blocks.h"
#include "qlane/kernels/gemm/kernel.h"
#include "qlane/kernels/gemm/plain.h"
#include "qlane/kernels/granular/kernel.h"
#include "qlane/kernels/layout/embedding.h"
#include "qlane/kernels/layout/scatter.h"
#include "qlane/kernels/layout/transpose.h"
#include "qlane/kernels/pool/kernel.h"
#include "qlane/kernels/recurrent/cells.h"
#include "qlane/kernels/rows/kernel.h"
#include "qlane/kernels/simd/copy.h"
#include "qlane/kernels/winograd/kernel.h"
