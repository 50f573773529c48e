"""Times revcor beside NumPy in one run, and prints the tables of docs/performance.md. Linux only."""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import csv
import gzip
import subprocess
import tempfile
import timeit
from collections.abc import Callable
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np

import baselines
from harness import ROOT, SHARED, Cost, build, edit, print_table, revcor, with_threads

FACE_SEX = SHARED / "human" / "face_sex_bubbles"


def best(job: Callable[[], object], calls: int = 1, repeats: int = 5) -> float:
    return min(timeit.repeat(job, number=calls, repeat=repeats)) / calls


def duration(seconds: float) -> str:
    factor, unit = (1e6, "µs") if seconds < 1e-3 else (1e3, "ms") if seconds < 0.1 else (1, "s")
    return f"{seconds * factor:.3g} {unit}"


def kernel_times(threads: int) -> dict[str, float]:
    command = ["cargo", "bench", "--quiet", "--bench", "kernels"]
    printed = subprocess.check_output(command, cwd=ROOT, env=with_threads(threads), text=True)
    return {name: float(seconds) for name, seconds in map(str.split, printed.splitlines())}


def kernels() -> None:
    ours, on_two = kernel_times(1), kernel_times(2)
    block, out = np.empty((64, 4096), np.float32), np.empty((375, 240), np.float32)
    rows, columns = baselines.bubble_profiles(375, 16), baselines.bubble_profiles(240, 16)
    small, face = baselines.pink_gains(64, 64), baselines.pink_gains(375, 240)
    images = baselines.RNG.standard_normal((50, 375 * 240), dtype=np.float32)
    jobs = {
        "normals": ("4,096 normal deviates", best(partial(baselines.normals, block), 20) / 64),
        "pink_small": ("Pink noise, 64 × 64", best(partial(baselines.pink_noise, small, 64, 32), 20) / 32),
        "pink_face": ("Pink noise, 240 × 375", best(partial(baselines.pink_noise, face, 240, 2), 20) / 2),
        "mask": ("A mask of 10 bubbles, 240 × 375", best(partial(baselines.mask, rows, columns, 10, out), 500)),
        "simulate_and_average": (
            "45,000 trials of 64 × 64, simulated and averaged",
            best(partial(baselines.simulate_and_average, 45_000, 4096)),
        ),
        "correlator": (
            "3,000 trials of `correlator`, 50 images of 240 × 375",
            3 * best(partial(baselines.correlator, images, rows, columns, 1000), repeats=2),
        ),
    }
    table = [
        [label, duration(ours[name]), duration(numpy), f"{numpy / ours[name]:.1f}"]
        for name, (label, numpy) in jobs.items()
    ]
    print_table(["Kernel, one thread", "revcor", "NumPy", "Times faster"], table)
    gain = ours["simulate_and_average"] / on_two["simulate_and_average"]
    rate = 4096 / ours["normals"] / 1e6
    print(f"That is {rate:.0f} million deviates a second. Two threads do the last job {gain:.2f} times faster.\n")
    fit, analysis = duration(ours["fit"]), duration(ours["bubbles_analysis"])
    print(f"For 3,000 Bubbles trials, the six estimates take {fit}, and the whole analysis {analysis}.\n")


def total(*costs: Cost) -> Cost:
    return Cost(sum(cost.seconds for cost in costs), max(cost.megabytes for cost in costs))


def simulated(kind: str, size: str, trials: int, fixed: bool, study: Path, threads: int) -> Cost:
    revcor("new", kind, study, "--size", size, "--trials", trials, "--seed", 1)
    if fixed:
        edit(study, 'rule = "weighted"', 'rule = "fixed"')
        edit(study, "start = 0.5", "start = 0.04")
    return total(revcor("simulate", study, threads=threads), revcor("analyze", study, threads=threads))


def imported(kind: str, options: list[object], study: Path, threads: int) -> Cost:
    return total(revcor("import", kind, study, *options, threads=threads), revcor("analyze", study, threads=threads))


def face_sex_in_numpy() -> float:
    """The seconds that the tests alone take for everyone, from a tenth of the people."""
    with gzip.open(FACE_SEX / "trials_140x300.csv.gz", "rt") as file:
        people = [list(rows) for _, rows in groupby(csv.DictReader(file), lambda row: row["participant"])]
    seconds = 0.0
    for rows in people[::10]:
        pixels = [128 * np.array(row["y"].split(), int) + np.array(row["x"].split(), int) for row in rows]
        weights = np.repeat(np.array([row["correct"] for row in rows], np.float32), [len(p) for p in pixels])
        test = partial(baselines.bubbles_threshold, np.concatenate(pixels), weights - weights.mean(), 128, 3)
        seconds += best(test, repeats=1)
    return 10 * seconds


def commands(folder: Path) -> None:
    noise = baselines.RNG.standard_normal((20_000, 50, 70), dtype=np.float32)
    responses = (noise[:, 20:25, 30:35].sum((1, 2)) > 0).astype(np.float32)
    np.save(folder / "noise.npy", noise)
    np.savetxt(folder / "responses.csv", responses, "%d", header="response", comments="")
    matrix: list[object] = ["--noise", folder / "noise.npy", "--responses", folder / "responses.csv"]
    bubbles: list[object] = [FACE_SEX / "trials_140x300.csv.gz", "--size", "128x128", "--sigma", 3]
    jobs: list[tuple[str, Callable[[Path, int], Cost], float | None]] = [
        ("`demo`", lambda study, threads: revcor("demo", study, threads=threads), None),
        (
            "`simulate`, `analyze`: 45,000 trials of 64 × 64",
            partial(simulated, "categories", "64x64", 45_000, True),
            best(partial(baselines.simulate_and_average, 45_000, 4096), repeats=2),
        ),
        ("The same under a staircase", partial(simulated, "categories", "64x64", 45_000, False), None),
        ("The same, 1,000,000 trials", partial(simulated, "categories", "64x64", 1_000_000, False), None),
        ("The same, 1,000 trials of 701 × 500", partial(simulated, "categories", "701x500", 1000, False), None),
        ("Bubbles, 4,500 trials of 240 × 375", partial(simulated, "bubbles", "240x375", 4500, False), None),
        (
            "`import matrix`, `analyze`: 20,000 trials of 70 × 50",
            partial(imported, "matrix", matrix),
            best(partial(baselines.permutation_threshold, folder / "noise.npy", responses), repeats=2),
        ),
    ]
    if FACE_SEX.exists():
        label = "`import bubbles`, `analyze`: 42,000 real trials of 140 people"
        jobs.append((label, partial(imported, "bubbles", bubbles), face_sex_in_numpy()))
    rows = []
    for number, (label, job, numpy) in enumerate(jobs):
        one, two = (job(folder / f"{number}-{threads}", threads) for threads in (1, 2))
        against = "" if numpy is None else f"{numpy / one.seconds:.1f}"
        rows.append([label, duration(one.seconds), duration(two.seconds), f"{two.megabytes:.0f} MB", against])
    print_table(["Whole commands", "One thread", "Two", "Peak memory", "Times NumPy's core step, one thread"], rows)


if __name__ == "__main__":
    build()
    kernels()
    with tempfile.TemporaryDirectory() as scratch:
        commands(Path(scratch))
