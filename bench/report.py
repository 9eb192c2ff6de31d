#!/usr/bin/env python3
"""Turns the JSON of a `qlane-bench --suite` run into Markdown tables of speed-ups."""

import argparse
import json
import statistics
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PEERS = {"onednn": "oneDNN", "xnnpack": "XNNPACK", "onnxruntime": "ONNX Runtime"}
INEXACT = [f"{peer}_inexact" for peer in PEERS]
PEAK_OF_INPUT = {"s8": "int8", "u8": "int8", "s16": "int16", "u16": "int16", "f32": "f32"}
# These round their float input to 8 bits before they multiply.
DYNAMIC_OPS = {"dynamic_quantize_lstm"}
# What the other interfaces are held against.
RIVALS = {"cadence": "onnxruntime_plain", "onnx": "onnxruntime_plain", "create": "xnnpack_create"}
MICROSECONDS = {"ns": 1e-3, "us": 1.0, "ms": 1e3, "s": 1e6}
ABSENT = "-"


class InputError(Exception):
    """A file that the report cannot use."""


@dataclass(frozen=True)
class Timing:
    microseconds: float
    multiply_adds: float
    wrong_share: float

    @property
    def rate(self) -> float:
        return self.multiply_adds / self.microseconds


@dataclass(frozen=True)
class Run:
    context: Mapping[str, str]
    timings: Mapping[str, Timing]  # by benchmark: the best of its repetitions
    errors: Mapping[str, str]


@dataclass(frozen=True)
class Row:
    name: str
    family: str
    multiplied_type: str
    run: Run

    def timing(self, who: str) -> Timing | None:
        return self.run.timings.get(f"{self.name}/{who}")

    def interfaces(self) -> list[str]:
        """The X of each `<row>/qlane_X`."""
        prefix = f"{self.name}/qlane_"
        return [name.removeprefix(prefix) for name in self.run.timings if name.startswith(prefix)]

    def speed_up(self, rivals: Iterable[str], own_name: str = "qlane") -> float | None:
        """The time of the fastest of `rivals` over qlane's."""
        own = self.timing(own_name)
        times = [timing.microseconds for who in rivals if (timing := self.timing(who))]
        return min(times) / own.microseconds if own and times else None

    def share_of_peak(self) -> float | None:
        own = self.timing("qlane")
        peak = self.run.timings.get(f"peak/{PEAK_OF_INPUT.get(self.multiplied_type)}")
        if not (own and peak and own.multiply_adds):
            return None
        return own.rate / (peak.rate * int(self.run.context["qlane_threads"]))


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8") from error


def parse_object(text: str, where: object) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"{where}: not JSON: {error}") from error
    if not isinstance(value, dict):
        raise InputError(f"{where}: not a JSON object")
    return value


def read_run(path: Path) -> Run:
    document = parse_object(read_text(path), path)
    timings: dict[str, Timing] = {}
    errors: dict[str, str] = {}
    try:
        context = {key: str(value) for key, value in document["context"].items()}
        for entry in document["benchmarks"]:
            name = entry["name"]
            if entry.get("error_occurred"):
                errors[name] = entry["error_message"]
            elif entry["run_type"] == "iteration":
                time = entry["real_time"] * MICROSECONDS[entry["time_unit"]]
                if name not in timings or time < timings[name].microseconds:
                    counters = entry.get("multiply_adds", 0), entry.get("wrong_share", 0)
                    timings[name] = Timing(time, *counters)
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path}: not the output of qlane-bench ({error!r})") from error
    if not {"qlane_suite", "qlane_target", "qlane_threads"} <= context.keys():
        raise InputError(f"{path}: not from a run of qlane-bench with --suite")
    if not timings and not errors:
        raise InputError(f"{path}: holds no single timings; run without an aggregates-only flag")
    return Run(context, {name: t for name, t in timings.items() if name not in errors}, errors)


def read_rows(path: Path, run: Run) -> list[Row]:
    rows = []
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        if not line.strip():
            continue
        keys = parse_object(line, f"{path}:{number}")
        for key in ("name", "family", "input_type"):
            if not isinstance(keys.get(key), str):
                raise InputError(f'{path}:{number}: "{key}" must be a string')
        dynamic = str(keys.get("op")).lower() in DYNAMIC_OPS
        multiplied_type = "u8" if dynamic else keys["input_type"].lower()
        rows.append(Row(keys["name"], keys["family"], multiplied_type, run))
    return rows


def read_targets(path: Path) -> dict[str, float]:
    targets = parse_object(read_text(path), path)
    for family, target in targets.items():
        if type(target) not in (int, float):
            raise InputError(f'{path}: "{family}" must be a number')
    return targets


