// Every geometry that an architecture's kernels can have, as constants. The kernels themselves know
// theirs only at run time.
#pragma once

#include <cstddef>
#include <span>
#include <type_traits>

#include "qlane/core/sub_byte.h"
#include "qlane/kernels/gemm/kernel.h"

namespace qlane::detail {

// The dot-product policy for 8-bit input. Wider input takes pairs, unless this is kQuads.
enum class ByteDots : uint32_t { kPairs, kQuads, kLongQuads, kSigns };

struct Machine {
  size_t lanes;        // of 32 bits
  size_t tile_panels;  // 4 with 32 vector registers, and else 2
  ByteDots byte_dots = ByteDots::kPairs;
};

inline constexpr Machine kX86Machines[] = {{4, 2},
                                           {8, 2, ByteDots::kSigns},
                                           {8, 2, ByteDots::kQuads},
                                           {16, 4, ByteDots::kSigns},
                                           {16, 4, ByteDots::kQuads}};
inline constexpr Machine kArmMachines[] = {{4, 2},
                                           {4, 4},
                                           {4, 4, ByteDots::kLongQuads},
                                           {4, 4, ByteDots::kQuads},
                                           {8, 4, ByteDots::kQuads},
                                           {16, 4, ByteDots::kQuads},
                                           {32, 4, ByteDots::kQuads},
                                           {64, 4, ByteDots::kQuads}};
// RISC-V, and the architectures that get the portable target.
inline constexpr Machine kOtherMachines[] = {{4, 2},  {4, 4},  {8, 2}, {8, 4},
                                             {16, 4}, {32, 4}, {64, 4}};

#if defined(__x86_64__) || defined(__i386__)
inline constexpr std::span<const Machine> kMachines = kX86Machines;
#elif defined(__aarch64__)
inline constexpr std::span<const Machine> kMachines = kArmMachines;
#else
inline constexpr std::span<const Machine> kMachines = kOtherMachines;
#endif

// The sizes of the machine's GemmKernel, without its functions. The general kernels of SSE2 and
// the portable target keep no widened weights, and so need no more than this.
template <class Input, class Weight, class Output>
constexpr GemmKernel kernel_sizes(GemmFor<Input, Weight, Output> /*key*/,
                                  const Machine& machine) noexcept {
  constexpr bool kReal = std::is_same_v<Input, float>;
  constexpr bool kNibbles = IsSubByte<Weight>;
  const bool quads = kReal || machine.byte_dots == ByteDots::kQuads;
  const bool pairs =
      !quads && !kNibbles && (sizeof(Input) > 1 || machine.byte_dots == ByteDots::kPairs);
  GemmKernel kernel = {};
  kernel.lanes = machine.lanes;
  kernel.splits = sizeof(Input) == 1 && !kNibbles && machine.byte_dots == ByteDots::kSigns;
  kernel.tile_rows = kernel.splits && machine.tile_panels == 2 ? 3 : quads && !kNibbles ? 6 : 4;
  kernel.step_terms = kReal ? 1 : kStepTerms * (kNibbles ? 2 : 1);
  kernel.real = kReal;
  kernel.input_bytes = sizeof(Input);
  kernel.fed_bytes = kReal ? sizeof(float) : pairs ? 2 : 1;
  kernel.weight_bytes = sizeof(Weight);
  kernel.output_bytes = std::is_same_v<Output, RawSum> ? sizeof(int32_t) : sizeof(Output);

  kernel.input.count = div_up(kernel.input_bytes, kernel.fed_bytes);
  kernel.weight.count = kReal ? 1 : sizeof(Weight);
  if (pairs || kNibbles || kernel.mixed()) {
    const size_t step = machine.tile_panels * machine.lanes * kernel.step_terms * kernel.fed_bytes;
    kernel.widened_bytes = kept_steps(step) * step;
  }
  return kernel;
}

}  // namespace qlane::detail
