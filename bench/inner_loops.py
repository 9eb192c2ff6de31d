#!/usr/bin/env python3
"""Prints, for each target, what the compiler makes of the three 8-bit inner loops.

It needs no such CPU: the instructions are counted in the assembly, and llvm-mca estimates their
cycles. A cell has the multiply-adds for each instruction and, in brackets, for each cycle.
"""

import argparse
import re
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SOURCE = """
#include "qlane/dispatch/per_target.h"
namespace qlane::detail {
QLANE_INSTANTIATE_KERNEL(GemmFor<int8_t, int8_t, int8_t>)
QLANE_INSTANTIATE_KERNEL(DepthwiseFor<int8_t, int8_t, int8_t, DepthwiseUse{false, true, false}>)
}
"""


@dataclass(frozen=True)
class Policy:
    """A dot-product policy. Each of its `instruction`s stands for `terms` products in a lane."""

    name: str
    instruction: str
    terms: int


@dataclass(frozen=True)
class Target:
    name: str
    architecture: str
    namespace: str
    lanes: int  # of 32 bits; scalable vectors count as the shortest of their `cpu`
    products: Policy
    depthwise: Policy
    cpu: str  # for llvm-mca


VNNI = Policy("QuadDot<unsigned char>", "vpdpbusd", 4)
SIGNS = Policy("SignDot<signed char>", "vpmaddubsw", 4)
X86_PAIRS = Policy("PairDot", "v?pmaddwd", 2)
SDOT = Policy("QuadDot<signed char>", "sdot", 4)
SMULL = Policy("LongQuadDot<signed char>", "smull2?", 2)
SMLAL = Policy("PairDot", "smlal2?", 1)
VWMACC = Policy("PairDot", "vwmacc.v[vx]", 1)
TARGETS = [
    Target("avx512_vnni", "x86_64", "AVX3", 16, VNNI, VNNI, "icelake-server"),
    Target("avx_vnni", "x86_64", "AVX2", 8, VNNI, VNNI, "alderlake"),
    Target("avx512", "x86_64", "AVX3", 16, SIGNS, X86_PAIRS, "skylake-avx512"),
    Target("avx2", "x86_64", "AVX2", 8, SIGNS, X86_PAIRS, "skylake"),
    Target("sse2", "x86_64", "SSE2", 4, X86_PAIRS, X86_PAIRS, "nehalem"),
    Target("sve2", "aarch64", "SVE2", 4, SDOT, SDOT, "neoverse-v2"),
    Target("sve", "aarch64", "SVE", 8, SDOT, SDOT, "neoverse-v1"),
    Target("neon_dot", "aarch64", "NEON_WITHOUT_AES", 4, SDOT, SDOT, "neoverse-n1"),
    Target("neon", "aarch64", "NEON_WITHOUT_AES", 4, SMULL, SMLAL, "cortex-a72"),
    Target("rvv", "riscv64", "RVV", 8, VWMACC, VWMACC, "spacemit-x60"),
]

JUMP = re.compile(r"(jmp|b|j)\s+(\.L\w+)$")
BRANCH = re.compile(r"\S+\s.*?(\.L\w+)$")
# A store of a vector to the stack.
SPILL = re.compile(
    r"v?mov\w+\s+%[xyz]mm\d+, .*\(%r[sb]p\)|st[rp]\s+[qdz]\d+,.*\[(sp|x29)|Folded Spill|vs\dr\.v"
)


def assembly(compiler: str, architecture: str, includes: list[str]) -> str:
    command = [compiler, f"--target={architecture}-linux-gnu"]
    if "clang" not in compiler:
        command = [f"{architecture}-linux-gnu-{compiler}"]
    command += ["-std=c++20", "-O2", "-S", "-DQLANE_PRECOMPILED", f"-I{ROOT / 'include'}"]
    command += [f"-isystem{folder}" for folder in includes]
    text = output_of([*command, "-xc++", "-", "-o", "-"], SOURCE)
    return output_of(["c++filt"], text).replace("qlane::detail::", "")


