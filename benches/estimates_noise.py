"""The kinds of noise of estimates.py, and the z image that a linear observer gives under each."""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtri

from estimates_suite import Array


class Noise:
    """`mix` turns white weights into a field, and `load` is its transpose."""

    def __init__(self, size: tuple[int, ...], mix: Callable[[Array], Array], load: Callable[[Array], Array]) -> None:
        self.size, self.mix, self.load = size, mix, load

    def samples(self, count: int, rng: np.random.Generator) -> list[Array]:
        return [self.mix(rng.standard_normal(self.size)) for _ in range(count)]

    def z(self, template: Array, trials: int, rng: np.random.Generator) -> Array:
        """The observer is 75% correct, with internal noise equal to the external.

        Only the noise along the template is drawn for each trial. The rest of z is exactly Gaussian.
        """
        signal, along = rng.choice([-1, 1], trials), rng.standard_normal(trials)
        weights = np.sign(signal * ndtri(0.75) * 2**0.5 + along + rng.standard_normal(trials))
        for shown in (-1, 1):
            weights[signal == shown] -= weights[signal == shown].mean()
        axis, rest = self.load(template), rng.standard_normal(self.size)
        axis = axis / np.linalg.norm(axis)
        return self.mix(rest + (weights @ along / np.linalg.norm(weights) - np.vdot(rest, axis)) * axis)


def white(shape: tuple[int, ...], sds: Array | float = 1.0) -> Noise:
    return Noise(shape, lambda weights: sds * weights, lambda field: sds * field)


def filtered(side: int, gain: Callable[[Array, Array], Array]) -> Noise:
    """`gain` takes cycles an image and degrees. The noise is cut from a larger field, so it does not wrap."""
    down, across = np.meshgrid(*[np.fft.fftfreq(2 * side) * side] * 2, indexing="ij")
    gains = gain(np.hypot(across, down), np.degrees(np.arctan2(down, across)) % 180)
    gains = gains / np.sqrt(np.mean(gains**2))

    def apply(field: Array) -> Array:
        return np.fft.ifft2(gains * np.fft.fft2(field, gains.shape)).real

    return Noise(gains.shape, lambda weights: apply(weights)[:side, :side], apply)


def of_patterns(patterns: Array) -> Noise:
    patterns = patterns / np.sqrt((patterns**2).sum(0).mean())
    return Noise(
        patterns.shape[:1],
        lambda weights: np.tensordot(weights, patterns, 1),
        lambda field: np.tensordot(patterns, field, 2),
    )


def sinusoid_patches(side: int) -> Noise:
    """Five scales of square patches, each with two cycles at six angles and two phases (Mangini & Biederman 2004)."""
    layers, numbers, count = [], [], 0
    y, x = np.indices((side, side))
    for patches in (1, 2, 4, 8, 16):
        size = side // patches
        for angle in np.radians(np.arange(0, 180, 30)):
            for phase in (0, np.pi / 2):
                layers.append(np.sin(4 * np.pi * (x % size * np.cos(angle) + y % size * np.sin(angle)) / size + phase))
                numbers.append(count + y // size * patches + x // size)
                count += patches**2
    waves, index = np.array(layers) / np.sqrt(len(layers) / 2), np.array(numbers)
    return Noise(
        (count,),
        lambda weights: (weights[index] * waves).sum(0),
        lambda field: np.bincount(index.ravel(), (waves * field).ravel()).astype(float),
    )
