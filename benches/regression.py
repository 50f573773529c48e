"""Shows whether a change to the code changed what revcor prints or writes.

    regression.py record PROGRAM FOLDER [NAME...]   runs the stored fixtures, and seeded studies that have a signal
    regression.py compare BEFORE AFTER              lists the differences between two such folders

Maps and other decimals may differ by 1e-5 of their peak. p values, stimuli and words may not differ at all.
"""

import csv
import json
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from harness import ROOT

FIXTURES = ROOT / "crates" / "revcor" / "tests" / "fixtures"
TOLERANCE = 1e-5
DECIMAL = re.compile(r"-?\d+\.\d+(?:e-?\d+)?")
EMBEDDED = re.compile(r"base64,[\w+/=]+")


class Lab:
    """A folder with one study, `s`, and a log of what its commands printed."""

    def __init__(self, program: Path, folder: Path) -> None:
        self.program, self.folder, self.random = program, folder, np.random.default_rng(1)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)

    def run(self, *commands: str) -> str:
        for command in commands:
            done = subprocess.run(
                ["revcor", *command.split()], executable=self.program, cwd=self.folder, capture_output=True, text=True
            )
            with (self.folder / "printed.txt").open("a") as log:
                log.write(f"$ {command}\n{done.stdout}{done.stderr}status {done.returncode}\n")
        return done.stdout

    def analyze(self, *variants: str) -> None:
        for variant in variants or [""]:
            self.run(f"analyze s {variant}")
            if (self.folder / "s/results").exists():
                (self.folder / "s/results").rename(self.folder / f"results {variant}".strip())

    def edit(self, old: str, new: str) -> None:
        settings = self.folder / "s/study.toml"
        text = settings.read_text()
        settings.write_text(text.replace(old, new, 1) if old else text + new)

    def from_fixture(self, name: str, trials: int) -> None:
        shutil.copytree(FIXTURES / name, self.folder / "s", ignore=shutil.ignore_patterns("trials.db", "expected.*"))
        settings = self.folder / "s/study.toml"
        settings.write_text(re.sub(r"(?m)^(trials|stimuli) = \d+", rf"\1 = {trials}", settings.read_text()))

    def two_groups(self, first: str, second: str, people: int = 6) -> None:
        for group, observer in (("a", first), ("b", second)):
            self.run(f"simulate s --participants {people} --group {group} --observer {observer}")

    def add_arrays(self, column: str) -> None:
        """Gives each participant a recording in which one channel follows a column of the trials at one time."""
        self.run("export s --to csv --out trials.csv")
        with (self.folder / "trials.csv").open(encoding="utf-8-sig") as file:
            rows = list(csv.DictReader(file))
        for name in sorted({row["participant"] for row in rows}):
            codes = np.unique([row[column] for row in rows if row["participant"] == name], return_inverse=True)[1]
            values = self.random.normal(size=(len(codes), 3, 10)).astype(np.float32)
            values[:, 1, 4] += 6 * codes
            np.save(self.folder / "arrays.npy", values)
            self.run(f"import arrays s arrays.npy --participant {name} --name eeg --rate 100")


def help_texts(lab: Lab) -> None:
    def listed(text: str) -> list[str]:
        return [name for name in re.findall(r"(?m)^  ([a-z]+) ", text.split("Options:")[0]) if name != "help"]

    lab.run(*(f"{name} --help" for name in listed(lab.run("--help"))))
    lab.run(*(f"import {name} --help" for name in listed(lab.run("import --help"))))


def fixture(name: str) -> Callable[[Lab], None]:
    def study(lab: Lab) -> None:
        shutil.copytree(FIXTURES / name, lab.folder / "s")
        lab.run("check s", "export s --to csv --out trials.csv", "export s --to images --out images --trials 4")
        lab.analyze()

    return study


