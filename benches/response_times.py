"""How many real people response times save in Bubbles. docs/bubbles.md has the figures.

Each draw splits the people of the face-sex data in two. Maps from one half are correlated with the other
half's map of accuracy.
"""

from __future__ import annotations

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from PIL import Image

from harness import SHARED, build, print_table, revcor

DATA = SHARED / "human" / "face_sex_bubbles"
MASK = DATA / "search_mask.png"
DRAWS = 30


def z_map(trials: pd.DataFrame, people: NDArray[np.int64], *options: str) -> NDArray[np.float32]:
    with tempfile.TemporaryDirectory() as name:
        table, study = Path(name) / "in.csv", Path(name) / "study"
        trials[trials.participant.isin(people)].to_csv(table, index=False)
        revcor("import", "bubbles", study, table, "--size", "128x128", "--sigma", 3, "--mask", MASK)
        revcor("analyze", study, *options)
        z: NDArray[np.float32] = np.load(study / "results/maps/everyone-z.npy")
    return z[np.asarray(Image.open(MASK).convert("L")) > 0]


def main() -> None:
    # s103 is a copy of s086, and must not be in the other half.
    trials, chance = (
        pd.read_csv(DATA / "trials_140x300.csv.gz").query("participant != 's103'"),
        np.random.default_rng(0),
    )
    found = []
    for _ in range(DRAWS):
        people = chance.permutation(trials.participant.unique())
        target = z_map(trials, people[70:], "--no-speed")
        maps = [z_map(trials, people[:30]), z_map(trials, people[:70], "--no-speed")]
        found.append([np.corrcoef(target, z)[0, 1] for z in maps])
    cells = [f"{own.mean():.3f} ({own.std(ddof=1) / DRAWS**0.5:.3f})" for own in np.transpose(found)]
    print_table(["30 people with times", "70 without"], [cells])


if __name__ == "__main__":
    build()
    main()
