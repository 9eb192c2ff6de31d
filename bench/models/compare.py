#!/usr/bin/env python3
"""Runs the models on qlane and on ONNX Runtime in turn, and prints their times and errors."""

import argparse
import re
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]
CONFIGURATIONS = ["exact", "fast", "float"]


def same_classes(a: Array, b: Array) -> str:
    a, b = a.reshape(-1, 1000), b.reshape(-1, 1000)
    error = np.linalg.norm(a - b) / np.linalg.norm(b)
    return f"{(a.argmax(1) == b.argmax(1)).sum()} of {len(a)} classes; scores off by {error:.1%}"


def lowest_cosine(a: Array, b: Array) -> str:
    a, b = a.reshape(-1, 384), b.reshape(-1, 384)
    cosines = (a * b).sum(1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)
    return f"lowest cosine {cosines.min():.4f}"


def same_decisions(a: Array, b: Array) -> str:
    return f"{((a > 0.5) == (b > 0.5)).mean():.1%} of {len(a)} decisions"


AGREEMENT: dict[str, Callable[[Array, Array], str]] = {
    "resnet18": same_classes,
    "mobilenetv2": same_classes,
    "minilm": lowest_cosine,
    "silero": same_decisions,
}


@dataclass(frozen=True)
class Run:
    microseconds: float
    megabytes: float
    outputs: Array


def run(program: Path, folder: Path, *arguments: str) -> Run:
    with tempfile.TemporaryDirectory() as scratch:
        outputs = Path(scratch) / "outputs"
        command = [str(program), str(folder), str(outputs), *arguments]
        report = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
        microseconds, megabytes = re.findall(r"(\S+) (?:us|MB)", report)
        return Run(float(microseconds), float(megabytes), np.fromfile(outputs, np.float32))


def measure(name: str, options: argparse.Namespace) -> dict[str, Run]:
    """The fastest run of qlane and of each configuration."""
    common = [options.folder / name, str(options.threads), str(options.seconds)]
    commands = {"qlane": [options.programs / f"qlane-{name}", *common]}
    commands |= {
        each: [options.programs / "qlane-onnxruntime", *common, each] for each in CONFIGURATIONS
    }
    rounds = [
        {side: run(*command) for side, command in commands.items()} for _ in range(options.rounds)
    ]
    return {
        side: min((each[side] for each in rounds), key=lambda x: x.microseconds)
        for side in commands
    }


def table(headings: list[str], rows: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [headings, ["---"] * len(headings), *rows])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder of the built programs")
    parser.add_argument("folder", type=Path, help="the one that prepare.py wrote")
    parser.add_argument("--model", action="append", choices=AGREEMENT, help="default: all")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=int, default=1, help="of each side in each round")
    options = parser.parse_args()
    speeds, errors = [], []
    for name in options.model or AGREEMENT:
        runs = measure(name, options)
        ours = runs["qlane"]
        times = [
            f"{runs[x].microseconds:,.0f} ({runs[x].microseconds / ours.microseconds:.2f})"
            for x in CONFIGURATIONS
        ]
        least = min(runs["exact"].megabytes, runs["fast"].megabytes)
        speeds.append(
            [name, f"{ours.microseconds:,.0f}", *times, f"{ours.megabytes:.0f} / {least:.0f}"]
        )
        pairs = [("qlane", "exact"), ("qlane", "float"), ("exact", "float"), ("fast", "float")]
        errors.append(
            [name, *(AGREEMENT[name](runs[a].outputs, runs[b].outputs) for a, b in pairs)]
        )
    print(table(["Model", "qlane, µs", *CONFIGURATIONS, "Peak MB, qlane / int8"], speeds))
    print(
        table(
            ["Model", "qlane and exact", "qlane and float", "exact and float", "fast and float"],
            errors,
        ),
        end="",
    )


if __name__ == "__main__":
    main()
