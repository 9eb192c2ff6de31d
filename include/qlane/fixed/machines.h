// Every geometry that an architecture's kernels can have, as constants. The kernels themselves know
// theirs only at run time.
#pragma once

#include <cstddef>
#include <span>
#include <type_traits>

#include "qlane/core/sub_byte.h"
#include "qlane/kernels/gemm/kernel.h"

namespace qlane::detail {

struct Machine {
  size_t lanes;        // of 32 bits
  size_t tile_panels;  // 4 with 32 vector registers, and else 2
  bool byte_dots;      // multiplies four bytes at once, rather than 16-bit pairs
};

inline constexpr Machine kX86Machines[] = {
    {4, 2, false}, {8, 2, false}, {16, 4, false}, {16, 4, true}};
inline constexpr Machine kArmMachines[] = {{4, 2, false}, {4, 4, false}, {4, 4, true}, {8, 4, true},
                                           {16, 4, true}, {32, 4, true}, {64, 4, true}};
// RISC-V, and the architectures that get the portable target.
inline constexpr Machine kOtherMachines[] = {{4, 2, false}, {4, 4, false},  {8, 2, false},
                                             {8, 4, false}, {16, 4, false}, {32, 4, false},
                                             {64, 4, false}};

#if defined(__x86_64__) || defined(__i386__)
inline constexpr std::span<const Machine> kMachines = kX86Machines;
#elif defined(__aarch64__)
inline constexpr std::span<const Machine> kMachines = kArmMachines;
#else
inline constexpr std::span<const Machine> kMachines = kOtherMachines;
#endif

// The sizes of the machine's GemmKernel, without its functions. The general kernels of SSE2 and
// the portable target neither fold nor keep widened weights, and so need no more than this.
template <class Input, class Weight, class Output>
constexpr GemmKernel kernel_sizes(GemmFor<Input, Weight, Output> /*key*/,
                                  const Machine& machine) noexcept {
  constexpr bool kReal = std::is_same_v<Input, float>;
  constexpr bool kNibbles = IsSubByte<Weight>;
  const bool pairs = !kReal && !kNibbles && !machine.byte_dots;
  GemmKernel kernel = {};
  kernel.lanes = machine.lanes;
  kernel.tile_rows = pairs || kNibbles ? 4 : 6;
  kernel.step_terms = kReal ? 1 : kStepTerms * (kNibbles ? 2 : 1);
  kernel.real = kReal;
  kernel.input_bytes = sizeof(Input);
  kernel.fed_bytes = kReal ? sizeof(float) : pairs ? 2 : 1;
  kernel.weight_bytes = sizeof(Weight);
  kernel.output_bytes = std::is_same_v<Output, RawSum> ? sizeof(int32_t) : sizeof(Output);
  kernel.folds = kernel.input_bytes < kernel.fed_bytes;
  kernel.input.count = div_up(kernel.input_bytes, kernel.fed_bytes);
  kernel.weight.count = kReal ? 1 : sizeof(Weight);
  if (pairs || kNibbles || kernel.mixed()) {
    const size_t step = machine.tile_panels * machine.lanes * kernel.step_terms * kernel.fed_bytes;
    kernel.widened_bytes = kept_steps(step) * step;
  }
  return kernel;
}

}  // namespace qlane::detail