def output_of(command: list[str], given: str) -> str:
    return subprocess.run(
        command, input=given, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def functions(text: str, pattern: str) -> Iterator[list[str]]:
    """The labels and instructions of each function whose name matches."""
    for found in re.finditer(rf"^(?:void )?{pattern}.*?:\s(.*?)\.cfi_endproc", text, re.M | re.S):
        lines = (re.sub(r"\s*(//|# ).*", "", line).strip() for line in found[1].splitlines())
        yield [line for line in lines if re.match(r"\.L\w+:|[a-z{]", line)]


def loops(lines: list[str]) -> Iterator[list[str]]:
    """Each path from a label back to itself that takes no other conditional branch."""
    labels = {line[:-1]: at for at, line in enumerate(lines) if line.endswith(":")}
    for head in labels.values():
        path: list[str] = []
        seen = set()
        at = head
        while at < len(lines) and at not in seen and not lines[at].startswith("ret"):
            seen.add(at)
            line = lines[at]
            at += 1
            if line.endswith(":"):
                continue
            path.append(line)
            branch = BRANCH.match(line)
            goal = labels.get(branch[1]) if branch else None
            if goal is not None and (JUMP.match(line) or goal in seen):
                at = goal
            if at == head:
                yield path
                break


def count(pattern: str, loop: list[str]) -> int:
    return sum(bool(re.match(rf"({{vex}}\s+)?{pattern}\s", line)) for line in loop)


def hottest(text: str, target: Target, policy: Policy, *names: str) -> list[str]:
    """In the first of these functions that exists, the loop that multiplies most."""
    space = f"N_{target.namespace}::"
    for name in names:
        pattern = re.escape(space + name).replace("DOT", re.escape(space + policy.name) + " ?")
        found = [loop for lines in functions(text, pattern) for loop in loops(lines)]
        if found:
            return max(found, key=lambda loop: (count(policy.instruction, loop), -len(loop)))
    raise SystemExit(f"{target.name}: found no loop in {' or '.join(names)}")


def cycles(loop: list[str], target: Target, llvm_mca: str) -> float:
    body = [line for line in loop if not BRANCH.match(line)]
    command = [llvm_mca, f"-mtriple={target.architecture}", f"-mcpu={target.cpu}"]
    report = output_of([*command, "-iterations=100"], "\n".join(body))
    return int(re.findall(r"Total Cycles:\s+(\d+)", report)[0]) / 100


def describe(text: str, target: Target, llvm_mca: str) -> list[str]:
    """The cells of the target's row."""
    gemm = hottest(text, target, target.products, "Tile<DOT,")
    gemv = hottest(text, target, target.products, "MultiplyVector<DOT,", "Tile<DOT, 1ul, 4ul")
    slider = "ChannelSlider<DOT, signed char, 3ul, 1ul"
    depthwise = hottest(text, target, target.depthwise, slider, "MultiplyWords<DOT,")
    used = [(gemm, target.products), (gemv, target.products), (depthwise, target.depthwise)]
    names = (re.sub(r"v\?|2\?|\.v.*", "", policy.instruction) for _, policy in used)
    cells = [f"`{target.name}`", ", ".join(f"`{name}`" for name in dict.fromkeys(names))]
    for loop, policy in used:
        products = count(policy.instruction, loop) * policy.terms * target.lanes
        if loop is depthwise and target.name != "sse2":
            products = 9 * 4 * target.lanes  # four vectors of outputs, less their zero weights
        cells.append(
            f"{products / len(loop):.1f} ({products / cycles(loop, target, llvm_mca):.1f})"
        )
    spills = (sum(bool(SPILL.match(line)) for line in loop) for loop, _ in used)
    return [*cells, ", ".join(map(str, spills)), target.cpu]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("include", nargs="*", help="the folder of Highway's headers")
    parser.add_argument("--compiler", default="clang++-22", help="or g++, which lacks rvv")
    parser.add_argument("--llvm-mca", default="llvm-mca-22")
    options = parser.parse_args()
    targets = [each for each in TARGETS if "clang" in options.compiler or each.name != "rvv"]
    architectures = list(dict.fromkeys(target.architecture for target in targets))
    with ThreadPoolExecutor() as pool:
        texts = pool.map(
            lambda each: assembly(options.compiler, each, options.include), architectures
        )
    by_architecture = dict(zip(architectures, texts, strict=True))
    print("| Target | Multiplies with | GEMM | GEMV | Depthwise | Spills | Modelled CPU |")
    print("|---|---|---|---|---|---|---|")
    for target in targets:
        cells = describe(by_architecture[target.architecture], target, options.llvm_mca)
        print("| " + " | ".join(cells) + " |")


if __name__ == "__main__":
    main()
