"""Reads and checks a spec: a TOML file of [[variant]] entries."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from . import catalog, geometry
from .errors import CodegenError, choose, integer, located
from .model import Format, Operator
from .names import checked_name
from .variant import ACTIVATIONS, Variant

EXAMPLE = """\
[[variant]]
operator = "linear"
input = "s16"
weight = "s4"
output = "s8"
"""
_MAX_BLOCK_SIZE = 2048
_MAX_TERMS = 2**24

Entry = Mapping[str, object]


def load_spec(path: Path) -> list[Variant]:
    """The variants that the spec names, in its order."""
    variants: list[Variant] = []
    numbers: dict[str, int] = {}  # by name in lower case, as some file systems see it
    with located(path):
        for number, entry in enumerate(_entries(catalog.read_toml(path)), start=1):
            with located(_describe(number, entry)):
                variant = _parse_entry(entry)
                first = numbers.setdefault(variant.name.lower(), number)
                if first != number:
                    taken = variants[first - 1].name
                    case = "" if taken == variant.name else " (letter case does not count)"
                    raise CodegenError(
                        f"duplicate name: entry {first} is already named {taken}{case}; "
                        'give each its own, with name = "..."'
                    )
                variants.append(variant)
    return variants


def entry_keys(operator: Operator) -> list[str]:
    """The keys that an entry for the operator may have."""
    keys = ["operator", "name", *(["layout"] if operator.layouts else [])]
    keys += [*operator.roles, *operator.implied]
    if any(each.type.startswith("PerChannel") for each in operator.fields):
        keys.append("granularity")
        if "block_size" in operator.params:
            keys.append("block_size")
    if "clamp" in operator.params:
        keys.append("activation")
    return [*keys, *geometry.KEYS[operator.geometry]]


def _entries(table: Mapping[str, object]) -> list[object]:
    entries = table.get("variant", [])
    unknown = [key for key in table if key != "variant"]
    if unknown:
        cause = f"unknown key {unknown[0]!r} outside any [[variant]]"
    elif not isinstance(entries, list):
        cause = "variant must be a list of tables, with double brackets"
    elif not entries:
        cause = "lists no variant"
    else:
        return entries
    raise CodegenError(f"{cause}; a spec has only entries such as\n{EXAMPLE.rstrip()}")


def _describe(number: int, entry: object) -> str:
    label = entry.get("name", entry.get("operator")) if isinstance(entry, dict) else None
    if not isinstance(label, str):
        return f"entry {number}"
    return f"entry {number} ({label if label.isidentifier() else repr(label)})"


def _parse_entry(entry: object) -> Variant:
    if not isinstance(entry, dict):
        raise CodegenError(f"must be a table with an operator and its formats, not {entry!r}")
    name = choose("operator", entry.get("operator"), catalog.operator_names())
    operator = catalog.load_operator(name)
    for key in entry:
        choose(f"key for {operator.name}", key, entry_keys(operator), any_case=False)

    variant = Variant(operator, _layout(operator, entry))
    for role in operator.roles:
        chosen = _format(variant, role, entry, catalog.format_choices(variant, role))
        variant = catalog.with_format(variant, role, chosen)
    for role, implied in operator.implied.items():
        only = catalog.formats()[variant.fill(implied)]
        _format(variant, role, entry, {only.name: only})

    granularity, block_size = _granularity(variant, entry)
    dynamic = "input" in variant.formats and variant.formats["input"].name == "dyn8"
    return replace(
        variant,
        own_name=checked_name(entry["name"]) if "name" in entry else "",
        granularity=granularity,
        block_size=block_size,
        activation=_activation(variant, entry),
        geometry=geometry.parse_geometry(
            operator.geometry,
            entry,
            channels_first=variant.layout == "nchw",
            max_terms=_MAX_TERMS // 2 if dynamic else _MAX_TERMS,
        ),
    )


def _layout(operator: Operator, entry: Entry) -> str:
    if "layout" in entry:
        return choose("layout", entry["layout"], operator.layouts)
    # A layout that Params can hold stays open.
    return "" if "layout" in operator.params else next(iter(operator.layouts), "")


def _format(partial: Variant, role: str, entry: Entry, choices: Mapping[str, Format]) -> Format:
    if role not in entry and len(choices) == 1:
        return next(iter(choices.values()))
    # Formats share short names. The asymmetric one takes any zero point, but constant signed
    # weights seldom have one.
    symmetric = role == "weight" and partial.operator.packs_weights
    names = dict(choices)
    for each in sorted(choices.values(), key=lambda each: not each.matches(["asymmetric"])):
        if symmetric and each.short.startswith("s") and each.short not in choices:
            names[each.short] = each
        else:
            names.setdefault(each.short or each.name, each)
    earlier = " and ".join(f"{key} {each.name}" for key, each in partial.formats.items())
    what = f"{role} format" + (f" with {earlier}" if earlier else "")
    return names[choose(what, entry.get(role), names)]


def _granularity(variant: Variant, entry: Entry) -> tuple[str, int]:
    """With the block size, which is 0 unless the granularity is per_block."""
    given = entry.get("granularity", "per_block" if "block_size" in entry else None)
    if given is None:
        return "", 0
    granularity = choose("granularity", given, ("per_tensor", "per_channel", "per_block"))
    if not variant.per_channel_fields:
        raise CodegenError(f"granularity does not apply: {variant.name} has no weight scales")
    if granularity != "per_block":
        if "block_size" in entry:
            raise CodegenError(f"block_size needs granularity per_block, not {granularity}")
        return granularity, 0
    if "block_size" not in variant.applicable_fields:
        raise CodegenError(
            "granularity per_block needs a linear layer with 4-bit weights, 8-bit, 16-bit or dyn8 "
            "input, and an output other than s32; choose from per_tensor, per_channel"
        )
    sizes = f"a multiple of 8 from 8 to {_MAX_BLOCK_SIZE}"
    if "block_size" not in entry:
        raise CodegenError(f"block_size is missing; granularity per_block needs {sizes}")
    block_size = integer("block_size", entry["block_size"], 8, _MAX_BLOCK_SIZE)
    if block_size % 8 != 0:
        raise CodegenError(f"block_size must be {sizes}, not {block_size}")
    return granularity, block_size


def _activation(variant: Variant, entry: Entry) -> str:
    what, choices = "activation", ["none", *ACTIVATIONS]
    if "output" in variant.formats and variant.formats["output"].name == "s32":
        what, choices = "activation for s32 output, which has no scale", ["none", "relu"]
    activation = choose(what, entry.get("activation", "none"), choices)
    return "" if activation == "none" else activation