def grown(name: str, trials: int, observer: str = "template") -> Callable[[Lab], None]:
    def study(lab: Lab) -> None:
        lab.from_fixture(name, trials)
        lab.two_groups(f"{observer}:internal_noise=0.3", f"{observer}:internal_noise=4")
        lab.analyze("--by group")
        lab.run("plan s --effort 0.2", f"plan s --effort 0.2 --observer {observer}")

    return study


def made(kind: str, *steps: str, stop: bool = False, arrays: str = "") -> Callable[[Lab], None]:
    def study(lab: Lab) -> None:
        first, *options = kind.split()
        lab.run(f"new {first} s --seed 5 {' '.join(options)}")
        if stop:
            lab.edit("", "\n[stop]\nprecision = 0.5\n")
        lab.run(*steps)
        if arrays:
            lab.add_arrays(arrays)
        lab.analyze()

    return study


def faces(lab: Lab) -> None:
    lab.run("new two-image s --seed 5 --size 128x128 --trials 200")
    lab.two_groups("template", "region:at=40x90+90x90,radius=8")
    lab.run("export s --to ratings --out ratings --by group --subgroups 2 --anti", "plan s --pilot --effort 0.2")
    lab.analyze("--by group --zmap quick --rcicr-arrays", "--zmap t-test")


def imported(shape: tuple[int, ...], is_value: bool) -> Callable[[Lab], None]:
    def study(lab: Lab) -> None:
        people, trials = 8, 240
        noise = lab.random.normal(size=(people * trials, *shape)).astype(np.float32)
        flat, person = noise.reshape(len(noise), -1), np.arange(len(noise)) // trials
        block = np.arange(len(noise)) % 2
        drive = flat[:, 2:5].sum(1) + block * 2 * flat[:, -4:-2].sum(1) + lab.random.normal(size=len(noise))
        np.save(lab.folder / "noise.npy", noise)
        lines = [f"participant,{'value' if is_value else 'response'},task,age,rt_s"]
        for who, task, value in zip(person, block, drive, strict=True):
            answer = f"{value:.3f}" if is_value else int(value > 0)
            lines.append(f"p{who},{answer},{'xy'[task]},{20 + 3 * who},{np.exp(value / 8):.3f}")
        (lab.folder / "answers.csv").write_text("\n".join(lines))
        lab.run("import matrix s --noise noise.npy --responses answers.csv --keep age", "plan s --pilot --effort 0.2")
        lab.analyze("--by task", "--by age", "--response rt_s")
        lab.add_arrays("value" if is_value else "response")
        lab.analyze()

    return study


SIX = "simulate s --participants 6"
STUDIES: dict[str, Callable[[Lab], None]] = {
    "help": help_texts,
    "faces": faces,
    "matrix-line": imported((20,), is_value=False),
    "matrix-values": imported((12, 16), is_value=True),
    "squares": made("gold2006-squares --trials 1500", "simulate s --participants 2"),
    "wang": made("wang2011 --size 48x75 --trials 600", "simulate s --observer correlator", "check s"),
    "five-categories": made("categories --size 32x50 --trials 600", "simulate s --participants 2"),
    "arrays-noise": made("gold2006-squares --trials 300", SIX, arrays="response"),
    "arrays-bubbles": made("bubbles --size 48x75 --trials 400", SIX, arrays="correct"),
    "arrays-ratings": made("two-image --size 64x64 --format rating --trials 300", SIX, arrays="value"),
    "stop-faces": made("two-image --size 128x128 --trials 800", SIX, stop=True),
    "stop-gabor": made("two-image --size 64x64 --noise gabor --trials 600", "simulate s", stop=True),
    "stop-pink": made("two-image --size 32x32 --noise pink --trials 600", SIX, stop=True),
    "stop-white": made("gold2006-squares --trials 1200", "simulate s --participants 2", stop=True),
    "stop-features": made("features --trials 600", "simulate s --participants 2", stop=True),
    "stop-bubbles": made("bubbles --size 48x75 --trials 1500", "simulate s --participants 2", stop=True),
    **{f"grown-{name}": grown(name, 300, "region") for name in ("bubbles-bands", "bubbles-uniform")},
    **{
        f"grown-{name}": grown(name, 200)
        for name in ("brief-gabor", "categories-filtered", "categories-line", "categories-subspace", "categories-white")
        + ("features", "intervals-pink", "pairs-colour", "pairs-line", "ratings-white")
    },
    **{f"fixture-{folder.name}": fixture(folder.name) for folder in sorted(FIXTURES.iterdir())},
}


