"""Mistakes that the user can mend, and the words for them."""

import difflib
from collections.abc import Collection, Iterator
from contextlib import contextmanager


class CodegenError(Exception):
    """Its text says where and why."""


@contextmanager
def located(place: object) -> Iterator[None]:
    """Says where any mistake inside the block lies."""
    try:
        yield
    except CodegenError as error:
        raise CodegenError(f"{place}: {error}") from error


def choose(what: str, value: object, choices: Collection[str], *, any_case: bool = True) -> str:
    """The one of `choices` that `value` names. None is a missing value."""
    advice = f"choose from {', '.join(choices)}"
    if value is None:
        raise CodegenError(f"{what} is missing; {advice}")
    if not isinstance(value, str):
        raise CodegenError(f"{what} must be a string, not {value!r}; {advice}")
    name = value.lower() if any_case else value
    if name in choices:
        return name
    close = difflib.get_close_matches(value.lower(), choices, n=1, cutoff=0.8)
    hint = f" (did you mean {close[0]}?)" if close else ""
    raise CodegenError(f"{value!r} is not a valid {what}{hint}; {advice}")


def integer(what: str, value: object, least: int, most: int) -> int:
    if isinstance(value, int) and not isinstance(value, bool) and least <= value <= most:
        return value
    raise CodegenError(f"{what} must be an integer from {least} to {most}, not {value!r}")


def boolean(what: str, value: object) -> bool:
    if isinstance(value, bool):
        return value
    raise CodegenError(f"{what} must be true or false, not {value!r}")
