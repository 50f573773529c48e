"""Runs the release build of revcor for the benchmarks."""

import json
import os
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared" / "data"


@dataclass
class Cost:
    seconds: float
    megabytes: float


def build() -> None:
    subprocess.run(["cargo", "build", "--release", "--quiet"], cwd=ROOT, check=True)


def with_threads(threads: int) -> dict[str, str]:
    return {**os.environ, "RAYON_NUM_THREADS": str(threads)}


def revcor(*arguments: object, threads: int = 2) -> Cost:
    """Runs one command, and measures its wall time and its peak memory."""
    command = [str(part) for part in (ROOT / "target" / "release" / "revcor", *arguments)]
    start = time.perf_counter()
    with subprocess.Popen(command, env=with_threads(threads), stdout=subprocess.DEVNULL) as process:
        peak = 0
        # The peak that `wait4` reports starts from this process's own, which holds NumPy's arrays.
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text().splitlines()
            peak = max([peak, *(int(line.split()[1]) for line in status if line.startswith("VmHWM"))])
            time.sleep(0.002)
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(time.perf_counter() - start, peak / 1024)


def edit(study: Path, old: str, new: str) -> None:
    settings = study / "study.toml"
    settings.write_text(settings.read_text().replace(old, new))


def results(study: Path) -> dict[str, Any]:
    index: dict[str, Any] = json.loads((study / "results" / "results.json").read_text())
    return index


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(row) + " |")
    print()
