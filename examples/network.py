"""What does a network look at? This one learns from images in which only one patch tells the categories apart."""

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray

import revcor

random = np.random.default_rng(1)
SIDE, PATCH = 32, np.s_[6:12, 18:24]


def draw(labels: NDArray[np.int64]) -> NDArray[np.float64]:
    """Clutter, with a patch that is dark for label 0 and light for label 1."""
    images = 0.5 + 0.1 * random.standard_normal((len(labels), SIDE, SIDE))
    images[:, PATCH[0], PATCH[1]] += 0.3 * (labels[:, None, None] - 0.5)
    return images.clip(0, 1)


# One hidden layer, trained by gradient descent on the cross-entropy.
first, second = 0.01 * random.standard_normal((SIDE * SIDE, 16)), 0.3 * random.standard_normal((16, 2))
for _ in range(300):
    labels = random.integers(2, size=64)
    inputs = draw(labels).reshape(64, -1) - 0.5
    hidden = np.maximum(inputs @ first, 0)
    odds = np.exp(hidden @ second)
    errors = (odds / odds.sum(axis=1, keepdims=True) - np.eye(2)[labels]) / 64
    first -= 0.3 * inputs.T @ (errors @ second.T * (hidden > 0))
    second -= 0.3 * hidden.T @ errors


def network(images: NDArray[np.float32]) -> NDArray[np.float64]:
    """From a batch of [image, channel, y, x], a score for each category."""
    return np.maximum((images.reshape(len(images), -1) - 0.5) @ first, 0) @ second


# Bubbles on one image: which part of it raises its best class's score?
image = draw(np.array([1]))[0]
one_image = revcor.probe("one-image", image, network, trials=500)

# Noise on a grey field: what makes the network say "dark" and not "light"?
study = revcor.new("categories", "noise-alone", base=np.full((SIDE, SIDE), 128), seed=1)
template = study.simulate(network, trials=3000).analyze()

figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
one_image.plot("estimate", ax=left).set_title("Bubbles on one image")
template.plot("z", ax=right).set_title("Noise alone: dark against light")
figure.savefig("network.png", dpi=150)
