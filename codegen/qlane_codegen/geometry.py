"""The window, groups and shapes that a spec fixes.

The shape rules are those of include/qlane/shape/. They are checked here so that a mistake is
reported against the spec; each generated header asserts that the two agree.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from .errors import CodegenError, boolean, integer

_WINDOW_KEYS = ("stride", "padding", "dilation")
_SHAPE_KEYS = ("input_shape", "weight_shape")
_TRANSPOSES = ("transpose_a", "transpose_b")
_GATES = {"lstm": 4, "gru": 3}
KEYS: Mapping[str, Sequence[str]] = {
    "": (),
    "unary": ("input_shape",),
    "binary": _SHAPE_KEYS,
    "linear": _SHAPE_KEYS,
    "matmul": (*_SHAPE_KEYS, *_TRANSPOSES),
    "lstm": _SHAPE_KEYS,
    "gru": _SHAPE_KEYS,
    "conv": (*_SHAPE_KEYS, *_WINDOW_KEYS, "groups"),
    "depthwise": (*_SHAPE_KEYS, *_WINDOW_KEYS, "groups"),
    "transposed": (*_SHAPE_KEYS, *_WINDOW_KEYS, "output_padding", "groups"),
    "streaming": ("stride", "dilation", "groups"),
}
"""The keys of a spec entry, by the operator's shape rule."""

_MAX_VALUE = 2**31 - 1
_MAX_ELEMENTS = 2**40
_MAX_RANK = 8
_MAX_SPATIAL_AXES = 3
_DEFAULTS = {"stride": 1, "dilation": 1, "pad_begin": 0, "pad_end": 0, "output_padding": 0}

Extents = Sequence[int]
Window = dict[str, Extents]  # fields of qlane::Window, in its order


@dataclass(frozen=True)
class Shapes:
    input: Extents
    weights: Extents  # or the second operand; empty if there is neither
    output: Extents


@dataclass(frozen=True)
class Geometry:
    """Whatever is empty or 0 is left to Params."""

    window: Window = field(default_factory=dict)
    groups: int = 0
    shapes: Shapes | None = None
    group_inputs: int = 0  # the input channels of one group
    transposes: Mapping[str, bool] = field(default_factory=dict)


def parse_geometry(
    rule: str, entry: Mapping[str, object], *, channels_first: bool, max_terms: int
) -> Geometry:
    groups = integer("groups", entry["groups"], 1, _MAX_VALUE) if "groups" in entry else 0
    transposes = {key: boolean(key, entry[key]) for key in _TRANSPOSES if key in entry}
    if not any(key in entry for key in _SHAPE_KEYS):
        fixes_window = any(key in entry for key in (*_WINDOW_KEYS, "output_padding"))
        window = _window(entry, 1 if rule == "streaming" else None) if fixes_window else {}
        return Geometry(window, groups, transposes=transposes)

    inputs = _shape("input_shape", entry.get("input_shape"))
    if rule == "unary":
        return Geometry(shapes=Shapes(inputs, [], inputs))
    weights = _shape("weight_shape", entry.get("weight_shape"))
    if "groups" in KEYS[rule]:
        return _convolution(rule, entry, inputs, weights, groups, channels_first, max_terms)
    if rule == "binary":
        output = _broadcast(inputs, weights)
    elif rule == "matmul":
        transposes = dict.fromkeys(_TRANSPOSES, False) | transposes
        output = _matmul_output(inputs, weights, transposes, max_terms)
    else:
        output = _linear_output(inputs, weights, _GATES.get(rule, 1), max_terms)
    shapes = Shapes(inputs, weights, _shape("the output's shape", output))
    return Geometry(shapes=shapes, transposes=transposes)


