"""The ratios as an SVG bar chart, on a logarithmic scale so that wins and losses look alike."""

from __future__ import annotations

import math
from html import escape

from .model import Result, Row
from .report import number

WIDTH, TOP, LINE, GAP = 880, 84, 16, 7
EVEN_X, DOUBLING = 570, 46  # where a ratio of 1 is, and the width of a factor of two
MOST_DOUBLINGS = 5
FASTER, SLOWER, INK, GRID = "#2166ac", "#d95f02", "#222222", "#dddddd"


def x_of(ratio: float) -> float:
    return EVEN_X + DOUBLING * max(-MOST_DOUBLINGS, min(MOST_DOUBLINGS, math.log2(ratio)))


def text(x: float, y: float, words: str, anchor: str = "start", colour: str = INK) -> str:
    style = f'text-anchor="{anchor}" fill="{colour}"'
    return f'<text x="{x:.0f}" y="{y}" {style}>{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="{height}" fill="{colour}"/>'


def chart(results: list[tuple[Row, Result]], scope: str = "") -> str:
    """`scope` follows "Keel's time over each contender's" in the title."""
    bars: list[str] = []
    y = TOP
    for row, result in results:
        ratios = [(c, result.figure(c)) for c in row.comparisons if c.base]
        if ratios:
            bars += [box(12, y - GAP / 2, WIDTH - 24, 1, GRID), text(12, y + 12, row.name)]
        for comparison, ratio in ratios:
            bars.append(text(160, y + 12, comparison.base or ""))
            bars.append(text(305, y + 12, number(ratio) if ratio else "missing", "end"))
            if ratio:
                left, width = min(x_of(ratio), EVEN_X), abs(x_of(ratio) - EVEN_X)
                bars.append(box(left, y + 3, width, 10, FASTER if ratio <= 1 else SLOWER))
            if ratio and comparison.target:
                bars.append(box(x_of(comparison.target) - 1, y + 1, 2, 14, INK))
                bars.append(text(WIDTH - 12, y + 12, result.verdict(comparison), "end"))
            y += LINE
        y += GAP if ratios else 0

    title = f"Keel's time over each contender's{scope}. A black mark is the target."
    frame = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y + 8}"'
        f' viewBox="0 0 {WIDTH} {y + 8}" font-family="sans-serif" font-size="12" role="img">',
        f"<title>{escape(title)}</title>",
        box(0, 0, WIDTH, y + 8, "#ffffff"),
        text(12, 22, title),
        text(EVEN_X - 10, 48, "Keel is faster", "end", FASTER),
        text(EVEN_X + 10, 48, "The contender is faster", "start", SLOWER),
    ]
    for doublings in range(-MOST_DOUBLINGS, MOST_DOUBLINGS + 1):
        x = x_of(2.0**doublings)
        label = f"1/{2 ** -doublings}" if doublings < 0 else str(2**doublings)
        frame.append(text(x, TOP - 14, label, "middle"))
        frame.append(box(x - 0.5, TOP - 8, 1, y - TOP + 4, GRID if doublings else INK))
    return "\n".join([*frame, *bars, "</svg>\n"])
