"""MATLAB's ways to save the same experiment all give the same trials."""

from pathlib import Path

import numpy as np
import pytest
from scipy.io import savemat

import revcor

X, Y, CORRECT = [[1, 9, 4], [7], [], [2, 2]], [[1, 5, 2], [3], [], [6, 4]], [1, 0, 0, 1]


def cells(lists):
    array = np.empty(len(lists), object)
    array[:] = [np.array(one, float) for one in lists]
    return array


def padded(lists, filling):
    return np.array([one + [filling] * (3 - len(one)) for one in lists], float)


def centres():
    images = np.zeros((6, 9, 4), bool)
    for trial, (x, y) in enumerate(zip(X, Y, strict=True)):
        images[np.array(y, int) - 1, np.array(x, int) - 1, trial] = True
    return images


STRUCTS = np.array(list(zip(cells(X), cells(Y), CORRECT, strict=True)), [("x", object), ("y", object), ("acc", object)])
INDICES = [[(x - 1) * 6 + y for x, y in zip(*one, strict=True)] for one in zip(X, Y, strict=True)]


@pytest.mark.parametrize(
    ("variables", "names"),
    [
        ({"x": cells(X), "y": cells(Y)}, {"x": "x", "y": "y"}),
        ({"x": padded(X, 0), "y": padded(Y, np.nan).T}, {"x": "x", "y": "y"}),
        ({"t": STRUCTS}, {"x": "t.x", "y": "t.y", "columns": {"correct": "t.acc"}}),
        ({"s": {"found": cells(INDICES)}}, {"indices": "s.found"}),
        ({"c": centres()}, {"centres": "c"}),
        ({"c": centres().reshape(54, 4, order="F").T}, {"centres": "c"}),
    ],
)
def test_bubbles(variables, names):
    savemat("p1.mat", {"acc": CORRECT, **variables})
    options = {"columns": {"correct": "acc"}, **names}
    trials = revcor.import_mat_bubbles("study", "p1.mat", size=(9, 6), sigma=1, **options).trials()
    assert list(trials["correct"]) == CORRECT and set(trials["participant"]) == {"p1"}
    for trial, x, y in zip(trials.itertuples(), X, Y, strict=True):
        assert sorted(zip(trial.x + 1, trial.y + 1, strict=True)) == sorted(zip(x, y, strict=True))


@pytest.mark.parametrize(
    "form",
    [
        lambda noise: noise,
        lambda noise: np.moveaxis(noise, 0, 2),
        lambda noise: noise.transpose(2, 1, 0).reshape(54, 20),
        cells,
    ],
)
def test_noise(form):
    noise = np.random.default_rng(1).standard_normal((20, 6, 9)).astype(np.float32)
    savemat("p1.mat", {"n": form(noise), "r": np.arange(20.0) % 2})
    study = revcor.import_mat_noise("study", "p1.mat", noise="n", columns={"response": "r"}, size=(9, 6))
    assert np.array_equal(study.noise("p1"), noise)


def test_mistakes_name_the_file_and_the_variable():
    savemat("p1.mat", {"n": np.ones((4, 4, 3)), "r": CORRECT, "x": padded(X, 1) - 1})
    with pytest.raises(revcor.InputError, match=r"p1.mat, `noise`: there is no `noise`.*n, r"):
        revcor.import_mat_noise("study", "p1.mat", noise="noise", columns={"response": "r"})
    with pytest.raises(revcor.InputError, match="trial_axis"):
        revcor.import_mat_noise("study", "p1.mat", noise="n", columns={"response": "r"})
    with pytest.raises(revcor.InputError, match="Count from 1"):
        revcor.import_mat_bubbles("study", "p1.mat", x="x", y="x", columns={"correct": "r"}, size=(9, 9), sigma=1)
    Path("cut.mat").write_bytes(Path("p1.mat").read_bytes()[:200])
    with pytest.raises(revcor.InputError, match="not a whole .mat file"):
        revcor.read_mat("cut.mat")
    Path("new.mat").write_bytes(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    with pytest.raises(revcor.InputError, match="-v7"):
        revcor.read_mat("new.mat")
