"""MATLAB's .mat files, through SciPy. MATLAB counts from 1, and stores images column by column."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from revcor._commands import import_bubbles, import_matrix
from revcor._errors import InputError
from revcor._study import Place, Study

Array = NDArray[Any]


def read_mat(file: Place) -> dict[str, Any]:
    """A file's variables. Structs become dictionaries, struct arrays lists of them, and axes of length 1 go."""
    import scipy.io

    with open(file, "rb") as opened:
        try:
            variables = scipy.io.loadmat(opened, simplify_cells=True)
        except NotImplementedError:
            raise InputError(f"{file}: this is MATLAB's format 7.3. Save it again with save(FILE, '-v7').") from None
        except MemoryError:
            raise
        except Exception as error:  # SciPy raises many kinds for a damaged file.
            raise InputError(f"{file}: this is not a whole .mat file ({error}). Save or copy it again.") from None
    return {name: value for name, value in variables.items() if not name.startswith("__")}


def import_mat_noise(
    folder: Place,
    files: Place | Iterable[Place],
    *,
    noise: str,
    columns: Mapping[str, str],
    size: tuple[int, int] | None = None,
    trial_axis: int | None = None,
    **options: Any,  # noqa: ANN401
) -> Study:
    """Makes a study of noise fields, or whole masks, from a file for each participant.

    `noise` names a variable, like "data.noise", and `columns` one for each column that `import_matrix` takes, like
    {"response": "data.resp"}. With `size`, as width and height, fields are images that were saved as `image(:)`.
    `trial_axis` counts from 0, and is needed only if several axes are as long as there are trials.
    """
    fields: list[Array] = []
    tables = []
    for file in _files(files):
        tables.append(table := file.table(columns))
        if "signal" in table:
            table["signal"] = file.from_one(columns["signal"], table["signal"].to_numpy())
        own = file.stacked(noise, len(table), trial_axis)
        if size is not None and own.shape[1:] == (size[0] * size[1],):
            own = own.reshape(len(own), *size).transpose(0, 2, 1)
        expected = (size[1], size[0]) if size else fields[0].shape[1:] if fields else own.shape[1:]
        if own.shape[1:] != expected:
            raise file.error(
                noise, f"a trial has the shape {own.shape[1:]}, not {expected}", "Check `size` and the file"
            )
        fields.append(own)
    return import_matrix(folder, np.concatenate(fields), pd.concat(tables, ignore_index=True), **options)


