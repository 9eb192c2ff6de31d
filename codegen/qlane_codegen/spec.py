"""Reads and checks the TOML files."""

import tomllib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .model import Cadence, Field, Format, Kernels, Member, Operator, Rule, Variant, select

CODEGEN_DIR = Path(__file__).resolve().parent.parent
_PARTS = {"rules": Rule, "members": Member, "fields": Field, "conditional_kernels": Kernels}


class CodegenError(Exception):
    """A mistake that the user can mend. The text says where and why."""


def load_variants(path: Path) -> list[Variant]:
    """The variants that the list at `path` names, in its order."""
    formats = _load_formats(CODEGEN_DIR / "formats.toml")
    operators = {file.stem: _load_operator(file) for file in CODEGEN_DIR.glob("operators/*.toml")}
    variants: dict[str, Variant] = {}
    with _located(path):
        for name, entries in _read(path).items():
            _require_choice("operator", name, sorted(operators))
            if not isinstance(entries, list):
                raise CodegenError(f"{name}: expected a list of tables; write [[{name}]]")
            for number, entry in enumerate(entries, start=1):
                with _located(f"{name} entry {number}"):
                    variant = _parse_variant(operators[name], entry, formats)
                    if variant.name in variants:
                        raise CodegenError(f"{variant.name} is listed twice")
                    variants[variant.name] = variant
        if not variants:
            raise CodegenError(f"lists no variant; operators are {', '.join(sorted(operators))}")
    return list(variants.values())


def _parse_variant(operator: Operator, entry: object, formats: Sequence[Format]) -> Variant:
    if not isinstance(entry, dict):
        raise CodegenError(f"expected a table of {', '.join(operator.roles)}, got {entry!r}")
    for key in entry:
        _require_choice("key", key, operator.roles)

    chosen = {}
    for role, selector in operator.roles.items():
        choices = select(formats, selector)
        if role not in entry:
            raise CodegenError(f"{role} is missing; choose from {', '.join(choices)}")
        name = str(entry[role]).lower()
        _require_choice(f"{role} format", name, choices)
        chosen[role] = choices[name]

    variant = Variant(operator, chosen)
    for rule in filter(variant.has, operator.rules):
        cause = " and ".join(f"{role} {chosen[role].name}" for role in (*rule.when, *rule.unless))
        with _located(f"with {cause}"):
            for role, selector in rule.require.items():
                _require_choice(f"{role} format", chosen[role].name, select(formats, selector))
    return variant


def _load_formats(path: Path) -> list[Format]:
    with _located(path):
        return [Format(name, **table) for name, table in _read(path).items()]


def _load_operator(path: Path) -> Operator:
    with _located(path):
        table = _read_with_bases(path)
        try:
            for key, part in _PARTS.items():
                table[key] = [part(**entry) for entry in table.get(key, ())]
            if "cadence" in table:
                table["cadence"] = Cadence(**table["cadence"])
            operator = Operator(name=path.stem, **table)
        except TypeError as error:  # names the missing or unknown key
            raise CodegenError(error) from error
        for each in operator.fields:
            _require_choice("field", each.name, operator.params)
        for name in set(operator.params) - {"target"}:
            _require_choice("parameter", name, {each.name: each for each in operator.fields})
        return operator


def _read_with_bases(path: Path) -> dict[str, Any]:
    table = _read(path)
    if "base" not in table:
        return table
    base = CODEGEN_DIR / f"operators/bases/{table.pop('base')}.toml"
    with _located(base):
        return _merged(_read_with_bases(base), table)


def _merged(base: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    merged = base | own
    for key in base.keys() & own.keys():
        if isinstance(base[key], dict):
            merged[key] = _merged(base[key], own[key])
        elif isinstance(base[key], list):
            merged[key] = base[key] + own[key]
    return merged


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise CodegenError(error.strerror) from error
    except UnicodeDecodeError as error:
        raise CodegenError("not UTF-8 text; save it as UTF-8") from error
    except tomllib.TOMLDecodeError as error:
        raise CodegenError(f"not valid TOML: {error}") from error


def _require_choice(what: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise CodegenError(f"{value!r} is not a valid {what}; choose from {', '.join(choices)}")


@contextmanager
def _located(place: object) -> Iterator[None]:
    try:
        yield
    except CodegenError as error:
        raise CodegenError(f"{place}: {error}") from error
