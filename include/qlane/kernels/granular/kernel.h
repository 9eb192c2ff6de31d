// The interface of the kernels that quantize and dequantize with many scales. They convert between
// f32 and whole-byte integers; any other type is recoded to or from one of those, so the number of
// kernels grows with the number of types and not with the number of pairs.
#pragma once

#include <cstddef>
#include <cstdint>

#include "qlane/core/float16.h"
#include "qlane/core/sub_byte.h"

namespace qlane::detail {

// How quantization applies a scale.
enum class ScaleUse : uint32_t {
  kMultiply,  // by its reciprocal
  kDivide,
  kDivideAsHalf,  // and round the quotient to f16
};

struct GranularArgs {
  ScaleUse use = ScaleUse::kMultiply;
  const float* scales = nullptr;
  const int32_t* zero_points = nullptr;
  size_t run = 1;     // values that share a scale
  size_t offset = 0;  // those of the first run that came before this call
};

struct RecodeArgs {};
// For a sub-byte type, `count` is in packed bytes.
using RecodeKernel = void (*)(const RecodeArgs&, const std::byte* input, size_t count,
                              std::byte* output);

// The longest run, and the most runs, of a call of per_vector.
inline constexpr size_t kMostVectorRun = 1024;
// What spread may read and write past the end of an array, in values.
inline constexpr size_t kSpreadSlack = 64;

struct GranularKernels {
  using Convert = void (*)(const GranularArgs&, const std::byte* input, size_t count,
                           std::byte* output);

  // One scale and zero point.
  Convert uniform;
  // The run and the offset are multiples of `lanes`, and the count of 4 * lanes.
  Convert per_vector;
  // One of each for every value.
  void (*per_value)(const ScaleUse&, const std::byte* input, const std::byte* scales,
                    const std::byte* zero_points, size_t count, std::byte* output);
  // Writes the scale and zero point of each of `count` values, `times` times over.
  void (*spread)(const GranularArgs&, size_t count, size_t times, float* scales,
                 int32_t* zero_points);
  // To the form that kMultiply takes: reciprocals to quantize, no subnormals to dequantize.
  RecodeKernel prepare_scales;
  RecodeKernel widen_zero_points;
  size_t lanes;
};

// Keys for find_kernel. T is an integer of whole bytes.
template <class T>
struct GranularQuantizeFor {
  using Kernel = GranularKernels;
};
template <class T>
struct GranularDequantizeFor {
  using Kernel = GranularKernels;
};

// From and to T: a sub-byte type is recoded as int8, which saturates, and a float type as f32.
template <class T>
struct DecodeFor {
  using Kernel = RecodeKernel;
};
template <class T>
struct EncodeFor {
  using Kernel = RecodeKernel;
};

}  // namespace qlane::detail
