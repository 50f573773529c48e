"""A lab's own trial loop."""

import numpy as np
import pytest
from conftest import python, spots

import revcor


def test_the_staircase_follows_the_answers_and_all_is_stored():
    study, shown = spots("categories", trials=60), []
    session = study.session("p1")
    for trial in session:
        shown.append(trial)
        assert session.record(trial.category, seconds=0.5, trigger=trial.number + 100) is True
    assert session.answered == session.total == 60 and session.next() is None
    assert shown[-1].level < shown[0].level / 2
    assert np.array_equal([trial.image for trial in shown], study.stimuli("p1"))
    assert np.allclose(shown[0].textures[0, -1], shown[0].image[0] / 127.5 - 1)
    trials = study.trials()
    assert set(trials["source"]) == {"human"} and set(trials["rt_s"]) == {0.5}
    assert list(trials["trigger"]) == list(range(101, 161))


def test_a_session_goes_on_after_a_crash_as_if_there_had_been_none():
    crashed, whole = spots("bubbles", "crashed", trials=40), spots("bubbles", "whole", trials=40)
    script = """
import os, revcor
session = revcor.Study("crashed").session("p1")
for trial in session:
    os._exit(9) if trial.number == 18 else session.record(trial.number % 2)
"""
    with python(script) as process:
        assert process.wait() == 9
    assert crashed.session("p1").answered == 17
    for session in (crashed.session("p1"), whole.session("p1")):
        for trial in session:
            session.record(np.int64(trial.number % 2))
    assert np.array_equal(crashed.stimuli("p1"), whole.stimuli("p1"))


def test_an_impossible_answer_is_refused_and_the_trial_comes_again():
    session = spots("categories").session("p1")
    first = session.next()
    for response in ("lefty", 2, -1, 0.5, True, None):
        with pytest.raises(revcor.InputError):
            session.record(response)
    assert np.array_equal(session.next().image, first.image)
    session.record("left")
    with pytest.raises(revcor.InputError, match="no trial awaits"):
        session.record("left")
    assert session.answered == 1
