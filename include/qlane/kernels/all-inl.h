// The per-target code, in order of dependence. These files have no include guards and no
// namespace: dispatch/backend-inl.h includes this list inside each target's namespace.

// clang-format off
#include "qlane/kernels/simd/vectors-inl.h"
#include "qlane/kernels/simd/widening-inl.h"
#include "qlane/kernels/simd/dot-inl.h"
#include "qlane/kernels/simd/math-inl.h"
#include "qlane/kernels/simd/store-inl.h"

#include "qlane/kernels/gemm/planes-inl.h"
#include "qlane/kernels/gemm/pack-inl.h"
#include "qlane/kernels/gemm/row_dots-inl.h"
#include "qlane/kernels/gemm/tile-inl.h"
#include "qlane/kernels/gemm/multiply-inl.h"
#include "qlane/kernels/gemm/split-inl.h"
#include "qlane/kernels/gemm/totals-inl.h"
#include "qlane/kernels/gemm/finish-inl.h"
#include "qlane/kernels/gemm/vector-inl.h"
#include "qlane/kernels/gemm/fused-inl.h"
#include "qlane/kernels/gemm/kernel-inl.h"
#include "qlane/kernels/gemm/plain-inl.h"
#include "qlane/kernels/gemm/blocks-inl.h"

#include "qlane/kernels/layout/transpose-inl.h"
#include "qlane/kernels/layout/embedding-inl.h"
#include "qlane/kernels/layout/scatter-inl.h"
#include "qlane/kernels/winograd/kernel-inl.h"

#include "qlane/kernels/depthwise/weights-inl.h"
#include "qlane/kernels/depthwise/interleave-inl.h"
#include "qlane/kernels/depthwise/shuffle-inl.h"
#include "qlane/kernels/depthwise/tile-inl.h"
#include "qlane/kernels/depthwise/slide_channels-inl.h"
#include "qlane/kernels/depthwise/slide_pixels-inl.h"
#include "qlane/kernels/depthwise/kernel-inl.h"

#include "qlane/kernels/elementwise/loop-inl.h"
#include "qlane/kernels/elementwise/convert-inl.h"
#include "qlane/kernels/elementwise/activation-inl.h"
#include "qlane/kernels/elementwise/binary-inl.h"
#include "qlane/kernels/elementwise/sum_estimate-inl.h"
#include "qlane/kernels/elementwise/select-inl.h"

#include "qlane/kernels/dynamic/kernel-inl.h"
#include "qlane/kernels/recurrent/cells-inl.h"

#include "qlane/kernels/granular/recode-inl.h"
#include "qlane/kernels/granular/kernel-inl.h"

#include "qlane/kernels/rows/loop-inl.h"
#include "qlane/kernels/rows/softmax-inl.h"
#include "qlane/kernels/rows/byte_softmax-inl.h"
#include "qlane/kernels/rows/norm-inl.h"
#include "qlane/kernels/rows/rope-inl.h"
#include "qlane/kernels/rows/kernel-inl.h"
#include "qlane/kernels/pool/kernel-inl.h"
// clang-format on
