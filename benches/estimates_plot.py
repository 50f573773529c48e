"""The plot of estimates.py, as SVG."""

from collections.abc import Sequence

import numpy as np

from estimates_suite import Array

COLOURS = ("#888888", "#0072b2", "#009e73", "#d55e00")
TOP, BOTTOM, WIDTH = 60, 340, 300


def text(x: float, y: float, words: str, anchor: str = "middle", colour: str = "#222222") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">{words}</text>'


def line(points: Sequence[tuple[float, float]]) -> str:
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return f'<polyline points="{path}" fill="none" stroke="#e4e4e4"/>'


def dot(x: float, y: float, colour: str) -> str:
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="4" fill="{colour}"/>'


def panel(left: float, title: str, ticks: dict[str, float], places: Array) -> list[str]:
    """Ticks and places run from 0 to 1 across the panel."""
    marks = [text(left + WIDTH / 2, TOP - 12, title)]
    for label, place in ticks.items():
        x = left + WIDTH * place
        marks += [line([(x, TOP), (x, BOTTOM)]), text(x, BOTTOM + 20, label)]
    for row, y in zip(places, heights(len(places)), strict=True):
        marks.append(line([(left, y), (left + WIDTH, y)]))
        marks += [dot(left + WIDTH * place, y, colour) for place, colour in zip(row, COLOURS, strict=True)]
    return marks


def heights(rows: int) -> Array:
    return np.linspace(TOP + 10, BOTTOM - 10, rows)


def draw(methods: Sequence[str], names: Sequence[str], rs: Array, factors: Array) -> str:
    """`rs` and `factors` are [template][method]."""
    marks = [text(170, y + 4, name, "end") for name, y in zip(names, heights(len(names)), strict=True)]
    marks += panel(180, "r with the template at 1,000 trials", {f"{r:g}": r for r in (0, 0.25, 0.5, 0.75, 1)}, rs)
    ticks = {f"{10**power}×": (power + 0.3) / 3 for power in range(3)}
    marks += panel(530, "Trials needed to match revcor", ticks, (np.log10(factors) + 0.3) / 3)
    for index, (method, colour) in enumerate(zip(methods, COLOURS, strict=True)):
        marks += [dot(290 + 110 * index, 16, colour), text(300 + 110 * index, 20, method, "start", colour)]
    head = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 850 375" font-family="sans-serif" font-size="13">'
    return "\n".join([head, '<rect width="850" height="375" fill="white"/>', *marks, "</svg>\n"])
