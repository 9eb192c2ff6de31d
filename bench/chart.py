#!/usr/bin/env python3
"""Draws each family's speed-up in a `qlane-bench --suite` run, as SVG."""

import argparse
import statistics
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from xml.etree import ElementTree

import report

LABEL_WIDTH = 130
BAR_WIDTH = 420
LINE_HEIGHT = 22


def family_means(rows: Sequence[report.Row]) -> dict[str, float]:
    ratios: dict[str, list[float]] = {}
    for row in rows:
        if ratio := row.speed_up(report.PEERS):
            ratios.setdefault(row.family, []).append(ratio)
    return {family: statistics.geometric_mean(each) for family, each in ratios.items()}


def draw(means: Mapping[str, float]) -> str:
    scale = BAR_WIDTH / max([1.0, *means.values()])
    bottom = LINE_HEIGHT * len(means) + 8
    size = {"width": f"{LABEL_WIDTH + BAR_WIDTH + 50}", "height": f"{bottom + LINE_HEIGHT}"}
    style = "font: 13px sans-serif"
    svg = ElementTree.Element("svg", size, xmlns="http://www.w3.org/2000/svg", style=style)

    def add(tag: str, text: str = "", **attributes: object) -> None:
        given = {key.replace("_", "-"): str(value) for key, value in attributes.items()}
        ElementTree.SubElement(svg, tag, given).text = text

    add("rect", **size, fill="white")
    for index, family in enumerate(sorted(means, key=lambda each: -means[each])):
        top, width = LINE_HEIGHT * index + 8, round(means[family] * scale)
        add("text", family, x=LABEL_WIDTH - 8, y=top + 13, text_anchor="end")
        add("rect", x=LABEL_WIDTH, y=top, width=width, height=16, fill="#4c8fd1")
        add("text", f"{means[family]:.2f}", x=LABEL_WIDTH + width + 6, y=top + 13)
    peer = LABEL_WIDTH + round(scale)
    add("line", x1=peer, x2=peer, y1=4, y2=bottom, stroke="black", stroke_dasharray=3)
    add("text", "the fastest correct peer", x=peer, y=bottom + 14, text_anchor="middle")
    ElementTree.indent(svg)
    return ElementTree.tostring(svg, encoding="unicode")


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="the file that --benchmark_out wrote")
    parser.add_argument("--suite", type=Path, help="default: the path that the run was given")
    options = parser.parse_args(arguments)
    try:
        run = report.read_run(options.run)
        rows = report.read_rows(options.suite or Path(run.context["qlane_suite"]), run)
    except report.InputError as error:
        print(f"chart.py: {error}", file=sys.stderr)
        return 2
    print(draw(family_means(rows)))
    return 0


if __name__ == "__main__":
    sys.exit(main())
