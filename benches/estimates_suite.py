"""The templates of estimates.py. The tuning half shaped the estimator's constants; the other half did not.

Places and sizes are in shares of the image's width, from its centre, with y downwards.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

Array = NDArray[np.float64]
Point = tuple[float, float]
Face = Callable[[int, str, int, int], Array]  # identity, expression, width, height


@dataclass
class Template:
    name: str
    values: Array
    has_parts: bool = False

    def __post_init__(self) -> None:
        self.values = self.values / np.linalg.norm(self.values)


class Canvas:
    def __init__(self, width: int, height: int | None = None) -> None:
        height = height or width
        self.y, self.x = np.indices((height, width), dtype=float)
        self.x, self.y = (self.x - (width - 1) / 2) / width, (self.y - (height - 1) / 2) / width
        self.pixel = 1 / width

    def turned(self, at: Point, degrees: float) -> tuple[Array, Array]:
        x, y, angle = self.x - at[0], self.y - at[1], np.radians(degrees)
        return x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)

    def inside(self, distance: Array) -> Array:
        """A hard edge, one pixel wide, where a signed distance crosses 0."""
        return np.clip(0.5 - distance / self.pixel, 0, 1)

    def blob(self, at: Point, sd: Point, degrees: float = 0) -> Array:
        u, v = self.turned(at, degrees)
        return np.exp(-((u / sd[0]) ** 2 + (v / sd[1]) ** 2) / 2)

    def gabor(self, at: Point, sd: float, cycles: float, degrees: float, phase: float = 0) -> Array:
        return self.blob(at, (sd, sd)) * np.cos(2 * np.pi * cycles * self.turned(at, degrees)[0] + phase)

    def oval(self, at: Point, radii: Point) -> Array:
        u, v = self.turned(at, 0)
        return self.inside((np.hypot(u / radii[0], v / radii[1]) - 1) * min(radii))

    def pen(self, width: float, *paths: list[Point]) -> Array:
        distance = np.full_like(self.x, np.inf)
        for (x, y), (to_x, to_y) in (pair for path in paths for pair in pairwise(path)):
            dx, dy = to_x - x, to_y - y
            along = np.clip(((self.x - x) * dx + (self.y - y) * dy) / (dx**2 + dy**2), 0, 1)
            distance = np.minimum(distance, np.hypot(self.x - x - along * dx, self.y - y - along * dy))
        return self.inside(distance - width / 2)

    def polygon(self, corners: list[Point]) -> Array:
        """Convex, with its corners clockwise."""
        sides = pairwise([*corners, corners[0]])
        beyond = [
            ((self.x - x) * (v - y) - (self.y - y) * (u - x)) / np.hypot(u - x, v - y) for (x, y), (u, v) in sides
        ]
        return self.inside(np.max(beyond, 0))

    def texture(self, seed: int, sd: float | Point) -> Array:
        white = np.random.default_rng(seed).standard_normal(self.x.shape)
        smooth: Array = gaussian_filter(white, np.divide(sd, self.pixel), mode="wrap")
        return smooth / float(smooth.std())


def arc(at: Point, radii: Point, start: float, end: float) -> list[Point]:
    angles = np.radians(np.linspace(start, end, 25))
    return [(at[0] + radii[0] * np.cos(a), at[1] + radii[1] * np.sin(a)) for a in angles]


def tuning(face: Face) -> list[Template]:
    c, small, large = Canvas(64), Canvas(32), Canvas(128)
    eyes = c.blob((-0.18, -0.14), (0.06, 0.035)) + c.blob((0.18, -0.14), (0.06, 0.035))
    three = c.oval((-0.25, 0.2), (0.07, 0.07)) - c.pen(0.05, [(0.1, 0.3), (0.33, 0.12)])
    return [
        Template("Gabor", c.gabor((0.03, -0.05), 0.11, 7, 30)),
        Template("centre and surround", small.blob((0, 0), (0.07, 0.07)) - 0.25 * small.blob((0, 0), (0.14, 0.14))),
        Template("two corners", c.blob((-0.3, -0.3), (0.05, 0.05)) + c.oval((0.28, 0.3), (0.09, 0.06)), True),
        Template("eyes and smile", eyes - 0.7 * c.pen(0.05, arc((0, 0.08), (0.18, 0.16), 30, 150)), True),
        Template("three unlike parts", three + 1.5 * c.gabor((0.05, -0.25), 0.06, 10, 100), True),
        Template("thin zigzag", c.pen(0.025, [(-0.3, 0.25), (-0.1, -0.2), (0.1, 0.15), (0.32, -0.25)])),
        Template(
            "letter R",
            c.pen(
                0.06,
                [(-0.15, 0.28), (-0.15, -0.28), *arc((0, -0.14), (0.16, 0.14), -90, 90), (-0.15, 0)],
                [(0, 0), (0.18, 0.28)],
            ),
        ),
        Template("oval outline", large.pen(0.025, arc((0.04, 0), (0.2, 0.3), 0, 360))),
        Template("triangle", Canvas(48).polygon([(0.05, -0.3), (0.3, 0.2), (-0.25, 0.15)])),
        Template("happy less neutral", face(0, "happy", 64, 64) - face(0, "neutral", 64, 64)),
        Template("one face less another", face(1, "neutral", 64, 80) - face(6, "neutral", 64, 80)),
        Template("smooth field", c.texture(1, 0.04)),
        Template("patch of texture", c.texture(2, 0.018) * c.blob((0.12, -0.1), (0.13, 0.13))),
    ]


def untuned(face: Face) -> list[Template]:
    c, odd, large, wide = Canvas(64), Canvas(45), Canvas(128), Canvas(96, 56)
    brows = c.pen(0.04, [(-0.28, -0.22), (-0.08, -0.14)], [(0.28, -0.22), (0.08, -0.14)])
    square = wide.polygon([(-0.36, -0.16), (-0.25, -0.16), (-0.25, -0.05), (-0.36, -0.05)])
    spots = large.oval((-0.22, -0.2), (0.06, 0.04)) - large.oval((0.27, -0.05), (0.04, 0.07))
    spiral = [(0.03 * a * np.cos(a), 0.03 * a * np.sin(a)) for a in np.linspace(2, 11, 60)]
    x = c.pen(0.05, [(-0.2, -0.25), (0.2, 0.25)], [(0.2, -0.25), (-0.2, 0.25)])
    return [
        Template("odd Gabor", odd.gabor((-0.08, 0.04), 0.13, 5, 90, np.pi / 2)),
        Template("step edge", c.blob((0, 0), (0.15, 0.15)) * (2 * c.inside(c.turned((0, 0), 20)[0]) - 1)),
        Template(
            "square and cross", square + wide.pen(0.03, [(0.2, 0.1), (0.36, 0.1)], [(0.28, 0.02), (0.28, 0.18)]), True
        ),
        Template("brows and open mouth", brows + 0.8 * c.oval((0, 0.22), (0.1, 0.06)), True),
        Template("three spots", spots + 1.3 * large.blob((-0.02, 0.28), (0.07, 0.025), 25), True),
        Template(
            "vernier",
            c.pen(0.025, [(0.025, -0.3), (0.025, -0.03)])
            - c.pen(0.025, [(-0.025, -0.3), (-0.025, -0.03)])
            - c.pen(0.025, [(0.025, 0.03), (0.025, 0.3)])
            + c.pen(0.025, [(-0.025, 0.03), (-0.025, 0.3)]),
        ),
        Template("thin spiral", c.pen(0.025, spiral)),
        Template(
            "letter k",
            odd.pen(0.07, [(-0.15, -0.33), (-0.15, 0.3)], [(0.17, -0.1), (-0.15, 0.12)], [(-0.03, 0.05), (0.2, 0.3)]),
        ),
        Template("X less O", x - c.pen(0.05, arc((0, 0), (0.2, 0.25), 0, 360))),
        Template("crescent", c.oval((0, 0), (0.25, 0.25)) * (1 - c.oval((0.12, -0.06), (0.22, 0.22)))),
        Template("angry less neutral", face(3, "angry", 64, 64) - face(3, "neutral", 64, 64)),
        Template("surprised less disgusted", face(7, "surprised", 96, 128) - face(7, "disgusted", 96, 128)),
        Template("rough field", c.texture(3, 0.07) + 0.6 * c.texture(4, 0.02)),
        Template("patch of grain", c.texture(5, (0.012, 0.05)) * c.oval((-0.1, 0.08), (0.25, 0.2))),
    ]
