"""From .mat files to maps. It first writes files like those of two MATLAB experiments, so that it runs anywhere."""

import numpy as np
from scipy.io import savemat

import revcor

random = np.random.default_rng(1)
WIDTH, HEIGHT, TRIALS = 48, 32, 1500

for name in ("ann", "ben"):
    # Bubbles, as in `data.x(trial, bubble) = column`. Answers are better with a bubble near column 37, row 9.
    x, y = random.integers(1, WIDTH + 1, (TRIALS, 8)), random.integers(1, HEIGHT + 1, (TRIALS, 8))
    is_seen = (np.hypot(x - 37, y - 9) < 5).any(axis=1)
    savemat(f"{name}.mat", {"data": {"x": x, "y": y, "acc": random.random(TRIALS) < 0.6 + 0.35 * is_seen}})

    # Noise, as in `noise(:, :, trial) = randn(height, width)`. Key 1 is pressed when the same place is light.
    noise = random.standard_normal((HEIGHT, WIDTH, TRIALS))
    savemat(f"{name}_noise.mat", {"noise": noise, "key": np.where(noise[7:10, 35:38].sum(axis=(0, 1)) > 0, 1, 2)})

bubbles = revcor.import_mat_bubbles(
    "bubbles",
    ["ann.mat", "ben.mat"],
    x="data.x",
    y="data.y",
    columns={"correct": "data.acc"},
    size=(WIDTH, HEIGHT),
    sigma=3,
)
fields = revcor.import_mat_noise(
    "noise", ["ann_noise.mat", "ben_noise.mat"], noise="noise", columns={"response": "key"}, positive=1
)
for study in (bubbles, fields):
    z = study.analyze().map("z")
    row, column = np.unravel_index(z.argmax(), z.shape)
    print(f"{study.folder.name}: the peak is at column {column + 1}, row {row + 1}, as MATLAB counts.")
