"""Runs a command, and serves what it asks of Python: output, progress, a network and a cluster."""

import json
import sys
import time
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Protocol

from revcor import _native
from revcor._arguments import Arguments
from revcor._arrays import Buffer, planes
from revcor._errors import InputError, RevcorWarning
from revcor._network import Network, ask

_verbose = True


def set_verbose(verbose: bool) -> None:
    """Whether commands print what they did, and their progress. Warnings are Python's own, and stay."""
    global _verbose
    _verbose = verbose


class Cluster(Protocol):
    def submit(self, jobs: list[str]) -> None: ...
    def take(self) -> str: ...


class Host:
    """The native part calls these methods, always on the thread that started the command."""

    def __init__(
        self,
        network: Network | None,
        cluster: Cluster | None = None,
        translate: Callable[[str], str] = str,
        is_verbose: bool = False,
    ) -> None:
        self.network = network
        self.cluster = cluster
        self.warnings: list[str] = []
        self._translate = translate
        self._is_verbose = is_verbose
        self._next_progress = time.monotonic() + 1
        self._shown = 0

    def say(self, line: str) -> None:
        if self._is_verbose:
            self.clear()
            print(self._translate("".join(letter if letter.isprintable() else " " for letter in line)))

    def warn(self, warning: str) -> None:
        self.warnings.append(self._translate(warning))

    def progress(self, step: str, done: int, total: int) -> None:
        if not self._is_verbose or not total or time.monotonic() < self._next_progress:
            return
        self._next_progress = time.monotonic() + 0.5
        if sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules):
            line = f"{step} {min(done / total, 1):.0%}".ljust(self._shown)
            print(line, end="\r", file=sys.stderr, flush=True)
            self._shown = len(line)

    def clear(self) -> None:
        if self._shown:
            print(" " * self._shown, end="\r", file=sys.stderr, flush=True)
            self._shown = 0

    def answer(self, images: Buffer) -> tuple[tuple[int, ...], str, bytes | list[str]]:
        if self.network is None:
            raise InputError("`observer`: there is no function to call. Give the function itself.")
        return ask(self.network, planes(images))


def given(arguments: Mapping[str, Any], *own: str) -> dict[str, object]:
    """A command's options among a function's `locals()`, without those that the function handles on its `own`.

    Keywords that it does not list go along, so that the command can name the one that was meant.
    """
    handled = {"self", "folder", "others", *own}
    return {name: value for name, value in arguments.items() if name not in handled} | dict(arguments["others"])


def run(
    command: str,
    folder: Path,
    options: Mapping[str, object],
    *,
    input_name: str = "file",
    observer: object = None,
    cluster: Cluster | None = None,
    is_quiet: bool = False,
) -> None:
    """Sends a request for `command` on the study in `folder`, and prints its result."""
    with Arguments(folder, input_name) as arguments:
        request = arguments.fields({**options, "dir": folder}) | {"command": command}
        host = Host(observer if callable(observer) else None, cluster, arguments.translate, _verbose and not is_quiet)
        try:
            for line in _native.run(json.dumps(request), host).split("\n")[:-1]:
                host.say(line)
        except InputError as error:
            raise InputError(arguments.translate(str(error))) from None
        finally:
            host.clear()
            for warning in host.warnings:
                warnings.warn(warning, RevcorWarning, stacklevel=3)
