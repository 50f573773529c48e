"""Many participants at once on loopback, each answering once a second. For Linux.

A participant's wait runs from the moment that their answer is due until the answer is committed and one more
stimulus has arrived. A server that falls behind is therefore charged for the whole delay.
"""

import json
import os
import random
import secrets
import sqlite3
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir, closing
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from harness import PROGRAM, ROOT, print_table, revcor
from speed_studies import photo

# A name, the options of `new`, what is added to the settings, the side in pixels, and the participants.
CASES = [
    ("Two images", ["two-image"], "", 256, 200),
    ("Two images", ["two-image"], "", 512, 50),
    ("Two images in morph noise", ["two-image", "--noise", "morph"], "", 512, 50),
    ("Two images, stopping rule", ["two-image"], "\n[stop]\nprecision = 0.9\n", 512, 50),
    ("Two images in colour", ["two-image", "--colour", "--base", "photo.png"], "", 1024, 10),
    ("Categories, staircase", ["categories"], "", 256, 200),
    ("Categories, staircase", ["categories"], "", 1024, 20),
    ("Bubbles, staircase", ["bubbles"], "", 256, 200),
    ("Bubbles, staircase", ["bubbles"], "", 1024, 20),
]
SECONDS = 12
# People join within this many seconds, and load their first trials.
ARRIVAL = 14.0
# They then skip through some trials, so that all are at different places in their sessions, as real people are.
HEAD_STARTS = range(20, 40)

Trial = dict[str, Any]


class Client:
    def __init__(self, link: str, key: str) -> None:
        self.connection = HTTPConnection(urlsplit(link).netloc)
        self.headers = {"Authorization": f"Bearer {key}"}

    def ask(self, path: str, body: object = None) -> bytes:
        method, content = ("GET", None) if body is None else ("POST", json.dumps(body).encode())
        self.connection.request(method, f"/api/{path}", content, self.headers)
        reply = self.connection.getresponse()
        if reply.status != 200:
            raise RuntimeError(f"{path}: {reply.status} {reply.read()!r}")
        return reply.read()


def sleep_until(moment: float) -> None:
    time.sleep(max(0.0, moment - time.monotonic()))


def head_start(number: int) -> int:
    return HEAD_STARTS[number % len(HEAD_STARTS)]


def take_part(link: str, number: int, start: float, seconds: int) -> list[float]:
    chance, client = random.Random(number), Client(link, secrets.token_hex(16))
    loaded: set[int] = set()

    def sync(answered: list[Trial]) -> list[Trial]:
        answers = [{"trial": one["trial"], "tag": one["tag"], "response": chance.randrange(2)} for one in answered]
        trials: list[Trial] = json.loads(client.ask("sync", {"answers": answers}))["trials"]
        return trials

    def load(trials: list[Trial]) -> Trial:
        for trial in trials:
            if trial["trial"] not in loaded:
                client.ask(f"stimulus/{trial['trial']}")
                loaded.add(trial["trial"])
        return trials[0]

    sleep_until(start - chance.uniform(2, ARRIVAL - 2))
    client.ask("join", {"participant": f"p{number}"})
    trials = sync([])
    for _ in range(head_start(number)):
        trials = sync(trials[:1])
    trial, phase, waits = load(trials), chance.random(), []
    for second in range(seconds):
        due = start + phase + second
        sleep_until(due)
        trial = load(sync([trial]))
        waits.append(time.monotonic() - due)
    return waits


def watch(link: str, start: float, seconds: int) -> None:
    """The experimenter's page is open throughout."""
    client = Client(link, link.split("=")[1])
    for second in range(0, seconds, 2):
        sleep_until(start + second)
        client.ask("status")
        if second % 4 == 0:
            client.ask("images")


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def measure(study: Path, participants: int, seconds: int) -> list[str]:
    with subprocess.Popen([PROGRAM, "serve", study, "--port", "0"], stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout is not None
        try:
            link, own_link = (server.stdout.readline().split()[-1] for _ in range(2))
            start = time.monotonic() + ARRIVAL
            with ThreadPoolExecutor(participants + 1) as pool:
                runs = [pool.submit(take_part, link, number, start, seconds) for number in range(participants)]
                watching = pool.submit(watch, own_link, start, seconds)
                sleep_until(start)
                cpu = cpu_seconds(server.pid)
                waits = [wait for run in runs for wait in run.result()]
                watching.result()
            cpu = cpu_seconds(server.pid) - cpu
            peak = int(Path(f"/proc/{server.pid}/status").read_text().split("VmHWM:")[1].split()[0])
        finally:
            # What is counted below has survived this.
            server.kill()
    with closing(sqlite3.connect(study / "trials.db")) as store:
        (stored,) = store.execute("SELECT count(*) FROM trials").fetchone()
    sent = len(waits) + sum(map(head_start, range(participants)))
    percentiles = statistics.quantiles(waits, n=100)
    times = [f"{1000 * wait:.1f} ms" for wait in (percentiles[49], percentiles[98], cpu / len(waits))]
    return [*times, f"{peak / 1024:.0f} MB", f"{stored:,} of {sent:,}"]


def rows() -> Iterator[list[str]]:
    for name, options, added, side, participants in CASES:
        # The usual scratch folder may be in memory, where a commit costs nothing.
        with tempfile.TemporaryDirectory(dir=ROOT / "target") as folder, chdir(folder):
            photo(Path(), (side, side))
            revcor("new", *options[:1], "study", *options[1:], "--size", f"{side}x{side}", "--seed", 1)
            settings = Path("study", "study.toml")
            settings.write_text(settings.read_text().replace("# prompt", "prompt", 1) + added)
            yield [name, f"{side:,} px", str(participants), *measure(settings.parent, participants, SECONDS)]


def report() -> None:
    header = ["Study", "Side", "People", "Median wait", "99th percentile", "Processor", "Peak memory", "Stored"]
    print_table(header, rows())
