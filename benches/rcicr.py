"""Times an rcicr study of the default size, and prints the figures of docs/rcicr.md. Linux only."""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import argparse
import gzip
import struct
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from harness import Cost, build, print_table, results, revcor

Array = NDArray[np.float64]
Item = Iterable[bytes]

SCALES = 5
PARAMETERS = 4 * (4**SCALES - 1)
ANGLES = np.radians(30 * np.arange(6))


def r_parameters(seed: int, stimuli: int) -> Array:
    """`runif` after `set.seed`, from NumPy's own Mersenne Twister."""
    words = [seed]
    for _ in range(675):
        words.append((69069 * words[-1] + 1) % 2**32)
    twister = np.random.MT19937()
    twister.state = {"bit_generator": "MT19937", "state": {"key": np.array(words[52:], np.uint32), "pos": 624}}
    return np.asarray(2 * twister.random_raw((stimuli, PARAMETERS)) / 2**32 - 1)


def phases(side: int) -> tuple[Array, Array]:
    """The phase across and down a tile, for each orientation."""
    ramp = 4 * np.pi * np.linspace(0, 1, side)
    return np.outer(np.cos(ANGLES), ramp), np.outer(np.sin(ANGLES), ramp)


class Separable:
    """Sinusoid noise as one batch of small matrix products for each scale."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.tables = [
            (np.concatenate([np.sin(across), np.cos(across)]), np.sin(down).T, np.cos(down).T)
            for across, down in (phases(size >> scale) for scale in range(SCALES))
        ]

    def noise(self, weights: Array) -> Array:
        total = np.zeros((self.size, self.size))
        for scale, (across, sine, cosine) in enumerate(self.tables):
            tiles = 2**scale
            own = weights[4 * (4**scale - 1) : 4 * (4 ** (scale + 1) - 1)].reshape(6, 2, tiles, tiles)
            # As [tile row, y, tile column, orientation].
            a, b = own.transpose(1, 3, 2, 0)[:, :, None] / (12 * SCALES)
            sine, cosine = sine[:, None], cosine[:, None]
            down = np.concatenate([a * cosine - b * sine, a * sine + b * cosine], axis=-1)
            total += (down.reshape(-1, 12) @ across).reshape(total.shape)
        return total


def write_pairs(folder: Path, base: Array, parameters: Array) -> None:
    folder.mkdir()
    separable, middle = Separable(len(base)), 255 * (0.5 + base) / 2 + 0.5
    for number, weights in enumerate(parameters, 1):
        noise = separable.noise(weights) * (255 / 1.2)
        for version, image in (("ori", middle + noise), ("inv", middle - noise)):
            levels = image.astype(np.int16).astype(np.uint8)
            Image.fromarray(levels).save(folder / f"rcic_face_1_{number:05}_{version}.png", compress_level=1)


def words(*numbers: int) -> bytes:
    return struct.pack(f">{len(numbers)}i", *numbers)


def string(text: str) -> bytes:
    return words(9, len(text)) + text.encode()


def pairlist(cells: dict[str, Item]) -> Iterator[bytes]:
    for name, value in cells.items():
        yield words(2 | 1 << 10, 1) + string(name)
        yield from value
    yield words(254)


def named_list(entries: dict[str, Item]) -> Iterator[bytes]:
    yield words(19 | 1 << 9, len(entries))
    for value in entries.values():
        yield from value
    yield from pairlist({"names": [words(16, len(entries)), *map(string, entries)]})


def array(shape: tuple[int, ...], layers: Iterable[Array]) -> Iterator[bytes]:
    yield words(14 | 1 << 9, int(np.prod(shape)))
    yield from (layer.astype(">f8").tobytes(order="F") for layer in layers)
    yield from pairlist({"dim": [words(13, len(shape), *shape)]})


def write_rdata(path: Path, base: Array, parameters: Array) -> None:
    """The objects that take up rcicr's study file, compressed as R does."""
    size = len(base)
    layers = [(scale, patch) for scale in range(SCALES) for patch in range(12)]

    def patch(scale: int, number: int) -> Array:
        across, down = (phase[number // 2] for phase in phases(size >> scale))
        return np.tile(np.sin(across + down[:, None] + number % 2 * np.pi / 2), (2**scale, 2**scale))

    def index(scale: int, number: int) -> Array:
        first = 4 * (4**scale - 1) + number * 4**scale + 1
        tiles = first + np.arange(4.0**scale).reshape(2**scale, 2**scale).T
        return np.kron(tiles, np.ones((size >> scale, size >> scale)))

    shape = (size, size, len(layers))
    patches: dict[str, Item] = {
        "patches": array(shape, (patch(*layer) for layer in layers)),
        "patchIdx": array(shape, (index(*layer) for layer in layers)),
    }
    objects: dict[str, Item] = {
        "base_faces": named_list({"face": array(base.shape, [base])}),
        "p": named_list(patches),
        "seed": [words(13, 1, 1)],
        "stimuli_params": named_list({"face": array(parameters.shape, [parameters])}),
    }
    with gzip.open(path, "wb", compresslevel=6) as file:
        file.write(b"RDX2\nX\n" + words(2, 0x40403, 0x20300))
        file.writelines(pairlist(objects))


def write_responses(path: Path, parameters: Array, people: int, trials: int, pool: int) -> None:
    """People with one noisy template, in two groups, who each see `trials` of the first `pool` stimuli."""
    rng = np.random.default_rng(1)
    appeal = parameters[:, :252] @ rng.standard_normal(252)
    with path.open("w") as file:
        file.write("participant,condition,stimulus,response\n")
        for person in range(people):
            shown = rng.permutation(pool)[:trials]
            chosen = np.where(appeal[shown] / appeal.std() + 2 * rng.standard_normal(trials) > 0, 1, -1)
            rows = zip(shown + 1, chosen, strict=True)
            file.writelines(f"p{person},{'ab'[person % 2]},{stimulus},{response}\n" for stimulus, response in rows)


def inflate(path: Path) -> None:
    with gzip.open(path) as file:
        while file.read(1 << 18):
            pass


def row(job: str, cost: Cost, beside: str) -> list[str]:
    return [job, f"{cost.seconds:.2f} s", f"{cost.megabytes:.0f} MB", beside]


def measure(folder: Path, size: int, stimuli: int, people: int, trials: int) -> list[list[str]]:
    y, x = np.mgrid[-1 : 1 : size * 1j, -1 : 1 : size * 1j]
    base = np.exp(-((1.4 * x) ** 4) - (1.1 * y) ** 4) * (0.9 + 0.1 * np.cos(9 * x) * np.sin(7 * y))
    parameters, rdata, study = r_parameters(1, stimuli), folder / "study.Rdata", folder / "study"
    write_rdata(rdata, base, parameters)
    cost = revcor("import", "rcicr", study, "--rdata", rdata)
    assert not (study / "parameters.npy").exists()
    start = time.perf_counter()
    inflate(rdata)
    beside = f"Python's `gzip` inflates it in {time.perf_counter() - start:.2f} s"
    table = [row(f"Import the `.Rdata` file ({rdata.stat().st_size / 1e6:.0f} MB)", cost, beside)]

    cost = revcor("export", study, "--to", "images", "--out", folder / "ours")
    start = time.perf_counter()
    write_pairs(folder / "numpy", base, parameters)
    seconds = time.perf_counter() - start
    for theirs in sorted((folder / "numpy").iterdir())[::37]:
        assert Image.open(theirs).tobytes() == Image.open(folder / "ours" / theirs.name).tobytes()
    beside = f"{seconds / cost.seconds:.1f} times faster than separable NumPy with Pillow ({seconds:.1f} s)"
    table.append(row(f"Write {stimuli} pairs", cost, beside))
    cost = revcor("import", "rcicr", folder / "checked", "--rdata", rdata, "--images", folder / "ours")
    table.append(row("Import with all of those as `--images`", cost, ""))

    for pool, who in ((trials, "all the same"), (stimuli, f"each their own of {stimuli}")):
        study, responses = folder / f"pool{pool}", folder / "responses.csv"
        write_responses(responses, parameters, people, trials, pool)
        revcor("import", "rcicr", study, "--rdata", rdata, "--responses", responses)
        cost = revcor("analyze", study, "--by", "condition")
        assert all(person["infoval"] is not None for person in results(study)["participants"])
        report = f"The report has {(study / 'results' / 'report.html').stat().st_size / 1e6:.1f} MB"
        table.append(row(f"Analyse {people} people × {trials} stimuli, {who}", cost, report))
    return table


def false_alarms(folder: Path) -> str:
    """How often infoVal passes random responders who stop early."""
    people, done, stimuli = 1000, 234, 300
    study, base, responses = folder / "guessers", folder / "base.png", folder / "guesses.csv"
    Image.linear_gradient("L").resize((32, 32)).save(base)
    guesses = np.random.default_rng(2).choice([-1, 1], (people, done))
    rows = (f"p{person},{stimulus + 1},{guess}\n" for (person, stimulus), guess in np.ndenumerate(guesses))
    responses.write_text("participant,stimulus,response\n" + "".join(rows))
    settings = ("--seed", 1, "--size", 32, "--stimuli", stimuli, "--base", base)
    revcor("import", "rcicr", study, *settings, "--responses", responses)
    revcor("analyze", study)
    share = np.mean([person["infoval"] > 1.96 for person in results(study)["participants"]])
    return f"infoVal is over 1.96 for {share:.1%} of {people:,} random responders who did {done} of {stimuli} stimuli."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("size", 512), ("stimuli", 770), ("people", 200), ("trials", 300)):
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    build()
    with tempfile.TemporaryDirectory() as folder:
        table = measure(Path(folder), options.size, options.stimuli, options.people, options.trials)
        print_table([f"At {options.size} pixels, on two threads", "Time", "Peak memory", ""], table)
        print(false_alarms(Path(folder)))


if __name__ == "__main__":
    main()
