#!/usr/bin/env python3
"""Measures what it costs to compile a file that creates and runs one variant.

Prints a Markdown table: the compiler's CPU seconds (user and system) in each mode, and the code
that the file has for one target.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from string import Template

ROOT = Path(__file__).resolve().parent.parent
DEFAULT_VARIANTS = [
    "quantize_f32_asym8s",
    "add_asym8sxasym8s_asym8s",
    "softmax_asym8s_asym8s",
    "linear_asym8sxsym8s_asym8s",
    "conv2d_nhwc_asym8sxsym8s_asym8s",
]
MODES = ["dispatch", "single", "precompiled"]
MOST_TENSORS = 4

# Every argument comes from outside the file, so the compiler can drop nothing.
SOURCE = Template("""
#include "$header"

using Variant = $name;

struct Tensor {
  template <class T>
  operator const qlane::View<T>&() const { return *static_cast<const qlane::View<T>*>(view); }
  const void* view;
};

template <class V, class... Tensors>
qlane::Status run(const V& op, const Tensor* next, std::span<std::byte> workspace,
                  Tensors... tensors) {
  if constexpr (requires { op.run(tensors..., workspace); }) {
    return op.run(tensors..., workspace);
  } else {
    static_assert(sizeof...(Tensors) < $most_tensors, "run() takes more than tensors");
    return run(op, next + 1, workspace, tensors..., *next);
  }
}

qlane::Status use(const Variant::Params& params, const Tensor* tensors,
                  std::span<std::byte> workspace) {
  auto op = Variant::create(params);
  return op ? run(*op, tensors, workspace) : op.status();
}
""")


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cpu_seconds(command: Sequence[str]) -> float:
    before = children_seconds()
    subprocess.run(command, check=True)
    return children_seconds() - before


def code_bytes(object_file: Path) -> int:
    listing = subprocess.run(
        ["size", "-A", str(object_file)], check=True, capture_output=True, text=True
    ).stdout
    return sum(int(line.split()[1]) for line in listing.splitlines() if line.startswith(".text"))


def measure(variant: str, options: argparse.Namespace, folder: Path) -> list[str]:
    """One row of the table."""
    namespace, _, name = variant.rpartition("::")
    header = f"{namespace.replace('::', '/') or 'qlane/variants'}/{name}.h"
    source = folder / "use.cc"
    source.write_text(
        SOURCE.substitute(
            header=header, name=f"{namespace or 'qlane'}::{name}", most_tensors=MOST_TENSORS
        )
    )
    includes = [*options.include, ROOT / "include", ROOT / "generated"]
    command = [options.compiler, "-std=c++20", "-O2", *(f"-I{path}" for path in includes)]
    flags = {
        "dispatch": [],
        "single": ["-DQLANE_SINGLE_TARGET", f"-march={options.march}"],
        "precompiled": ["-DQLANE_PRECOMPILED"],
    }
    row = [f"`{variant}`"]
    for mode in options.modes:
        compile_file = [*command, *flags[mode], "-c", str(source), "-o", f"{folder}/{mode}.o"]
        row.append(f"{min(cpu_seconds(compile_file) for _ in range(options.repeat)):.2f}")
    if "single" in options.modes:
        row.append(f"{code_bytes(folder / 'single.o') / 1000:.0f}")
    return row


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "variants",
        nargs="*",
        default=DEFAULT_VARIANTS,
        help="a stock variant's name, or NAMESPACE::NAME for one from a spec",
    )
    parser.add_argument(
        "-I",
        dest="include",
        action="append",
        default=[],
        metavar="DIR",
        help="where Highway, Boost.Mp11 or a spec's headers are",
    )
    parser.add_argument("--compiler", default="g++")
    parser.add_argument("--march", default="haswell", help="the single target (%(default)s)")
    parser.add_argument("--modes", nargs="+", choices=MODES, default=MODES)
    parser.add_argument("--repeat", type=int, default=1, help="report the least of this many")
    options = parser.parse_args()
    if options.repeat < 1:
        parser.error("--repeat must be at least 1")
    return options


def main() -> int:
    options = parse_options()
    columns = ["Variant", *(f"{mode}, s" for mode in options.modes)]
    if "single" in options.modes:
        columns.append("code, KB")
    print(f"| {' | '.join(columns)} |\n|{'---|' * len(columns)}", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        for variant in options.variants:
            try:
                row = measure(variant, options, Path(folder))
            except (OSError, subprocess.CalledProcessError) as error:
                print(f"{variant}: {error}", file=sys.stderr)
                return 1
            print(f"| {' | '.join(row)} |", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
