"""Time and memory for 64 channels × 200 times × 5,000 trials on 400 bubble cells, beside NumPy's permutations."""

import tempfile
import time
from pathlib import Path

import numpy as np

from harness import build, print_table, results, revcor

TRIALS, CHANNELS, TIMES, SIDE, SIGMA = 5000, 64, 200, 160, 8
CHANNEL, TIME, X, Y = 40, 68, 52, 68


def masks_at(table: Path, x: int, y: int) -> np.typing.NDArray[np.float32]:
    """Each trial's mask at one pixel, from the table of trials."""
    header, *rows = (line.split(",") for line in table.read_text().splitlines())
    centres = [[np.array(row[header.index(axis)].split(), float) for axis in "xy"] for row in rows]
    sums = [np.exp(-((xs - x) ** 2 + (ys - y) ** 2) / (2 * SIGMA**2)).sum() for xs, ys in centres]
    return np.minimum(sums, 1).astype(np.float32)


def main() -> None:
    build()
    random = np.random.default_rng(1)
    with tempfile.TemporaryDirectory() as scratch:
        study, table, file = (Path(scratch, name) for name in ("study", "trials.csv", "eeg.npy"))
        revcor("new", "bubbles", study, "--size", f"{SIDE}x{SIDE}", "--sigma", SIGMA, "--trials", TRIALS, "--seed", 1)
        revcor("simulate", study)
        revcor("export", study, "--to", "csv", "--out", table)
        epochs = random.standard_normal((TRIALS, CHANNELS, TIMES), np.float32)
        epochs[:, CHANNEL, TIME] += 0.6 * masks_at(table, X, Y)
        np.save(file, epochs)
        costs = {"import arrays": revcor("import", "arrays", study, file), "analyze": revcor("analyze", study)}
        entry = next(entry for entry in results(study)["maps"] if entry["name"] == "array_z")
        z = np.load(study / "results" / entry["file"])

    cells = random.standard_normal((TRIALS, z[0, 0].size), np.float32)
    start = time.perf_counter()
    for _ in range(3):
        np.abs(random.permutation(cells).T @ epochs.reshape(TRIALS, -1)).max()
    numpy = (time.perf_counter() - start) / 3
    rows = [[f"`revcor {name}`", f"{cost.seconds:.1f} s", f"{cost.megabytes:.0f} MB"] for name, cost in costs.items()]
    rows += [[f"NumPy, {count:,} permutations (3 timed)", f"{numpy * (count + 1):.0f} s", ""] for count in (199, 1023)]
    print_table(["Step", "Time", "Peak memory"], rows)
    peak = [int(index) for index in np.unravel_index(z.argmax(), z.shape)]
    effect = [CHANNEL, TIME, Y // SIGMA, X // SIGMA]
    print(f"Maps of {z.shape}. The peak, z = {z.max():.1f}, is at {peak}, and the effect at {effect}.")


if __name__ == "__main__":
    main()
