"""The text of --list: what a spec can combine."""

import textwrap
from collections.abc import Iterable

from . import catalog
from .errors import choose
from .model import Operator
from .spec import entry_keys
from .variant import ACTIVATIONS, Variant

_SHORT_NAMES = (
    "Short names: s8, u8, s16, u16, s4, u4, s2, u2 and s32 stand for the asymmetric format of that "
    "type. But a layer's signed weights are symmetric, and a product's s32 output is its raw sums."
)
_VALUES = {
    "name": "a C++ identifier, for the class and its header",
    "granularity": "per_tensor, per_channel; for linear with 4-bit weights also per_block",
    "block_size": "with granularity per_block: a multiple of 8, up to 2048",
    "activation": ", ".join(["none", *ACTIVATIONS]),
    "input_shape": "a list of extents",
    "weight_shape": "with input_shape: the extents of the weights, or of the second operand",
    "transpose_a": "true, false",
    "transpose_b": "true, false",
    "padding": "one integer, one for each spatial axis, or all beginnings and then all ends",
    "groups": "an integer",
} | dict.fromkeys(
    ("stride", "dilation", "output_padding"), "one integer, or one for each spatial axis"
)


def list_operators(name: str) -> str:
    """Describes one operator, or all of them if `name` is empty."""
    names = catalog.operator_names()
    chosen = [choose("operator", name, names)] if name else names
    blocks = [_describe(catalog.load_operator(each), in_full=bool(name)) for each in chosen]
    more = [] if name else ["--list OPERATOR explains the other keys of one operator."]
    return "\n\n".join([*blocks, textwrap.fill(_SHORT_NAMES, 100), *more])


def _describe(operator: Operator, in_full: bool) -> str:
    lines = [operator.name]
    if operator.layouts:
        lines.append(_row("layout", operator.layouts))
    groups = _format_groups(Variant(operator))
    for number, group in enumerate(groups):
        if len(groups) > 1:
            lines.append("  or" if number else "  either")
        lines += [_row(role, names) for role, names in zip(operator.roles, group, strict=True)]
    lines += [_row(role, [name.replace("$", "as ")]) for role, name in operator.implied.items()]
    options = [key for key in entry_keys(operator) if key in _VALUES]
    if not in_full:
        return "\n".join([*lines, _row("optional", options)])
    return "\n".join([*lines, "  optional", *(_row(key, [_VALUES[key]]) for key in options)])


def _format_groups(partial: Variant) -> list[tuple[tuple[str, ...], ...]]:
    """Each group has formats for each role that `partial` lacks, and all their mixes are valid."""
    roles = list(partial.operator.roles)[len(partial.formats) :]
    if not roles:
        return [()]
    heads: dict[tuple[tuple[str, ...], ...], list[str]] = {}
    for name, each in catalog.format_choices(partial, roles[0]).items():
        for tail in _format_groups(catalog.with_format(partial, roles[0], each)):
            heads.setdefault(tail, []).append(name)
    return [(tuple(names), *tail) for tail, names in heads.items()]


def _row(key: str, values: Iterable[str]) -> str:
    lead = f"    {key:<16}"
    text = ", ".join(values)
    return textwrap.fill(text, 100, initial_indent=lead, subsequent_indent=" " * len(lead))