def import_mat_bubbles(
    folder: Place,
    files: Place | Iterable[Place],
    *,
    columns: Mapping[str, str],
    size: tuple[int, int],
    sigma: float,
    x: str | None = None,
    y: str | None = None,
    indices: str | None = None,
    centres: str | None = None,
    trial_axis: int | None = None,
    **options: Any,  # noqa: ANN401
) -> Study:
    """Makes a study of Bubbles data, from a file for each participant.

    The bubbles are in one of three forms: `x` and `y` (column and row, from 1), `indices` (as `find` gives them), or
    `centres` (images that are 0 but at the centres). Lists may be cells, or rows that are padded with 0 or NaN.
    `columns` names a variable for each other column, like {"correct": "data.acc"}.
    """
    (width, height), tables = size, []
    for file in _files(files):
        tables.append(table := file.table(columns))
        match x, y, indices, centres:
            case str(), str(), None, None:
                across, down = (file.lists(name, len(table), trial_axis) for name in (x, y))
            case None, None, str(), None:
                places = file.lists(indices, len(table), trial_axis)
                across, down = [place // height for place in places], [place % height for place in places]
            case None, None, None, str():
                images = file.stacked(centres, len(table), trial_axis)
                if images.shape[1:] not in [(height, width), (width * height,)] or np.any(
                    (images % 1 != 0) | (images < 0)
                ):
                    cause = f"these are not counts of centres in images of {width} × {height}"
                    raise file.error(centres, cause, "Check `size`, or give whole masks to `import_mat_noise`")
                places = [np.repeat(np.arange(image.size), image.ravel("F").astype(int)) for image in images]
                across, down = [place // height for place in places], [place % height for place in places]
            case _:
                raise InputError("the bubbles: give both `x` and `y`, or `indices`, or `centres`, and only one form.")
        table["x"], table["y"] = pd.Series(across, dtype=object), pd.Series(down, dtype=object)
    return import_bubbles(folder, pd.concat(tables, ignore_index=True), size=size, sigma=sigma, **options)


class _File:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._variables = read_mat(path)

    def error(self, name: str, cause: str, fix: str) -> InputError:
        return InputError(f"{self._path}, `{name}`: {cause}. {fix}.")

    def variable(self, name: str) -> Array | list[Any]:
        """An array, or a list with an entry for each cell or each element of a struct array."""
        value: Any = self._variables
        for field in name.split("."):
            structs = value if isinstance(value, list) else [value]
            if not all(isinstance(struct, dict) and field in struct for struct in structs):
                known = ", ".join(structs[0]) if isinstance(structs[0], dict) else "nothing"
                raise self.error(name, f"there is no `{field}`", f"In its place, the file has {known}")
            value = [struct[field] for struct in structs] if isinstance(value, list) else value[field]
        if isinstance(value, dict):
            raise self.error(name, "this is a struct", f"Name one of its fields: {', '.join(value)}")
        array = (
            value if isinstance(value, list) else np.asarray(value.toarray() if hasattr(value, "toarray") else value)
        )
        return list(array.flat) if isinstance(array, np.ndarray) and array.dtype == object else array

    def table(self, columns: Mapping[str, str]) -> pd.DataFrame:
        """A variable with one value holds for every trial. The participant is named after the file by default."""
        values: dict[str, Any] = {"participant": self._path.stem}
        for column, name in columns.items():
            found = self.variable(name)
            cells = (
                [None if np.size(cell) == 0 else cell for cell in found] if isinstance(found, list) else found.tolist()
            )
            if isinstance(cells, list) and any(np.ndim(cell) > 0 for cell in cells):
                raise self.error(name, "it has several values for a trial", "Name a vector, or use `read_mat`")
            values[column] = cells
        lengths = {columns[column]: len(cells) for column, cells in values.items() if isinstance(cells, list)}
        if len(set(lengths.values())) != 1:
            raise InputError(f"{self._path}: the lengths of `columns` are {lengths}. Give one value for each trial.")
        return pd.DataFrame(values).convert_dtypes()

    def stacked(self, name: str, trials: int, axis: int | None) -> Array:
        """With trials on the first axis."""
        found = self.variable(name)
        if isinstance(found, list):
            if len({np.shape(entry) for entry in found}) > 1:
                raise self.error(name, "its trials differ in size", "Leave out those that were not run")
            found, axis = np.stack(found), 0
        fitting = [index for index, length in enumerate(found.shape) if length == trials]
        if axis is not None:
            fitting = [index for index in fitting if axis in (index, index - found.ndim)]
        if len(fitting) != 1:
            fix = "Say with `trial_axis` which axis has them" if fitting else "Check the variables' names"
            raise self.error(name, f"it has the shape {found.shape}, and there are {trials} trials", fix)
        return np.moveaxis(found, fitting[0], 0)

    def lists(self, name: str, trials: int, axis: int | None) -> list[Array]:
        """Each trial's positions, from 0 and without padding."""
        found = self.variable(name)
        if isinstance(found, list) and len(found) != trials:
            raise self.error(name, f"it has {len(found)} entries, and there are {trials} trials", "Check the names")
        rows = [
            np.ravel(row).astype(float)
            for row in (found if isinstance(found, list) else self.stacked(name, trials, axis))
        ]
        return [self.from_one(name, np.trim_zeros(row[~np.isnan(row)], "b")) for row in rows]

    def from_one(self, name: str, values: Array) -> Array:
        if np.any(values < 0.5):
            raise self.error(name, f"it has the value {values.min():g}", "Count from 1, as MATLAB does")
        return values - 1


def _files(files: Place | Iterable[Place]) -> Iterable[_File]:
    paths = [Path(file) for file in ([files] if isinstance(files, str | os.PathLike) else files)]
    if not paths or len({path.stem for path in paths}) < len(paths):
        raise InputError("`files`: there are none, or two have the same name. Give one for each participant.")
    return map(_File, paths)
