"""The command line."""

import argparse
import re
import sys
import textwrap
from collections.abc import Sequence
from pathlib import Path

from .catalog import PACKAGE_DIR, formats, operator_names
from .errors import CodegenError, located
from .listing import list_operators
from .names import DEFAULT_NAMESPACE, checked_namespace
from .output import Change, apply_changes, find_changes, is_generated, read
from .render import render_custom, render_stock
from .spec import EXAMPLE, load_spec

_SOURCES = {
    "precompiled": "also write DIR/precompiled.cc, the kernels for QLANE_PRECOMPILED code",
    "trial": "also write DIR/trial.cc, a program that tests and times the variants",
}


def _parse_arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    paragraphs = [
        f"Operators: {', '.join(operator_names())}.",
        f"Formats: {', '.join(formats())}; for short, s8, u8, s16, u16, s4, u4 and so on.",
        "An entry may also fix a name, layout, granularity, activation, window and shapes. "
        "--list shows what goes together.",
    ]
    parser = argparse.ArgumentParser(
        prog="qlane_codegen",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        description="Writes a typed C++ class for each entry of a TOML spec, such as:\n\n"
        + textwrap.indent(EXAMPLE, "  "),
        epilog="\n\n".join(textwrap.fill(text, 80) for text in paragraphs),
    )
    job = parser.add_mutually_exclusive_group(required=True)
    add = parser.add_argument
    job.add_argument("spec", nargs="?", type=Path, metavar="SPEC", help="the TOML file")
    job.add_argument(
        "--list", nargs="?", const="", metavar="OPERATOR", help="show what can be combined"
    )
    job.add_argument("--stock", action="store_true", help="update qlane's own source tree")
    add("-o", "--output", metavar="DIR", help="write DIR/NS/NAME.h and DIR/NS/all.h")
    add("--namespace", metavar="NS", help=f"of the classes (default: {DEFAULT_NAMESPACE})")
    for source, text in _SOURCES.items():
        add(f"--{source}", action="store_const", const=f"{source}.cc", help=text)
    add("--depfile", type=Path, metavar="FILE", help="write a Make rule that lists the inputs")
    add("--check", action="store_true", help="write nothing; exit 1 if any file is stale")

    arguments = parser.parse_args(argv)
    if arguments.spec and not arguments.output:
        parser.error("SPEC needs --output DIR")
    for option in ("output", "namespace", "depfile", *_SOURCES):
        if not arguments.spec and getattr(arguments, option) is not None:
            parser.error(f"--{option} needs a SPEC")
    if arguments.output and Path(arguments.output).is_file():
        parser.error(f"--output: {arguments.output} is a file, not a folder")
    return arguments


def _plan_stock() -> list[Change]:
    spec = PACKAGE_DIR.parent / "variants.toml"
    root = PACKAGE_DIR.parent.parent
    if not spec.exists() or not (root / "generated").is_dir():
        raise CodegenError("--stock works only in qlane's source tree")
    files = {root / path: text for path, text in render_stock(load_spec(spec), spec.name).items()}
    return find_changes(files, (path for path in root.glob("generated/**/*") if path.is_file()))


def _plan_custom(arguments: argparse.Namespace) -> list[Change]:
    with located("--namespace"):
        given = arguments.namespace
        namespace = checked_namespace(DEFAULT_NAMESPACE if given is None else given)
    spec, output = arguments.spec, Path(arguments.output)
    sources = filter(None, (getattr(arguments, source) for source in _SOURCES))
    rendered = render_custom(load_spec(spec), spec.name, namespace, sources)

    # The last run's all.h says which headers it wrote.
    index = output.joinpath(*namespace, "all.h")
    headers = re.findall(r'^#include ".*/(\w+\.h)"$', read(index), re.MULTILINE)
    earlier = [*map(index.with_name, headers), *(output / f"{name}.cc" for name in _SOURCES)]
    files = {output / path: text for path, text in rendered.items()}
    changes = find_changes(files, filter(is_generated, earlier))
    if arguments.depfile and not arguments.check:
        rule = _make_rule(index, spec)
        if read(arguments.depfile) != rule:
            changes.append(Change(arguments.depfile, rule, mark="/all.h: \\"))
    return changes


def _make_rule(target: Path, spec: Path) -> str:
    def escaped(path: Path) -> str:
        return re.sub("([ #])", r"\\\1", path.absolute().as_posix()).replace("$", "$$")

    own = sorted(path for path in PACKAGE_DIR.rglob("*") if path.suffix in (".py", ".toml", ".j2"))
    return " \\\n  ".join([f"{escaped(target)}:", *map(escaped, [spec, *own])]) + "\n"


def main(argv: Sequence[str] | None = None) -> int:
    try:
        arguments = _parse_arguments(argv)
        if arguments.list is not None:
            print(list_operators(arguments.list))
            return 0
        changes = _plan_stock() if arguments.stock else _plan_custom(arguments)
        if not arguments.check:
            apply_changes(changes)
        elif changes:
            print(*changes, "To update, run qlane_codegen without --check.", sep="\n")
            return 1
    except (CodegenError, OSError) as error:
        print(f"qlane_codegen: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