def table(heads: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    return "\n".join(
        "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"
        for cells in (heads, ["---"] * len(heads), *lines)
    )


def show(value: float | None, spec: str = ".2f") -> str:
    return ABSENT if value is None else format(value, spec)


def show_time(timing: Timing | None) -> str:
    if timing is None:
        return ABSENT
    time = timing.microseconds
    return f"{time:.0f}" if time >= 100 else f"{time:.3g}"


def show_peer(row: Row, peer: str) -> str:
    text = show_time(row.timing(peer))
    if inexact := row.timing(f"{peer}_inexact"):
        text += f" ({show_time(inexact)}, {100 * inexact.wrong_share:.3g}% wrong)"
    return text


def row_table(rows: Iterable[Row]) -> str:
    heads = ["row", "qlane", *PEERS.values(), "speed-up", "counting inexact", "of peak"]
    lines = (
        [
            row.name,
            show_time(row.timing("qlane")),
            *(show_peer(row, peer) for peer in PEERS),
            show(row.speed_up(PEERS)),
            show(row.speed_up([*PEERS, *INEXACT])),
            show(row.share_of_peak(), ".0%"),
        ]
        for row in rows
    )
    return table(heads, lines)


def interface_table(rows: Sequence[Row]) -> str:
    others = sorted({interface for row in rows for interface in row.interfaces()})
    columns = ["qlane", *(f"qlane_{interface}" for interface in others)]
    lines = ([row.name, *(show_time(row.timing(who)) for who in columns)] for row in rows)
    return table(["row", "qlane", *others], lines)


def rival_table(rows: Sequence[Row]) -> str:
    lines = []
    for interface, rival in RIVALS.items():
        ratios = [ratio for row in rows if (ratio := row.speed_up([rival], f"qlane_{interface}"))]
        if ratios:
            mean = statistics.geometric_mean(ratios)
            lines.append([interface, rival, str(len(ratios)), show(mean), show(min(ratios))])
    return table(["interface", "against", "rows", "speed-up", "lowest"], lines) if lines else ""


def summary(rows: Sequence[Row]) -> str:
    ratios = [ratio for row in rows if (ratio := row.speed_up(PEERS))]
    if not ratios:
        return ""
    return (
        f"All {len(ratios)} rows: {statistics.geometric_mean(ratios):.2f}, the lowest "
        f"{min(ratios):.2f}; {sum(ratio >= 1 for ratio in ratios)} are at 1.0 or more."
    )


def family_line(family: str, rows: Sequence[Row], targets: Mapping[str, float]) -> list[str]:
    speed_ups = {row.name: ratio for row in rows if (ratio := row.speed_up(PEERS))}
    compared = [row for row in rows if row.name in speed_ups]
    with_inexact = [ratio for row in compared if (ratio := row.speed_up([*PEERS, *INEXACT]))]
    mean = statistics.geometric_mean(speed_ups.values())
    line = [
        family,
        f"{len(compared)} of {len(rows)}",
        show(mean),
        show(min(speed_ups.values())),
        show(statistics.geometric_mean(with_inexact)),
    ]
    if family in targets:
        verdict = "met" if mean >= targets[family] else "missed"
        scope = "" if len(compared) == len(rows) else " on these rows"
        return [*line, f"{targets[family]:g}, {verdict}{scope}"]
    return [*line, ABSENT] if targets else line


def family_table(rows: Sequence[Row], targets: Mapping[str, float]) -> str:
    heads = ["family", "rows", "speed-up", "lowest", "counting inexact"]
    families = dict.fromkeys(row.family for row in rows if row.speed_up(PEERS))
    lines = (
        family_line(family, [row for row in rows if row.family == family], targets)
        for family in families
    )
    return table([*heads, "target"] if targets else heads, lines)


def notes(run: Run, rows: Sequence[Row]) -> list[str]:
    context = run.context
    lines = [f"Target {context['qlane_target']}; threads: {context['qlane_threads']}."]
    if "amx" in context:
        lines.append(f"AMX: {context['amx']}.")
    timed = [row for row in rows if row.timing("qlane")]
    for peer, title in PEERS.items():
        lacking = [row.name for row in timed if not row.timing(peer)]
        if len(lacking) == len(timed):
            lines.append(f"**{title} is missing from this run**, so the speed-ups may be too high.")
            continue
        lines.append(f"{title}: {context.get(peer, 'version unknown')}.")
        if lacking:
            lines.append(f"{title} has no correct time for: {', '.join(lacking)}.")
    if len(timed) < len(rows):
        lines.append(f"qlane has no time for {len(rows) - len(timed)} of the {len(rows)} rows.")
    return lines + [f"**{name} failed**: {message}" for name, message in run.errors.items()]


def render(run: Run, rows: Sequence[Row], targets: Mapping[str, float]) -> str:
    parts = [
        "\n".join(f"- {note}" for note in notes(run, rows)),
        "Times are in microseconds. In brackets: a faster configuration with wrong outputs.",
        row_table(row for row in rows if row.timing("qlane")),
        "Geometric means of the speed-up over the fastest peer of each row:",
        family_table(rows, targets),
        summary(rows),
    ]
    if several := [row for row in rows if row.timing("qlane") and row.interfaces()]:
        parts += ["The other interfaces of qlane:", interface_table(several), rival_table(several)]
    return "\n\n".join(filter(None, parts))


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="the file that --benchmark_out wrote")
    parser.add_argument("--suite", type=Path, help="default: the path that the run was given")
    parser.add_argument("--targets", type=Path, help="JSON: the speed-up wanted of each family")
    options = parser.parse_args(arguments)
    try:
        run = read_run(options.run)
        rows = read_rows(options.suite or Path(run.context["qlane_suite"]), run)
        targets = read_targets(options.targets) if options.targets else {}
    except InputError as error:
        print(f"report.py: {error}", file=sys.stderr)
        return 2
    print(render(run, rows, targets))
    return 1 if run.errors else 0


if __name__ == "__main__":
    sys.exit(main())
