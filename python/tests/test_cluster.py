"""A real Dask cluster of two worker processes gives what one process gives."""

import os
from pathlib import Path

import numpy as np
import pytest
from conftest import command, files, spots
from distributed import Client, LocalCluster

import revcor


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(tmp_path_factory.mktemp("dask"))}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
        yield client


@pytest.mark.parametrize("kind", ["categories", "wang2011"])
def test_model_observers(client, kind):
    here, there = (spots(kind, folder) for folder in ("a/study", "b/study"))
    here.simulate(participants=5, trials=300).export("csv", "a.csv")
    there.simulate(participants=5, trials=300, client=client).export("csv", "b.csv")
    assert Path("a.csv").read_bytes() == Path("b.csv").read_bytes()


@pytest.mark.parametrize("pilot", [False, True])
def test_plans(client, pilot):
    here, there = (revcor.new("features", folder, seed=1).simulate(trials=2000) for folder in ("a/study", "b/study"))
    assert here.plan(pilot=pilot, effort=0.1).table.equals(there.plan(pilot=pilot, effort=0.1, client=client).table)
    assert files("a/study/plan") == files("b/study/plan")


def test_a_network_while_a_worker_is_killed(client):
    notes, here = Path("notes").absolute(), os.getpid()
    notes.mkdir()

    def network(images):
        if os.getpid() != here:
            with open(notes / str(os.getpid()), "a") as calls:
                calls.write(".")
                is_due = calls.tell() == 140
            if is_due and not (notes / "killed").exists():
                (notes / "killed").touch()
                os.kill(os.getpid(), 9)
        return np.stack([images[:, 0, 3:7, 2:6].mean(axis=(1, 2)), images[:, 0, 9:13, 17:21].mean(axis=(1, 2))], axis=1)

    spots("categories", "a/study").simulate(network, trials=3000, batch=8).analyze()
    spots("categories", "b/study").simulate(network, trials=3000, batch=8, client=client).analyze()
    assert (notes / "killed").exists() and len(list(notes.iterdir())) >= 3
    assert files("a/study/results") == files("b/study/results")


def test_a_fault_on_a_worker_is_raised_here_and_keeps_the_jobs_before_it(client):
    study = revcor.new("categories", "study", base=np.full((4, 4), 128))
    with pytest.raises(revcor.ObserverError, match=r"^the observer: it gave a score of NaN.*80 trials finished"):
        study.simulate(
            lambda images: np.full(len(images), 1 if len(images) == 10 else np.nan, float),
            trials=85,
            batch=10,
            client=client,
        )
    assert len(study.trials()) == 80


def test_a_plan_on_workers_leaves_a_running_session_its_trials(client):
    study = revcor.new("two-image", "study", size=(16, 16), noise="white", seed=1, trials=200)
    session = study.session("p1")
    for count in range(200):
        if count == 150:
            study.plan(client=client, effort=0.1)
        session.record(int(np.argmax([image[4:9, 4:9].mean() for image in session.next().images])))
    assert "200 trials" in command("export study --to csv --out out.csv")
