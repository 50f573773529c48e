"""Times the same jobs from Python and from the command line. Run `scripts/build-python --release` first."""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import revcor
from harness import ROOT, print_table

PROGRAM = ROOT / "target" / (sys.argv[1] if len(sys.argv) > 1 else "release") / "revcor"
ROUNDS = 5

Job = Callable[[Path], object]


def commands(lines: list[str], folder: Path) -> None:
    for line in lines:
        words = [str(folder) if word == "DIR" else word for word in line.split()]
        subprocess.run([PROGRAM, *words], check=True, stdout=subprocess.DEVNULL)


def simulation(kind: str, side: int, participants: int, trials: int) -> tuple[str, Job, Job]:
    def in_python(folder: Path) -> None:
        study = revcor.new(kind, folder, size=(side, side), trials=trials, seed=1)
        study.simulate(participants=participants).analyze().map("z")

    lines = [
        f"new {kind} DIR --size {side}x{side} --trials {trials} --seed 1",
        f"simulate DIR --participants {participants}",
    ]
    name = f"{kind}, {side} px, {participants} × {trials:,} trials: new, simulate and analyze"
    return name, partial(commands, [*lines, "analyze DIR"]), in_python


def imported(scratch: Path, side: int, trials: int, in_memory: bool) -> tuple[str, Job, Job]:
    noise = np.random.default_rng(1).standard_normal((trials, side, side), np.float32)
    choices, file, table = noise[:, 3, 3] > 0, scratch / f"{side}.npy", scratch / f"{side}.csv"
    np.save(file, noise)
    np.savetxt(table, choices, "%d", header="response", comments="")

    def in_python(folder: Path) -> None:
        revcor.import_matrix(folder, noise if in_memory else file, choices if in_memory else table).analyze().map("z")

    name = f"{trials:,} × {side} × {side} noise {'in memory' if in_memory else 'in a file'}: import and analyze"
    return name, partial(commands, [f"import matrix DIR --noise {file} --responses {table}", "analyze DIR"]), in_python


def seconds(job: Job) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        start = time.perf_counter()
        job(Path(scratch, "study"))
        return time.perf_counter() - start


def main() -> None:
    revcor.set_verbose(False)
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        jobs = [
            simulation("categories", 32, 1, 300),
            simulation("categories", 128, 4, 20_000),
            simulation("bubbles", 256, 10, 3000),
        ]
        jobs += [
            imported(Path(scratch), 16, 500, True),
            *(imported(Path(scratch), 64, 20_000, form) for form in (False, True)),
        ]
        for name, *both in jobs:
            # Taking turns keeps a change in the machine's load from favouring one.
            rounds = [[seconds(job) for job in both] for _ in range(ROUNDS)]
            command, python = map(statistics.median, zip(*rounds, strict=True))
            rows.append([name, f"{command:.3f} s", f"{python:.3f} s", f"{python / command:.2f}"])
    print_table(["Job", "Command line", "Python", "Ratio"], rows)


if __name__ == "__main__":
    main()
