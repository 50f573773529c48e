"""Jobs on a Dask cluster. Each follows from the study alone, so Dask may run it anywhere, and again."""

import tempfile
import threading
import uuid
import warnings
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from revcor import _native
from revcor._errors import InputError
from revcor._host import Host
from revcor._network import Network

if TYPE_CHECKING:
    from distributed import Client


@dataclass(frozen=True)
class Parcel:
    """What a worker needs. It shares no files with the client, and gets trials only to plan from a pilot."""

    key: str
    version: str
    files: dict[str, bytes]
    network: Network | None


class DaskCluster:
    def __init__(self, client: "Client", folder: Path, observer: object, needs_trials: bool) -> None:
        self._client: Any = client
        self._folder = folder
        self._needs_trials = needs_trials
        self._network = observer if callable(observer) else None
        self._parcel: Any = None
        self._futures: deque[Any] = deque()

    def submit(self, jobs: list[str]) -> None:
        if self._parcel is None:
            self._parcel = self._send()
        self._futures.extend(self._client.map(_work, jobs, parcel=self._parcel, pure=False))

    def take(self) -> str:
        outcome: str = self._futures[0].result()
        self._futures.popleft()
        return outcome

    def cancel(self) -> None:
        if self._futures:
            self._client.cancel(list(self._futures))

    def _send(self) -> object:
        study = _native.Study(self._folder)
        named = [self._folder / name for name in study.files()]
        paths = [path for top in named for path in (top, *top.rglob("*")) if path.is_file()]
        files = {path.relative_to(self._folder).as_posix(): path.read_bytes() for path in paths}
        if self._needs_trials and (self._folder / "trials.db").exists():
            files["trials.db"] = _snapshot(study)
        parcel = Parcel(uuid.uuid4().hex, _native.VERSION, files, self._network)
        # Scattered data would die with its worker. As a task, the scheduler can make it again.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(lambda: parcel, key=f"revcor-study-{parcel.key}")


@contextmanager
def cluster_of(
    client: "Client | None", folder: Path, observer: object = None, needs_trials: bool = False
) -> Iterator[DaskCluster | None]:
    """The client's workers, whose unfinished jobs are cancelled on leaving."""
    if client is None:
        yield None
        return
    cluster = DaskCluster(client, folder, observer, needs_trials)
    try:
        yield cluster
    finally:
        cluster.cancel()


def _snapshot(study: _native.Study) -> bytes:
    """The file alone may lack the latest trials, or be half written."""
    with tempfile.TemporaryDirectory() as scratch:
        study.copy_trials(Path(scratch, "copy"))
        return Path(scratch, "copy").read_bytes()


_lock = threading.Lock()
_opened: dict[str, tuple[_native.Study, "tempfile.TemporaryDirectory[str]"]] = {}


def _work(job: str, parcel: Parcel) -> str:
    if parcel.version != _native.VERSION:
        raise InputError(f"a worker has revcor {_native.VERSION}. Install {parcel.version} there, as on the client.")
    with _lock:
        if parcel.key not in _opened:
            _opened.clear()
            _opened[parcel.key] = _unpack(parcel)
        # The folder lasts for as long as a job holds it.
        study, _folder = _opened[parcel.key]
    return study.work(job, Host(parcel.network))


def _unpack(parcel: Parcel) -> tuple[_native.Study, "tempfile.TemporaryDirectory[str]"]:
    folder = tempfile.TemporaryDirectory(prefix="revcor-")
    for name, content in parcel.files.items():
        path = Path(folder.name, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return _native.Study(Path(folder.name)), folder
