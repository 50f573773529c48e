"""The plot of estimates.py, as SVG."""

from collections.abc import Sequence

import numpy as np

from estimates_suite import Array

COLOURS = ("#888888", "#0072b2", "#009e73", "#d55e00")
TOP, BOTTOM = 60, 340


def text(x: float, y: float, words: str, anchor: str = "middle", colour: str = "#222222") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">{words}</text>'


def line(points: Sequence[tuple[float, float]], colour: str = "#e4e4e4", width: int = 1) -> str:
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="{width}"/>'


def dot(x: float, y: float, colour: str) -> str:
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="4" fill="{colour}"/>'


def accuracies(trials: Sequence[int], rs: Array) -> list[str]:
    xs = np.interp(np.log(trials), np.log([trials[0], trials[-1]]), [60, 340])
    marks = [text(200, TOP - 12, "Mean r with the template"), text(200, BOTTOM + 40, "Trials")]
    for r, y in zip(np.linspace(0, 1, 6), np.linspace(BOTTOM, TOP, 6), strict=True):
        marks += [line([(50, y), (350, y)]), text(42, y + 4, f"{r:.1f}", "end")]
    marks += [text(x, BOTTOM + 20, f"{count:,}") for x, count in zip(xs, trials, strict=True)]
    for values, colour in zip(rs, COLOURS, strict=True):
        points = list(zip(xs, BOTTOM - (BOTTOM - TOP) * values, strict=True))
        marks += [line(points, colour, 2), *(dot(x, y, colour) for x, y in points)]
    return marks


def costs(names: Sequence[str], needs: Array) -> list[str]:
    def across(trials: float) -> float:
        return float(540 + 100 * (np.log10(trials) - 2))

    marks = [text(700, TOP - 12, "Trials to reach r = 0.8"), text(700, BOTTOM + 40, "Trials")]
    for count in (100, 1000, 10_000, 100_000):
        marks += [line([(across(count), TOP), (across(count), BOTTOM)]), text(across(count), BOTTOM + 20, f"{count:,}")]
    for name, row, y in zip(names, needs, np.linspace(TOP + 10, BOTTOM - 10, len(names)), strict=True):
        marks += [text(530, y + 4, name, "end"), line([(540, y), (870, y)])]
        marks += [dot(across(need), y, colour) for need, colour in zip(row, COLOURS, strict=True)]
    return marks


def draw(methods: Sequence[str], trials: Sequence[int], rs: Array, names: Sequence[str], needs: Array) -> str:
    """`rs` is [method][trials], and `needs` is [template][method]."""
    marks = accuracies(trials, rs) + costs(names, needs)
    for index, (method, colour) in enumerate(zip(methods, COLOURS, strict=True)):
        marks += [dot(250 + 110 * index, 16, colour), text(260 + 110 * index, 20, method, "start", colour)]
    head = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 890 390" font-family="sans-serif" font-size="13">'
    return "\n".join([head, '<rect width="890" height="390" fill="white"/>', *marks, "</svg>\n"])