def record(program: Path, folder: Path, names: list[str]) -> None:
    def run(name: str) -> None:
        start = time.perf_counter()
        STUDIES[name](Lab(program.resolve(), folder / name))
        print(f"{name}: {time.perf_counter() - start:.1f} s", flush=True)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(run, [name for name in STUDIES if not names or any(part in name for part in names)]))


def p_values(value: Any) -> Iterator[float]:  # noqa: ANN401
    if isinstance(value, dict):
        yield from (float(f"{value[name] or 0:.12g}") for name in ("p", "signal_p") if name in value)
    for part in value.values() if isinstance(value, dict) else value if isinstance(value, list) else []:
        yield from p_values(part)


def text_difference(before: str, after: str) -> str | None:
    lines = [EMBEDDED.sub("", text).splitlines() for text in (before, after)]
    for old, new in zip(*lines, strict=False):
        if old == new:
            continue
        numbers = [np.array(DECIMAL.findall(line), float) for line in (old, new)]
        if DECIMAL.sub("", old) != DECIMAL.sub("", new) or not np.allclose(
            numbers[0], numbers[1], 10 * TOLERANCE, TOLERANCE
        ):
            start = max(
                0, next((at for at, pair in enumerate(zip(old, new, strict=False)) if len(set(pair)) > 1), 0) - 60
            )
            return f"\n  - {old[start : start + 200]}\n  + {new[start : start + 200]}"
    return None if len(lines[0]) == len(lines[1]) else "another number of lines"


def difference(before: Path, after: Path) -> str | None:
    if before.read_bytes() == after.read_bytes() or before.suffix in (".db", ".pdf"):
        return None
    if before.suffix in (".npy", ".png"):
        old, new = (np.load(file) if file.suffix == ".npy" else np.array(Image.open(file)) for file in (before, after))
        if old.shape != new.shape:
            return f"{old.shape} became {new.shape}"
        # A picture of a map may round the other way.
        limit = TOLERANCE * np.abs(old).max() if before.suffix == ".npy" else 3 * ("results" in str(before))
        largest = np.abs(old.astype(float) - new).max()
        return None if largest <= limit else f"values differ by {largest:.3g}, of a peak of {np.abs(old).max():.3g}"
    texts = [file.read_text(errors="replace") for file in (before, after)]
    if before.suffix == ".json" and len({str(list(p_values(json.loads(text)))) for text in texts}) > 1:
        return "p values differ"
    return text_difference(*texts)


def compare(before: Path, after: Path) -> int:
    """Counts the differences in the studies that both folders have."""
    found = 0
    for study in sorted(folder.name for folder in after.iterdir() if (before / folder.name).exists()):
        old, new = ({f.relative_to(top) for f in (top / study).rglob("*") if f.is_file()} for top in (before, after))
        causes = {name: "only before" if name in old else "only after" for name in old ^ new}
        causes |= {name: cause for name in old & new if (cause := difference(before / name, after / name))}
        for name in sorted(causes, key=lambda name: (name.suffix not in (".txt", ".json"), name))[:4]:
            print(f"{name}: {causes[name]}")
        print(end=f"{study}: {len(causes)} files differ\n\n" if causes else "")
        found += len(causes)
    return found


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["record", program, folder, *names]:
            record(Path(program), Path(folder), names)
        case ["compare", before, after]:
            count = compare(Path(before), Path(after))
            print(f"{count} files differ.")
            sys.exit(count > 0)
        case _:
            sys.exit(__doc__)