def _convolution(
    rule: str,
    entry: Mapping[str, object],
    inputs: Extents,
    weights: Extents,
    groups: int,
    channels_first: bool,
    max_terms: int,
) -> Geometry:
    channels, extents = _split("input_shape", inputs, channels_first)
    within, taps = _split("weight_shape", weights, channels_first)
    if len(taps) != len(extents):
        raise CodegenError(f"weight_shape must have {len(inputs)} extents, as input_shape has")
    groups = groups or (channels if rule == "depthwise" else 1)
    output_channels = _output_channels(rule, channels, weights[0], within, groups)
    _check_terms(math.prod(taps) * channels // groups, max_terms)
    window = _window(entry, len(extents))
    outputs = _output_extents(window, extents, taps, transposed=rule == "transposed")
    image = [output_channels, *outputs] if channels_first else [*outputs, output_channels]
    output = _shape("the output's shape", [inputs[0], *image])
    return Geometry(window, groups, Shapes(inputs, weights, output), channels // groups)


def _shape(key: str, value: object) -> list[int]:
    if value is None:
        raise CodegenError(f"{key} is missing; fixed shapes need input_shape and weight_shape")
    if not isinstance(value, list) or not 1 <= len(value) <= _MAX_RANK:
        raise CodegenError(f"{key} must be a list of 1 to {_MAX_RANK} extents, not {value!r}")
    extents = [integer(f"each extent of {key}", each, 1, _MAX_VALUE) for each in value]
    if math.prod(extents) > _MAX_ELEMENTS:
        raise CodegenError(f"{key} {extents} has more than 2^40 elements")
    return extents


def _check_terms(terms: int, max_terms: int) -> None:
    if terms > max_terms:
        raise CodegenError(f"weight_shape gives sums of {terms} terms; the most is {max_terms}")


def _linear_output(inputs: Extents, weights: Extents, gates: int, max_terms: int) -> Extents:
    """A recurrent layer has several gates, and a linear one has one."""
    if gates > 1 and len(inputs) not in (2, 3):
        raise CodegenError(f"input_shape must be [steps, batch, K] or [batch, K], not {inputs}")
    if len(weights) != 2 or weights[1] != inputs[-1] or weights[0] % gates != 0:
        rows = f"{gates} * hidden size" if gates > 1 else "output channels"
        raise CodegenError(
            f"weight_shape must be [{rows}, {inputs[-1]}] to fit input_shape {inputs}, "
            f"not {weights}"
        )
    _check_terms(max(weights[1], weights[0] // gates if gates > 1 else 0), max_terms)
    return [*inputs[:-1], weights[0] // gates]


def _matmul_output(
    a: Extents, b: Extents, transposes: Mapping[str, bool], max_terms: int
) -> Extents:
    if min(len(a), len(b)) < 2:
        raise CodegenError("input_shape and weight_shape must each have 2 extents or more")
    rows, terms = reversed(a[-2:]) if transposes["transpose_a"] else a[-2:]
    depth, columns = reversed(b[-2:]) if transposes["transpose_b"] else b[-2:]
    if depth != terms:
        raise CodegenError(f"weight_shape must have {terms} terms, as input_shape has, not {depth}")
    _check_terms(terms, max_terms)
    return [*_broadcast(a[:-2], b[:-2]), rows, columns]


def _broadcast(a: Extents, b: Extents) -> Extents:
    pairs = list(zip_longest(reversed(a), reversed(b), fillvalue=1))
    if any(x != y and 1 not in (x, y) for x, y in pairs):
        raise CodegenError(
            f"{a} of input_shape and {b} of weight_shape do not broadcast: counted from the "
            "last axis, extents must be equal or 1"
        )
    return [max(pair) for pair in reversed(pairs)]


def _split(key: str, shape: Extents, channels_first: bool) -> tuple[int, Extents]:
    """Its channels and its spatial extents."""
    if not 1 <= len(shape) - 2 <= _MAX_SPATIAL_AXES:
        raise CodegenError(f"{key} must have 3 to 5 extents, for 1 to 3 spatial axes, not {shape}")
    return (shape[1], shape[2:]) if channels_first else (shape[-1], shape[1:-1])


def _output_channels(rule: str, channels: int, first: int, within: int, groups: int) -> int:
    """`first` and `within` are the weights' first extent and that on their channel axis."""
    if rule == "depthwise" and groups != channels:
        raise CodegenError(f"groups must be {channels}, the input's channels, or be left out")
    if channels % groups != 0:
        raise CodegenError(f"groups must divide the input's {channels} channels, not be {groups}")
    if rule == "transposed":
        if first != channels:
            raise CodegenError(
                f"weight_shape must start with the input's {channels} channels, not {first}"
            )
        return within * groups
    if within != channels // groups:
        raise CodegenError(
            f"weight_shape must have {channels // groups} on its channel axis (the input's "
            f"{channels} channels / {groups} groups), not {within}; that axis is the last for "
            "nhwc and the second for nchw"
        )
    if first % groups != 0:
        raise CodegenError(
            f"weight_shape must start with a multiple of the {groups} groups, not {first}"
        )
    return first


def _window(entry: Mapping[str, object], axes: int | None) -> Window:
    """`axes` is the number of spatial axes, if it is known."""
    padding = entry.get("padding")
    begin = end = padding
    if isinstance(padding, list) and len(padding) in ([2 * axes] if axes else [4, 6]):
        begin, end = padding[: len(padding) // 2], padding[len(padding) // 2 :]
        axes = len(padding) // 2
    given = {"stride": 1, **entry, "pad_begin": begin, "pad_end": end}

    window: Window = {}
    for name, default in _DEFAULTS.items():
        key = "padding" if name.startswith("pad") else name
        value = given.get(name)
        if value is None:
            continue
        values = value if isinstance(value, list) else [value]
        if not axes and 1 < len(values) <= _MAX_SPATIAL_AXES:
            axes = len(values)
        if len(values) not in (1, axes):
            both_ends = ", or all the beginnings and then all the ends" if key == "padding" else ""
            raise CodegenError(
                f"{key} must be one integer, or one for each spatial axis "
                f"({axes or '1 to 3'}){both_ends}, not {entry[key]!r}"
            )
        window[name] = [integer(key, each, default, _MAX_VALUE) for each in values]
    return window


def _output_extents(window: Window, inputs: Extents, taps: Extents, transposed: bool) -> Extents:
    outputs = []
    for axis, (extent, tap_count) in enumerate(zip(inputs, taps, strict=True)):
        at = _DEFAULTS | {name: each[axis % len(each)] for name, each in window.items()}
        reach = (tap_count - 1) * at["dilation"] + 1
        padding = at["pad_begin"] + at["pad_end"]
        if transposed:
            outputs.append((extent - 1) * at["stride"] + reach + at["output_padding"] - padding)
        else:
            outputs.append((extent + padding - reach) // at["stride"] + 1)
        if outputs[-1] < 1:
            raise CodegenError(
                f"spatial axis {axis + 1} has no output: input_shape gives it {extent} cells, "
                f"the kernel spans {reach} and the padding is {padding}"
            )
    return outputs
