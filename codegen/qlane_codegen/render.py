"""Turns variants into the text of files."""

import json
import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path

import jinja2

from .catalog import PACKAGE_DIR
from .model import Conditional
from .output import MARK
from .variant import ACTIVATIONS, Variant

_COLUMNS = 100


def render_stock(variants: Sequence[Variant], spec: str) -> dict[Path, str]:
    """The repository's generated files, by their path in it."""
    headers = Path("generated/qlane/variants")
    files = {
        headers / f"{variant.name}.h": _render("variant.h", spec, variant=variant, namespace=[])
        for variant in variants
    }
    for name in ("all.h", "cadence.h"):
        files[headers / name] = _render(name, spec, variants=variants)
    for source in {source for variant in variants for source, _ in variant.kernels}:
        path = Path(f"generated/precompiled/{source}.cc")
        files[path] = _render("precompiled.cc", spec, kernels=_kernels(variants, source))
    files[Path("docs/variants.md")] = _render("variants.md", spec, variants=variants)
    return files


def render_custom(
    variants: Sequence[Variant], spec: str, namespace: Sequence[str], sources: Iterable[str]
) -> dict[Path, str]:
    """The headers of a user's spec and the named `sources`, by their path in the output folder."""
    headers = Path(*namespace)
    values = {"variants": variants, "namespace": namespace, "kernels": _kernels(variants)}
    files = {
        headers / f"{variant.name}.h": _render("variant.h", spec, variant=variant, **values)
        for variant in variants
    }
    files[headers / "all.h"] = _render("custom_all.h", spec, **values)
    return files | {Path(source): _render(source, spec, **values) for source in sources}


def _kernels(variants: Sequence[Variant], only_source: str | None = None) -> list[str]:
    pairs = (pair for variant in variants for pair in variant.kernels)
    return sorted({key for source, key in pairs if only_source in (None, source)})


def _comment(text: str, indent: int = 0) -> str:
    lead = " " * indent + "// "
    return textwrap.fill(text, _COLUMNS, initial_indent=lead, subsequent_indent=lead)


def _wrapped(code: str, indent: int) -> str:
    lead = " " * indent
    return textwrap.fill(code, _COLUMNS, initial_indent=lead, subsequent_indent=lead + "    ")


def _had_by(parts: Sequence[Conditional], variant: Variant) -> list[Conditional]:
    return list(filter(variant.has, parts))


def _braced(values: Iterable[int]) -> str:
    return "{" + ", ".join(map(str, values)) + "}"


_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(PACKAGE_DIR / "templates"),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters.update(comment=_comment, wrapped=_wrapped, had_by=_had_by, braced=_braced)
_TEMPLATES.globals.update(activations=ACTIVATIONS)


def _render(template: str, spec: str, **values: object) -> str:
    # Quoted and escaped, so that no file name can end the comment that holds it.
    banner = f"{MARK} from {json.dumps(spec)} and {template}.j2. Do not edit."
    return _TEMPLATES.get_template(f"{template}.j2").render(values, banner=banner)
