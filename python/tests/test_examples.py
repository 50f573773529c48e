"""The examples run, and find what they were given to find."""

import runpy
import sys
from pathlib import Path
from unittest.mock import MagicMock

import numpy as np
from conftest import ROOT, peak, spots


def run(monkeypatch, name, *arguments):
    monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
    return runpy.run_path(str(ROOT / "examples" / name))


def is_near(found, expected, reach):
    return np.hypot(*np.subtract(found, expected)) <= reach


def test_faces(monkeypatch):
    assert is_near(peak(run(monkeypatch, "faces.py")["results"].map()), (132, 60), 8)
    assert Path("faces.png").exists()


def test_faces_of_real_people(monkeypatch, shared):
    table = shared / "human" / "face_sex_bubbles" / "trials_140x300.csv.gz"
    assert is_near(peak(run(monkeypatch, "faces.py", table, 128, 128, 3)["results"].map("z")), (52, 48), 3)


def test_a_trained_network_uses_its_patch(monkeypatch):
    found = run(monkeypatch, "network.py")
    patch = np.zeros((32, 32), bool)
    patch[found["PATCH"]] = True
    assert patch[peak(found["one_image"].map())]
    assert found["one_image"].map("significant")[patch].mean() > 0.9
    assert np.array_equal(found["template"].map("z") <= np.sort(found["template"].map("z"), axis=None)[35], patch)


def test_eeg(monkeypatch):
    found = run(monkeypatch, "eeg.py")
    peaks = found["results"].peaks()
    for best, channel, time, place in [
        (peaks["z"].idxmin(), "PO8", 170, "EYE"),
        (peaks["z"].idxmax(), "Pz", 300, "MOUTH"),
    ]:
        row = peaks.loc[best]
        assert row["channel"] == channel and abs(row["time"] - time) <= 10 and row["significant_cells"] > 0
        assert is_near((row["y"], row["x"]), found[place], 8)


def test_matlab(monkeypatch):
    found = run(monkeypatch, "matlab.py")
    assert all(is_near(peak(found[name].results().map("z")), (8, 36), 2) for name in ("bubbles", "fields"))


def test_psychopy_with_a_stand_in_for_its_window(monkeypatch):
    psychopy, study = MagicMock(), spots("categories")
    psychopy.event.waitKeys.side_effect = [[("2", 0.4)], [("1", 0.7)], [("escape", 1)]]
    monkeypatch.setitem(sys.modules, "psychopy", psychopy)
    run(monkeypatch, "psychopy_task.py", "study", "p1")
    assert study.trials()[["response", "rt_s"]].to_numpy().tolist() == [["right", 0.4], ["left", 0.7]]
    assert psychopy.visual.ImageStim.call_args.kwargs["size"] == (24, 16)
