"""Arrays from the native part, and pictures on their way to it."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from revcor._errors import InputError

Buffer = tuple[bytearray, list[int]]


def planes(buffer: Buffer) -> NDArray[np.uint8]:
    """Images as [image, channel, y, x]."""
    return np.frombuffer(buffer[0], np.uint8).reshape(buffer[1])


def pictures(buffer: Buffer) -> NDArray[np.uint8]:
    """Images as they are usually held: [image, y, x], or [image, y, x, 3] in colour."""
    images = planes(buffer)
    return images[:, 0] if images.shape[1] == 1 else np.ascontiguousarray(images.transpose(0, 2, 3, 1))


def save_picture(picture: ArrayLike, stem: Path, name: str) -> Path:
    """Writes an image as PNG, or a line of samples, which are contrasts, as an array."""
    from PIL import Image

    values: NDArray[Any] = np.asarray(picture)
    if values.ndim == 1 and values.dtype.kind in "biuf":
        np.save(path := stem.with_name(f"{stem.name}.npy"), values)
        return path
    if values.ndim == 3 and values.shape[2] == 1:
        values = values[:, :, 0]
    is_image = values.ndim == 2 or (values.ndim == 3 and values.shape[2] in (3, 4))
    if not is_image or values.size == 0 or values.dtype.kind not in "biuf":
        raise InputError(
            f"`{name}`: this is an array of {values.dtype} with the shape {values.shape}. "
            "Give a path, or numbers as height × width or height × width × 3."
        )
    low, high = float(values.min()), float(values.max())
    if values.dtype != np.uint16 and not 0 <= low <= high <= 255:
        raise InputError(
            f"`{name}`: its values run from {low:g} to {high:g}. Give levels from 0 to 255, or from 0 to 1. "
            "For contrasts around 0, give the path of a .npy file."
        )
    white = 1 if high <= 1 else 65535 if values.dtype == np.uint16 and high > 255 else 255
    levels = values.astype(np.float64) * (255 / white)
    # Grey that lies between the 8-bit levels is kept, in 16 bits.
    is_fine = values.ndim == 2 and not np.allclose(levels, levels.round(), rtol=0, atol=1e-3)
    rounded = (257 * levels).round().astype(np.uint16) if is_fine else levels.round().astype(np.uint8)
    Image.fromarray(np.ascontiguousarray(rounded)).save(path := stem.with_name(f"{stem.name}.png"), compress_level=1)
    return path
