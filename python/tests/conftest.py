import os
import subprocess
import sys
from pathlib import Path

import matplotlib
import numpy as np
import pytest

import revcor

ROOT = Path(__file__).resolve().parents[2]
matplotlib.use("Agg")


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def shared():
    data = ROOT.parent / "shared" / "data"
    if not data.exists():
        assert "CI" not in os.environ, "CI needs ../shared"
        pytest.skip("../shared is absent")
    return data


def command(line):
    """Runs the `revcor` program that cargo built, which has no Python in it."""
    target = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"))
    done = subprocess.run([target / "debug" / "revcor", *line.split()], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def python(script):
    return subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True)


def files(folder):
    """Every file's content, by its path from the folder."""
    paths = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in paths}


def peak(values):
    """The row and the column of the highest value."""
    return tuple(int(index) for index in np.unravel_index(np.argmax(values), values.shape))


def spots(kind, folder="study", **options):
    """A study of 24 × 16 pixels, whose categories have a light square at the left or at the right."""
    images = {name: np.full((16, 24), 128) for name in ("left", "right")}
    images["left"][3:7, 2:6] = images["right"][9:13, 17:21] = 228
    return revcor.new(kind, folder, images=images, seed=1, **options)


def lightness(images):
    """A score for each of those squares."""
    return np.stack([images[:, 0, 3:7, 2:6].mean(axis=(1, 2)), images[:, 0, 9:13, 17:21].mean(axis=(1, 2))], axis=1)
