"""From keywords to a request's values. Arrays and frames go through files, so they meet the command's own checks."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from revcor._arrays import save_picture
from revcor._errors import InputError
from revcor._lazy import is_frame, pd

PICTURES = {"base", "image", "mask"}
COUNTS = {"trials", "participants"}
INPUTS = {"file", "files"}


class Arguments(ExitStack):
    """Turns values into what JSON can carry, and removes the files that it made for them on leaving."""

    def __init__(self, near: Path, input_name: str) -> None:
        """`input_name` is what Python calls the files that the command takes by position."""
        super().__init__()
        self._input = input_name
        self._near = near
        self._scratch: Path | None = None
        self._made: dict[str, str] = {}

    def fields(self, options: Mapping[str, object]) -> dict[str, object]:
        fields: dict[str, object] = {}
        for keyword, value in options.items():
            name = keyword.rstrip("_")
            if isinstance(value, bool | np.bool_) and name != "positive":
                fields[name] = bool(value)
            elif name == "size" and isinstance(value, tuple | list):
                fields[name] = "x".join(map(str, value))
            elif value is not None:
                fields[name] = self.values(name, value)
        return fields

    def values(self, name: str, value: object) -> list[object]:
        """One value, or one for each item of a list. Numbers go as text, which carries any of them exactly."""
        if isinstance(value, list | tuple | range | Iterator):
            return [each for item in value for each in self.values(name, item)]
        if isinstance(value, str | os.PathLike):
            return [_text(os.fspath(value))]
        if isinstance(value, np.ndarray) and name in COUNTS:
            return self.values(name, value.tolist())
        if isinstance(value, int | float | np.generic):
            return [str(int(value) if isinstance(value, bool | np.bool_) else value)]
        name = name if name not in INPUTS else self._input
        stem = self._stem(name)
        if is_frame(value):
            path = save_table(value, stem)
        elif name == "images" and isinstance(value, Mapping):
            path = save_categories(value, stem)
        elif name in PICTURES:
            path = save_picture(np.asarray(value), stem, name)
        else:
            path = save_array(value, stem, name)
        self._made[str(path)] = f"`{name}`"
        return [_text(str(path))]

    def translate(self, message: str) -> str:
        """A message with keywords in place of the scratch files that were made for them."""
        for path, name in self._made.items():
            message = message.replace(path, name)
        return message

    def _stem(self, name: str) -> Path:
        if self._scratch is None:
            # The system's scratch space may be too small for an array of noise, or open to other users' eyes.
            folder = next(path for path in (self._near, *self._near.parents) if path.is_dir())
            self._scratch = Path(self.enter_context(tempfile.TemporaryDirectory(prefix=".revcor-", dir=folder)))
        (own := self._scratch / str(len(self._made))).mkdir()
        return own / name


def _text(text: str) -> object:
    """A name that is not Unicode goes as its bytes or, on Windows, its 16-bit units."""
    if not any("\ud800" <= letter <= "\udfff" for letter in text):
        return text
    if os.name == "nt":
        return {"Windows": np.frombuffer(text.encode("utf-16-le", "surrogatepass"), "<u2").tolist()}
    return {"Unix": list(os.fsencode(text))}


def save_array(value: object, stem: Path, name: str) -> Path:
    array = np.asarray(value)
    if array.dtype.kind not in "biuf":
        raise InputError(f"`{name}`: this is a {type(value).__name__} of {array.dtype}. Give an array of real numbers.")
    if np.ma.is_masked(value):
        raise InputError(f"`{name}`: some values are masked. Fill them in, or leave those trials out.")
    np.save(path := stem.with_suffix(".npy"), array)
    return path


def save_table(frame: pd.DataFrame, stem: Path) -> Path:
    """Cells that hold several numbers, as bubbles' centres do, become lists with spaces."""

    def listed(cell: object) -> object:
        return " ".join(map(str, np.ravel(cell).tolist())) if isinstance(cell, list | tuple | np.ndarray) else cell

    def plain(column: pd.Series[Any]) -> pd.Series[Any]:
        if pd.api.types.is_bool_dtype(column):
            return column.astype("Int8")
        return column.map(listed) if column.dtype == object else column

    is_named = any(name is not None and name not in frame.columns for name in frame.index.names)
    frame = frame.reset_index(drop=not is_named)
    table = pd.concat([plain(column) for _, column in frame.items()], axis=1) if frame.shape[1] else frame
    table.to_csv(path := stem.with_suffix(".csv"), index=False, na_rep="NA")
    return path


def save_categories(categories: Mapping[object, Iterable[object]], folder: Path) -> Path:
    for category, members in categories.items():
        name = str(category)
        if Path(name).name != name or name.startswith(".") or not name:
            raise InputError(f"`images`: {name!r} cannot be a folder's name. Give the category another.")
        (own := folder / name).mkdir(parents=True)
        # An array with a last axis of 3 or 4 is one colour image, and not a stack of very narrow ones.
        is_one = isinstance(members, np.ndarray) and (members.ndim < 3 or members.shape[2:] in [(3,), (4,)])
        for number, member in enumerate([members] if is_one or isinstance(members, str | os.PathLike) else members, 1):
            if isinstance(member, str | os.PathLike):
                (own / f"{number:04}_{Path(member).name}").write_bytes(Path(member).read_bytes())
            else:
                save_picture(np.asarray(member), own / f"{number:04}", f"images[{name!r}]")
    return folder
