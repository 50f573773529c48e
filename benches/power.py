"""How often the signal test and the map find a template. Argument: a folder of 64 × 64 template images.

Each trial shows plus or minus the template at the contrast that gives 75% correct to an observer whose
internal noise equals the external. A template is its grey value less 128.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.special import ndtri

from harness import SHARED, build, edit, print_table, results, revcor

RUNS = 200
TRIALS = (100, 250, 500, 1000)


def measure(image: Path, folder: Path) -> list[str]:
    template = np.asarray(Image.open(image).convert("L"), float) - 128
    for name, sign in (("a", 1), ("b", -1)):
        (folder / "signals" / name).mkdir(parents=True)
        np.save(folder / "signals" / name / "signal.npy", sign * template / np.linalg.norm(template))
    study = folder / "study"
    revcor("new", "categories", study, "--images", folder / "signals", "--seed", 1)
    edit(study, 'rule = "weighted"', 'rule = "fixed"')
    edit(study, "start = 0.5", f"start = {0.2 * ndtri(0.75) * 2**0.5}")
    row = [image.stem]
    for trials in TRIALS:
        revcor("simulate", study, "--participants", RUNS, "--trials", trials, "--seed", trials, "--replace")
        revcor("analyze", study)
        tests = [test for test in results(study)["tests"] if test["participant"] and test["p"] <= 0.05]
        shares = (sum(test["name"] == name for test in tests) / RUNS for name in ("signal", "peak"))
        row.append(" / ".join(f"{share:.0%}" for share in shares))
    return row


if __name__ == "__main__":
    build()
    rows = []
    for image in sorted(Path(sys.argv[1] if len(sys.argv) > 1 else SHARED / "templates").glob("*.png")):
        with tempfile.TemporaryDirectory() as scratch:
            rows.append(measure(image, Path(scratch)))
    print_table(["Template: signal / map", *(f"{trials:,} trials" for trials in TRIALS)], rows)
