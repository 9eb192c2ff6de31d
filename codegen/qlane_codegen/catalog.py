"""Reads the package's formats and operators, and says which formats go together."""

import tomllib
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from .errors import CodegenError, choose, located
from .model import Cadence, Family, Field, Format, Kernels, Member, Operator, Rule
from .variant import Variant

PACKAGE_DIR = Path(__file__).resolve().parent
_PARTS = {
    "rules": Rule,
    "members": Member,
    "fields": Field,
    "conditional_kernels": Kernels,
    "families": Family,
}


def read_toml(path: Path) -> dict[str, Any]:
    not_utf8 = CodegenError("not UTF-8 text (UTF-16, perhaps); save it as UTF-8")
    try:
        text = path.read_text(encoding="utf-8-sig")
        if "\0" in text:
            raise not_utf8
        return tomllib.loads(text)
    except OSError as error:
        raise CodegenError(error.strerror) from error
    except UnicodeDecodeError as error:
        raise not_utf8 from error
    except (ValueError, RecursionError) as error:
        raise CodegenError(f"not valid TOML: {error}") from error


@cache
def formats() -> Mapping[str, Format]:
    path = PACKAGE_DIR / "formats.toml"
    with located(path):
        return {name: Format(name, **table) for name, table in read_toml(path).items()}


def operator_names() -> list[str]:
    return sorted(path.stem for path in PACKAGE_DIR.glob("operators/*.toml"))


@cache
def load_operator(name: str) -> Operator:
    path = PACKAGE_DIR / f"operators/{name}.toml"
    with located(path):
        table = _read_with_bases(path)
        try:
            for key, part in _PARTS.items():
                table[key] = [part(**entry) for entry in table.get(key, ())]
            if "cadence" in table:
                table["cadence"] = Cadence(**table["cadence"])
            operator = Operator(name=name, **table)
        except TypeError as error:  # names the missing or unknown key
            raise CodegenError(error) from error
        for each in operator.fields:
            choose("field", each.name, operator.params)
        for param in operator.params:
            choose(
                "parameter", param, {"target": None} | {one.name: one for one in operator.fields}
            )
        return operator


def format_choices(partial: Variant, role: str) -> dict[str, Format]:
    """The formats that `role` may have, after those that `partial` has for the earlier roles."""
    operator = partial.operator
    rules = [rule for rule in operator.rules if role in rule.require and partial.has(rule)]
    selectors = [operator.roles[role], *(rule.require[role] for rule in rules)]
    filled = [[partial.fill(word) for word in selector] for selector in selectors]
    return {name: each for name, each in formats().items() if all(map(each.matches, filled))}


def with_format(partial: Variant, role: str, chosen: Format) -> Variant:
    return replace(partial, formats={**partial.formats, role: chosen})


def _read_with_bases(path: Path) -> dict[str, Any]:
    own = read_toml(path)
    names = own.pop("base", [])
    table: dict[str, Any] = {}
    for name in [names] if isinstance(names, str) else names:
        base = PACKAGE_DIR / f"operators/bases/{name}.toml"
        with located(base):
            table = _merged(table, _read_with_bases(base))
    return _merged(table, own)


def _merged(base: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    merged = base | own
    for key in base.keys() & own.keys():
        if isinstance(base[key], dict):
            merged[key] = _merged(base[key], own[key])
        elif isinstance(base[key], list):
            merged[key] = base[key] + own[key]
    return merged
